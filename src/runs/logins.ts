import { randomBytes } from "node:crypto";
import { named } from "../core/calls.js";
import { CadreError, isCadreError } from "../core/errors.js";
import { hashText } from "../core/json.js";
import type { Logins } from "../core/login.js";
import { type ServerSettings, takesLogin } from "../core/settings.js";
import type { Attempt } from "../tools/oauth/protocol.js";
import type { Company } from "./company.js";
import type { Engine } from "./engine.js";
import { wakeParked } from "./wake.js";

/** Logins that have begun, by the hash of their `state`. The browser may return to another server of a fleet. */
const ATTEMPTS = "login-attempts";
const ATTEMPT_MS = 15 * 60_000;

type StoredAttempt = { version: 1; server: string; until: number; sealed: string };

export function openLogins(company: Company, engine: () => Promise<Engine>): Logins {
  const documents = async () => (await engine()).store.documents;

  function serverOf(name: string): ServerSettings & { url: string } {
    const server = named("server", name, company.setup.settings.servers);
    if (server.missing)
      throw new CadreError(
        "invalid_call",
        `Set ${server.missing.join(" and ")} in .env, for the server "${name}".`,
      );
    if (takesLogin(server)) return server;
    const why =
      server.transport === "stdio" ? "runs on this machine" : "has an Authorization header in its entry";
    throw new CadreError("invalid_call", `The server "${name}" ${why}, so it takes no login.`);
  }

  async function accountOf(name: string) {
    const server = serverOf(name);
    const { Account } = await import("../tools/oauth/account.js");
    return new Account(name, server, { ...company.setup.settings, documents });
  }

  const protocol = () => import("../tools/oauth/protocol.js");

  const failed = (name: string) => async (error: unknown) => {
    if (isCadreError(error)) throw error;
    const { causeOf } = await import("../tools/oauth/account.js");
    const message = `The login to the server "${name}" failed: ${causeOf(error)}.`;
    throw new CadreError("server_unavailable", company.setup.redact(message));
  };

  return {
    list() {
      const servers = Object.entries(company.setup.settings.servers);
      const names = servers
        .filter(([, server]) => takesLogin(server) && !server.missing)
        .map(([name]) => name);
      return Promise.all(
        names.map(async (server) => ({ server, status: await (await accountOf(server)).status() })),
      );
    },

    redirectUri(name) {
      const server = serverOf(name);
      return "oauth" in server ? server.oauth?.redirectUri : undefined;
    },

    async start(server, redirectUri) {
      const account = await accountOf(server);
      if (account.party.oauth.unattended) {
        await account.forget();
        if (await account.token()) return {};
        return failed(server)(new Error("its client credentials were refused. Check them in its entry"));
      }
      const state = randomBytes(32).toString("base64url");
      const { stored } = await account.read();
      const { beginLogin } = await protocol();
      const { url, attempt } = await beginLogin(account.party, redirectUri, state, stored?.wantedScope).catch(
        failed(server),
      );
      const attempts = await documents();
      for (const [key, { until }] of await attempts.list(ATTEMPTS))
        if (Number(until) < Date.now()) await attempts.delete(ATTEMPTS, key);
      const sealed = await account.vault.seal(attempt);
      await attempts.put(ATTEMPTS, hashText(state), {
        version: 1,
        server,
        until: Date.now() + ATTEMPT_MS,
        sealed,
      });
      return { url };
    },

    async finish(returnedTo) {
      const returned = URL.parse(returnedTo.trim())?.searchParams ?? new URLSearchParams();
      const [attempts, key] = [await documents(), hashText(returned.get("state") ?? "")];
      const stored = (await attempts.get(ATTEMPTS, key)) as StoredAttempt | undefined;
      const unknown = new CadreError(
        "not_found",
        "That address belongs to no login that is under way. Start again.",
      );
      if (!stored || !(await attempts.delete(ATTEMPTS, key)) || stored.until < Date.now()) throw unknown;
      const { server } = stored;
      const account = await accountOf(server);
      const attempt = await account.vault.open<Attempt>(stored.sealed);
      if (attempt?.url !== account.party.url) throw unknown;
      await account.save(
        await (await protocol()).exchangeCode(account.party, attempt, returned).catch(failed(server)),
      );
      const sources = [`server ${server}`, `tool list of ${server}`];
      return { server, woken: await wakeParked(await engine(), ({ source }) => sources.includes(source)) };
    },

    async logout(server) {
      const account = await accountOf(server);
      const { session } = await account.read();
      const was = await account.forget();
      const revoked = session
        ? await (await protocol()).revoke(account.party, session).catch(() => false)
        : false;
      return { was, revoked };
    },
  };
}
