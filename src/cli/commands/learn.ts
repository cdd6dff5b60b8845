import type { Command } from "commander";
import type { Cadre } from "../../api.js";
import { CadreError } from "../../core/errors.js";
import { action, type Cli } from "../action.js";
import { note } from "../output.js";
import { count } from "../views/words.js";

type Draft = Awaited<ReturnType<Cadre["skills"]["draft"]>>;

interface Options {
  from?: string;
  name?: string;
  show?: string;
  accept?: string;
  discard?: string;
}

const title = ({ kind, skill, agent, runId }: Draft) =>
  `${kind === "new" ? "a new skill" : "a change to"} ${skill} for ${agent}, from the run ${runId}`;

/** The diff alone goes to stdout, so that it can be piped. */
function present(cli: Cli, draft: Draft): void {
  const { id, replay, notes, diff } = draft;
  cli.print(draft, diff);
  if (cli.json) return;
  const counts = `${count(replay.calls, "recorded tool result")}, ${count(replay.modelCalls, "model call")}`;
  const replayed = replay.stoppedAt
    ? `Replayed only in part (${counts}). It stopped at ${replay.stoppedAt}`
    : `Replayed to the end (${counts}).`;
  const next = [
    `To accept it:   ${cli.command("learn", "--accept", id)}`,
    `To discard it:  ${cli.command("learn", "--discard", id)}`,
  ];
  note(["", `Draft ${id}: ${title(draft)}.`, replayed, ...notes, "", ...next].join("\n"));
}

async function learn(cli: Cli, run: string | undefined, options: Options): Promise<void> {
  const { from, name, show, accept, discard } = options;
  if ([run, show, accept, discard].filter((given) => given !== undefined).length > 1)
    throw new CadreError("invalid_call", "Give only one of a run, --show, --accept and --discard.");
  if (run === undefined && (from ?? name) !== undefined)
    throw new CadreError("invalid_call", "--from and --name go with a run: cadre learn RUN --name NAME");
  const { skills } = await cli.open();
  if (run !== undefined) return present(cli, await skills.draft(run, { from, name }));
  if (accept !== undefined) {
    const draft = await skills.accept(accept);
    return cli.print(draft, draft.files.map((file) => `Wrote ${file}`).join("\n"));
  }
  if (discard !== undefined) {
    await skills.discard(discard);
    return cli.print({ deleted: 1 }, `Discarded ${discard}.`);
  }
  const drafts = await skills.drafts();
  if (show === undefined) {
    if (drafts.length === 0) note(`There are no drafts. Make one: ${cli.command("learn", "RUN")}`);
    return cli.print(drafts, drafts.map((draft) => `${draft.id}  ${title(draft)}`).join("\n"));
  }
  const draft = drafts.find(({ id }) => id === show);
  if (!draft) throw new CadreError("not_found", `There is no draft "${show}". \`cadre learn\` lists them.`);
  present(cli, draft);
}

export function register(program: Command): void {
  program
    .command("learn [run]")
    .description("draft a skill from a run, or a fix from a failed one; with no run, list the drafts")
    .option("--from <step>", "the step or employee to learn from, if the run has several")
    .option("--name <name>", "the new skill's name")
    .option("--show <draft>", "show a draft again")
    .option("--accept <draft>", "write a draft's files")
    .option("--discard <draft>", "delete a draft")
    .action(action(learn));
}
