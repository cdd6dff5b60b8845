import { clientOptions, type Endpoint, endpointError, type Settings } from "./settings.js";

export interface Embedder {
  /** Vectors are compared only with others of the same id. */
  id: string;
  embed(texts: string[]): Promise<number[][]>;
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

async function localEmbedder(model: string, cache: string): Promise<Embedder> {
  // ONNX Runtime reports usage to its maker unless this is set before it loads.
  process.env.ORT_DISABLE_TELEMETRY = "1";
  const { pipeline } = await import("@huggingface/transformers").catch((cause) => {
    throw new Error(
      "a local model needs the optional package @huggingface/transformers, which did not load; " +
        "run `npm install @huggingface/transformers` where Cadre is installed",
      { cause },
    );
  });
  const extract = await pipeline("feature-extraction", model, {
    dtype: "q8",
    cache_dir: cache,
    // More threads spin while they wait, which slows a machine that is also running agents.
    session_options: { intraOpNumThreads: 1 },
  });
  return {
    id: `local:${model}`,
    async embed(texts) {
      // One text a call: a batch pads each to the longest, and quantises them together, which shifts their vectors.
      const vectors: number[][] = [];
      for (const text of texts) {
        const { data } = await extract(text, { pooling: "mean", normalize: true });
        vectors.push(Array.from(data as Float32Array));
      }
      return vectors;
    },
  };
}
