import { CadreError, messageOf, suggest } from "../core/errors.js";
import { asText, isObject, type Json, type JsonObject } from "../core/json.js";
import type { Prompts, ServerPrompt } from "../core/prompt.js";
import type { Tool, ToolResult } from "../core/tool.js";

const [LIST, GET] = [".list_prompts", ".get_prompt"];

interface Reach {
  /** The user's own servers: the bundled ones have no prompts. */
  servers(): string[];
  tools(patterns: string[]): Promise<Tool[]>;
  call(name: string, args: JsonObject): Promise<ToolResult>;
}

const objectsIn = (value: Json | undefined) => (Array.isArray(value) ? value.filter(isObject) : []);

const promptOf = (server: string, prompt: JsonObject): ServerPrompt => ({
  name: `${server}.${asText(prompt.name)}`,
  description: asText(prompt.description ?? prompt.title ?? ""),
  arguments: objectsIn(prompt.arguments).map(({ name, description, required }) => ({
    name: asText(name),
    description: asText(description ?? ""),
    required: required === true,
  })),
});

/** Prompts are read through their server's own two tools, so `excludeTools` and `deny` rules cover them. */
export function openPrompts({ servers, tools, call }: Reach): Prompts {
  async function listOf(server: string): Promise<ServerPrompt[]> {
    if ((await tools([server + LIST])).length === 0) return [];
    const { output } = await call(server + LIST, {});
    return objectsIn(isObject(output) ? output.prompts : []).map((prompt) => promptOf(server, prompt));
  }

  async function find(name: string): Promise<[server: string, prompt: ServerPrompt]> {
    const [server] = servers()
      .filter((each) => name.startsWith(`${each}.`))
      .sort((a, b) => b.length - a.length);
    const all = server === undefined ? await list(() => {}) : await listOf(server);
    const prompt = all.find((each) => each.name === name);
    if (server !== undefined && prompt) return [server, prompt];
    const names = all.map((each) => each.name);
    throw new CadreError("not_found", `There is no prompt "${name}". ${suggest(name, names)}`);
  }

  const list: Prompts["list"] = async (onProblem) => {
    const lists = servers().map((server) =>
      listOf(server).catch((error) => {
        if (!onProblem) throw error;
        onProblem(messageOf(error));
        return [];
      }),
    );
    return (await Promise.all(lists)).flat();
  };

  return {
    list,
    find: async (name) => (await find(name))[1],
    async text(name, given = {}) {
      const [server, prompt] = await find(name);
      const names = prompt.arguments.map((argument) => argument.name);
      const stray = Object.keys(given).find((key) => !names.includes(key));
      if (stray)
        throw new CadreError("invalid_call", `${name} has no argument "${stray}". ${suggest(stray, names)}`);
      const missing = prompt.arguments.find((argument) => argument.required && !given[argument.name]?.trim());
      if (missing) throw new CadreError("invalid_call", `${name} needs the argument "${missing.name}".`);
      return (await call(server + GET, { name: name.slice(server.length + 1), arguments: given })).text;
    },
  };
}
