import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import type { Command } from "commander";
import { CadreError, suggest } from "../../core/errors.js";
import type { JsonObject } from "../../core/json.js";
import { action, type Cli } from "../action.js";
import { jsonObject } from "../flags.js";
import { note, widthOf } from "../output.js";
import { oneLine, section } from "../views/words.js";

async function list(cli: Cli, { only }: { only?: string[] }): Promise<void> {
  const [cadre, { table }] = await Promise.all([cli.open(), import("../views/columns.js")]);
  const problems = new Set<string>();
  const tools = await cadre.tools(only, (problem) => problems.add(problem));
  const rows = tools.map(({ name, readOnly, declaresWrites, description }) => [
    oneLine(name),
    readOnly ? "reads" : declaresWrites ? "writes" : "may write",
    oneLine(description),
  ]);
  cli.print(tools, () => table(rows, widthOf(process.stdout)).join("\n"));
  note(section("Not listed:", [...problems]));
  if (tools.length === 0 && problems.size === 0) note("No tool matches.");
}

async function call(cli: Cli, name: string, { args = {} }: { args?: JsonObject }): Promise<void> {
  const result = await (await cli.open()).callTool(name, args, { signal: cli.signal });
  cli.print(result, result.text);
  note(section("Files", result.files));
}

/** The folder need not hold an organisation: another client may want the server alone. */
async function serve({ dir }: Cli, name: string): Promise<void> {
  const names = Object.keys((await import("../../servers/catalog.js")).bundledServers);
  if (!names.includes(name))
    throw new CadreError("not_found", `There is no bundled server "${name}". ${suggest(name, names)}`);
  if (!existsSync(dir)) throw new CadreError("invalid_call", `There is no folder ${dir}.`);
  const [{ serveOnStdio }, { parse }] = await Promise.all([
    import("../../servers/stdio.js"),
    import("dotenv"),
  ]);
  const file = join(dir, ".env");
  const written = existsSync(file) ? parse(readFileSync(file)) : {};
  if (process.stdin.isTTY) note(`Serving ${name} on stdin and stdout, for an MCP client. Ctrl-D stops it.`);
  await serveOnStdio(name, { dir, env: { ...written, ...process.env } });
}

export function register(program: Command): void {
  const tools = program
    .command("tools")
    .description("list tools, call one, or serve a bundled server")
    .option("--only <pattern...>", 'list only these, such as "mail.*"')
    .action(action(list));

  tools
    .command("call <name>")
    .description("call a tool outside any run; only deny rules apply")
    .option("--args <json>", "its arguments, as a JSON object", jsonObject)
    .action(action(call));

  tools.command("serve <name>").description("serve a bundled MCP server on stdio").action(action(serve));
}
