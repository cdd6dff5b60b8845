import { suggest } from "../core/errors.js";
import { findCycle } from "../core/needs.js";
import { isLead } from "../core/organisation.js";
import type { AgentEntry } from "./agents.js";
import type { Documents } from "./document.js";

/** Drops unknown members once they are reported. Another tool's file counts as soon as a team names it. */
function checkTeams(agents: Map<string, AgentEntry>): boolean {
  let sound = true;
  for (const { name, document, value: lead, foreign } of agents.values()) {
    if (!lead || foreign) continue;
    const team = lead.team.filter((member, index) => {
      const entry = agents.get(member);
      if (entry) entry.document.needed = true;
      else {
        const others = [...agents.keys()].filter((other) => other !== name);
        document.fault(["team", index], `There is no agent "${member}". ${suggest(member, others)}`);
        sound = false;
      }
      return entry;
    });
    lead.team = [...new Set(team)];
  }
  const cycle = findCycle(new Map([...agents].map(([name, { value }]) => [name, value?.team ?? []])));
  if (cycle)
    agents.get(cycle[0] ?? "")?.document.fault(["team"], `The teams form a cycle: ${cycle.join(" → ")}.`);
  return sound && !cycle && [...agents.values()].every(({ value, document }) => value || !document.needed);
}

/** Checks the teams and names the director; undefined after a fault that leaves the hierarchy in doubt. */
export function findDirector(agents: Map<string, AgentEntry>, documents: Documents): string | undefined {
  if (agents.size === 0) {
    const message =
      "There are no agents here. Run `cadre init` for a starter company, or name a folder with --dir.";
    return documents.open(documents.dir).fault("", message);
  }
  if (!checkTeams(agents)) return undefined;
  const own = [...agents.values()].filter(({ foreign }) => !foreign);
  const led = new Set(own.flatMap(({ value }) => value?.team ?? []));
  const free = [...agents.values()].filter(({ name }) => !led.has(name));
  const ownFree = free.filter(({ foreign }) => !foreign);
  const leads = ownFree.filter(({ value }) => value && isLead(value));
  const usable = free.filter(({ document }) => document.faults.size === 0);
  const [director, ...rivals] = [leads, ownFree, usable, free].find((group) => group.length > 0) ?? [];
  if (!director) return undefined;
  director.document.needed = true;
  const rival = rivals[0];
  if (rival && leads.length === 0) {
    const names = [director, ...rivals].map(({ name }) => name).join(", ");
    return director.document.fault(
      [],
      `There is no director. Add agents/director.md with \`team: [${names}]\`.`,
    );
  }
  for (const { name, document } of rivals) {
    const both = `"${name}" and "${director.name}" (${director.document.name})`;
    document.fault(["name"], `There are two directors: ${both} are on nobody's team. Put one on a team.`);
  }
  for (const { name, document } of usable.filter((entry) => entry !== director)) {
    document.warn(["name"], `"${name}" is on nobody's team, so it works only when it is called by name.`);
  }
  return rival ? undefined : director.name;
}
