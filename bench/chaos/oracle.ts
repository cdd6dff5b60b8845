import type { Run, RunEvent } from "../../src/index.js";
import { type Entry, isWritten, valueAt } from "./ledger.js";
import type { Asking } from "./model.js";
import type { Verdict } from "./person.js";
import { rightOutput, type Trial, tasksOf } from "./plans.js";

/** All that is known of a trial's run, or of its rerun, once it is over. */
export interface Evidence {
  trial: Trial;
  run: Run;
  events: RunEvent[];
  ledger: Entry[];
  verdicts: Verdict[];
  /** For a rerun: what the person said in the first run. */
  earlier: Verdict[];
  asked: Asking[];
  /** The processes that were frozen. On waking, one may send a request that it had begun before. */
  frozen: string[];
}

const within = (step: string, ancestor: string) =>
  `${step}/`.replaceAll("[", "/[").startsWith(`${ancestor}/`);
const gave = ({ verdicts }: Evidence, ...actions: Verdict["action"][]) =>
  verdicts.filter(({ action }) => actions.includes(action));

/** What was down during a trial's first run, if the run met the outage. */
export function outageIn({ trial, run, ledger }: Pick<Evidence, "trial" | "run" | "ledger">) {
  const met = ledger.find((entry) => entry.type === "down" && entry.key.startsWith(`${trial.key}-`));
  if (met?.type !== "down" || run.rerunOf) return undefined;
  return /-w\d+$/.test(met.key) ? "server" : "model";
}

/** The lines of the log that this trial's plan calls for or that bear its name, each with its place. */
function writesOf({ trial, ledger }: Evidence) {
  return ledger.flatMap((entry, at) => {
    if (entry.type !== "wrote") return [];
    const task = tasksOf(trial).find(({ writes }) => writes.includes(entry.key));
    return task || entry.key.startsWith(`${trial.key}-`) ? [{ ...entry, at, task }] : [];
  });
}

function twice(evidence: Evidence): string[] {
  const keys = writesOf(evidence).map(({ key }) => key);
  return keys.filter((key, index) => keys.indexOf(key) < index);
}

/** A write that needs approval, or was put to the person, must be just what the last word before it allowed. */
function unapproved(evidence: Evidence): string[] {
  const verdicts = [...evidence.earlier, ...evidence.verdicts];
  const words = gave({ ...evidence, verdicts }, "approve", "edit", "reject", "repeat", "leave_out");
  return writesOf(evidence).flatMap(({ tool, key, text, at }) => {
    const word = words.findLast((verdict) => verdict.key === key && verdict.at <= at);
    if (!word) return tool === "ledger.post" ? key : [];
    return ["approve", "edit"].includes(word.action) && word.text === text ? [] : key;
  });
}

function missing(evidence: Evidence): string[] {
  const { trial, run, ledger } = evidence;
  const verdicts = [...evidence.earlier, ...evidence.verdicts];
  if (run.status !== "succeeded") return [];
  const leftOut = (key: string) => verdicts.findLast((each) => each.key === key)?.action === "leave_out";
  return tasksOf(trial)
    .flatMap(({ writes }) => writes)
    .filter((key) => !isWritten(ledger, key) && !leftOut(key));
}

function wrongData(evidence: Evidence): string[] {
  const { trial, run } = evidence;
  const written = writesOf(evidence)
    .filter(({ task, key, text }) => !task || ![task.key, key].some((own) => text.includes(valueAt(own))))
    .map(({ key, text }) => `${key} holds ${text}`);
  const wrong = run.status === "succeeded" && run.output !== rightOutput(trial);
  return wrong ? [...written, `the output is ${JSON.stringify(run.output)}`] : written;
}

/** Only an outage or the person's refusal may fail a run. A rerun may ask about any write that it does again. */
function wrongEnding(evidence: Evidence): string[] {
  const { status, error, rerunOf } = evidence.run;
  const [refusal] = gave(evidence, "reject", "repeat", "failed");
  const reworded = tasksOf(evidence.trial).flatMap((task) =>
    task.stumbles && task.rewords ? task.writes : [],
  );
  // After an outage of the server a lead plans again, and the stand-in words each of its writes anew.
  if (outageIn(evidence) === "server")
    for (const { key, text } of writesOf(evidence)) if (text.startsWith("Wording ")) reworded.push(key);
  const needless = gave(evidence, "repeat").find(({ key }) => !reworded.includes(key));
  if (needless && !rerunOf) return [`it asked to write ${needless.key} again, which no model had reworded`];
  if (status === "succeeded") return refusal ? [`it succeeded although ${refusal.key} was refused`] : [];
  const refused = refusal && (error?.code === "rejected" || error?.code === "settled_failed");
  return status === "failed" && !refused && !outageIn(evidence)
    ? [`${error?.code} at ${error?.step}: ${error?.message}`]
    : [];
}

const stuck = ({ run }: Evidence): string[] =>
  ["succeeded", "failed"].includes(run.status)
    ? []
    : [`it is ${run.status}, with ${run.pending.length} pending`];

/** A step may start again after it has finished only if a step around it is being retried. */
function repeatedSteps({ events }: Evidence): string[] {
  const finished = new Set<string>();
  return events.flatMap((event) => {
    if (event.type === "step.finished" && event.status === "succeeded") finished.add(event.step);
    if (event.type === "step.retried")
      for (const step of finished) if (within(step, event.step)) finished.delete(step);
    return event.type === "step.started" && finished.has(event.step) ? event.step : [];
  });
}

/** Once a reply is on record, the stand-in must never hear that question again. */
function repeatedCalls(evidence: Evidence): string[] {
  const { events, asked, frozen } = evidence;
  // While a write is refused, one attempt after another is given the same failure, and so asks the same.
  if (outageIn(evidence) === "server") return [];
  const timely = asked.filter(({ caller }) => !frozen.includes(caller));
  return events.flatMap((event) => {
    if (event.type !== "model.finished" || !event.usage) return [];
    const serial = event.usage.outputTokens;
    const question = asked.find((each) => each.serial === serial)?.question;
    return timely.some((each) => each.question === question && each.serial > serial) ? event.call : [];
  });
}

function falseRecord({ trial, run, events, ledger }: Evidence): string[] {
  const count = (ending: string) => events.filter(({ type }) => type.endsWith(ending)).length;
  // Another run may have taken a shared key over, and written it since.
  const own = (key: unknown) => String(key).startsWith(`${trial.key}-`);
  // So may another step of this run, after the first was settled as failed.
  const done = new Set<unknown>(
    run.effects.flatMap(({ args, status }) => (status === "done" ? [args.key] : [])),
  );
  // An outage can fail a run while it is asking what came of a write. `resume` would ask again.
  const isAsking =
    run.error?.resumable &&
    events.some((event) => event.type === "pending.raised" && event.kind === "unknown_outcome");
  const isAccountedFor = (key: unknown, status: string) =>
    status === "done" ||
    (status === "unknown" && isAsking) ||
    !own(key) ||
    (status === "failed" && done.has(key));
  return [
    ...run.effects
      .filter(({ args, status }) =>
        isWritten(ledger, args.key) ? !isAccountedFor(args.key, status) : status === "done",
      )
      .map(({ args, status }) => `${args.key} is recorded as ${status}`),
    ...(events.every(({ seq }, index) => seq === index + 1) ? [] : ["the events are not numbered in a row"]),
    ...(count(".started") === count(".finished") ? [] : ["starts and finishes do not pair up"]),
  ];
}

export const CHECKS = {
  "write made twice": twice,
  "write made unapproved": unapproved,
  "success with a write missing": missing,
  "wrong output or data": wrongData,
  "wrong ending": wrongEnding,
  "run stuck": stuck,
  "finished step repeated": repeatedSteps,
  "finished model call repeated": repeatedCalls,
  "record at odds with the log": falseRecord,
};

/** Checks on the processes that a batch of trials shares. */
export const PROCESS_CHECKS = ["crash or unexpected error", "process left behind"] as const;

export interface Violation {
  check: keyof typeof CHECKS | (typeof PROCESS_CHECKS)[number];
  trial: number;
  detail: string;
}

export function judge(evidence: Evidence): Violation[] {
  return (Object.keys(CHECKS) as (keyof typeof CHECKS)[]).flatMap((check) =>
    CHECKS[check](evidence).map((detail) => ({ check, trial: evidence.trial.number, detail })),
  );
}
