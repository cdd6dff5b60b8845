import { expect, test } from "vitest";
import { fault, open, stdio } from "./setup.js";

const pause = new Error("no answer yet");
const unanswered = { ask: () => Promise.reject(pause) };
const answering = (answer: unknown) => ({ ask: async () => answer, effectKey: "k" });
const door = { thing: "door" };

test("a 2025 server's question is answered, declined, or cancelled until there is an answer", async () => {
  const { call, log } = open({ s: stdio("legacy") });
  await expect(call("s.paint", door, unanswered)).rejects.toBe(pause);
  expect((await call("s.paint", door, answering("red"))).text).toBe('{"colour":"red"}');
  expect((await call("s.paint", door)).text).toBe('"decline"');
  expect(log()).toEqual(["started", "door cancel", "door accept", "door decline"]);

  const properties = { coats: { type: "integer" }, gloss: { type: "boolean", default: true } };
  const args = { ...door, form: { type: "object", properties } };
  expect((await call("s.paint", args, answering({ coats: "2" }))).text).toBe('{"coats":2,"gloss":true}');
  await expect(call("s.paint", args, answering({ coats: "many" }))).rejects.toMatchObject(
    fault("tool_failed", "coats"),
  );
});

test("with calls side by side, a 2025 server's question never reaches the wrong one", async () => {
  const { call } = open({ s: stdio("legacy") });
  const [painted, added] = await Promise.all([
    call("s.paint", door, answering("red")),
    call("s.notes.add", {}, { ...unanswered, effectKey: "k" }),
  ]);
  expect([painted.text, added.text]).toEqual(['{"colour":"red"}', "k"]);

  const both = () =>
    Promise.all(
      ["door", "wall"].map((thing) => {
        const ask = async ({ question }: any) => `${thing}: ${question}`;
        return call("s.paint", { thing }, { ask }).catch((error) => error);
      }),
    );
  expect(await both()).toMatchObject(Array(2).fill({ code: "tool_failed", transient: true }));
  expect((await both()).map((result) => JSON.parse(result.text).colour)).toEqual([
    "door: Paint the door?",
    "wall: Paint the wall?",
  ]);
});

test("a server that speaks only the 2026 revision is called again with the answer", async () => {
  const { call, names } = open({ s: stdio("modern") });
  expect(await names("s.*")).toEqual(["s.paint"]);
  await expect(call("s.paint", door, unanswered)).rejects.toBe(pause);
  const { output } = await call("s.paint", door, answering({ colour: "red" }));
  expect(output).toEqual({ action: "accept", content: { colour: "red" }, key: "k" });
});
