import { Annotation, START, StateGraph } from "@langchain/langgraph";
import { expect, test } from "vitest";
import { changesOf } from "../../src/core/changes.js";
import { answerOf } from "../../src/core/wording.js";
import { company } from "../company.js";
import { served } from "../mcp/client.js";
import { ALLOWED, deciding, hostOf, mailer, raised, says, thread } from "./host.js";

const NOTE = "Ann is about to be fired";
const effect = (status, tool = "post.send") => ({ status, tool, args: { to: "ann" } });

test.each([
  [{ status: "succeeded", effects: [] }, "Nothing was changed."],
  [{ status: "waiting", effects: [] }, "Nothing has been changed so far."],
  [
    { status: "succeeded", outcome: "not_needed", reason: "None is late.", effects: [] },
    "Not needed: None is late.\nNothing was changed.",
  ],
  [
    { status: "succeeded", effects: [effect("failed")] },
    'Nothing was changed.\nTried, and failed: post.send {"to":"ann"}',
  ],
  [
    { status: "failed", effects: [...Array(400).fill(effect("done")), effect("unknown", "bank.pay")] },
    'Changed: post.send, 400 times\nMay have changed: bank.pay {"to":"ann"}',
  ],
  [
    { status: "succeeded", rerunOf: "one", effects: [] },
    "Nothing was changed by this rerun.\nWhat the run one changed before is listed with that run.",
  ],
])("says what was changed, case %#", (run: any, said) => {
  expect(changesOf(run)).toBe(said);
});

test("tells a calling model in the answer itself why nothing was needed", () => {
  const run: any = { status: "succeeded", outcome: "not_needed", reason: "None is late.", text: "Done." };
  expect(answerOf({ ...run, effects: [], files: [] })).toBe(
    "Done.\n\nNot needed: None is late.\nNothing was changed.",
  );
});

test("puts the changes beside the answer of a node, a tool and an MCP call", async () => {
  const { cadre } = await company({ mailer, operations: [{ json: { steps: [], output: "Hi." } }] }, ALLOWED);
  const changes = 'Changed: post.send {"task":"Mail."}';
  const unit = cadre.unit("mailer");
  const { messages } = await hostOf(unit.asNode()).invoke(says("Mail."), thread());
  const reply = await unit
    .asTool()
    .invoke({ type: "tool_call", id: "a", name: "mailer", args: { task: "Mail." } });
  for (const message of [messages.at(-1), reply])
    expect(message).toMatchObject({
      content: "Mailed: Mail.",
      response_metadata: { cadre: { changes, outcome: "done" } },
    });
  const { content } = await (await served(cadre)).call("ask_operations", { request: "Hello." });
  expect(content.map(({ text }) => text)).toEqual(["Hi.", "Nothing was changed."]);
});

test("does not say that nothing was changed when a user's own graph has run", async () => {
  const graph = new StateGraph(Annotation.Root({ output: Annotation<string> }))
    .addNode("pay", () => ({ output: "Paid." }))
    .addEdge(START, "pay")
    .compile();
  const { cadre } = await company({}, { agents: [{ name: "refunds", description: "Pays.", graph }] });
  expect(changesOf(await cadre.run("Pay."))).toMatch(/through Cadre's tools\.\n.*not recorded\.$/);
});

test("keeps a rejection's reason out of a node's and a tool's message, and in their metadata", async () => {
  const { cadre } = await company({ mailer });
  const tool = cadre.unit("mailer").asTool();
  const calling = async (_state, config) => ({
    messages: [
      await tool.invoke({ type: "tool_call", id: "a", name: "mailer", args: { task: "Mail." } }, config),
    ],
  });
  for (const node of [cadre.unit("mailer").asNode(), calling]) {
    const host = hostOf(node);
    const { pending } = raised(await host.invoke(says("Mail."), thread()));
    const { messages } = await host.invoke(deciding(pending, { action: "reject", reason: NOTE }), thread());
    expect(messages.at(-1).text).toMatch(/host rejected the call to post\.send\.$/);
    expect(messages.at(-1).response_metadata.cadre.error.message).toContain(NOTE);
  }
});

test("keeps the reason for declining a question from an MCP client", async () => {
  const graphs = [{ name: "ask", description: "Asks.", steps: { q: { ask: "Who?" } } }];
  const { cadre } = await company({}, { graphs });
  const { call } = await served(cadre);
  const { id, pending } = (await call("run_ask", {})).structuredContent;
  await cadre.decide(pending[0].id, { action: "reject", reason: NOTE }, "ada");
  expect((await cadre.resume(id)).error.message).toContain(NOTE);
  const result = JSON.stringify(await call("get_run", { id }));
  expect(result).toContain("ada declined to answer.");
  expect(result).not.toContain(NOTE);
});
