// The part of node-llama-cpp 3.21.1 that Cadre uses, so that the source type-checks without the package.
declare module "node-llama-cpp" {
  export type ChatHistoryItem =
    { type: "system" | "user"; text: string } | { type: "model"; response: string[] };

  type Token = number;
  type Tokenizer = (text: string) => Token[];
  /** Values that are only handed back to the library. */
  type Grammar = object;
  type Sequence = object;
  type StopTrigger = object | string;

  export enum LlamaLogLevel {
    disabled = "disabled",
  }

  export function getLlama(options: {
    build: "never";
    skipDownload: boolean;
    gpu?: false;
    logLevel?: LlamaLogLevel;
    progressLogs?: boolean;
  }): Promise<Llama>;

  interface Llama {
    maxThreads: number;
    readonly cpuMathCores: number;
    loadModel(options: { modelPath: string; loadSignal?: AbortSignal }): Promise<LlamaModel>;
    createGrammar(options: { grammar: string }): Promise<Grammar>;
    dispose(): Promise<void>;
  }

  interface LlamaModel {
    readonly trainContextSize: number;
    readonly tokenizer: Tokenizer;
    readonly tokens: { shouldPrependBosToken: boolean; bos: Token | null };
    createContext(options: {
      contextSize: number;
    }): Promise<{ contextSize: number; getSequence(): Sequence }>;
  }

  export function resolveChatWrapper(
    model: LlamaModel,
    options: { customWrapperSettings: object },
  ): {
    generateContextState(options: { chatHistory: ChatHistoryItem[] }): {
      contextText: { tokenize(tokenizer: Tokenizer): Token[] };
      stopGenerationTriggers: StopTrigger[];
    };
  };

  export class LlamaCompletion {
    constructor(options: { contextSequence: Sequence });
    generateCompletionWithMeta(
      prompt: Token[],
      options: {
        grammar?: Grammar;
        maxTokens?: number;
        temperature?: number;
        repeatPenalty?: false;
        contextShiftSize?: number;
        customStopTriggers?: StopTrigger[];
        onToken?(tokens: Token[]): void;
        onTextChunk?(text: string): void;
        signal?: AbortSignal;
      },
    ): Promise<{ response: string; metadata: { stopReason: string } }>;
  }
}
