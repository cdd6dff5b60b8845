import { resolve } from "node:path";
import type { Command } from "commander";
import type { Cadre } from "../../api.js";
import { CadreError, isCadreError, suggest } from "../../core/errors.js";
import { action, type Cli } from "../action.js";
import { widthOf } from "../output.js";
import { SAMPLE_GRAPH, SAMPLE_REQUEST } from "../sample.js";
import { count, paragraphs, section } from "../views/words.js";

async function init(cli: Cli, folder = "."): Promise<void> {
  const dir = resolve(cli.dir, folder);
  const { created, kept } = (await import("../init.js")).copyStarter(dir);
  const there = (...words: string[]) =>
    cli.commandIn(dir === process.cwd() ? "." : cli.dir === "." ? folder : dir, words);
  const left = kept.length > 0 ? ` Kept ${count(kept.length, "file")} that the folder already had.` : "";
  cli.print(
    { dir, created, kept },
    paragraphs(
      `Wrote ${count(created.length, "file")} of the starter company to ${dir}.${left}`,
      kept.includes(".gitignore") && "See that your .gitignore lists .env and .cadre/.",
      section("Try it with no model:", [there("check"), there("run", "--graph", SAMPLE_GRAPH)]),
      section("Then copy .env.example to .env and set a key, or add --model local:", [
        there("run", SAMPLE_REQUEST),
      ]),
    ),
  );
}

async function check(cli: Cli): Promise<void> {
  const [cadre, view] = await Promise.all([cli.open(), import("../views/organisation.js")]);
  const findings = await cadre.check();
  cli.print(view.inventory(cadre.organisation, findings), () =>
    view.organisationView(cadre.organisation, findings, widthOf(process.stdout)),
  );
}

async function chartOf(cadre: Cadre, name: string | undefined): Promise<string> {
  const { organisationChart, planChart, plannedBy } = await import("../views/mermaid.js");
  const graphs = new Map(Object.entries(cadre.organisation.graphs));
  if (name === undefined) return organisationChart(cadre.organisation);
  const graph = graphs.get(name);
  if (graph) return planChart(graph.steps);
  const run = await cadre.show(name).catch((error) => {
    if (!isCadreError(error) || error.code !== "not_found") throw error;
    throw new CadreError(
      "not_found",
      `There is no graph or run "${name}". ${suggest(name, [...graphs.keys()])}`,
    );
  });
  const tree = await (await import("../history.js")).treeOf(cadre, run.id);
  const steps = run.graph === undefined ? plannedBy(tree.root) : graphs.get(run.graph)?.steps;
  if (!steps)
    throw new CadreError("not_found", `The graph ${run.graph} of that run is no longer in graphs/.`);
  if (Object.keys(steps).length === 0)
    throw new CadreError("not_found", `The run ${name} has no planned steps to draw.`);
  return planChart(steps, tree);
}

export function register(program: Command): void {
  program
    .command("init [dir]")
    .description("copy the starter company, overwriting nothing")
    .action(action(init));

  program.command("check").description("check every file, and list what they define").action(action(check));

  program
    .command("graph [name]")
    .description("draw the organisation, a graph or a run in Mermaid")
    .action(
      action(async (cli, name?: string) => {
        const mermaid = await chartOf(await cli.open(), name);
        cli.print({ mermaid }, mermaid);
      }),
    );
}
