import { call, company } from "../company.js";
import { agent, type Files } from "../org/folder.js";
import { textOf } from "../scenarios/setup.js";

export const bash = (command: string) => call("files.run", { command });

export const skillWith = (name: string, files: Files, fields = "", body = "Run it.") => ({
  [`.claude/skills/${name}/SKILL.md`]: agent(fields, body),
  ...Object.fromEntries(
    Object.entries(files).map(([path, text]) => [`.claude/skills/${name}/${path}`, text]),
  ),
});

/** One Claude Code agent, `maker`, whose model takes these turns and then answers. */
export async function maker(
  turns: any[],
  files: Files = {},
  fields = "tools: [Read, Write, Edit, Bash]",
  options = {},
) {
  const opened = await company(
    { maker: [...turns, { text: "Done." }] },
    { agents: [], files: { ".claude/agents/maker.md": agent(fields), ...files }, ...options },
  );
  const { requests } = opened.model;
  return {
    ...opened,
    /** All that the model was last shown. */
    seen: () => textOf(requests.at(-1)),
    /** What each call gave, as the model read it. */
    results: () =>
      requests
        .at(-1)
        .messages.filter(({ role }) => role === "tool")
        .map(({ text }) => text),
  };
}
