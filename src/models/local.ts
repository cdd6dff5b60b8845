import { basename } from "node:path";
import { untilAborted } from "../core/abort.js";
import { CadreError, isCadreError, messageOf } from "../core/errors.js";
import type { Model } from "../core/model.js";
import type { ModelSettings, Settings } from "../core/settings.js";
import { toolNames } from "../core/tool-names.js";
import { withDeadline } from "./deadline.js";
import { type Engine, loadEngine } from "./engine.js";
import { localPrompt, readLocalCalls } from "./local-prompt.js";
import { readReply } from "./reply.js";
import { textStream } from "./text-stream.js";
import { findWeights, type Progress } from "./weights.js";

const DEFAULTS = { contextTokens: 8192, maxTokens: 1024, temperature: 0 };

type Call = Parameters<Model["call"]>;

async function ask(engine: Engine, settings: ModelSettings, ...[request, signal, onText]: Call) {
  const { maxTokens = DEFAULTS.maxTokens, temperature = DEFAULTS.temperature } = settings;
  const names = toolNames(request.tools);
  const stream = textStream(request, signal, onText);
  const job = { ...localPrompt(request, names), maxTokens, temperature, onText: stream?.write };
  const done = await engine.complete(job, signal);
  const parts = request.tools?.length ? readLocalCalls(done.text) : { text: done.text.trim(), calls: [] };
  const reply = readReply({ ...done, ...parts }, request, names, settings);
  stream?.end(reply);
  return reply;
}

/** Models that run in this process. Entries that name the same file and context size share one copy in memory. */
export function localModels(place: Pick<Settings, "env" | "dir">, progress?: Progress) {
  const engines = new Map<string, Promise<Engine>>();
  const closing = new AbortController();
  // One call at a time, since each takes every core. A call's time limit starts with its turn.
  let lastTurn: Promise<unknown> = Promise.resolve();

  function open(settings: ModelSettings): Model {
    const weights = findWeights(settings.model, place);
    const { contextTokens = DEFAULTS.contextTokens, timeout } = settings;
    const named = {
      ...settings,
      model: `local/${basename(weights.file)}`,
      price: settings.price ?? { input: 0, output: 0 },
    };
    const name = `The model "${named.model}"`;
    const key = `${contextTokens} ${weights.file}`;

    async function takeTurn(...[request, signal, onText]: Call) {
      signal.throwIfAborted();
      closing.signal.throwIfAborted();
      const loading = engines.get(key) ?? loadEngine(weights, contextTokens, closing.signal, progress);
      engines.set(key, loading);
      loading.catch(() => engines.delete(key));
      const engine = await loading;
      return withDeadline({ name, timeout }, signal, (own) => ask(engine, named, request, own, onText));
    }

    return {
      name: settings.model,
      contextTokens,
      async call(request, signal, onText) {
        const turn = lastTurn.then(() => takeTurn(request, signal, onText));
        lastTurn = turn.catch(() => {});
        return untilAborted(turn, signal).catch((cause: unknown) => {
          if (signal.aborted || isCadreError(cause)) throw cause;
          throw new CadreError("model_refused", `${name} failed: ${messageOf(cause)}`, { cause });
        });
      },
    };
  }

  async function close() {
    closing.abort();
    const loaded = await Promise.allSettled(engines.values());
    engines.clear();
    for (const engine of loaded) if (engine.status === "fulfilled") await engine.value.close();
  }

  return { open, close };
}
