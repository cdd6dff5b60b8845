import { availableParallelism } from "node:os";
import type { ChatHistoryItem } from "node-llama-cpp";
import { CadreError, messageOf } from "../core/errors.js";
import { importOptional } from "../servers/optional-packages.js";
import { fetchWeights, type Progress, type Weights } from "./weights.js";

interface Job {
  history: ChatHistoryItem[];
  grammar?: string;
  maxTokens: number;
  temperature: number;
  onText?: (piece: string) => void;
}

/** A model in memory. It takes one job at a time. */
export interface Engine {
  complete(
    job: Job,
    signal: AbortSignal,
  ): Promise<{ text: string; truncated: boolean; inputTokens: number; outputTokens: number }>;
  close(): Promise<void>;
}

/** With less room than this left in the context, no useful reply fits. */
const LEAST_ROOM = 64;

async function startLlama() {
  const library = await importOptional<typeof import("node-llama-cpp")>(
    "node-llama-cpp",
    "The local model",
  ).catch((cause: unknown) => {
    throw new CadreError("no_model", messageOf(cause), { cause });
  });
  const quiet = { logLevel: library.LlamaLogLevel.disabled, progressLogs: false };
  const llama = await library
    .getLlama({ build: "never", skipDownload: true, ...quiet })
    .catch((cause: unknown) => {
      const message = `node-llama-cpp has no build for this machine (${messageOf(cause)}). Run the model with Ollama or llama-server instead.`;
      throw new CadreError("no_model", message, { cause });
    });
  // Its default is at least four threads, which spin against each other on fewer cores.
  llama.maxThreads = Math.min(llama.cpuMathCores, availableParallelism());
  return { library, llama };
}

/** The package is tried before the download, so that nobody waits for a file that they cannot run. */
export async function loadEngine(
  weights: Weights,
  contextTokens: number,
  signal: AbortSignal,
  progress?: Progress,
): Promise<Engine> {
  const { library, llama } = await startLlama();
  try {
    await fetchWeights(weights, signal, progress);
    const model = await llama.loadModel({ modelPath: weights.file, loadSignal: signal });
    const context = await model.createContext({
      contextSize: Math.min(contextTokens, model.trainContextSize),
    });
    const completion = new library.LlamaCompletion({ contextSequence: context.getSequence() });
    // Thinking would come before the grammar's first token, and takes minutes on a processor.
    const template = library.resolveChatWrapper(model, {
      customWrapperSettings: { qwen: { thoughts: "discourage" } },
    });
    return {
      async complete({ history, grammar, maxTokens, temperature, onText }, signal) {
        const { contextText, stopGenerationTriggers } = template.generateContextState({
          chatHistory: history,
        });
        const prompt = contextText.tokenize(model.tokenizer);
        // The completion puts this token first itself.
        if (model.tokens.shouldPrependBosToken && prompt[0] === model.tokens.bos) prompt.shift();
        const room = context.contextSize - prompt.length - 2;
        if (room < LEAST_ROOM) {
          const message = `The local model holds ${context.contextSize} tokens and was given ${prompt.length}. Raise its \`contextTokens\` (up to ${model.trainContextSize}), or use a larger model.`;
          throw new CadreError("model_refused", message);
        }
        let outputTokens = 0;
        const { response, metadata } = await completion.generateCompletionWithMeta(prompt, {
          grammar: grammar ? await llama.createGrammar({ grammar }) : undefined,
          maxTokens: Math.min(maxTokens, room),
          temperature,
          // A penalty on repeats spoils JSON and copied names, which repeat by nature.
          repeatPenalty: false,
          // By default it keeps a tenth of the context free, and cuts the prompt's start to do so.
          contextShiftSize: 1,
          customStopTriggers: stopGenerationTriggers,
          onTextChunk: onText,
          onToken: (tokens) => {
            outputTokens += tokens.length;
          },
          signal,
        });
        const truncated = metadata.stopReason === "maxTokens";
        return { text: response, truncated, inputTokens: prompt.length, outputTokens };
      },
      close: () => llama.dispose(),
    };
  } catch (cause) {
    await llama.dispose();
    if (cause instanceof CadreError || signal.aborted) throw cause;
    const message = `${weights.file} could not be loaded: ${messageOf(cause)}. Check that it is a whole GGUF file and fits in memory.`;
    throw new CadreError("no_model", message, { cause });
  }
}
