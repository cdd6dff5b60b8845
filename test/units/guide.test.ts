import { expect, test } from "vitest";
import { scriptedModel } from "../../src/testing.js";
import { call, company, plan } from "../company.js";

async function onTiny(script) {
  const model = scriptedModel(script);
  const { cadre } = await company({}, { models: { default: { ...model, tiny: true } } });
  return { cadre, requests: model.requests };
}

const script = () => ({
  director: [plan([{ agent: "operations" }])],
  operations: [plan([{ agent: "clerk" }])],
  clerk: [call("shop.stock"), "${{ results.r1 }}"],
});
const DECLINE = { steps: [], next: "decline", output: expect.any(String) };
const exampleIn = ({ messages }) => JSON.parse(messages[2].text);

test("shows a tiny model the example nearest to its task, and has it start with a call", async () => {
  const { cadre, requests } = await onTiny(script());
  const run = await cadre.run("What is in stock?");
  expect(run).toMatchObject({ status: "succeeded", text: expect.stringContaining("4217") });
  const [director, , first, second] = requests;
  const handOn = (agent: string) => ({ steps: [{ agent }], next: "finish" });
  expect(exampleIn(director)).toEqual(handOn("operations"));
  expect(director.schema).toEqual({ enum: [handOn("operations"), handOn("communications"), DECLINE] });
  expect(first.messages[2]).toMatchObject({ toolCalls: [{ name: "shop.stock" }] });
  expect([first.mustCall, second.mustCall]).toEqual([true, false]);
  expect(second.messages.slice(0, first.messages.length)).toEqual(first.messages);
});

test("finds the example among the members' own teams, and shows how to decline where none is near", async () => {
  const { cadre, requests } = await onTiny({ director: () => plan([], { next: "decline" }) });
  for (const request of ["Mail Ann.", "Book the flight."]) await cadre.run(request);
  expect(requests.map(exampleIn)).toMatchObject([{ steps: [{ agent: "communications" }] }, DECLINE]);
});

test("lets a tiny model only decline after a failure, and reports the first cause", async () => {
  const declining = plan([], { next: "decline" });
  const { cadre, requests } = await onTiny({
    operations: [plan([{ agent: "clerk" }]), declining],
    clerk: [call("decline", { reason: "The shop is shut." })],
  });
  const run = await cadre.run({ request: "What is in stock?", agent: "operations" });
  expect(requests.at(-1).schema).toEqual({ enum: [DECLINE] });
  expect(run.error.message).toContain("The shop is shut.");
});

test("gives any other model no example and the whole plan schema", async () => {
  const { cadre, model } = await company(script());
  await cadre.run("What is in stock?");
  expect(model.requests.slice(0, 3).map(({ messages }) => messages.length)).toEqual([2, 2, 2]);
  expect(model.requests[0].schema).toHaveProperty("properties.steps");
  expect(model.requests.filter(({ mustCall }) => mustCall)).toEqual([]);
});
