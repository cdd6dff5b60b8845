import { CadreError } from "../../core/errors.js";
import { hashValue, type JsonObject } from "../../core/json.js";
import { REMEMBER } from "../../core/memory.js";
import { type Permissions, type Ruling, rule } from "../../core/permissions.js";
import { misfit } from "../../core/schema-check.js";
import type { Tool } from "../../core/tool.js";
import type { Place } from "../../journal/place.js";
import { knowsOnlyRequest } from "./provenance.js";

export interface Proposal {
  tool: Tool;
  args: JsonObject;
  /** A model put data into the arguments by reference, so it may not have read that data. */
  carriesHandle: boolean;
  /** A model chose the call, and no written step or script. */
  byModel: boolean;
  effect?: string;
}

export const pendingId = (...parts: unknown[]): string => hashValue(parts, 16);

export const occurrenceKey = (
  { run, step }: Place,
  tool: string,
  argsHash: string,
  occurrence: number,
): string => hashValue([run.id, step, tool, argsHash, occurrence]);

/** Throws unless the arguments are valid and no rule denies them. */
export function vet(permissions: readonly Permissions[], tool: Tool, args: JsonObject): Ruling | undefined {
  const reason = misfit(tool.inputSchema, args);
  if (reason) throw new CadreError("invalid_arguments", `The arguments of ${tool.name} are wrong. ${reason}`);
  const ruling = rule(permissions, tool.name, args);
  if (ruling?.verdict === "deny")
    throw new CadreError("denied", `A deny rule under permissions forbids this call to ${tool.name}.`);
  return ruling;
}

/** A model that makes the same write more often than this in one task is taken to be stuck. */
const MOST_SAME_WRITES = 3;

function isStuck(place: Place, { tool, args, byModel, effect }: Proposal): boolean {
  if (!byModel || !tool.declaresWrites || tool.idempotent) return false;
  const argsHash = hashValue(args);
  const first = Array.from({ length: MOST_SAME_WRITES }, (_, n) =>
    occurrenceKey(place, tool.name, argsHash, n),
  );
  return first.every((key) => key !== effect && place.run.records.holds(place.scope, key));
}

function reasonToAsk(place: Place, proposal: Proposal, ruling?: Ruling): string | undefined {
  const { tool, args, carriesHandle, effect } = proposal;
  const repeats = place.prior.filter((prior) => prior.tool === tool.name && prior.asks);
  const earlier = repeats.some((prior) => prior.effect === effect) ? undefined : repeats[0];
  if (effect && earlier) {
    return earlier.runId
      ? `The run ${earlier.runId} has already called ${tool.name} for this.`
      : `An earlier attempt has already called ${tool.name}, with other arguments.`;
  }
  const argsHash = effect && place.earlier?.length ? hashValue(args) : undefined;
  const twins =
    argsHash && place.earlier?.filter((made) => made.tool === tool.name && made.argsHash === argsHash);
  if (twins && twins.length > 0 && !twins.some((made) => made.effect === effect))
    return `An earlier attempt or run has already made this same call to ${tool.name}, in another step or item.`;
  if (isStuck(place, proposal))
    return `${place.agent.name} has already made this same call to ${tool.name} ${MOST_SAME_WRITES} times or more.`;
  if (effect && place.readOnly)
    return `This step has \`effects: none\`, and ${tool.name} does not say that it only reads.`;
  // An entry steers later runs, so neither `yes` nor a wildcard lets outside text make one.
  if (tool.name === REMEMBER && !(ruling?.verdict === "allow" && ruling.byName)) {
    if (!knowsOnlyRequest(place))
      return "This run has read more than your request, and later runs will act on what is remembered.";
    if (!ruling) return undefined;
  }
  if (place.run.job.yes) return undefined;
  if (ruling?.verdict === "ask") return `A rule under permissions says to ask before ${tool.name}.`;
  if (effect && !ruling) return `${tool.name} is not known to be read-only, and no rule allows it.`;
  if (carriesHandle && tool.openWorld && !ruling?.byName)
    return `A model is handing stored data to ${tool.name}, which reaches outside.`;
  return undefined;
}

/** The arguments with which the call may go ahead. After an approval they are those that the person saw or wrote. */
export function admit(place: Place, proposal: Proposal): JsonObject {
  const { run, step, agent } = place;
  const { tool, args, effect } = proposal;
  const ruling = vet(run.permissions, tool, args);
  const id = pendingId(run.id, "approval", effect ?? [step, tool.name, args]);
  const asked = run.inbox.get(id);
  if (asked?.decided) {
    const { decision, by } = asked.decided;
    if (decision.action === "approve") {
      const approved = decision.args ?? asked.args ?? args;
      vet(run.permissions, tool, approved);
      return approved;
    }
    if (decision.action === "leave_out")
      throw new CadreError("left_out", `${by} left this call to ${tool.name} out.`);
    const why = decision.action === "reject" && decision.reason ? `: ${decision.reason}` : ".";
    throw new CadreError("rejected", `${by} rejected the call to ${tool.name}${why}`);
  }
  const reason = reasonToAsk(place, proposal, ruling);
  if (!reason) return args;
  const batch = place.batch === undefined ? undefined : hashValue([place.batch, tool.name, reason], 16);
  throw run.inbox.waitFor({
    id,
    kind: "approval",
    step,
    agent: agent.name,
    tool: tool.name,
    args,
    reason,
    batch,
  });
}
