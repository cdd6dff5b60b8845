import { asText, isObject, type JsonObject } from "../core/json.js";
import type { Settings } from "../core/settings.js";
import type { Tool } from "../core/tool.js";
import { bareName } from "../servers/github/repository.js";

/** A call's arguments as its tool will use them, for the rules to judge. One that is left out has its default. */
export function asUsed({ name, inputSchema }: Tool, args: JsonObject, settings: Settings): JsonObject {
  const fields = Object.entries(isObject(inputSchema.properties) ? inputSchema.properties : {});
  const defaults = fields.flatMap(([key, field]) =>
    isObject(field) && field.default !== undefined ? [[key, field.default]] : [],
  );
  const used: JsonObject = { ...Object.fromEntries(defaults), ...args };
  if (!name.startsWith("github.") || !settings.servers.github?.bundled) return used;
  return { ...used, repo: bareName(asText(used.repo || settings.env.GITHUB_REPO)) };
}
