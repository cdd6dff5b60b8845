import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { CadreError, messageOf } from "../../core/errors.js";
import type { ServerSettings, Settings } from "../../core/settings.js";
import type { Child } from "../child.js";

/** What a program needs to run, and npx or uvx to download: everything else must be named in its entry. */
const INHERITED = new RegExp(
  `^(${[
    "PATH|HOME|USER|LOGNAME|SHELL|TERM|TZ|TMPDIR|LANG|LC_[A-Z]+|XDG_[A-Z]+_(HOME|DIR)",
    "(HTTPS?|ALL|NO)_PROXY|NODE_EXTRA_CA_CERTS|SSL_CERT_(FILE|DIR)|REQUESTS_CA_BUNDLE",
    "(LOCAL)?APPDATA|COMSPEC|HOME(DRIVE|PATH)|PATHEXT|PROGRAM(DATA|FILES)|SYSTEM(DRIVE|ROOT)",
    "TE?MP|USER(NAME|PROFILE)|WINDIR|PROCESSOR_ARCHITECTURE",
  ].join("|")})$`,
  "i",
);

/** Starts the process of a stdio server, in the organisation's folder unless its entry says otherwise. */
export async function launch(
  name: string,
  settings: ServerSettings & { transport: "stdio" },
  home: Pick<Settings, "dir" | "env">,
): Promise<Child> {
  const { Child } = await import("../child.js");
  const cwd = resolve(home.dir, settings.cwd ?? ".");
  const inherited = Object.entries({ ...process.env, ...home.env }).filter(([key]) => INHERITED.test(key));
  const env = { ...Object.fromEntries(inherited), ...settings.env };
  try {
    if (!existsSync(cwd)) throw new Error(`its folder ${cwd} does not exist`);
    return new Child(settings.command, settings.args, { cwd, env, stdio: "pipe" });
  } catch (cause) {
    const message = `The server "${name}" did not start: ${messageOf(cause)}.`;
    throw new CadreError("server_unavailable", message, { cause });
  }
}
