import { AIMessage } from "@langchain/core/messages";
import {
  Annotation,
  Command,
  entrypoint,
  MemorySaver,
  Send,
  START,
  StateGraph,
  task,
} from "@langchain/langgraph";
import { expect, test, vi } from "vitest";
import { call, company, plan } from "../company.js";
import {
  ALLOWED,
  deciding,
  gate,
  hostOf,
  MAIL_THEN_READ,
  mailer,
  raised,
  retry,
  says,
  thread,
} from "./host.js";

const answer = (state) => state.messages.at(-1).text;
const graphNode = (cadre, graph) =>
  cadre.director.asNode({
    input: () => ({ graph }),
    output: (run) => ({ messages: [new AIMessage(`${run.status}: ${run.text}`)] }),
  });

test("answers the last message, and streams its events whatever the host's limits", async () => {
  const { cadre } = await company({
    director: [plan([{ agent: "operations", task: "List the stock." }])],
    operations: [plan([{ agent: "clerk", task: "List the stock." }])],
    clerk: [call("shop.stock"), "Anvils and bolts."],
  });
  const config = { ...thread(), recursionLimit: 3, maxConcurrency: 1, subgraphs: true };
  const chunks = [];
  const stream = await hostOf(cadre.director.asNode()).stream(says("Stock?"), {
    ...config,
    streamMode: ["custom", "updates"],
  });
  for await (const chunk of stream) chunks.push(chunk);

  const [{ id }] = await cadre.runs();
  const stored = [];
  for await (const event of cadre.events(id)) stored.push([[], "custom", { cadre: event }]);
  expect(chunks.slice(0, -1)).toEqual(JSON.parse(JSON.stringify(stored)));
  expect(chunks.at(-1)[2].company.messages).toMatchObject([
    { content: "Anvils and bolts.", response_metadata: { cadre: { runId: id, status: "succeeded" } } },
  ]);
});

test("makes each turn a run of its own, which sees the conversation", async () => {
  const { cadre, model } = await company({ clerk: ["Four.", "Five."] });
  const host = hostOf(cadre.unit("clerk").asNode());
  await host.invoke(says("How many?"), thread());
  expect(answer(await host.invoke(says("How many?"), thread()))).toBe("Five.");
  expect(await cadre.runs()).toHaveLength(2);
  expect(model.requests[1].messages.slice(1)).toMatchObject([
    { role: "user", text: "How many?" },
    { role: "assistant", text: "Four." },
    { role: "user", text: expect.stringContaining("${{ inputs.last_answer }} holds:\nFour.") },
  ]);
});

test("starts afresh each time in a host that has no checkpointer", async () => {
  const { cadre } = await company({ clerk: ["Four.", "Five."] });
  const host = hostOf(cadre.unit("clerk").asNode(), {}, false);
  await host.invoke(says("How many?"), thread());
  expect(answer(await host.invoke(says("How many?"), thread()))).toBe("Five.");
});

test("reports a failure in its message", async () => {
  const { cadre } = await company({ clerk: [] });
  const { messages } = await hostOf(cadre.unit("clerk").asNode()).invoke(says("Hm?"), thread());
  expect(messages[1].text).toMatch(/^The run host-\w+ failed: The script has no reply/);
  expect(messages[1].response_metadata.cadre).toMatchObject({
    status: "failed",
    error: { code: "model_refused" },
  });
});

test("raises an approval as an interrupt, and lets no decision reach a later one", async () => {
  const { cadre, sent } = await company({
    mailer: [call("post.send", { to: "ann" }), call("post.send", { to: "bob" }), "Done."],
  });
  const host = hostOf(cadre.unit("mailer").asNode());
  const first = raised(await host.invoke(says("Mail both."), thread()));
  const [{ id: runId }] = await cadre.runs();
  expect(first).toMatchObject({
    type: "cadre.waiting",
    runIds: [runId],
    pending: [{ runId, kind: "approval", tool: "post.send", args: { to: "ann" } }],
  });
  const edit = { action: "approve", args: { to: "anna" } };
  const second = raised(await host.invoke(deciding(first.pending, edit, { by: "ada" }), thread()));
  expect(second.pending).toMatchObject([{ args: { to: "bob" } }]);
  expect(second.problems).toBeUndefined();
  expect(raised(await host.invoke(new Command({ resume: true }), thread())).pending).toEqual(second.pending);
  expect(sent).toEqual([{ to: "anna" }]);

  expect(answer(await host.invoke(deciding(second.pending), thread()))).toBe("Done.");
  expect(sent).toEqual([{ to: "anna" }, { to: "bob" }]);
  expect((await cadre.show(runId)).decisions.map(({ by }) => by)).toEqual(["ada", "host"]);
});

test("asks again, with the reason, after a resume value that it cannot use", async () => {
  const { cadre, sent } = await company({ mailer });
  const other = await cadre.run({ request: "Another.", agent: "mailer" });
  const host = hostOf(cadre.unit("mailer").asNode());
  const { pending } = raised(await host.invoke(says("Mail."), thread()));
  for (const [command, problem] of [
    [new Command({ resume: { action: "approve" } }), "Resume with { decisions"],
    [deciding(pending, { action: "settle", outcome: "done" }), "approve or reject"],
    [deciding([{ id: "nothing" }]), 'no pending item "nothing"'],
    [deciding(other.pending), `belongs to the run ${other.id}`],
  ]) {
    const again = raised(await host.invoke(command as Command, thread()));
    expect(again).toMatchObject({ pending, problems: [expect.stringContaining(problem as string)] });
  }
  expect(sent).toEqual([]);
  expect(answer(await host.invoke(deciding(pending), thread()))).toBe("Mailed: Mail.");
});

test.each([
  ["true", new Command({ resume: true })],
  ["no input", null],
])("takes a decision that was made elsewhere, when resumed with %s", async (_name, input) => {
  const { cadre, reopen, sent } = await company({ mailer });
  const host = hostOf(cadre.unit("mailer").asNode());
  const { pending } = raised(await host.invoke(says("Mail."), thread()));
  await (await reopen()).decide(pending[0].id, { action: "approve" });
  expect(answer(await host.invoke(input, thread()))).toBe("Mailed: Mail.");
  expect(sent).toHaveLength(1);
});

test("says what to do when its host cannot pause", async () => {
  const { cadre } = await company({ mailer });
  const host = hostOf(cadre.unit("mailer").asNode(), {}, false);
  await expect(host.invoke(says("Mail."))).rejects.toThrow(/run host-\w+ is waiting.*with a checkpointer/);
});

test("sits out a short wait, and raises a long one", async () => {
  const graphs = ["50ms", "2h"].map((wait) => ({
    name: wait,
    description: "Waits.",
    steps: { nap: { wait } },
  }));
  const { cadre } = await company({}, { graphs });
  expect(answer(await hostOf(graphNode(cadre, "50ms")).invoke(says("Go."), thread()))).toMatch(/^succeeded/);
  const long = raised(await hostOf(graphNode(cadre, "2h")).invoke(says("Go."), thread()));
  expect(long).toMatchObject({ pending: [], wakeAt: expect.any(String) });
});

test("mails once when the host retries the node, even with a request that has changed", async () => {
  const { cadre, sent } = await company({ mailer }, ALLOWED);
  let tries = 0;
  const node = cadre.unit("mailer").asNode({
    input: () => `Mail, try ${++tries}.`,
    output(run) {
      if (tries < 3) throw new Error("A flaky step.");
      return { messages: [new AIMessage(run.text)] };
    },
  });
  expect(answer(await hostOf(node, retry).invoke(says("Go."), thread()))).toBe("Mailed: Mail, try 1.");
  expect(sent).toHaveLength(1);
});

test("mails once when the host retries a subgraph around it, and twice for two requests", async () => {
  const { cadre, sent } = await company({ mailer }, ALLOWED);
  const inner = hostOf(cadre.unit("mailer").asNode(), {}, null);
  let tries = 0;
  async function outer() {
    const answers = [answer(await inner.invoke(says("One."))), answer(await inner.invoke(says("Two.")))];
    if (++tries < 3) throw new Error("A flaky step.");
    return { messages: [new AIMessage(answers.join(" "))] };
  }
  expect(answer(await hostOf(outer, retry).invoke(says("Go."), thread()))).toBe("Mailed: One. Mailed: Two.");
  expect(sent).toEqual([{ task: "One." }, { task: "Two." }]);
});

test("keeps parallel tasks apart, through their approvals", async () => {
  const { cadre, sent } = await company({ mailer });
  const State = Annotation.Root({
    done: Annotation<string[]>({ reducer: (all, more) => all.concat(more), default: () => [] }),
  });
  const node = cadre.unit("mailer").asNode({
    input: ({ to }: { to: string }) => to,
    output: (run, { to }) => ({ done: [`${to} ${run.text}`] }),
  });
  const host = new StateGraph(State)
    .addNode("mail", node)
    .addConditionalEdges(START, () => ["a", "b", "a"].map((to) => new Send("mail", { to })))
    .compile({ checkpointer: new MemorySaver() });
  const { __interrupt__: interrupts } = await host.invoke({}, thread());
  const resume = Object.fromEntries(interrupts.map(({ id, value }) => [id, deciding(value.pending).resume]));
  const { done } = await host.invoke(new Command({ resume }), thread());
  expect(done).toEqual(["a Mailed: a", "b Mailed: b", "a Mailed: a"]);
  expect(sent).toHaveLength(3);
});

test("works in the tasks of the functional API", async () => {
  const { cadre, sent } = await company({ mailer });
  const tool = cadre.unit("mailer").asTool();
  const mail = task("mail", (to: string) => tool.invoke({ task: to }));
  const host = entrypoint({ name: "host", checkpointer: new MemorySaver() }, async (_: object) => [
    await mail("a"),
    await mail("a"),
  ]);
  const first = raised(await host.invoke({}, thread()));
  const second = raised(await host.invoke(deciding(first.pending), thread()));
  expect(await host.invoke(deciding(second.pending), thread())).toEqual(["Mailed: a", "Mailed: a"]);
  expect(sent).toHaveLength(2);
});

test("refuses two requests in one task, and a state with no request", async () => {
  const { cadre } = await company({ clerk: () => "Four." });
  const node = cadre.unit("clerk").asNode();
  const twice = async (_state, config) => [await node(says("A?"), config), await node(says("B?"), config)];
  await expect(hostOf(twice).invoke(says("Go."), thread())).rejects.toThrow("Fan out with Send");
  await expect(hostOf(node).invoke({ messages: [] }, thread())).rejects.toThrow("no human message");
});

test("cancels its run on the host's signal, and keeps what was done if the host goes on", async () => {
  const slow = gate();
  const { cadre, sent } = await company({}, { ...ALLOWED, tools: [slow.tool], graphs: [MAIL_THEN_READ] });
  const host = hostOf(graphNode(cadre, "slow"));
  const stop = new AbortController();
  const stopped = host.invoke(says("Go."), { ...thread(), signal: stop.signal });
  const toolSignal = await slow.entered;
  stop.abort();
  await expect(stopped).rejects.toThrow();
  await vi.waitFor(async () => expect(await cadre.runs()).toMatchObject([{ status: "cancelled" }]), 10_000);
  expect(toolSignal.aborted).toBe(true);

  slow.open();
  expect(answer(await host.invoke(null, thread()))).toBe("succeeded: At last.");
  expect(sent).toHaveLength(1);
});

test("mails once when the node times out and is retried", async () => {
  const slow = gate();
  const { cadre, sent } = await company({}, { ...ALLOWED, tools: [slow.tool], graphs: [MAIL_THEN_READ] });
  void slow.entered.then((signal) => signal.addEventListener("abort", slow.open));
  const options = { retryPolicy: { ...retry.retryPolicy, maxAttempts: 20 }, timeout: { idleTimeout: 1000 } };
  const state = await hostOf(graphNode(cadre, "slow"), options).invoke(says("Go."), thread());
  expect(answer(state)).toBe("succeeded: At last.");
  expect(sent).toHaveLength(1);
});

test("does not restart a run that a person cancelled", async () => {
  const { cadre } = await company({ mailer });
  const host = hostOf(cadre.unit("mailer").asNode());
  const { runIds, pending } = raised(await host.invoke(says("Mail."), thread()));
  await cadre.cancel(runIds[0]);
  expect(answer(await host.invoke(deciding(pending), thread()))).toBe(`The run ${runIds[0]} was cancelled.`);
  expect(await cadre.runs()).toHaveLength(1);
});
