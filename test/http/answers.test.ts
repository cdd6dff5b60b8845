import { expect, onTestFinished, test } from "vitest";
import { openOffice } from "./office.js";

const messagesIn = (body: string) =>
  body
    .trim()
    .split("\n\n")
    .map((message) => ({
      id: /^id: (.*)/m.exec(message)?.[1],
      ...JSON.parse(/^data: (.*)/m.exec(message)[1]),
    }));

test("streams an answer between the stored events, only to a client that asks for it", async () => {
  const office = await openOffice({ director: [{ json: { steps: [], output: "Good morning to you." } }] });
  onTestFinished(() => office.close());
  const read = async (path, init?) => messagesIn(await (await office.ask(path, init)).text());
  const deltas = (messages) => messages.filter(({ id }) => !id).map(({ text }) => text);

  const live = await read("/api/runs/stream", {
    method: "POST",
    body: JSON.stringify({ request: "Hi.", id: "one" }),
  });
  expect(deltas(live)).toEqual(["Good", " morning", " to", " you."]);
  expect(live.at(-1).type).toBe("run.finished");
  expect(await read("/api/runs/one/events")).toEqual(live.filter(({ id }) => id));
  expect(deltas(await read("/api/runs/one/events?deltas=true"))).toEqual(["Good morning to you."]);
});
