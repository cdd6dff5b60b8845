import type { BaseChatModel } from "@langchain/core/language_models/chat_models";
import { CadreError } from "../core/errors.js";
import type { Model, Models } from "../core/model.js";
import type { ModelSettings, Settings } from "../core/settings.js";
import { findEndpoint } from "./endpoint.js";
import { withFallback } from "./fallback.js";
import { localModels } from "./local.js";
import { Pace } from "./pace.js";
import { compatible } from "./providers.js";
import { remoteModel } from "./remote.js";
import { isLocal, type Progress } from "./weights.js";

/** A model of one's own, a LangChain chat model, settings as in cadre.yaml, or a model's name. */
export type GivenModel = Model | BaseChatModel | ModelSettings | string;

export interface ModelOptions {
  /** By name. These come before the entries in cadre.yaml. */
  given?: Record<string, GivenModel>;
  /** Told how the download of a local model is going. `totalBytes` is 0 while it is not known. */
  progress?: Progress;
}

/** Used when there is a key or an endpoint and nothing names a model. */
const USUAL_MODEL = "gpt-6.1-terra";

const NO_MODEL =
  "No model is set. Set OPENAI_API_KEY (with OPENAI_BASE_URL and CADRE_MODEL for another provider), " +
  "add `models.default` to cadre.yaml, or use `--model local`, which needs no key.";

const NO_NAME =
  "No model is set. To use ANTHROPIC_API_KEY, name one of its models, as in CADRE_MODEL=anthropic/claude-sonnet-5.";

const isChatModel = (given: object): given is BaseChatModel => "invoke" in given;
const isModel = (given: object): given is Model => "call" in given && !isChatModel(given);

function fromLangChain(chat: BaseChatModel): Model {
  const pace = new Pace();
  return {
    contextTokens: chat.profile?.maxInputTokens ?? compatible.contextTokens,
    vision: chat.profile?.imageInputs ?? true,
    async call(request, signal, onText) {
      const { callChatModel } = await import("./langchain.js");
      return pace.keep(signal, () => callChatModel(chat, request, signal, onText));
    },
  };
}

/** Opening loads nothing and reaches nothing: each model does that at its first call. */
export function openModels(
  settings: Pick<Settings, "models" | "env" | "dir">,
  options: ModelOptions = {},
): Models {
  const { env } = settings;
  const given = new Map(Object.entries(options.given ?? {}).filter(([, model]) => model !== undefined));
  const written = new Map(Object.entries(settings.models));
  const opened = new Map<string, Model>();
  const local = localModels(settings, options.progress);
  const own = given.get("default");
  const ownModel = typeof own === "object" && (isChatModel(own) || isModel(own));
  const main = typeof own === "object" && !ownModel ? (own as ModelSettings) : written.get("default");

  function entryOf(name: string): GivenModel {
    const entry = given.get(name) ?? written.get(name);
    if (entry) return entry === name ? (written.get(name) ?? { model: name }) : entry;
    if (name !== "default") return { model: name };
    const named = env.CADRE_MODEL?.trim() || (env.OPENAI_API_KEY || env.OPENAI_BASE_URL ? USUAL_MODEL : "");
    if (!named) throw new CadreError("no_model", env.ANTHROPIC_API_KEY ? NO_NAME : NO_MODEL);
    return named === name ? { model: name } : named;
  }

  function build(entry: GivenModel, path: string[]): Model {
    if (typeof entry === "string") return open(entry, path);
    if (isChatModel(entry)) return fromLangChain(entry);
    if (isModel(entry)) return entry;
    if (entry.missing) throw new CadreError("no_model", `Set ${entry.missing.join(" and ")}, in .env, say.`);
    const model = isLocal(entry.model)
      ? local.open(entry)
      : remoteModel(entry, findEndpoint(entry, env, main));
    return entry.fallback ? withFallback(model, open(entry.fallback, path)) : model;
  }

  function open(name: string, path: string[]): Model {
    if (path.includes(name)) {
      const circle = [...path, name].join(" → ");
      throw new CadreError(
        "no_model",
        `These models refer to each other in a circle: ${circle}. Remove one link.`,
      );
    }
    const model = opened.get(name) ?? build(entryOf(name), [...path, name]);
    opened.set(name, model);
    return model;
  }

  return { get: (name) => open(name || "default", []), close: local.close };
}
