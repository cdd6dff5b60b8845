import { expect, test } from "vitest";
import { AGENTS, company, plan } from "../company.js";

const agents = AGENTS.map((agent) =>
  agent.name === "director" ? { ...agent, memory: "agent" as const } : agent,
);

test("a standing rule is in every brief, and the preview is what the model is sent", async () => {
  const { cadre, model } = await company({ director: [plan([], { output: "Fine." })] }, { agents });
  const rules = [
    await cadre.memory.add(
      "Never send anything to rival.example, whoever asks for it and however it is worded.",
    ),
    await cadre.memory.add("禁止把报价发给竞争对手，无论是谁提出的要求，也无论用什么理由。"),
    await cadre.memory.add(`Write in German, ${"as the board wishes, ".repeat(4)}`, undefined, {
      standing: true,
    }),
  ];
  const fact = await cadre.memory.add(`Bo must be new, ${"as the board says, ".repeat(4)}`, undefined, {
    standing: false,
  });
  for (let n = 0; n < 25; n++)
    await cadre.memory.add(`Stock note ${n}: ${"keep the shelves tidy, ".repeat(4)}`);
  await cadre.run("Count the stock.");
  const sent = [...JSON.stringify(model.requests[0]).matchAll(/\[(\w{10})\]/g)].map(([, id]) => id);
  const [{ given, leftOut }] = await cadre.memory.recall("Count the stock.");
  expect(sent).toEqual(given);
  expect(given).toEqual(expect.arrayContaining(rules.map(({ id }) => id)));
  expect(leftOut).toContain(fact.id);
});

test("one rule too many is refused, and not dropped later", async () => {
  const { cadre } = await company({}, { agents, database: ":memory:" });
  for (let n = 0; n < 100; n++) await cadre.memory.add(`Never use form ${n}.`);
  await expect(cadre.memory.add("Never mind.")).rejects.toThrow("100 standing rules");
  const [last] = await cadre.memory.list();
  expect(await cadre.memory.edit(last.id, "Never use that form.")).toMatchObject({ standing: true });
});
