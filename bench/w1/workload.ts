// A workload is a job, the agents who do it and their data. Every contestant is built from the same one.

/** An employee's read. */
export interface Source {
  description: string;
  /** What the tool returns. */
  read: string;
  /** What the employee makes of that, if it does not pass it on unchanged. */
  analysis?: string;
  /** The cells of each row, if `read` is a list of records. */
  rows?: Record<string, string>[];
  /** The work that waits for this source is done only if the answer is yes. */
  condition?: { question: string; isMet(read: string): boolean };
}

/** An employee's write. */
export interface Sink {
  description: string;
  /** The sources that it needs. If the first has rows, there is one call for each row. */
  from: string[];
  /** From its sources' parts, or from the cells of one row. Each may be the data or something that stands for it. */
  args(values: string[]): Record<string, string>;
  reply: string;
  /** A word that the employee has to be told. */
  told?: string;
}

export interface Member {
  job: string;
  team?: string[];
  tool?: string;
  source?: Source;
  sink?: Sink;
  /** It starts only when those before it in its team are done. */
  waits?: boolean;
}

export interface Workload {
  request(week: string): string;
  /** What a lead that plans calls the rows. */
  rows?: string;
  /** By name, with the employees in the order of their work. */
  agents: Record<string, Member>;
}

export const memberOf = ({ agents }: Workload, role: string) => agents[role] as Member;
export const sourceOf = (workload: Workload, role: string) => memberOf(workload, role).source as Source;

/** What a source gives to those who need it. */
export const partOf = ({ read, analysis }: Source): string => analysis ?? read;

/** The employees at or below a role. */
export const employeesOf = (workload: Workload, role = "director"): string[] =>
  memberOf(workload, role).team?.flatMap((member) => employeesOf(workload, member)) ?? [role];

/** The sources whose parts have to reach this role from outside it. */
export function needsOf(workload: Workload, role: string): string[] {
  const own = employeesOf(workload, role);
  return own
    .flatMap((name) => memberOf(workload, name).sink?.from ?? [])
    .filter((name) => !own.includes(name));
}

/** Whether its lead has more to do when it is done. */
export function isAwaited(workload: Workload, role: string): boolean {
  const team = Object.values(workload.agents).find(({ team }) => team?.includes(role))?.team ?? [];
  return team.slice(team.indexOf(role) + 1).some((name) => memberOf(workload, name).waits);
}

export const rolePrompt = (workload: Workload, role: string): string =>
  `You are ${role}. ${memberOf(workload, role).job}`;

/** The one agent that does a whole workload by itself. It is told what each employee is told. */
export const flatPrompt = (workload: Workload): string =>
  ["You are generalist.", ...employeesOf(workload).map((role) => memberOf(workload, role).job)].join(" ");

/** The arguments of each call of a write, made from the right data. */
export function callsOf(workload: Workload, { from, args }: Sink): Record<string, string>[] {
  const sources = from.map((role) => sourceOf(workload, role));
  return sources[0]?.rows?.map((row) => args(Object.values(row))) ?? [args(sources.map(partOf))];
}
