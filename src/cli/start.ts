import { action, type Cli } from "./action.js";
import { note } from "./output.js";
import { createProgram, execute } from "./program.js";
import { SAMPLE_GRAPH, SAMPLE_REQUEST } from "./sample.js";
import { paragraphs, section } from "./views/words.js";

/** The main job, on a model if one is set. */
async function tour(cli: Cli): Promise<void> {
  const follower = await (await import("./follower.js")).Follower.open(cli);
  const { model } = await follower.cadre.check();
  note(
    model
      ? `Asking the director, on ${model}: ${SAMPLE_REQUEST}\n`
      : `No model is set, so this runs the written graph ${SAMPLE_GRAPH}.\n`,
  );
  const run = await follower.run(model ? { request: SAMPLE_REQUEST } : { graph: SAMPLE_GRAPH });
  await follower.conclude(run);
  if (follower.stoppedBy) return;
  const onModel = [
    section("No model was used. To have the director plan, put OPENAI_API_KEY in .env (see .env.example):", [
      cli.command("run", SAMPLE_REQUEST),
    ]),
    section("Or with no key, on a small model that is downloaded once:", [
      cli.command("run", SAMPLE_REQUEST, "--model", "local"),
    ]),
  ];
  const more = section("More to try:", [cli.command("chat"), cli.command("serve"), cli.command("--help")]);
  note(`\n${paragraphs(...(model ? [more] : onModel))}`);
}

const args = process.argv.slice(2);
const program = createProgram().setOptionValue("invokedAs", "npm start --");
await execute(args.length > 0 ? program : program.action(action(tour)), args);
