import { statSync } from "node:fs";
import { basename } from "node:path";
import { CadreError, isCadreError, messageOf } from "../core/errors.js";
import type { Model, ModelRequest } from "../core/model.js";
import type { ModelSettings, Settings } from "../core/settings.js";
import { untilAborted, withDeadline } from "./deadline.js";
import { type Engine, loadEngine } from "./engine.js";
import { localPrompt, readLocalCalls } from "./local-prompt.js";
import { readReply } from "./reply.js";
import { toolNames } from "./tool-names.js";
import { findWeights, type Progress } from "./weights.js";

const DEFAULTS = { contextTokens: 8192, maxTokens: 1024, temperature: 0 };

/** A file this small holds well under a billion weights. */
const TINY_BYTES = 400 * 2 ** 20;

type Named = ModelSettings & { tiny: boolean };

async function ask(engine: Engine, request: ModelRequest, settings: Named, signal: AbortSignal) {
  const { maxTokens = DEFAULTS.maxTokens, temperature = DEFAULTS.temperature } = settings;
  const names = toolNames(request.tools);
  const done = await engine.complete(
    { ...localPrompt(request, names, settings.tiny), maxTokens, temperature },
    signal,
  );
  const parts = request.tools?.length ? readLocalCalls(done.text) : { text: done.text.trim(), calls: [] };
  return readReply({ ...done, ...parts }, request, names, settings);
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
    const tiny = (statSync(weights.file, { throwIfNoEntry: false })?.size ?? TINY_BYTES) < TINY_BYTES;
    const named = {
      ...settings,
      tiny,
      model: `local/${basename(weights.file)}`,
      price: settings.price ?? { input: 0, output: 0 },
    };
    const name = `The model "${named.model}"`;
    const key = `${contextTokens} ${weights.file}`;

    async function takeTurn(request: ModelRequest, signal: AbortSignal) {
      signal.throwIfAborted();
      closing.signal.throwIfAborted();
      const loading = engines.get(key) ?? loadEngine(weights, contextTokens, closing.signal, progress);
      engines.set(key, loading);
      loading.catch(() => engines.delete(key));
      const engine = await loading;
      return withDeadline({ name, timeout }, signal, (own) => ask(engine, request, named, own));
    }

    return {
      contextTokens,
      tiny,
      async call(request, signal) {
        const turn = lastTurn.then(() => takeTurn(request, signal));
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
