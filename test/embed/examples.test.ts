import { spawnSync } from "node:child_process";
import { cpSync, readdirSync, readFileSync, symlinkSync } from "node:fs";
import { join, resolve } from "node:path";
import { expect, test } from "vitest";
import { answerTicket } from "../../docs/examples/embed-node.js";
import { ask } from "../../docs/examples/embed-stream.js";
import { call, company } from "../company.js";
import { folder } from "../org/folder.js";
import { mailer } from "./host.js";

const page = readFileSync("docs/embedding.md", "utf8");

test("the page shows its example files as they are", () => {
  for (const name of ["embed-node", "embed-graph", "embed-stream"])
    expect(page).toContain(readFileSync(`docs/examples/${name}.ts`, "utf8"));
});

test("the node of the page follows its caller's decisions", async () => {
  const { cadre, sent } = await company({ mailer });
  const allows = ({ args }) => args.task === "Ann";
  expect(await answerTicket(cadre.unit("mailer"), "Ann", allows)).toBe("Mailed: Ann");
  expect(await answerTicket(cadre.unit("mailer"), "Bob", allows)).toBe("ada rejected the call to post.send.");
  expect(sent).toHaveLength(1);
});

test("the stream of the page shows the answer as it grows", async () => {
  const { cadre } = await company({ clerk: [call("shop.stock"), "Two items."] });
  const shown = [];
  await ask(cadre.unit("clerk"), "Stock?", "ada", (text) => shown.push(text));
  expect(shown).toEqual(["Two", "Two items."]);
});

test("the agent of the page asks its question", async () => {
  const files = {
    "agents/refunds.md": /```markdown\n([^`]+)```/.exec(page)[1],
    "refunds.ts": readFileSync("docs/examples/embed-graph.ts"),
  };
  const { cadre, dir } = await company({}, { files, agents: [] });
  symlinkSync(resolve("node_modules"), join(dir, "node_modules"));
  const { id, pending } = await cadre.run("Refund order 7.");
  await cadre.decide(pending[0].id, { action: "answer", answer: "voucher" });
  expect((await cadre.resume(id)).output).toBe("Refunded by voucher.");
});

test("the pipeline that langgraph.json names runs the starter company, loaded by tsx as its server does", () => {
  const [file, name] = JSON.parse(readFileSync("langgraph.json", "utf8")).graphs.pipeline.split(":");
  const dir = folder({
    "package.json": '{ "type": "module" }',
    "node_modules/.keep": "",
    "main.ts": `
      import { Command, MemorySaver } from "@langchain/langgraph";
      import { cadre, ${name} as graph } from "${file}";
      graph.checkpointer = new MemorySaver();
      const turn = (input) => graph.invoke(input, { configurable: { thread_id: "t" } });
      const drawn = Object.keys((await graph.getGraphAsync({ xray: true })).nodes);
      const { files } = await turn({ messages: ["/weekly"] });
      const [batch] = (await turn({ messages: ["/remind"] })).__interrupt__[0].value.pending;
      await turn(new Command({ resume: { decisions: { [batch.id]: { action: "approve", except: [1] } } } }));
      console.log(JSON.stringify({ files, rows: batch.items.length, tool: cadre.director.asTool().name, drawn }));
      await cadre.close();`,
  });
  for (const part of ["agents", "skills", "graphs", "data", "cadre.yaml"])
    cpSync(part, join(dir, part), { recursive: true });
  symlinkSync(resolve("."), join(dir, "node_modules/cadre-agents"));
  symlinkSync(resolve("node_modules/@langchain"), join(dir, "node_modules/@langchain"));

  const args = ["--import", "tsx", join(dir, "main.ts")];
  const { stdout, stderr } = spawnSync(process.execPath, args, { encoding: "utf8", env: {} });
  expect(stderr).toBe("");
  const { files, rows, tool, drawn } = JSON.parse(stdout);
  expect(readFileSync(files[0], "utf8")).toContain("Weekly report");
  expect(readdirSync(join(dir, "outbox"))).toHaveLength(rows - 1);
  expect(drawn).toContain("company:director:operations:stock-clerk:think");
  expect(tool).toBe("director");
});
