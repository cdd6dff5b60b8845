import { expect, test } from "vitest";
import type { Box } from "../../src/core/diagram.js";
import { AGENTS, call, company, plan } from "../company.js";

const tell = (to: string) => plan([{ do: `Mail ${to}.`, agent: "mailer" }]);
const send = (to: string) => [call("post.send", { to }), "Sent."];

test("the plan that was seen is the one that runs, once, with no further planning call", async () => {
  const { cadre, model, sent } = await company({ director: [tell("Ada"), tell("Bob")], mailer: send("ada") });
  const attachments = [{ name: "note.txt", data: btoa("Invoice 4217") }];
  const seen = await cadre.run({ request: "Mail somebody.", planOnly: true, attachments, thread: "t" });
  expect(seen).toMatchObject({ planOnly: true, effects: [] });
  const run = await cadre.run({ plan: seen.id, yes: true });
  expect(run).toMatchObject({ status: "succeeded", plan: seen.id, thread: "t", attachments: ["note.txt"] });
  expect(await cadre.diagram({ run: run.id })).toEqual(await cadre.diagram({ run: seen.id }));
  expect(model.requests.map(({ agent }) => agent)).toEqual(["director", "mailer", "mailer"]);
  expect(JSON.stringify(model.requests[1])).toMatch(/Invoice 4217.*Mail Ada/s);
  expect((await cadre.run({ plan: seen.id, yes: true })).id).toBe(run.id);
  expect(sent).toEqual([{ to: "ada" }]);

  // The next request sees the exchange once, and still has the file.
  await cadre.run({ request: "Again.", planOnly: true, thread: "t" });
  const prompt = JSON.stringify(model.requests.at(-1));
  expect([prompt.split("Mail somebody.").length - 1, prompt.includes("Invoice 4217")]).toEqual([1, true]);
});

test.each([
  ["Run these steps", "succeeded", 4],
  ["Stop here", "failed", 2],
])("steps that are planned later wait for the person, who says: %s", async (answer, status, turns) => {
  const find = (task: string, next: string) => plan([{ find: task, agent: "clerk" }], { next });
  const { cadre, model } = await company({
    director: [find("What is low?", "look"), find("Count the bolts.", "finish")],
    clerk: [call("shop.stock"), "Bolts.", call("shop.stock"), "Three."],
  });
  const seen = await cadre.run({ request: "Count what is low.", planOnly: true });
  const { id, pending } = await cadre.run({ plan: seen.id, yes: true });
  expect(pending).toMatchObject([{ question: expect.stringContaining("1. clerk: Count the bolts.") }]);
  await cadre.decide(pending[0].id, { action: "answer", answer });
  expect((await cadre.resume(id)).status).toBe(status);
  expect(model.requests.filter(({ agent }) => agent === "clerk")).toHaveLength(turns);
});

test("an employee that works in a loop follows its plan too", async () => {
  const { cadre, model, sent } = await company({
    mailer: [plan([{ id: "mail", tool: "post.send", with: { to: "ada" } }])],
  });
  const seen = await cadre.run({ request: "Mail Ada.", agent: "mailer", planOnly: true });
  expect((await cadre.run({ plan: seen.id, yes: true })).status).toBe("succeeded");
  expect([sent, model.requests.length]).toEqual([[{ to: "ada" }], 1]);
});

test("a plan is refused with another request, on other files, or if it is no plan", async () => {
  const { cadre, reopen } = await company({ director: [tell("Ada"), plan([], { output: "Hello." })] });
  const { id } = await cadre.run({ request: "Mail Ada.", planOnly: true });
  await expect(cadre.run({ plan: id, request: "Mail Bob." })).rejects.toThrow("takes its `request` from");
  await expect(cadre.run({ plan: (await cadre.run("Hello.")).id })).rejects.toThrow("not a finished plan");
  const changed = await reopen({ agents: AGENTS.map((agent) => ({ ...agent, description: "Other." })) });
  await expect(changed.run({ plan: id })).rejects.toThrow("have changed since this plan");
});

const lines = (boxes: Box[]) =>
  boxes.map(({ name, after, condition, loop, text }) =>
    [`${after} > ${name}`, condition, loop, text].filter(Boolean).join(" | "),
  );

test("a planned condition is drawn as branches side by side, which meet again", async () => {
  const [then, otherwise] = ["Ada", "Bob"].map((to) => [{ do: `Mail ${to}.`, agent: "mailer" }]);
  const { cadre } = await company({
    director: [plan([{ if: "Is stock low?", agent: "clerk", then, otherwise }, { wait: "3d" }])],
  });
  const { id } = await cadre.run({ request: "Tell somebody.", planOnly: true });
  expect(lines((await cadre.diagram({ run: id })).boxes)).toEqual([
    " > operations | Find the facts that decide this: Is stock low?",
    "operations > check | Is stock low?",
    expect.stringMatching(/^check > undecided \| If it cannot be told/),
    "check > communications | If yes | Mail Ada.",
    "check > communications-2 | If no | Mail Bob.",
    "communications,communications-2 > waited-until | Wait 3 days",
  ]);
});

test("a graph's loops, conditions and waits are put in words", async () => {
  const { cadre } = await company(
    {},
    {
      files: {
        "graphs/chase.yaml": `
description: Chases.
steps:
  paid: { needs: mail, wait: { event: payment, key: INV-7 }, timeout: 5d, default: null }
  stock: { agent: operations/clerk, tool: shop.stock }
  mail:
    if: steps.stock.output.size > 1
    forEach: \${{ steps.stock.output }}
    agent: communications/mailer
    tool: post.send
    with: { to: "\${{ item.name }}" }`,
      },
    },
  );
  expect(lines((await cadre.diagram({ graph: "chase" })).boxes)).toEqual([
    " > stock | Use shop.stock",
    "stock > mail | If the number of stock is over 1 | For each of stock | Use post.send, to ‹its name›",
    "mail > paid | Wait up to 5 days for payment INV-7",
  ]);
});
