import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Duration } from "../../src/core/duration.js";
import type { Step, Steps } from "../../src/core/plan.js";
import type { CadreOptions } from "../../src/index.js";
import { LEDGER, valueAt } from "./ledger.js";
import { type Branch, joined, MANAGERS, outputOf, type Task, type Trial } from "./plans.js";

const SCRIPT = `export default async function run({ key, tool }, cadre) {
  const text = await cadre.tool("ledger.read", { key });
  await cadre.tool(tool, { key: key + "-w0", text });
  const said = await cadre.prompt("Your task: echo " + key);
  await cadre.tool(tool, { key: key + "-w1", text: said });
  return said;
}
`;

/** Enough that lost connections do not use them up. */
const RETRIES = 5;

const read = (key: string): Step => ({ tool: "ledger.read", with: { key } });
const write = (tool: string, key: string): Step => ({ tool, with: { key, text: outputOf("read") } });
const eachSkill = (tool: string) => tool.replace("ledger.", "each-");

/** A step that a person or a model could have written. */
export function delegation({ manager }: Branch, { kind, key, tool, writes, needs }: Task): Step {
  const clerk = { agent: `${manager}-clerk`, task: `do ${key}`, needs };
  if (kind === "script") return { ...clerk, skill: "scripted", with: { key, tool } };
  if (kind === "each") return { ...clerk, skill: eachSkill(tool), with: { key, keys: writes } };
  return { ...clerk, ...(kind === "planner" && { agent: `${manager}-planner` }), effects: "required" };
}

function writtenTask(branch: Branch, task: Task): Step {
  const { key, tool, needs } = task;
  const [target = ""] = task.writes;
  const clerk = (steps: Steps): Step => ({
    agent: `${branch.manager}-clerk`,
    needs,
    steps: { read: read(key), ...steps },
    output: outputOf("read"),
  });
  const guarded = { tool, with: { key: target, text: valueAt(target) }, once: target };
  switch (task.kind) {
    case "prompt":
      return { prompt: `Your task: echo ${key}`, needs };
    case "tool":
      return clerk({ write: write(tool, target) });
    case "retried": {
      const check = { tool: "ledger.check", with: { key }, needs: ["write"] };
      return { ...clerk({ write: write(tool, target), check }), retries: RETRIES };
    }
    case "once":
      return clerk({ first: guarded, second: guarded });
    case "shared":
      return clerk({ write: guarded });
    default:
      return { ...delegation(branch, task), ...(task.stumbles && { retries: RETRIES }) };
  }
}

function writtenBranch(branch: Branch): Step {
  const { manager: agent, needs, key, tasks } = branch;
  if (!branch.written) return { agent, needs, task: `do ${key}` };
  const steps = Object.fromEntries(tasks.map((task) => [task.id, writtenTask(branch, task)]));
  return { agent, needs, steps, output: joined(tasks) };
}

/** Writes a director, two managers and four employees to `dir`, with a graph for each written trial. */
export function writeCompany(
  dir: string,
  trials: readonly Trial[],
  serverArgs: string[],
  outageWait: Duration,
): void {
  const description = "Keeps the ledger.";
  const skills = ["ledger.write", "ledger.post"].map((tool) => ({
    name: eachSkill(tool),
    description,
    inputs: { key: { type: "string" as const }, keys: { type: "array" as const } },
    steps: {
      read: read("${{ inputs.key }}"),
      write: { ...write(tool, "${{ item }}"), forEach: "${{ inputs.keys }}", concurrency: 3 },
    },
    output: outputOf("read"),
  }));
  const employee = { description, tools: ["ledger.*"] };
  const company: CadreOptions = {
    agents: [
      { name: "director", description, team: MANAGERS },
      ...MANAGERS.flatMap((name) => [
        { name, description, team: [`${name}-clerk`, `${name}-planner`] },
        { name: `${name}-clerk`, ...employee, skills: ["scripted", ...skills.map((skill) => skill.name)] },
        { name: `${name}-planner`, ...employee, mode: "plan" as const },
      ]),
    ],
    skills,
    graphs: trials
      .filter(({ written }) => written)
      .map(({ key, branches }) => ({
        name: key,
        description,
        steps: Object.fromEntries(branches.map((branch) => [branch.id, writtenBranch(branch)])),
        output: joined(branches),
      })),
    servers: { ledger: { command: process.execPath, args: serverArgs } },
    config: {
      outages: { wait: outageWait },
      permissions: { allow: ["ledger.write"] },
      scripts: { trust: ["scripted"] },
      tools: { "ledger.*": { timeout: "10s" } },
    },
  };
  const files = {
    [LEDGER]: "",
    "company.json": JSON.stringify(company, null, 2),
    "skills/scripted/SKILL.md": `---\nname: scripted\ndescription: ${description}\nmetadata: { entry: scripts/run.js }\n---\nWrites twice.\n`,
    "skills/scripted/inputs.yaml": "key: { type: string }\ntool: { type: string }\n",
    "skills/scripted/scripts/run.js": SCRIPT,
  };
  mkdirSync(join(dir, "skills/scripted/scripts"), { recursive: true });
  for (const [file, content] of Object.entries(files)) writeFileSync(join(dir, file), content);
}
