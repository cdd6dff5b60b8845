// Help for a model that is too small to follow the prompts: one worked example, and fewer ways to reply.
import { isRequired } from "../core/inputs.js";
import type { JsonObject } from "../core/json.js";
import type { Message, ModelRequest, ToolOffer } from "../core/model.js";
import type { Agent, Skill } from "../core/organisation.js";
import type { Assignment } from "./graph.js";
import { render } from "./prompts.js";
import { agentLacks, membersOf, usableSkills } from "./roster.js";

/** A task, worded as the description of whoever does it, and the turns in which it is done. */
interface Example {
  task: string;
  turns: Message[];
}

const segmenter = new Intl.Segmenter(undefined, { granularity: "word" });
const MOST_COMPARED_CHARS = 2000;
const COMMON = new Set(
  "and any are for from how not one our that the their what when which who with".split(" "),
);
const CANNOT = "Nobody here does that.";

/** The beginnings of the longer words, so that "invoices" meets "invoice". */
function stemsOf(text: string): Set<string> {
  const words = [...segmenter.segment(text.slice(0, MOST_COMPARED_CHARS).toLowerCase())]
    .map(({ segment }) => segment.replace(/s$/, ""))
    .filter((word) => /^\p{L}/u.test(word) && Buffer.byteLength(word) > 2);
  return new Set(words.map((word) => word.slice(0, 5)).filter((stem) => !COMMON.has(stem)));
}

/** The example that shares the most words with `task`. A word counts for less the more examples hold it. */
function nearest(task: string, examples: Example[]): Example | undefined {
  const held = examples.map((example) => stemsOf(example.task));
  const weights = [...stemsOf(task)].map((stem) => ({
    stem,
    weight: 1 / held.filter((stems) => stems.has(stem)).length,
  }));
  const scores = held.map((stems) =>
    weights.reduce((sum, { stem, weight }) => sum + (stems.has(stem) ? weight : 0), 0),
  );
  const best = Math.max(0, ...scores);
  return best > 0 ? examples[scores.indexOf(best)] : undefined;
}

/**
 * Puts the nearest example after the system message. Where none is near, the top agent is shown how to
 * decline; an agent below it was chosen for the task, and is shown the first.
 */
function withExample(
  { desk, brief }: Assignment,
  messages: Message[],
  examples: Example[],
  declining: Message,
) {
  const otherwise = desk.step === "" ? { task: "Something else.", turns: [declining] } : examples[0];
  const example = nearest(brief.task, examples) ?? otherwise;
  if (!example) return messages;
  // Worded as the real brief is, or the model takes whatever differs, such as the date, for the task.
  const { date } = desk.run.constants.run as { date: string };
  const text = render("brief", { date, task: example.task, recalled: [], inputs: [], done: [] });
  return messages.toSpliced(1, 0, { role: "user", text }, ...example.turns);
}

const saying = (text: string): Message => ({ role: "assistant", text, toolCalls: [] });

const closed = (properties: JsonObject, required = Object.keys(properties)): JsonObject => ({
  type: "object",
  properties,
  required,
  additionalProperties: false,
});

type Request = Omit<ModelRequest, "agent">;

/** The lead can hand its task, as it stands, to one member, or decline. It would `replan` with the same plan. */
export function guidePlan(assignment: Assignment, request: Request, replan: boolean): Request {
  const { run, agent } = assignment.desk;
  const usable = (lead: Agent) => membersOf(run, lead).filter((one) => agentLacks(run, one).length === 0);
  const under = (one: Agent): Agent[] => [one, ...usable(one).flatMap(under)];
  const handOn = ({ name }: Agent) => ({ steps: [{ agent: name }], next: "finish" });
  const decline = { steps: [], next: "decline", output: CANNOT };
  const examples = usable(agent).flatMap((member) =>
    under(member).map(({ description }) => ({
      task: description,
      turns: [saying(JSON.stringify(handOn(member)))],
    })),
  );
  return {
    ...request,
    messages: withExample(assignment, request.messages, examples, saying(JSON.stringify(decline))),
    schema: { enum: [...(replan ? [] : usable(agent).map(handOn)), decline] },
  };
}

const calling = (name: string, args: JsonObject): Message => ({
  role: "assistant",
  text: "",
  toolCalls: [{ id: "example", name, args }],
});

/** One call, and its result passed on by its handle. */
const callExample = (task: string, name: string, args: JsonObject): Example => ({
  task,
  turns: [
    calling(name, args),
    { role: "tool", callId: "example", text: "${{ results.r1 }} holds:\n(the result)" },
    saying("${{ results.r1 }}"),
  ],
});

function inputsOf({ inputs }: Skill): JsonObject {
  const listed = Object.entries(inputs);
  return closed(
    Object.fromEntries(
      listed.map(([name, input]): [string, JsonObject] => [
        name,
        input.enum ? { enum: input.enum } : { type: input.type ?? "string" },
      ]),
    ),
    listed.filter(([, input]) => isRequired(input)).map(([name]) => name),
  );
}

/** The employee can give a skill only its own inputs, and with nothing to go on it must start with a call. */
export function guideTurn(assignment: Assignment, request: Request, granted: ToolOffer[]): Request {
  const { run, agent } = assignment.desk;
  const skills = usableSkills(run, agent);
  const examples = [
    ...skills.map(({ name, description }) => callExample(description, "use_skill", { name, inputs: {} })),
    ...granted.map(({ name, description }) => callExample(description, name, {})),
  ];
  const anyOf = skills.map((skill) => closed({ name: { const: skill.name }, inputs: inputsOf(skill) }));
  return {
    ...request,
    messages: withExample(assignment, request.messages, examples, calling("decline", { reason: CANNOT })),
    tools: request.tools?.map((tool) =>
      tool.name === "use_skill" ? { ...tool, inputSchema: { anyOf } } : tool,
    ),
    mustCall:
      examples.length > 0 &&
      request.messages.length === 2 &&
      Object.keys(assignment.brief.inputs).length === 0,
  };
}
