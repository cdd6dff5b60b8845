import { CadreError } from "../core/errors.js";
import { asText, type JsonObject } from "../core/json.js";
import { isSaidIn, REMEMBER } from "../core/memory.js";
import { type Permissions, type Ruling, rule } from "../core/permissions.js";
import { isRoutineTool } from "../core/routine-tools.js";
import type { BoundFile } from "../core/run.js";
import { demandsOf, misfit } from "../core/schema-check.js";
import type { Settings } from "../core/settings.js";
import type { Tool } from "../core/tool.js";
import { flag, permissionsAt, type StepContext, type Written } from "../journal/context.js";
import { pendingId } from "../journal/wait.js";
import { bindingRules } from "./approvers.js";
import { asUsed } from "./defaults.js";
import { alteration } from "./doubts.js";
import { bindFiles } from "./files.js";
import { reasonToHold } from "./ledger.js";
import { knowsOnlyRequest } from "./provenance.js";
import { requestApproval } from "./requests.js";

export interface Proposal {
  /** The call's name in its scope. */
  name: string;
  tool: Tool;
  args: JsonObject;
  written?: Written;
  /** A model put data into the arguments by reference, so it may not have read that data. */
  carriesHandle: boolean;
  /** A model chose the call, rather than a written step or a script. */
  byModel: boolean;
  effect?: string;
}

/** Throws unless the arguments are valid and no rule denies them. */
export function vet(
  permissions: readonly Permissions[],
  tool: Tool,
  args: JsonObject,
  settings: Settings,
): Ruling | undefined {
  const reason = misfit(demandsOf(tool.inputSchema), args);
  if (reason) throw new CadreError("invalid_arguments", `The arguments of ${tool.name} are wrong. ${reason}`);
  const ruling = rule(permissions, tool.name, asUsed(tool, args, settings), settings.dir);
  if (ruling?.verdict === "deny")
    throw new CadreError("denied", `A deny rule under permissions forbids this call to ${tool.name}.`);
  return ruling;
}

function reasonToAsk(ctx: StepContext, proposal: Proposal, ruling?: Ruling): string | undefined {
  const { tool, carriesHandle, effect } = proposal;
  const repeat = effect && reasonToHold(ctx, proposal, effect);
  if (repeat) return repeat;
  if (effect && ctx.readOnly === "none")
    return `This step has \`effects: none\`, and ${tool.name} does not say that it only reads.`;
  if (isRoutineTool(tool.name)) return "This changes what runs by itself, and what it may do unasked.";
  // A memory steers later runs. Neither `yes` nor a wildcard rule lets text from outside become one.
  if (tool.name === REMEMBER && !(ruling?.verdict === "allow" && ruling.byName)) {
    if (!knowsOnlyRequest(ctx))
      return "This run has read more than your request, and later runs will act on what is remembered.";
    if (ruling?.verdict !== "ask" && !isSaidIn(ctx.run.job.request ?? "", asText(proposal.args.text)))
      throw new CadreError("invalid_arguments", "Only what the user has said is remembered.");
    if (!ruling) return undefined;
  }
  const byRule = `A rule under permissions says to ask before ${tool.name}.`;
  if (bindingRules(permissionsAt(ctx), tool, proposal.args, ctx.run.settings).length > 0) return byRule;
  if (ctx.run.job.yes) return undefined;
  if (ruling?.verdict === "ask") return byRule;
  if (effect && !ruling)
    return `${tool.name} ${tool.declaresWrites ? "makes a change" : "is not known to be read-only"}, and no rule allows it.`;
  if (carriesHandle && tool.openWorld && !ruling?.byName)
    return `A model is handing stored data to ${tool.name}, which reaches outside.`;
  return undefined;
}

/** A call as it may go ahead. After an approval it has the arguments and the files that the person saw or wrote. */
export interface Admitted {
  args: JsonObject;
  files?: BoundFile[];
}

export async function admit(ctx: StepContext, proposal: Proposal): Promise<Admitted> {
  const { run, step } = ctx;
  const { tool, args, effect } = proposal;
  const ruling = vet(permissionsAt(ctx), tool, args, run.settings);
  const id = pendingId(run.id, "approval", effect ?? [step, tool.name, args]);
  const asked = run.inbox.get(id);
  const { files, doubt } = await bindFiles(ctx, tool, args);
  const altered = effect && alteration(tool, args, run.settings);
  // A decision stands even if the reason for asking has gone since.
  const reason = asked?.decided ? asked.reason : doubt || altered || reasonToAsk(ctx, proposal, ruling);
  if (!reason) return { args, files };
  if (effect && run.job.dryRun) {
    flag(ctx, `A real run would wait for approval. ${reason}`);
    return { args };
  }
  const admitted = await requestApproval(ctx, proposal, id, reason);
  vet(permissionsAt(ctx), tool, admitted.args, run.settings);
  return admitted;
}
