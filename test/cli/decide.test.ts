import { expect, test } from "vitest";
import { commandsIn, desk, echo, office } from "./office.js";

test("prints the command that approves a call, which works as printed from another folder", async () => {
  const { dir, log } = await office({ note: desk("notes.add", { text: "Two\nlines" }) });
  const { cadre, json } = commandsIn("/");
  const waiting = await cadre("run", "--graph", "job", "--dir", dir);
  expect(waiting.status).toBe(3);
  expect(waiting.stdout).toContain(
    "clerk wants to call desk.notes.add (step note):\n  text:\n    | Two\n    | lines",
  );
  expect(log()).not.toContain("added");

  const printed = /cadre (approve .*)/.exec(waiting.stdout)![1].split(" ");
  const approved = await json(...printed, "--by", "ada");
  expect(approved).toMatchObject({
    status: 0,
    value: { decisions: [{ by: "ada" }], effects: [{ status: "done" }] },
  });
  expect(await json(...printed)).toMatchObject({ status: 2, value: { error: { code: "conflict" } } });
  expect(log().filter((line) => line === "added")).toHaveLength(1);
});

test("edits one call and rejects the next", async () => {
  const { json } = await office({ first: echo("Draft."), second: echo("More.", { needs: "first" }) });
  const [first] = (await json("run", "--graph", "job")).value.pending;
  const edited = await json(
    "approve",
    first.id,
    "--args",
    '{"content": [{"type": "text", "text": "Final."}]}',
  );
  expect(edited).toMatchObject({ status: 3, value: { results: [{ step: "first", text: "Final." }] } });
  const rejected = await json("reject", edited.value.pending[0].id, "--reason", "Too much.");
  expect(rejected).toMatchObject({
    status: 1,
    value: { error: { message: expect.stringContaining("Too much.") } },
  });
});

test("shows 800 calls as one table, and leaves out the rows that are named", async () => {
  const forEach = Array.from({ length: 800 }, (_, index) => `c${index + 1}@example.com`);
  const { cadre, json } = await office({
    remind: desk("notes.add", { to: "${{ item }}", about: "Rent" }, { forEach }),
  });
  const { stdout, stderr } = await cadre("run", "--graph", "job");
  expect(stdout).toMatch(
    /800 calls to desk\.notes\.add.*\n {2}about: Rent\n {2}row {2}to\n {2}1 {4}c1@example\.com\n/,
  );
  expect(stdout.match(/^ {2}\d+ +c\d+@/gm)).toHaveLength(800);
  expect(stderr.split("\n").length).toBeLessThan(10);

  const { value } = await json("approve", /approve (\S+)/.exec(stdout)![1], "--except", "1,3-799");
  expect(value.effects.map(({ args }) => args.to).sort()).toEqual(["c2@example.com", "c800@example.com"]);
  expect((await cadre("show", value.id)).stdout).toContain("… and 790 skipped");
});

test("answers a question, and fills in a server's form with JSON", async () => {
  const properties = { colour: { type: "string" }, coats: { type: "integer" } };
  const form = { type: "object", properties, required: ["colour", "coats"] };
  const { cadre, json } = await office({
    what: { ask: "Paint what?", choices: ["garden shed", "door"] },
    paint: desk("paint", { thing: "${{ steps.what.output }}", form }),
  });
  const asked = await cadre("run", "--graph", "job", "--yes");
  const [, question] = /cadre answer (\S+) 'garden shed'/.exec(asked.stdout)!;
  const next = await cadre("answer", question, "Garden", "shed");
  expect(next.stdout).toMatch(/Paint the garden shed\?\n {2}- colour \(string\)\n {2}- coats \(integer\)/);
  const [, id] = /cadre answer (\S+)/.exec(next.stdout)!;
  expect(await json("answer", id, "red")).toMatchObject({ status: 2 });
  const { value } = await json("answer", id, '{"colour": "red", "coats": 2}');
  expect(JSON.parse(value.text)).toEqual({ colour: "red", coats: 2 });
});

test("settles a call whose server died, without sending it again", async () => {
  const { cadre, json, log } = await office({ send: desk("crash") });
  const { status, stdout } = await cadre("run", "--graph", "job", "--yes");
  expect(status).toBe(3);
  const settled = await json("settle", /cadre settle (\S+) --done/.exec(stdout)![1], "--done");
  expect(settled).toMatchObject({ status: 0, value: { effects: [{ status: "done" }] } });
  expect(log().filter((line) => line === "crashed")).toHaveLength(1);
});
