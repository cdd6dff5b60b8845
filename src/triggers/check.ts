import { messageOf } from "../core/errors.js";
import type { JsonObject } from "../core/json.js";
import { referencesIn } from "../core/needs.js";
import type { Graph } from "../core/organisation.js";
import { conditionsOf, matchesTool, type Permissions, patternOf, rule } from "../core/permissions.js";
import { holdsTool } from "../core/plan-check.js";
import { type Reach, reachOf } from "../core/reach.js";
import type { Tool } from "../core/tool.js";
import { notifyFor } from "../notices/channels.js";
import type { Setup } from "../runs/company.js";
import { smtpHost } from "../servers/mail/envelope.js";

/** A check gives a server less time to start than a run does, because a person is waiting for it. */
const LISTING_MS = 10_000;

/** An argument whose value is known only during a run is assumed to match an `allow` rule on it. */
function likelyArgs(layers: Permissions[], tool: string, args: JsonObject = {}): JsonObject {
  const allowed = layers
    .flatMap(({ allow = [] }) => allow)
    .flatMap((entry) => (matchesTool([patternOf(entry)], tool) ? conditionsOf(entry) : []))
    .map(([name, [pattern = ""]]) => [name, pattern.replaceAll("*", "x")]);
  const literal = Object.entries(args).filter(([, value]) => referencesIn(value, "person").length === 0);
  return Object.fromEntries([...allowed, ...literal]);
}

/** Follows the gate's reasons to ask, as far as they can be known before a run. */
function wouldAsk(layers: Permissions[], tool: Tool, { agent, only, readOnly, args }: Reach): boolean {
  if (!holdsTool(agent, tool.name) || (only && !matchesTool(only, tool.name))) return false;
  if (readOnly && tool.declaresWrites) return false;
  const ruling = rule(layers, tool.name, likelyArgs(layers, tool.name, args));
  if (ruling && ruling.verdict !== "allow") return ruling.verdict === "ask";
  if (tool.readOnly) return false;
  return !ruling || readOnly || (!args && tool.openWorld && !ruling.byName);
}

async function unattended(setup: Setup, graph: Graph, late: Promise<undefined>): Promise<string[]> {
  const { organisation, settings, tools, redact } = setup;
  const layers = [settings.permissions, graph.permissions ?? {}];
  const reaches = reachOf(organisation, graph.steps).filter((reach) => reach !== "code");
  const faults = new Set<string>();
  const unlisted = new Set<string>();
  const asking = await Promise.all(
    reaches.map(async (reach) => {
      const listing = tools.list([reach.pattern]).catch((error) => {
        faults.add(
          `The scheduled graph ${graph.name} uses a server that will not start. ${messageOf(error)}`,
        );
        return [];
      });
      const found = await Promise.race([listing, late]);
      if (!found) unlisted.add(reach.pattern);
      return (found ?? [])
        .filter((tool) => wouldAsk([...layers, ...reach.rules], tool, reach))
        .map(({ name }) => name);
    }),
  );
  const names = [...new Set(asking.flat())].sort().join(", ");
  const warning =
    `The scheduled graph ${graph.name} can reach ${names}, which would ask first, and its run would wait. ` +
    `To run unattended, give it \`permissions: { allow: [${names}] }\`, or deny what it should not use.`;
  const slow =
    `The scheduled graph ${graph.name} was not checked for ${[...unlisted].join(", ")}: ` +
    `no list of tools came within ${LISTING_MS / 1000} s. \`cadre tools\` waits longer, and says why.`;
  return [...(names ? [warning] : []), ...(unlisted.size > 0 ? [slow] : []), ...redact([...faults])];
}

/** What would keep a graph from running, or its notices from arriving, with nobody there. */
export async function scheduleWarnings(setup: Setup): Promise<string[]> {
  const graphs = Object.values(setup.organisation.graphs);
  const scheduled = graphs.filter(({ schedules }) => schedules.length > 0);
  let timer: NodeJS.Timeout | undefined;
  const late = new Promise<undefined>((resolve) => {
    timer = setTimeout(() => resolve(undefined), LISTING_MS);
  });
  const checks = Promise.all(scheduled.map((graph) => unattended(setup, graph, late)));
  const warnings = (await checks.finally(() => clearTimeout(timer))).flat();
  const mails = [undefined, ...graphs.map(({ name }) => name)].some(
    (name) => notifyFor(setup, name).mail?.length,
  );
  if (mails && !smtpHost(setup.settings.env))
    warnings.push("SMTP_HOST is not set, so notices by mail are only written to outbox/.");
  return warnings;
}
