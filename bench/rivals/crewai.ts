// Runs crew.py with the Python that CREWAI_PYTHON names, one run at a time.
import { spawn } from "node:child_process";
import { once } from "node:events";
import type { Readable } from "node:stream";
import { fileURLToPath } from "node:url";
import type { Open } from "../w1/child.js";
import type { Member } from "../w1/workload.js";
import { workloadOf } from "../w1/workloads/index.js";

export const open: Open = async (setting) => {
  const { agents, request } = workloadOf(setting.job);
  const byRole = (field: keyof Member) =>
    Object.fromEntries(Object.entries(agents).map(([role, member]) => [role, member[field]]));
  const [jobs, teams, tools] = [byRole("job"), byRole("team"), byRole("tool")];
  const told = JSON.stringify({ ...setting, jobs, teams, tools, sources: agents.writer?.sink?.from });
  const script = fileURLToPath(new URL("crew.py", import.meta.url));
  const python = spawn(`${process.env.CREWAI_PYTHON}`, [script, told], {
    stdio: ["pipe", "ignore", "inherit", "pipe"],
  });
  const exited = once(python, "exit");
  return {
    async run(week) {
      python.stdin?.write(`${request(week)}\n`);
      await Promise.race([once(python.stdio[3] as Readable, "data"), exited]);
      if (python.exitCode !== null) throw new Error(`Python ended with status ${python.exitCode}.`);
    },
    close() {
      python.stdin?.end();
      return exited;
    },
  };
};
