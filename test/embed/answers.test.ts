import { AIMessage } from "@langchain/core/messages";
import { MessagesAnnotation, START, StateGraph } from "@langchain/langgraph";
import { expect, test } from "vitest";
import { CadreError } from "../../src/index.js";
import { pieceRedactor, redactor } from "../../src/journal/secrets.js";
import { scriptedModel } from "../../src/testing.js";
import { AGENTS, call, company, plan } from "../company.js";
import { hostOf, says, thread } from "./host.js";

const SECRET = "sk-very-secret-0123456789";
const WRITER = [{ name: "writer", description: "Writes." }];

/** A scripted model that gives its text one character at a time, and then does `afterText` before it returns. */
function byCharacter(script, afterText: (text: string) => unknown = () => {}) {
  const model = scriptedModel(script);
  return {
    contextTokens: model.contextTokens,
    async call(request, signal, onText) {
      const reply = await model.call(request, signal);
      for (const character of reply.text.split("")) onText?.(character);
      if (onText) await afterText(reply.text);
      return reply;
    },
  };
}

/** Runs a job. `drafts` has the text between resets, and `live` what was heard as each streaming call ended. */
async function listen(script, job, options = {}, afterText = (_text: string) => {}) {
  const drafts = [""];
  const live: string[] = [];
  const model = byCharacter(script, (text) => {
    live.push(drafts.at(-1));
    afterText(text);
  });
  const { cadre } = await company({}, { models: { default: model }, ...options });
  const run = await cadre.run(job, {
    onDelta: (delta) => drafts.push(delta.type === "answer.reset" ? "" : drafts.pop() + delta.text),
  });
  expect(drafts.at(-1)).toBe(run.status === "succeeded" ? run.text : "");
  return { run, drafts, live };
}

const THROUGH = (clerk) => ({
  director: [plan([{ agent: "operations", task: "List the stock." }])],
  operations: [plan([{ agent: "clerk", task: "List the stock." }])],
  clerk,
});

test("streams an employee's answer through its leads while it is written, with its handles filled in", async () => {
  const { run, drafts, live } = await listen(
    THROUGH([call("shop.stock"), "It costs $5 😀:\n${{ results.r1 }}\nThat is all."]),
    "Stock?",
  );
  expect(run.text).toMatch(/\$5 😀:\n.*Anvil.*That is all\.$/s);
  expect(drafts).toEqual([run.text]);
  expect(live.at(-1)).toBe(run.text);
});

test("streams a lead's own answer out of its JSON, and none of a plan that has steps", async () => {
  const words = 'Say "hi"\\\n– 你好.';
  const direct = await listen({ director: [plan([], { output: words })] }, "Hi.");
  expect([direct.drafts, direct.live]).toEqual([[words], [words]]);

  const steps = [{ id: "a", agent: "operations", task: "Look." }];
  const framed = await listen(
    { ...THROUGH(["Bolts."]), director: [plan(steps, { output: "Found: ${{ steps.a.output }}" })] },
    "Stock?",
  );
  expect([framed.drafts, framed.live.join("")]).toEqual([["Found: Bolts."], ""]);
});

test("streams a graph's last prompt and not an earlier one, and gives a template whole", async () => {
  const graphs = [
    { name: "two", description: "Two.", steps: { a: { prompt: "A" }, b: { prompt: "B", needs: ["a"] } } },
    { name: "plain", description: "Plain.", steps: { a: { template: "No model." } } },
  ];
  expect((await listen({ director: ["Inner.", "Outer."] }, { graph: "two" }, { graphs })).live).toEqual([
    "Outer.",
  ]);
  expect((await listen({}, { graph: "plain" }, { graphs })).drafts).toEqual(["No model."]);
});

test("keeps back what a model says before its calls, and withdraws it where that could not be foreseen", async () => {
  const job = { agent: "clerk", request: "Stock?" };
  const chatty = (text) => ({ ...call("shop.stock"), text });
  const foreseen = await listen({ clerk: [chatty("Let me look."), chatty("Once more."), "Bolts."] }, job);
  expect(foreseen.drafts).toEqual(["Bolts."]);
  const sudden = await listen({ clerk: [call("shop.stock"), chatty("Once more."), "Bolts."] }, job);
  expect(sudden.drafts).toEqual(["Once more.", "Bolts."]);
});

test("withdraws the text of a call that broke off, and of an answer that was refused", async () => {
  const breaks = (text) => {
    if (text === "Half an") throw new CadreError("model_unavailable", "Cut off.", { transient: true });
  };
  const retried = await listen({ writer: ["Half an", "Whole."] }, "Write.", { agents: WRITER }, breaks);
  expect(retried.drafts).toEqual(["Half an", "Whole."]);
  const refused = await listen({ writer: ["See ${{ results.r9 }} here.", "Right."] }, "Write.", {
    agents: WRITER,
  });
  expect(refused.drafts).toEqual(["See ", "Right."]);
});

test("shows nothing of work that a review may send back", async () => {
  const agents = [
    { name: "director", description: "Leads.", team: ["writer"] },
    { ...WRITER[0], review: "It rhymes." },
  ];
  const verdict = (pass) => ({ json: { problems: pass ? [] : ["It does not rhyme."] } });
  const script = {
    director: [plan([{ agent: "writer", task: "Write." }])],
    writer: ["Prose.", verdict(false), "A rhyme in time.", verdict(true)],
  };
  expect((await listen(script, "Write.", { agents })).drafts).toEqual(["A rhyme in time."]);
});

test("redacts a secret that arrives in pieces", async () => {
  const options = { agents: WRITER, env: { OPENAI_API_KEY: SECRET } };
  const { drafts, live } = await listen({ writer: [`Not sk-one but ${SECRET}!`] }, "Key?", options);
  expect([drafts, live]).toEqual([["Not sk-one but [secret]!"], ["Not sk-one but [secret]!"]]);
});

test("redacts pieces as it would the whole, wherever they are cut and however the secrets overlap", () => {
  const secrets = ["abab", "abc", "cca", "ababcb"];
  let seed = 1;
  const below = (limit: number) => {
    seed = (seed * 48271) % 2147483647;
    return seed % limit;
  };
  for (let trial = 0; trial < 2000; trial++) {
    const pieces = Array.from({ length: 8 }, () =>
      Array.from({ length: below(4) }, () => "abc"[below(3)]).join(""),
    );
    expect([...pieces, "."].map(pieceRedactor(secrets)).join("")).toBe(
      redactor(secrets)(`${pieces.join("")}.`),
    );
  }
});

test("puts deltas in a stream only on request, before the last event, and asks no model to stream otherwise", async () => {
  let streamed = 0;
  const models = { default: byCharacter({ writer: () => "Hi." }, () => streamed++) };
  const { cadre } = await company({}, { agents: WRITER, models });
  const all = async (events) => {
    const got = [];
    for await (const event of events) got.push(event);
    return got;
  };
  const plain = await all(cadre.stream("Go."));
  expect([plain.every(({ seq }) => seq > 0), streamed]).toEqual([true, 0]);
  for (const stream of [cadre.stream("Go.", { deltas: true }), cadre.director.stream({ task: "Go." })]) {
    const events = await all(stream);
    expect(events.flatMap(({ text }) => text ?? [])).toEqual(["H", "i", "."]);
    expect(events.at(-1).type).toBe("run.finished");
  }
  const replayed = await all(cadre.events(plain[0].runId, { deltas: true }));
  expect(replayed.slice(-2)).toMatchObject([{ type: "answer.delta", text: "Hi." }, { type: "run.finished" }]);
});

const WORDS = ["Anvils", " and", " bolts."];
const stocked = () => company(THROUGH([call("shop.stock"), WORDS.join("")]));

async function messagesOf(graph, options = {}) {
  const messages = [];
  for await (const chunk of await graph.stream(says("Stock?"), {
    ...thread(),
    streamMode: "messages",
    ...options,
  }))
    messages.push(("subgraphs" in options ? chunk[1] : chunk)[0]);
  return messages;
}

test.each([
  ["a node", (unit) => hostOf(unit.asNode()), {}],
  ["a node, with subgraphs", (unit) => hostOf(unit.asNode()), { subgraphs: true }],
  ["unit.graph", (unit) => unit.graph, {}],
  ["unit.graph in a host, with subgraphs", (unit) => hostOf(unit.graph), { subgraphs: true }],
])("gives the `messages` stream of %s the answer once, in tokens", async (_name, graphOf, options) => {
  const { cadre } = await stocked();
  const messages = await messagesOf(graphOf(cadre.director), options);
  const [{ id }] = await cadre.runs();
  expect(messages.map(({ text }) => text)).toEqual([...WORDS, ""]);
  expect(new Set(messages.map((message) => message.id))).toEqual(new Set([id]));
  expect(messages.at(-1).response_metadata.cadre).toMatchObject({ status: "succeeded" });
});

test("gives a host's streamEvents the tokens, in both protocols, and its tool calls", async () => {
  const events = [];
  const host = hostOf((await stocked()).cadre.director.asNode());
  for await (const event of host.streamEvents(says("Stock?"), { ...thread(), version: "v2" }))
    events.push(event);
  const of = (type) => events.filter(({ event }) => event === type);
  expect(of("on_chat_model_stream").map(({ data }) => data.chunk.text)).toEqual([...WORDS, ""]);
  expect(of("on_tool_end").map(({ name }) => name)).toEqual(["shop.stock"]);

  const later = hostOf((await stocked()).cadre.director.asNode());
  const texts = [];
  for await (const message of (await later.streamEvents(says("Stock?"), { ...thread(), version: "v3" }))
    .messages) {
    texts.push([]);
    for await (const piece of message.text) texts.at(-1).push(piece);
  }
  expect(texts).toEqual([WORDS]);
});

test("ends a withdrawn draft as a message of its own, and keeps the answer's id in the host's state", async () => {
  const { cadre } = await company({
    clerk: [call("shop.stock"), { ...call("shop.stock"), text: "Hm." }, "Bolts."],
  });
  const host = hostOf(cadre.unit("clerk").asNode());
  const [draft, withdrawn, answer, last, ...rest] = await messagesOf(host);
  expect([draft.text, withdrawn.response_metadata.cadre, answer.text, rest]).toEqual([
    "Hm.",
    { withdrawn: true },
    "Bolts.",
    [],
  ]);
  expect(draft.id).not.toBe(answer.id);
  expect((await host.getState(thread())).values.messages.slice(1)).toMatchObject([
    { id: last.id, content: "Bolts." },
  ]);
});

test("leaves the `messages` stream to a node's own output, and keeps a member graph's messages out of it", async () => {
  const inner = new StateGraph(MessagesAnnotation)
    .addNode("say", () => ({ messages: [new AIMessage("Inner."), new AIMessage("Paid.")] }))
    .addEdge(START, "say")
    .compile();
  const agents = [...AGENTS, { name: "refunds", description: "Pays.", graph: inner }];
  const { cadre } = await company({ clerk: ["Bolts."] }, { agents });
  const mapped = cadre.unit("clerk").asNode({
    input: () => "Stock?",
    output: (run) => ({ messages: [new AIMessage(`Clerk: ${run.text}`)] }),
  });
  const textOf = async (node) =>
    (await messagesOf(hostOf(node), { subgraphs: true })).map(({ text }) => text).join("");
  expect([await textOf(mapped), await textOf(cadre.unit("refunds").asNode())]).toEqual([
    "Clerk: Bolts.",
    "Paid.",
  ]);
});
