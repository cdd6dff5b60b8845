import { hashText } from "./json.js";
import type { ToolOffer } from "./model.js";

export interface ToolNames {
  outward(name: string): string;
  /** A name that stands for no tool, or is already a tool's own, comes back as it is. */
  inward(name: string): string;
}

/** What every endpoint takes. Gemini is the one that wants no digit first. */
const plain = (name: string) => name.replace(/[^\w-]/g, "_").replace(/^(?![a-z_])/i, "_");
const hashed = (name: string) => `${plain(name).slice(0, 55)}_${hashText(name, 8)}`;
const fitted = (name: string) => (plain(name).length <= 64 ? plain(name) : hashed(name));

/** `data.query` goes out as `data_query`. Names that are too long, or would clash, end in a hash. */
export function toolNames(tools: readonly ToolOffer[] = []): ToolNames {
  const uses = new Map<string, number>();
  for (const { name } of tools) uses.set(fitted(name), (uses.get(fitted(name)) ?? 0) + 1);
  const outward = (name: string) => {
    const sent = fitted(name);
    return sent !== name && (uses.get(sent) ?? 0) > 1 ? hashed(name) : sent;
  };
  const own = new Map(tools.map(({ name }) => [outward(name), name]));
  // Models leave their template's namespace before a name, or its next token after it.
  const bare = (name: string) =>
    name
      .replace(/<\|.*/s, "")
      .trim()
      .replace(/^(functions|default_api)[.:]/, "");
  const inward = (name: string) =>
    own.get(name) ??
    (tools.some((tool) => tool.name === name) ? name : (own.get(outward(bare(name))) ?? name));
  return { outward, inward };
}
