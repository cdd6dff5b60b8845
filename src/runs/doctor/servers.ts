import { untilAborted } from "../../core/abort.js";
import type { Finding } from "../../core/doctor.js";
import { messageOf, suggest } from "../../core/errors.js";
import type { JsonObject } from "../../core/json.js";
import { matchesTool } from "../../core/permissions.js";
import type { Env } from "../../core/settings.js";
import { readSmtp, tryLogin } from "../../servers/mail/smtp.js";
import { counted } from "../../servers/remote/markdown.js";
import type { Setup } from "../company.js";

/** A bundled server starts whatever its key is, so one small read tries that. */
function readFor(server: string, env: Env): [tool: string, args: JsonObject] | undefined {
  if (server === "github" && env.GITHUB_REPO) return ["list_issues", { limit: 1 }];
  if (server === "weather") return ["current", { place: "London" }];
  if (server === "news") return ["search", { query: "weather", limit: 1 }];
  return server === "data" && env.DATA_DATABASE_URL ? ["schema", {}] : undefined;
}

/** Logs in to the mail server, and sends nothing. */
async function mailLogin(env: Env, signal: AbortSignal): Promise<string> {
  const smtp = readSmtp(env);
  if (!smtp) return "No SMTP_HOST is set, so mail is saved in outbox/.";
  await tryLogin(smtp, signal);
  return `${smtp.options.host} let it in. No mail was sent.`;
}

/** What agents are given of a user's own server, and it does not offer. The bundled ones are checked as files are read. */
function unknownGrants({ organisation }: Setup, subject: string, offered: string[]): Finding[] {
  return Object.values(organisation.agents).flatMap(({ name, tools }) =>
    tools
      .filter((pattern) => pattern.startsWith(`${subject}.`) && pattern !== `${subject}.*`)
      .filter((pattern) => !offered.some((tool) => matchesTool([pattern], tool)))
      .map((pattern) => ({
        area: "server",
        subject,
        check: "grants",
        status: "warning",
        message: `There is no tool "${pattern}", which ${name} is given. ${suggest(pattern, offered)}`,
      })),
  );
}

/** Starts or reaches one server and lists its tools. No tool that writes is called. */
export async function examineServer(setup: Setup, subject: string, signal: AbortSignal): Promise<Finding[]> {
  const { tools, settings } = setup;
  const findings: Finding[] = [];
  async function tried(check: string, work: () => Promise<string>): Promise<boolean> {
    const verdict = await untilAborted(work(), signal).then(
      (message) => ({ status: "ok" as const, message }),
      (error) => ({ status: "failed" as const, message: messageOf(error) }),
    );
    signal.throwIfAborted();
    findings.push({ area: "server", subject, check, ...verdict });
    return verdict.status === "ok";
  }
  let offered: string[] = [];
  const listed = await tried("tools", async () => {
    offered = (await tools.list([`${subject}.*`])).map(({ name }) => name);
    return `It offers ${counted(offered.length, "tool")}.`;
  });
  if (!listed) return findings;
  if (!settings.servers[subject]?.bundled) return [...findings, ...unknownGrants(setup, subject, offered)];
  if (subject === "mail") await tried("login", () => mailLogin(settings.env, signal));
  const [tool, args = {}] = readFor(subject, settings.env) ?? [];
  const context = { signal, context: {}, progress() {}, ask: async () => undefined };
  if (tool)
    await tried("read", () =>
      tools.call(`${subject}.${tool}`, args, context).then(() => `${subject}.${tool} worked.`),
    );
  return findings;
}
