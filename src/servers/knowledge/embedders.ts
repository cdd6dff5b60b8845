import { importOptional } from "../optional-packages.js";
import { clientOptions, type Endpoint, endpointError, type Settings } from "./settings.js";

export interface Embedder {
  /** Vectors are compared only with others of the same id. */
  id: string;
  embed(texts: string[]): Promise<number[][]>;
  /** Whether the model knows the script that a text is written in. An endpoint does not tell. */
  reads?(text: string): boolean;
}

export async function loadEmbedder(
  setting: NonNullable<Settings["embeddings"]>,
  cache: string,
): Promise<Embedder> {
  return "local" in setting ? localEmbedder(setting.local, cache) : remoteEmbedder(setting);
}

async function remoteEmbedder(endpoint: Endpoint): Promise<Embedder> {
  const { OpenAIEmbeddings } = await import("@langchain/openai");
  // Some compatible endpoints take ten texts at most, and some ignore the SDK's default of base64.
  const options = { batchSize: 10, encodingFormat: "float", maxConcurrency: 4, maxRetries: 2 } as const;
  const client = new OpenAIEmbeddings({ ...clientOptions(endpoint), ...options });
  return {
    id: `${endpoint.model} at ${URL.parse(endpoint.baseUrl)?.host}`,
    embed: (texts) =>
      client.embedDocuments(texts).catch((error) => {
        throw endpointError(endpoint, error);
      }),
  };
}

/** The part of @huggingface/transformers that is used, so that the source type-checks without the package. */
interface Extractor {
  (text: string, options: object): Promise<{ data: Float32Array }>;
  tokenizer: { unk_token_id?: number; encode(text: string, options: object): number[] };
}

interface Transformers {
  pipeline(task: "feature-extraction", model: string, options: object): Promise<Extractor>;
}

/** Where a model's weights may be, smallest first. The last is where `optimum-cli export onnx` puts them. */
const WEIGHTS = [{ dtype: "q8" }, { dtype: "fp32" }, { dtype: "fp32", subfolder: "" }];

async function loadExtractor(model: string, cache: string): Promise<Extractor> {
  // ONNX Runtime reports usage to its maker unless this is set before it loads.
  process.env.ORT_DISABLE_TELEMETRY = "1";
  const { pipeline } = await importOptional<Transformers>("@huggingface/transformers", "a local model");
  // More threads spin while they wait, which slows a machine that is also running agents.
  const options = { cache_dir: cache, session_options: { intraOpNumThreads: 1 } };
  for (const weights of WEIGHTS) {
    try {
      return await pipeline("feature-extraction", model, { ...options, ...weights });
    } catch (error) {
      const { name, message } = error as Error;
      if (name !== "ModelFileNotFoundError" || !message.includes(".onnx")) throw error;
    }
  }
  throw new Error(
    `${model} has no ONNX weights. Export them with \`optimum-cli export onnx --library-name transformers --task feature-extraction --model ${model} FOLDER\`, and set KNOWLEDGE_EMBEDDINGS to local: and that folder's absolute path.`,
  );
}

/** A model that does not know this share of a text's tokens gives it a vector that is mostly noise. */
const MOST_UNKNOWN = 0.2;

async function localEmbedder(model: string, cache: string): Promise<Embedder> {
  const extract = await loadExtractor(model, cache);
  return {
    id: `local:${model}`,
    reads(text) {
      const { tokenizer } = extract;
      const tokens = tokenizer.encode(text.replace(/[^\p{L}\p{M}\p{N}]+/gu, " "), {
        add_special_tokens: false,
      });
      return (
        tokens.filter((token) => token === tokenizer.unk_token_id).length <= tokens.length * MOST_UNKNOWN
      );
    },
    async embed(texts) {
      // One text a call: a batch pads each to the longest, and quantises them together, which shifts their vectors.
      const vectors: number[][] = [];
      for (const text of texts) {
        const { data } = await extract(text, { pooling: "mean", normalize: true });
        vectors.push(Array.from(data));
      }
      return vectors;
    },
  };
}
