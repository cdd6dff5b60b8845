/*
 * One call can be put to people several times: after a redraft, when its approvers have changed, and when one of its
 * files has. Each request's id is made from the one before, so a replay follows the same chain of decisions.
 */
import { toMs } from "../core/duration.js";
import { CadreError } from "../core/errors.js";
import { hashValue, type JsonObject } from "../core/json.js";
import { type Address, namesDeciders } from "../core/people.js";
import type { Decided } from "../core/store.js";
import type { Tool } from "../core/tool.js";
import type { ChangeRequest, StepContext } from "../journal/context.js";
import { keys } from "../journal/kinds.js";
import { pendingId, waitFor } from "../journal/wait.js";
import type { Admitted, Proposal } from "./approval.js";
import { type Asking, addressFor, askingAt } from "./approvers.js";
import { approvedFiles, bindFiles } from "./files.js";

interface Request {
  id: string;
  args: JsonObject;
  reason: string;
  asking: Asking;
  /** `args` are this call's, after these changes. */
  origin: Pick<Proposal, "tool" | "args" | "written">;
  changes: ChangeRequest[];
}

const decidersKey = ({ approvers, excluded }: Address) =>
  approvers ? hashValue([approvers, excluded], 16) : "";

/** The request as an approver's edit leaves it. */
const edited = (request: Request, args: JsonObject | undefined): Request =>
  args ? { ...request, args, origin: { tool: request.origin.tool, args }, changes: [] } : request;

/** The request that replaces one which was put to other people than today's rules name for the call. */
function redirected(ctx: StepContext, request: Request): Request | undefined {
  const raised = ctx.run.inbox.get(request.id);
  const decision = raised?.decided?.decision;
  if (!raised || (decision && decision.action !== "approve")) return undefined;
  const next = edited(request, decision?.args);
  const asking = decision ? askingAt(ctx, next.origin.tool, next.args) : request.asking;
  const wanted = decidersKey(addressFor(ctx, asking));
  if (wanted === decidersKey(raised) || (decision && wanted === "")) return undefined;
  return { ...next, id: pendingId(request.id, "for", wanted), asking };
}

async function ask(ctx: StepContext, { id, args, reason, asking, origin: { tool } }: Request) {
  const address = addressFor(ctx, asking);
  const group = [ctx.batch, tool.name, reason, ...(address.approvers ? [decidersKey(address)] : [])];
  const batch = ctx.batch === undefined ? undefined : hashValue(group, 16);
  const { files } = ctx.run.inbox.get(id) ?? (await bindFiles(ctx, tool, args, true));
  const item = { id, kind: "approval" as const, tool: tool.name, args, files, reason, batch, ...address };
  const until = asking.timeout === undefined ? undefined : Date.now() + toMs(asking.timeout);
  return waitFor(ctx, { item, until });
}

/** A redraft always asks again, and keeps its approvers unless a rule names others for the new call. */
async function redrafted(
  ctx: StepContext,
  request: Request,
  by: string,
  change: ChangeRequest,
): Promise<Request> {
  const { origin } = request;
  const changes = [...request.changes, change];
  const { args, problem } = await ctx.redraft(ctx, origin, changes);
  const own = askingAt(ctx, origin.tool, args);
  const failure = problem ? `\nIt was not made, so the call is as it was. ${problem}` : "";
  return {
    ...{ id: pendingId(request.id, "revised"), args, origin, changes },
    reason: `${by} asked for a change: ${change.feedback}${failure}`,
    asking: namesDeciders(own) ? own : request.asking,
  };
}

function refusalOf({ decision, by }: Decided, { name }: Tool): CadreError {
  if (decision.action === "expire")
    return new CadreError("unanswered", `Nobody approved the call to ${name} in time.`);
  if (decision.action === "leave_out")
    return new CadreError("left_out", `${by} left this call to ${name} out.`);
  const why = decision.action === "reject" && decision.reason ? `: ${decision.reason}` : ".";
  return new CadreError("rejected", `${by} rejected the call to ${name}${why}`);
}

/** Asks until the call is approved as it will be sent, or is refused. */
export async function requestApproval(
  ctx: StepContext,
  proposal: Proposal,
  id: string,
  reason: string,
): Promise<Admitted> {
  const { inbox, records } = ctx.run;
  const { tool, args } = proposal;
  let request: Request = {
    id,
    args,
    reason,
    asking: askingAt(ctx, tool, args),
    origin: proposal,
    changes: [],
  };
  for (;;) {
    request = { ...request, args: inbox.get(request.id)?.args ?? request.args };
    const other = redirected(ctx, request);
    if (other) {
      request = other;
      continue;
    }
    const decided = await ask(ctx, request);
    const { decision, by, at, inBatch } = decided;
    if (decision.action === "revise") {
      request = await redrafted(ctx, request, by, { feedback: decision.feedback, at, inBatch });
      continue;
    }
    if (decision.action !== "approve") throw refusalOf(decided, tool);
    const approved = edited(request, decision.args);
    const { args, files, doubt } = await approvedFiles(ctx, tool, approved.args, inbox.get(request.id) ?? {});
    const next = pendingId(request.id, "again");
    const again = inbox.get(next)?.reason ?? doubt;
    if (again) {
      request = { ...approved, id: next, reason: again };
      continue;
    }
    if (request.changes.length > 0) records.put(keys.revised(ctx.scope, proposal.name), approved.args);
    return { args, files };
  }
}
