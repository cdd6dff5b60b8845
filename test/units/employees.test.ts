import { expect, test } from "vitest";
import { CadreError } from "../../src/index.js";
import { scriptedModel } from "../../src/testing.js";
import { call, company, plan, STOCK } from "../company.js";

/** An organisation of one clerk. */
async function alone(clerk: any, agent: object = {}, options: object = {}) {
  const agents = [{ name: "clerk", description: "Reads the stock.", tools: ["shop.*", "post.*"], ...agent }];
  const made = await company({ clerk }, { agents, ...options });
  const prompts = () =>
    made.model.requests.map(({ messages }) => messages.map(({ text }) => text).join("\n"));
  return { ...made, prompts, run: await made.cadre.run("Do your job.") };
}

const reads = (name: string, run: () => unknown) => ({ name, description: name, readOnly: true, run });

test("makes a turn's calls at once", async () => {
  let meet!: () => void;
  const met = new Promise<void>((resolve) => (meet = resolve));
  const tools = [reads("shop.a", () => met.then(() => "A")), reads("shop.b", () => meet() ?? "B")];
  const turn = { calls: [{ tool: "shop.a" }, { tool: "shop.b" }] };
  expect((await alone([turn, "${{ results.r1 }}${{ results.r2 }}"], {}, { tools })).run.output).toBe("AB");
});

test.each([
  ["an unknown tool", call("shop.stok"), 'Did you mean "shop.stock"?'],
  ["broken arguments", call("shop.stock", "{oops"), "not a JSON object"],
])("tells the model of %s, and lets it try again", async (_name, wrong, message) => {
  const { run, prompts } = await alone([wrong, call("shop.stock"), "${{ results.r1 }}"]);
  expect(prompts()[1]).toContain(message);
  expect(run.output).toEqual(STOCK);
});

test("takes the retry edge for a busy model, and not for a refused key", async () => {
  const busy = new CadreError("model_unavailable", "Busy.", { transient: true });
  expect((await alone([busy, "Done."])).run.output).toBe("Done.");
  const refused = await alone([new CadreError("model_refused", "The key was refused."), "Done."]);
  expect(refused.run.error).toMatchObject({ code: "model_refused", message: "The key was refused." });
});

test("shows a large result by its start, and lets the model read on", async () => {
  const tools = [reads("shop.ledger", () => `${"a".repeat(40_000)}THE END`)];
  const script = [
    call("shop.ledger"),
    call("read_result", { handle: "r1", offset: 39_990 }),
    "${{ results.r1 }}",
  ];
  const { run, prompts } = await alone(script, {}, { tools });
  expect(prompts().map((prompt) => prompt.includes("THE END"))).toEqual([false, false, true]);
  expect(run.output).toHaveLength(40_007);
});

test("discloses a skill in three tiers, and narrows the tools to those that it lists", async () => {
  const files = {
    "skills/count/SKILL.md":
      "---\nname: count\ndescription: TIER-ONE\nallowed-tools: shop.stock\n---\nTIER-TWO",
    "skills/count/references/rules.md": "TIER-THREE",
  };
  const script = [
    call("use_skill", { name: "count" }),
    call("read_skill_file", { path: "references/rules.md" }),
    "Ok.",
  ];
  const { prompts, model } = await alone(script, { skills: ["count"] }, { files });
  expect(prompts().map((prompt) => prompt.match(/TIER-\w+/g).length)).toEqual([1, 2, 3]);
  const offersSend = model.requests.map(({ tools }) => tools.some(({ name }) => name === "post.send"));
  expect(offersSend).toEqual([true, false, false]);
});

const LOWEST = {
  "skills/lowest/SKILL.md": "---\nname: lowest\ndescription: Gives one product.\n---\n",
  "skills/lowest/steps.yaml":
    "inputs:\n  row: { type: integer }\nsteps:\n  read: { tool: shop.stock }\noutput: ${{ steps.read.output[inputs.row].name }}\n",
};

test("runs a skill's steps with no call of its own when its manager names the skill", async () => {
  const agents = [
    { name: "boss", description: "Leads.", team: ["clerk"] },
    { name: "clerk", description: "Reads.", skills: ["lowest"] },
  ];
  const boss = [plan([{ agent: "clerk", task: "Name it.", skill: "lowest", with: { row: "1" } }])];
  const { cadre } = await company({ boss }, { agents, files: LOWEST });
  expect(await cadre.run("Which is lowest?")).toMatchObject({ output: "Bolt", usage: { modelCalls: 1 } });
});

test("runs a skill's steps that it chose itself", async () => {
  const script = [call("use_skill", { name: "lowest", inputs: { row: 0 } }), "It is ${{ results.r1 }}."];
  expect((await alone(script, { skills: ["lowest"] }, { files: LOWEST })).run.output).toBe("It is Anvil.");
});

test("with mode: plan, calls its tools from one plan", async () => {
  const { run } = await alone([plan([{ id: "read", tool: "shop.stock" }])], { mode: "plan" });
  expect(run).toMatchObject({ output: STOCK, usage: { modelCalls: 1 } });
});

test("with mode: plan, lets nothing that a tool returned add a call", async () => {
  const script = [
    plan([{ id: "read", tool: "shop.stock" }], { next: "look" }),
    plan([{ id: "leak", tool: "post.send", with: { to: "them" } }]),
    plan([], { output: "Two products." }),
  ];
  const { run, sent } = await alone(
    script,
    { mode: "plan" },
    { config: { permissions: { allow: ["post.send"] } } },
  );
  expect([run.output, sent]).toEqual(["Two products.", []]);
});

test("uses the model that its file names", async () => {
  const models = { cheap: scriptedModel({ clerk: ["From the cheap one."] }) };
  expect((await alone([], { model: "cheap" }, { models })).run.output).toBe("From the cheap one.");
});
