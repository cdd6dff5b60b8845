import { appendFileSync, existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, it } from "vitest";
import { parse } from "yaml";
import { withSkill } from "../../src/routines/learn/agent-file.js";
import { call, plan } from "../company.js";
import { CLERK, lesson, loop, ORDER, shop } from "./shop.js";

it("learns from a loop, and then does the job for other inputs with at most half the model calls", async () => {
  const { cadre, model, sent, reads, read, dir } = await shop({
    director: [
      plan([{ agent: "clerk", task: "Order 20 of A-1." }]),
      plan([{ agent: "clerk", task: "Order it.", skill: "reorder", with: { sku: "B-2", quantity: 5 } }]),
    ],
    clerk: [...loop(), lesson()],
  });
  const first = await cadre.run("Order 20 of A-1.");
  const draft = await cadre.skills.draft(first.id);
  expect(draft).toMatchObject({
    kind: "new",
    agent: "clerk",
    replay: { status: "passed", calls: 3 },
    notes: [],
  });
  expect(draft.diff).toContain("+skills: [reorder]");
  expect([reads.length, sent.length]).toEqual([2, 1]);
  expect([existsSync(join(dir, "skills")), read("agents/clerk.md")]).toEqual([false, CLERK]);
  expect(await cadre.skills.drafts()).toEqual([draft]);

  await cadre.skills.accept(draft.id);
  expect(await cadre.skills.drafts()).toEqual([]);
  expect(read("agents/clerk.md").replace("skills: [reorder]\n", "")).toBe(CLERK);
  expect(parse(read("skills/reorder/SKILL.md").split("---")[1])).toEqual({
    name: "reorder",
    description: lesson().json.description,
    "allowed-tools": "shop.item shop.supplier post.send",
  });
  const page = readFileSync(new URL("../../docs/learning.md", import.meta.url), "utf8");
  expect(page).toContain(read("skills/reorder/steps.yaml"));

  const second = await cadre.run("Order 5 of B-2.");
  expect(second.status).toBe("succeeded");
  expect(sent[1]).toEqual({
    to: "s-42@example.com",
    quantity: 5,
    body: 'Please send 5 of B-2:\n{"name":"Bolt","supplier":"S-42"}',
  });
  expect(JSON.stringify(model.requests.at(-1))).toContain("reorder(sku: The item's code.");
  expect([first.usage.modelCalls, second.usage.modelCalls]).toEqual([5, 1]);
  model.assertDone();
});

it("has a model write again what the loop composed, and drops calls that failed or only looked around", async () => {
  const written = [{ call: 5, argument: "body", prompt: "Write a polite order." }];
  const { cadre, sent, model } = await shop({
    clerk: [
      call("shop.stock"),
      call("shop.item", { sku: "a1" }),
      ...loop("We need 20 more of the Anvil.").slice(0, 3),
      "Ordered.",
      lesson({ written, needless: [1, 5] }),
      "A replayed order.",
      "We need 5 Bolts.",
    ],
  });
  const draft = await cadre.skills.draft((await cadre.run(ORDER)).id);
  expect(draft.replay).toEqual({ status: "passed", calls: 3, modelCalls: 1 });
  await cadre.skills.accept(draft.id);
  await cadre.run({ agent: "clerk", skill: "reorder", inputs: { sku: "B-2", quantity: "5" } });
  expect(sent.slice(1)).toEqual([{ to: "s-42@example.com", quantity: 5, body: "We need 5 Bolts." }]);
  expect(model.requests.at(-1).messages.at(-1).text).toMatch(/sku: B-2.*Bolt/s);
});

const sending = (args) => [call("shop.stock"), call("post.send", args), "Sent."];

it.each([
  ["the model finds a decision in it", loop(), { fixed: false }, "depends on what the tools return"],
  ["a row was picked", sending({ sku: "B-2" }), { inputs: [] }, 'picked "B-2"'],
  ["a name was copied into a message", sending({ body: "Bolt is low." }), { inputs: [] }, 'picked "Bolt"'],
  ["a figure was copied", sending({ body: "We have 4217." }), { inputs: [] }, 'picked "4217"'],
  ["a date was worked out", sending({ since: "2020-01-06" }), { inputs: [] }, "worked out the date"],
  ["an input would be ignored", sending({ body: "Hello." }), {}, "no call took the input sku"],
  [
    "its text would be read as a template",
    sending({ body: "{% raw %}x{% endraw %}" }),
    { inputs: [] },
    "never made",
  ],
])("drafts instructions and no steps when %s", async (_, turns, changes, reason) => {
  const { cadre, sent } = await shop({ clerk: [...turns, lesson(changes), ...turns] });
  const draft = await cadre.skills.draft((await cadre.run(ORDER)).id);
  expect(draft.files).toEqual(["skills/reorder/SKILL.md", "agents/clerk.md"]);
  expect(draft.notes[0]).toContain(reason);
  expect(draft.replay).toMatchObject({ status: "passed", calls: turns.length - 1 });
  expect(sent).toHaveLength(1);
});

it("makes an input of what the employee was handed", async () => {
  const steps =
    "  table: {template: '${{ run.id }} rows'}\n  send: {agent: clerk, needs: [table], task: Mail it.}";
  const { cadre, sent } = await shop(
    { clerk: [call("post.send", { body: "${{ inputs.table }}" }), "Sent.", lesson({ inputs: [] })] },
    { "graphs/weekly.yaml": `steps:\n${steps}\n` },
  );
  await cadre.skills.accept((await cadre.skills.draft((await cadre.run({ graph: "weekly" })).id)).id);
  await cadre.run({ agent: "clerk", skill: "reorder", inputs: { table: "other rows" } });
  expect(sent[1]).toEqual({ body: "other rows" });
});

it("learns a query on the data server, and escapes a quote in its input", async () => {
  const sql = "select city from people where name = 'Ann'";
  const inputs = [{ name: "person", description: "A name.", value: "Ann" }];
  const { cadre } = await shop(
    {
      clerk: [
        call("data.schema"),
        call("data.query", { sql }),
        "${{ results.r2 }}",
        lesson({ inputs, needless: [1] }),
      ],
    },
    {
      "agents/clerk.md": "---\ndescription: Looks up.\ntools: [data.query, data.schema]\n---\n",
      "data/people.csv": "name,city\nAnn,Oslo\nO'Brien,Cork\n",
    },
  );
  const { id } = await cadre.run({ agent: "clerk", request: "Where does Ann live?" });
  await cadre.skills.accept((await cadre.skills.draft(id)).id);
  const run = await cadre.run({ agent: "clerk", skill: "reorder", inputs: { person: "O'Brien" } });
  expect([run.text, run.usage.modelCalls]).toEqual([expect.stringContaining("| Cork |"), 0]);
}, 30_000);

it("learns from a step that a rerun kept", async () => {
  const steps =
    "  order: {agent: clerk, task: Order., with: {note: Soon.}}\n  end: {template: Done., needs: order}";
  const { cadre } = await shop(
    { clerk: [...loop(), lesson()] },
    { "graphs/weekly.yaml": `steps:\n${steps}\n` },
  );
  const { id } = await cadre.rerun((await cadre.run({ graph: "weekly" })).id, { from: "end" });
  await cadre.resume(id);
  expect((await cadre.skills.draft(id)).replay).toMatchObject({ status: "passed", calls: 3 });
});

it("sends an invalid or taken name back, and refuses a draft whose files have changed", async () => {
  const { cadre, dir, model } = await shop(
    { clerk: [...loop(), lesson({ name: "../agents" }), lesson({ name: "count" }), lesson()] },
    { "skills/count/SKILL.md": "---\nname: count\ndescription: Counts.\n---\nCount." },
  );
  const { id } = await cadre.run(ORDER);
  await expect(cadre.skills.draft(id, { name: "Re Order" })).rejects.toThrow("lowercase");
  const draft = await cadre.skills.draft(id);
  model.assertDone();
  appendFileSync(join(dir, "agents/clerk.md"), "Be quick.\n");
  await expect(cadre.skills.accept(draft.id)).rejects.toThrow("agents/clerk.md has changed");
  expect(existsSync(join(dir, "skills/reorder"))).toBe(false);
  await cadre.skills.discard(draft.id);
  await expect(cadre.skills.accept(draft.id)).rejects.toMatchObject({ code: "not_found" });
});

it("asks which step to learn from, and says when there is nothing to learn", async () => {
  const tasks = ["one", "two"].map((id) => ({ id, agent: "clerk", task: "Count." }));
  const { cadre } = await shop({
    director: [plan(tasks), plan([], { output: "Hello." })],
    clerk: ({ purpose, messages }) =>
      purpose === "prompt" ? lesson({ inputs: [] }) : messages.length > 2 ? "Done." : call("shop.stock"),
  });
  const { id } = await cadre.run("Count twice.");
  await expect(cadre.skills.draft(id)).rejects.toThrow(/--from one.*--from two/s);
  expect((await cadre.skills.draft(id, { from: "two", name: "count" })).skill).toBe("count");
  await expect(cadre.skills.draft((await cadre.run("Hello.")).id)).rejects.toThrow("nothing to learn");
});

const STEPS = `inputs:
  sku: { type: string }
steps:   # in order
  item: { tool: shop.item, with: { sku: "\${{ inputs.sku }}" } }
output: \${{ steps.item.output.title }}
`.replaceAll("\n", "\r\n");
const BROKEN = {
  "agents/clerk.md": withSkill(CLERK, "describe"),
  "skills/describe/SKILL.md": "---\nname: describe\ndescription: Names an item.\n---\nLook it up.\n",
  "skills/describe/steps.yaml": STEPS,
  "skills/describe/references/notes.md": "Notes.",
};
const DESCRIBE = { agent: "clerk", skill: "describe", inputs: { sku: "A-1" } };
const edit = (find: string, replace: string, file = "steps.yaml") => ({
  json: { cause: "It is wrong.", edits: [{ file, find, replace }] },
});

it("mends a skill from a failed run, passing over edits that do not load or fail again", async () => {
  const { cadre, model, reads, read } = await shop(
    { clerk: [edit("steps.item", "steps.thing"), edit("title", "label"), edit("title }}\n", "name }}\n")] },
    BROKEN,
  );
  const failed = await cadre.run(DESCRIBE);
  const draft = await cadre.skills.draft(failed.id);
  expect(model.requests[1].messages.at(-1).text).toMatch(/skills\/describe\/steps.yaml:5.*no step "thing"/);
  expect(model.requests[2].messages.at(-1).text).toMatch(/Replayed.*label/);
  expect(draft).toMatchObject({
    kind: "change",
    files: ["skills/describe/steps.yaml"],
    replay: { status: "passed" },
  });
  expect(draft.notes).toEqual(["The model's reason: It is wrong."]);
  expect([reads.length, read("skills/describe/steps.yaml")]).toEqual([1, STEPS]);
  await cadre.skills.accept(draft.id);
  expect(read("skills/describe/steps.yaml")).toBe(STEPS.replace("title", "name"));
  expect((await cadre.run(DESCRIBE)).output).toBe("Anvil");
});

it("says so when a change leads beyond the recording or grants a tool, and makes no such call", async () => {
  const { cadre, sent } = await shop(
    { clerk: [edit("shop.item", "post.send")] },
    { ...BROKEN, "agents/clerk.md": "---\ndescription: Looks up.\nskills: [describe]\n---\n" },
  );
  const draft = await cadre.skills.draft((await cadre.run(DESCRIBE)).id);
  expect(draft.replay).toMatchObject({ status: "partial", stoppedAt: expect.stringContaining("post.send") });
  expect(draft.notes).toContain("clerk would be granted post.send.");
  expect(sent).toEqual([]);
});

it("mends the instructions that a loop followed, or says that they were not at fault", async () => {
  const { "skills/describe/steps.yaml": _, ...files } = BROKEN;
  const look = call("shop.item", { sku: "Z-9" });
  const { cadre, reads } = await shop(
    {
      clerk: [
        ...[
          call("use_skill", { name: "describe" }),
          call("shop.stock"),
          look,
          call("decline", { reason: "None." }),
        ],
        { json: { cause: "The shop was down.", edits: [] } },
        ...[
          edit("Look it up.", "Look in the stock list.", "SKILL.md"),
          call("shop.stock"),
          "It is not stocked.",
        ],
      ],
    },
    files,
  );
  const { id } = await cadre.run({ agent: "clerk", request: "Describe Z-9." });
  await expect(cadre.skills.draft(id)).rejects.toThrow(
    "No change to describe was drafted: The shop was down.",
  );
  const draft = await cadre.skills.draft(id);
  expect(draft.diff).toContain("-Look it up.\n+Look in the stock list.");
  expect([draft.replay.status, reads.length]).toEqual(["passed", 1]);
});

it.each([
  ["skills: [a, b]  # note\n", "skills: [a, b, new]  # note\n"],
  ["skills: []\n", "skills: [new]\n"],
  ["skills: [\n  a,\n]\n", "skills: [\n  a, new,\n]\n"],
  ["skills:\n    - a # note\n\n# tools\n", "skills:\n    - a # note\n    - new\n\n# tools\n"],
  ["skills:\n- a\n", "skills:\n- a\n- new\n"],
  ["skills: a, b\n", "skills: a, b, new\n"],
  ['skills: "a"\n', 'skills: "a, new"\n'],
])("adds a skill to %j and changes nothing else", (before, after) => {
  for (const end of ["\n", "\r\n"]) {
    const file = (entry) =>
      `\uFEFF---\ndescription: Use: often\n${entry}mode: loop\n---\nskills: none\n`.replaceAll("\n", end);
    expect(withSkill(file(before), "new")).toBe(file(after));
  }
});
