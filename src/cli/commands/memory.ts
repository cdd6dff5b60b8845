import type { Command } from "commander";
import type { MemoryEntry } from "../../core/memory.js";
import { action } from "../action.js";
import { note } from "../output.js";

function shown({ id, scope, text, runId, updatedAt }: MemoryEntry): string {
  const source = runId ? `from the run ${runId}` : "added by a person";
  return `${id}  ${text}\n${" ".repeat(id.length)}  ${scope} · ${updatedAt.slice(0, 10)} · ${source}`;
}

export function register(program: Command): void {
  const memory = program.command("memory").description("list, add, edit and delete what agents remember");
  memory
    .command("list", { isDefault: true })
    .description("list the entries, newest first")
    .action(
      action(async (cli) => {
        const entries = await (await cli.open()).memory.list();
        if (entries.length === 0)
          note(`Nothing is remembered yet. Add an entry: ${cli.command("memory", "add", "TEXT")}`);
        cli.print(entries, entries.map(shown).join("\n"));
      }),
    );
  memory
    .command("add <text...>")
    .description("add an entry")
    .option("--agent <name>", "the one agent that recalls it (default: every agent that has memory)")
    .action(
      action(async (cli, text: string[], { agent }: { agent?: string }) => {
        const cadre = await cli.open();
        const entry = await cadre.memory.add(text.join(" "), agent);
        if (!Object.values(cadre.organisation.agents).some((each) => each.memory))
          note("No agent recalls it yet. Add `memory: organisation` to an agent's file.");
        cli.print(entry, shown(entry));
      }),
    );
  memory
    .command("edit <id> <text...>")
    .description("rewrite an entry")
    .action(
      action(async (cli, id: string, text: string[]) => {
        const entry = await (await cli.open()).memory.edit(id, text.join(" "));
        cli.print(entry, shown(entry));
      }),
    );
  memory
    .command("delete <id>")
    .description("forget an entry")
    .action(
      action(async (cli, id: string) => {
        await (await cli.open()).memory.delete(id);
        cli.print({ deleted: 1 }, `Deleted ${id}.`);
      }),
    );
}
