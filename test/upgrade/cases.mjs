// The runs that make.mjs leaves in a store with an earlier release, and that upgrade.test.ts carries on.
import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { Annotation, END, interrupt, START, StateGraph } from "@langchain/langgraph";

export const plan = (steps, rest = {}) => ({ json: { steps, next: "finish", ...rest } });
export const call = (tool, args = {}) => ({ calls: [{ tool, args }] });

const give = (agent, step = {}, rest = {}) => plan([{ agent, task: "Do your part.", ...step }], rest);
const down = { director: [give("communications")], communications: [give("mailer")] };
const use = (tool, args, rest = {}) => ({ agent: "communications/mailer", tool, with: args, ...rest });
const note = (text, rest) => use("post.note", { text }, rest);
const check = (rest) => ({ agent: "operations/clerk", tool: "shop.check", ...rest });

const GRAPHS = {
  batch: {
    first: note("batch"),
    stock: { agent: "operations/clerk", tool: "shop.stock", needs: "first" },
    send: use("post.send", { to: "${{ item.sku }}" }, { forEach: "${{ steps.stock.output }}" }),
  },
  question: {
    first: note("question"),
    colour: { needs: "first", ask: "Which colour?", choices: ["red", "blue"] },
    last: note("${{ steps.colour.output }}"),
  },
  unknown: { lose: use("post.lose", { to: "ada" }), last: note("settled", { needs: "lose" }) },
  timer: {
    first: note("timer"),
    pause: { needs: "first", wait: "3d" },
    last: note("woke", { needs: "pause" }),
  },
  script: { run: { agent: "communications/mailer", skill: "circular" } },
  claim: { send: use("post.send", { to: "claim" }, { once: "invoice-1" }) },
  spoilt: {
    both: {
      once: "invoice-2",
      agent: "communications/mailer",
      steps: {
        write: { tool: "post.note", with: { text: "spoilt" } },
        check: { tool: "shop.check", needs: "write" },
      },
    },
  },
  failed: {
    first: note("kept"),
    check: check({ needs: "first" }),
    last: note("mended", { needs: "check" }),
  },
  twice: { write: note("twice") },
};

const FILES = {
  "cadre.yaml": JSON.stringify({
    permissions: { allow: ["post.note", "post.lose"] },
    scripts: { trust: ["circular"] },
  }),
  "skills/circular/SKILL.md":
    "---\nname: circular\ndescription: Sends a circular.\nmetadata: { entry: scripts/run.js }\n---\nRun it.",
  "skills/circular/scripts/run.js": `export default async function (inputs, cadre) {
    await cadre.tool("post.note", { text: "script" });
    const words = await cadre.prompt("Write a greeting.");
    return cadre.tool("post.send", { to: words });
  }`,
  ...Object.fromEntries(
    Object.entries(GRAPHS).map(([name, steps]) => [
      `graphs/${name}.yaml`,
      JSON.stringify({ description: "A job.", steps }),
    ]),
  ),
};

/**
 * Writes the organisation into `dir`, and returns the options that open it. Each write is added to `writes`.
 * `shop.check` fails while `broken` is set.
 */
export function office(dir, { writes, broken, CadreError }) {
  for (const [file, text] of Object.entries(FILES)) {
    mkdirSync(dirname(join(dir, file)), { recursive: true });
    writeFileSync(join(dir, file), text);
  }
  const graph = new StateGraph(Annotation.Root({ task: Annotation(), output: Annotation() }))
    .addNode("draft", () => {
      writes.push("draft");
      return { output: "Dear" };
    })
    .addNode("sign", ({ output }) => ({ output: `${output} ${interrupt("To whom?")}` }))
    .addEdge(START, "draft")
    .addEdge("draft", "sign")
    .addEdge("sign", END)
    .compile();
  const read = (name, run) => ({ name, description: "Reads.", readOnly: true, openWorld: false, run });
  const write = (name, reply) => ({
    name,
    description: "Writes.",
    readOnly: false,
    run(args) {
      writes.push(`${name} ${Object.values(args)}`);
      return reply(args);
    },
  });
  const fail = (code, message) => Promise.reject(new CadreError(code, message));
  return {
    dir,
    env: {},
    agents: [
      { name: "director", description: "Leads.", team: ["operations", "communications", "writer"] },
      { name: "operations", description: "Knows the stock.", team: ["clerk"] },
      { name: "communications", description: "Sends things.", team: ["mailer"] },
      { name: "clerk", description: "Reads the stock.", tools: ["shop.*"] },
      { name: "mailer", description: "Sends mail.", tools: ["post.*", "shop.check"], skills: ["circular"] },
      { name: "writer", description: "Writes letters.", graph },
    ],
    tools: [
      read("shop.stock", () => [{ sku: "A" }, { sku: "B" }, { sku: "C" }]),
      read("shop.check", () => (broken ? fail("tool_failed", "Out of order.") : "In order.")),
      write("post.note", ({ text }) => `Noted ${text}.`),
      write("post.send", ({ to }) => `Sent to ${to}.`),
      write("post.lose", () => fail("connection_lost", "The line went dead.")),
    ],
  };
}

/** By run id, in the order in which they are started: the job, and the model's replies until the run stops. */
export const RUNS = {
  planned: { job: { request: "Mail Ada." }, script: { ...down, mailer: [call("post.send", { to: "ada" })] } },
  "second-round": {
    job: { request: "Look at the stock, then mail Bob." },
    script: {
      director: [
        give("operations", { id: "look" }, { next: "look" }),
        give("communications", { id: "tell" }),
      ],
      operations: [give("clerk")],
      clerk: [call("shop.stock"), "There are 987 anvils."],
      communications: down.communications,
      mailer: [call("post.send", { to: "bob" })],
    },
  },
  "later-turn": {
    job: { request: "Make a note, then mail Cy." },
    script: { ...down, mailer: [call("post.note", { text: "turn" }), call("post.send", { to: "cy" })] },
  },
  replanned: {
    job: { request: "Make a note.", agent: "communications" },
    script: {
      communications: [give("mailer", { id: "note" }), give("mailer", { id: "note", task: "Try again." })],
      mailer: [
        call("post.note", { text: "one" }),
        call("decline", { reason: "I lost my place." }),
        call("post.note", { text: "two" }),
      ],
    },
  },
  "lead-asks": {
    job: { request: "Make a note of something." },
    script: { director: [plan([], { next: "ask", output: "Of what?" })] },
  },
  hosted: { job: { request: "Write a letter." }, script: { director: [give("writer")] } },
  batch: { job: { graph: "batch" } },
  question: { job: { graph: "question" } },
  unknown: { job: { graph: "unknown" } },
  timer: { job: { graph: "timer" } },
  script: { job: { graph: "script" }, script: { mailer: ["Hello"] } },
  claim: { job: { graph: "claim" } },
  "behind-claim": { job: { graph: "claim" } },
  spoilt: { job: { graph: "spoilt" }, status: "failed" },
  "after-spoilt": { job: { graph: "spoilt" } },
  failed: { job: { graph: "failed" }, status: "failed" },
  "failed-plan": {
    job: { request: "Make a note, then check the shop." },
    status: "failed",
    script: {
      director: [
        plan([
          { id: "note", agent: "communications", task: "Make a note." },
          { id: "check", agent: "operations", task: "Check the shop.", needs: ["note"] },
        ]),
      ],
      communications: down.communications,
      mailer: [call("post.note", { text: "plan" }), "Noted."],
      operations: [give("clerk")],
      // The script has no reply for the clerk, so its model refuses.
    },
  },
  twice: { job: { graph: "twice" }, status: "succeeded" },
  "twice-again": { rerunOf: "twice" },
};
