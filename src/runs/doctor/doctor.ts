import pLimit from "p-limit";
import type { Checkup, Finding } from "../../core/doctor.js";
import { sandboxWorks } from "../../servers/sandbox.js";
import { isUsed } from "../check.js";
import type { Setup } from "../company.js";
import { examineModel } from "./models.js";
import { examineServer } from "./servers.js";

const AT_ONCE = 4;

/** Every model that an agent, an entry or the program names. */
function modelsOf({ organisation, settings }: Setup, given: readonly string[]): string[] {
  const used = Object.values(organisation.agents).map(({ model }) => model || "default");
  const entries = Object.entries(settings.models).flatMap(([name, { fallback }]) => [name, fallback ?? name]);
  return [...new Set([...used, ...entries, ...given])];
}

/** The user's own servers, and the bundled ones that an agent holds. `check` warns of those that lack a variable. */
function serversOf(setup: Setup, ownOnly: boolean): string[] {
  return Object.entries(setup.settings.servers)
    .filter(
      ([name, { bundled, missing }]) => !missing?.length && (!bundled || (!ownOnly && isUsed(setup, name))),
    )
    .map(([name]) => name);
}

function examineSandbox(): Finding {
  const place = { area: "sandbox", subject: "", check: "command" } as const;
  if (sandboxWorks()) return { ...place, status: "ok", message: "A command ran in it." };
  const advice =
    process.platform === "linux"
      ? "Install bubblewrap (`apt install bubblewrap`), and let the kernel or the container make user namespaces."
      : "It needs Linux, so run Cadre in a container or in WSL.";
  const message = `There is none, so commands and the scripts of skills that you have not trusted are refused. ${advice}`;
  return { ...place, status: "warning", message };
}

/** Tries all that the organisation depends on. `given` names the program's own models, and `warnings` are `check`'s. */
export async function doctor(
  setup: Setup,
  given: readonly string[],
  warnings: string[],
  { signal, quick }: { signal: AbortSignal; quick: boolean },
): Promise<Checkup> {
  const limit = pLimit(AT_ONCE);
  const sandbox = examineSandbox();
  const examined = await Promise.all([
    ...modelsOf(setup, given).map((name) => limit(() => examineModel(setup, name, signal, quick))),
    ...serversOf(setup, quick).map((name) => limit(() => examineServer(setup, name, signal))),
  ]);
  const files = warnings.map(
    (message): Finding => ({ area: "files", subject: "", check: "check", status: "warning", message }),
  );
  const findings = setup.redact([...examined.flat(), sandbox, ...files]);
  return {
    ok: findings.every(({ status }) => status !== "failed"),
    checkedAt: new Date().toISOString(),
    findings,
  };
}
