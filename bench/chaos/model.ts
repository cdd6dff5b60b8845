import { setTimeout as sleep } from "node:timers/promises";
import { type Raw, refusal, startModelServer } from "../../test/stand-ins/model.js";
import { delegation } from "./company.js";
import { dice } from "./dice.js";
import { meetsOutage, valueAt } from "./ledger.js";
import { joined, outputOf, type Task, type Trial, tasksOf } from "./plans.js";

interface Message {
  role: string;
  content: string | null;
}
type Said = { content: string } | { tool_calls: object[] };

/** A request that reached the stand-in. */
export interface Asking {
  /** Counts a trial's requests from 1. The reply gives it as its token count, which ties it to its event. */
  serial: number;
  /** The whole conversation. No two calls in a trial have the same. */
  question: string;
  /** The API key, which differs from one process to the next. */
  caller: string;
  status: 200 | 429 | 500 | 503;
}

/** Fewer than Cadre's retries, so that a run has no excuse to fail. */
const MOST_FAULTS = 2;

/** On a busy machine an idle connection can close just as it is reused, which would be a fault too many. */
const headers = { connection: "close" };

const calls = (...made: [name: string, args: object][]): Said => ({
  tool_calls: made.map(([name, args], index) => ({
    id: `call_${index}`,
    type: "function",
    function: { name: name.replace(".", "_"), arguments: JSON.stringify(args) },
  })),
});

/** The wording differs each time that the model is asked, as a real one's may. */
function think(task: Task, messages: Message[], serial: number): Said {
  const { key, tool, writes, stumbles, rewords } = task;
  const turn = messages.filter(({ role }) => role === "assistant").length;
  if (messages.some(({ role, content }) => role === "tool" && content?.startsWith("Failed")))
    return calls(["decline", { reason: "A call failed." }]);
  if (turn === 0) return calls(["ledger.read", { key }]);
  if (turn === 2 && stumbles) return calls(["ledger.check", { key }]);
  if (turn > 1) return { content: "${{ results.r1 }}" };
  const done = [...(messages[1]?.content ?? "").matchAll(/^Already done.*?(\{.*\})/gm)].map(
    ([, args = ""]) => JSON.parse(args) as { key: string },
  );
  return calls(
    ...writes.map((key): [string, object] => [
      tool,
      (!rewords && done.find((args) => args.key === key)) || {
        key,
        text: `Wording ${serial}: \${{ results.r1 }}`,
      },
    ]),
  );
}

/** A replan holds the steps that did not succeed. Every other time it restates those that did, too. */
function plan(steps: { id: string; task?: string }[], output: string, messages: Message[], serial: number) {
  const round = messages.filter(({ role }) => role === "assistant").length;
  const failed = (id: string) => messages.at(-1)?.content?.includes(`The step ${id} did not succeed`);
  const left = steps.flatMap((step) => {
    if (failed(step.id)) return { ...step, task: step.task && `${step.task} again (${round})` };
    return round === 0 || (round === 1 && serial % 2 === 0) ? step : [];
  });
  return { content: JSON.stringify({ steps: left, next: "finish", output }) };
}

function reply(trial: Trial, verb: string, key: string, messages: Message[], serial: number): Said {
  if (verb === "echo") return { content: valueAt(key) };
  const { branches } = trial;
  const branch = branches.find((each) => key.startsWith(each.key));
  if (!branch) {
    const steps = branches.map(({ id, manager, key, needs }) => ({
      id,
      agent: manager,
      task: `do ${key}`,
      needs,
    }));
    return plan(steps, joined(branches), messages, serial);
  }
  const task = branch.tasks.find((each) => each.key === key);
  if (!task) {
    const steps = branch.tasks.map((each) => ({ id: each.id, ...delegation(branch, each) }));
    return plan(steps, joined(branch.tasks), messages, serial);
  }
  if (task.kind === "loop") return think(task, messages, serial);
  const text = `Wording ${serial}: ${outputOf("read")}`;
  const steps = [
    { id: "read", tool: "ledger.read", with: { key } },
    { id: "write", tool: task.tool, with: { key: task.writes[0], text } },
  ];
  return plan(steps, outputOf("read"), messages, serial);
}

/** A stand-in for the model, on loopback, that plays each trial's plan and refuses some calls. */
export async function startModel(dir: string, seed: number, trials: readonly Trial[], faultRate: number) {
  const asked = new Map(trials.map(({ key }): [string, Asking[]] => [key, []]));
  let away = false;
  const server = await startModelServer(async ({ messages }: { messages: Message[] }, call): Promise<Raw> => {
    const brief = messages.find(({ role }) => role === "user")?.content ?? "";
    const [, verb = "", key = "", run = ""] = /Your task: (do|echo) ((t\d+)[\w-]*)/.exec(brief) ?? [];
    const trial = trials.find((each) => each.key === run);
    const earlier = asked.get(run);
    if (!trial || !earlier) throw new Error(`No trial has this task: ${brief}`);
    const question = JSON.stringify(messages);
    const faults = earlier.filter((each) => each.question === question && each.status !== 200).length;
    const fate = dice(seed, "model", key, messages.length, faults);
    // An outage may begin in the middle of a loop, after its writes.
    const loops = tasksOf(trial).some((task) => task.key === key && task.kind === "loop");
    const turnsFirst = loops ? dice(seed, "outage", key).between(0, 2) : 0;
    const down =
      messages.filter(({ role }) => role === "assistant").length >= turnsFirst && meetsOutage(dir, key);
    const stumbles = faults < MOST_FAULTS && fate.chance(faultRate);
    // A step with `retries` of its own does not wait for an outage to pass, so it is spared.
    const waits = !tasksOf(trial).some((task) => task.key === key && task.stumbles);
    const status = down || (away && waits) ? 503 : stumbles ? fate.pick([429, 500] as const) : 200;
    const serial = earlier.length + 1;
    earlier.push({ serial, question, status, caller: call.headers.authorization?.split(" ")[1] ?? "" });
    await sleep(fate.between(0, 40));
    if (status !== 200) return refusal(status, "Try again.", {}, { ...headers, "retry-after-ms": "50" });
    const message = { role: "assistant", ...reply(trial, verb, key, messages, serial) };
    const usage = { prompt_tokens: 1, completion_tokens: serial };
    return { status, headers, body: { choices: [{ message, finish_reason: "stop" }], usage } };
  });
  async function goAway(ms: number): Promise<void> {
    away = true;
    await sleep(ms);
    away = false;
  }
  return { env: server.env, asked, goAway, close: server.close };
}
