import { readFileSync } from "node:fs";
import { parse } from "yaml";
import { AGENTS, company, plan } from "../company.js";

export const ref = (path) => `\${{ ${path} }}`;

/** The first run's day, in the month after November. */
export const DECEMBER = "2026-12-08T09:00:00Z";
export const JANUARY = "2027-01-12T09:00:00Z";

export const planning = AGENTS.map((agent) => (agent.tools ? { ...agent, mode: "plan" as const } : agent));

/** One employee who holds every tool, under a director who hands it the whole request. */
export const solo = (mode = "plan") => [
  { name: "director", description: "Leads.", team: ["clerk"] },
  { name: "clerk", description: "Does all.", tools: ["shop.*", "post.*"], mode },
];
export const handOn = () => plan([{ agent: "clerk" }]);

/** A company whose `shop.query` gives what `answer` returns for its arguments. `asked` holds those arguments. */
export async function books(script, answer, options = {}) {
  const asked = [];
  const run = (args) => {
    asked.push(args);
    return { rows: answer(args) };
  };
  const tools = [{ name: "shop.query", description: "Looks up.", readOnly: true, openWorld: false, run }];
  const made = await company({ director: handOn, ...script }, { agents: solo(), tools, ...options });
  async function save(request, choice = {}, now = DECEMBER) {
    const first = await made.cadre.run({ request, yes: true, now });
    if (first.error) throw new Error(first.error.message);
    const saved = await made.cadre.save(first.id, { name: "routine", ...choice });
    made.sent.length = asked.length = 0;
    return { ...saved, graph: parse(readFileSync(saved.path, "utf8")) };
  }
  const later = (job = {}) => made.cadre.run({ graph: "routine", yes: true, now: JANUARY, ...job });
  return { ...made, asked, save, later };
}
