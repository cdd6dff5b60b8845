// A host with a durable checkpointer, which kills itself at the point that its second argument names.
import { appendFileSync } from "node:fs";
import { join } from "node:path";
import { Command, MessagesAnnotation, START, StateGraph } from "@langchain/langgraph";
import { openCadre } from "cadre-agents";
import { openSqlite } from "../../dist/store/sqlite.js";

const [dir, crashAt, input] = process.argv.slice(2);
const reach = (point) => point === crashAt && process.kill(process.pid, "SIGKILL");

function send({ to }) {
  appendFileSync(join(dir, "sent"), `${to}\n`);
  reach(`sending to ${to}`);
  return "Sent.";
}

const cadre = await openCadre({
  dir,
  agents: [{ name: "mailer", description: "Mails.", tools: ["send"] }],
  tools: [{ name: "send", description: "Sends.", run: send }],
  config: { permissions: { allow: ["send"] } },
  graphs: [
    {
      name: "both",
      description: "Mails both.",
      steps: {
        ann: { tool: "send", with: { to: "ann" } },
        bob: { tool: "send", with: { to: "bob" }, needs: ["ann"] },
      },
    },
  ],
});
const node = cadre.director.asNode({
  input: () => ({ graph: "both" }),
  output(run) {
    reach("returning");
    return { messages: [{ role: "assistant", content: run.status }] };
  },
});
const host = new StateGraph(MessagesAnnotation)
  .addNode("company", node)
  .addEdge(START, "company")
  .compile({ checkpointer: await (await openSqlite(join(dir, "host.db"))).checkpointer() });

const given = JSON.parse(input);
const config = { configurable: { thread_id: "t" }, durability: "sync" };
const state = await host.invoke(given?.resume ? new Command(given) : given, config);
const runs = (await cadre.runs()).length;
console.log(
  JSON.stringify({ last: state.messages.at(-1).text, raised: state.__interrupt__?.[0].value, runs }),
);
await cadre.close();
