import type { Duration } from "../core/duration.js";
import type { JsonObject } from "../core/json.js";
import {
  type Address,
  type Addressing,
  addressOf,
  isAddressedTo,
  isAmong,
  namesDeciders,
} from "../core/people.js";
import { type Permissions, rule } from "../core/permissions.js";
import type { Settings } from "../core/settings.js";
import type { Tool } from "../core/tool.js";
import { flag, permissionsAt, type StepContext } from "../journal/context.js";
import { asUsed } from "./defaults.js";

/** What the rules say of how a call is asked for. */
export type Asking = Addressing & { timeout?: Duration };

function winnerOf(
  layers: readonly Permissions[],
  tool: Tool,
  args: JsonObject,
  settings: Settings,
): Asking[] {
  const ruling = rule(layers, tool.name, asUsed(tool, args, settings), settings.dir);
  return ruling?.verdict === "ask" && typeof ruling.entry === "object" ? [ruling.entry] : [];
}

/**
 * The rules that name who decides a call, at most one from each layer. Such a rule gives way only to a more
 * specific one beside it that allows the call or names others.
 */
export function bindingRules(
  layers: readonly Permissions[],
  tool: Tool,
  args: JsonObject,
  settings: Settings,
): Asking[] {
  return layers.flatMap(({ allow, ask = [] }) => {
    const naming = ask.filter((entry) => typeof entry === "object" && namesDeciders(entry));
    return naming.length > 0 ? winnerOf([{ allow, ask: naming }], tool, args, settings) : [];
  });
}

/** Who decides a call, and by when. A graph can narrow the organisation's approvers, and never widen them. */
export function askingAt(ctx: StepContext, tool: Tool, args: JsonObject): Asking {
  const { settings } = ctx.run;
  const layers = permissionsAt(ctx);
  const binding = bindingRules(layers, tool, args, settings);
  if (binding.length < 2) return binding[0] ?? winnerOf(layers, tool, args, settings)[0] ?? {};
  const lists = binding.flatMap(({ approvers }) => (approvers ? [approvers] : []));
  const inAll = Object.values(settings.people).filter((person) =>
    lists.every((list) => isAmong(person, list)),
  );
  return {
    approvers: lists.length > 0 ? inAll.map(({ name }) => name) : undefined,
    excludeStarter: binding.some(({ excludeStarter }) => excludeStarter),
    escalate: binding[0]?.escalate,
    remind: binding.findLast(({ remind }) => remind)?.remind,
    timeout: binding.find(({ timeout }) => timeout !== undefined)?.timeout,
  };
}

/** The address of an item that is raised here. It warns of one that would wait for ever. */
export function addressFor(ctx: StepContext, addressing: Addressing): Address {
  const { job, settings } = ctx.run;
  const address = addressOf(addressing, job.startedBy);
  const anybody = Object.values(settings.people).some((person) => isAddressedTo(address, person));
  if (address.approvers && !address.escalation && !anybody)
    flag(
      ctx,
      "Nobody can decide what this run asks: each approver is excluded, or not under people in cadre.yaml.",
    );
  return address;
}

/** Who decides about a call, without the rule's times. */
export function decidersFor(ctx: StepContext, tool: Tool, args: JsonObject): Address {
  const { approvers, excludeStarter } = askingAt(ctx, tool, args);
  return addressOf({ approvers, excludeStarter }, ctx.run.job.startedBy);
}
