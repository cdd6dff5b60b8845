import { randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { extractWWWAuthenticateParams, type FetchLike } from "@modelcontextprotocol/client";
import { CadreError, isCadreError, messageOf } from "../../core/errors.js";
import { type JsonObject, shorten } from "../../core/json.js";
import type { Login, OAuthSettings } from "../../core/login.js";
import type { Settings } from "../../core/settings.js";
import type { Documents } from "../../core/store.js";
import { fetchWith } from "../../servers/remote/proxy.js";
import { causes } from "../doubt.js";
import { discover, type Party, renew, type Session } from "./protocol.js";
import { Vault } from "./vault.js";

const LOGINS = "logins";
const REQUEST_TIMEOUT_MS = 20_000;
/** A process that died while it renewed a login holds the others up for no longer than this. */
const TURN_MS = 60_000;
const EARLY_MS = 60_000;

type Stored = {
  version: 1;
  sealed: string;
  /** The process whose turn it is to renew the tokens. */
  renewing?: { by: string; until: number };
  /** A scope that the server has asked for, and that the next login must ask for. */
  wantedScope?: string;
};

export interface Home extends Pick<Settings, "dir" | "env"> {
  documents(): Promise<Documents>;
}

/** Whether the access token has less than a minute left, or less than half its life if that is shorter. */
function isDue({ tokens, issuedAt = 0 }: Session): boolean {
  const lifeMs = (tokens?.expires_in ?? Number.POSITIVE_INFINITY) * 1000;
  return !tokens || Date.now() > issuedAt + lifeMs - Math.min(EARLY_MS, lifeMs / 2);
}

export const causeOf = (error: unknown): string =>
  shorten(messageOf([...causes(error)].at(-1) ?? error).replace(/\s+/g, " "), 300).replace(/[. ]+$/, "");

/** The login to one server. It lives in the store, so every process of a fleet has the same one. */
export class Account {
  readonly party: Party;
  readonly vault: Vault;
  readonly #name: string;
  readonly #home: Home;
  /** The latest tokens that this process has held. */
  #secrets: string[] = [];

  constructor(name: string, { url, oauth }: { url: string; oauth?: OAuthSettings }, home: Home) {
    const send = fetchWith(home.env);
    const fetch: FetchLike = (target, init) =>
      send(target, { ...init, signal: AbortSignal.timeout(REQUEST_TIMEOUT_MS) });
    this.party = { url, oauth: oauth ?? {}, fetch };
    this.vault = new Vault(home);
    this.#name = name;
    this.#home = home;
  }

  get secrets(): readonly string[] {
    return this.#secrets;
  }

  /** `send`, with the token. A 401 proves that nothing was done, so the request is sent again with a new one. */
  authorised(send: FetchLike): FetchLike {
    const withToken: (token: string | undefined) => FetchLike = (token) => (target, init) => {
      const headers = Object.fromEntries(new Headers(init?.headers));
      return send(target, {
        ...init,
        headers: { ...headers, ...(token && { authorization: `Bearer ${token}` }) },
      });
    };
    return async (target, init) => {
      if (new URL(target).origin !== new URL(this.party.url).origin) return send(target, init);
      let token = await this.#firstToken();
      let response = await withToken(token)(target, init);
      // The first token to be refused may only be the stored one, which is then renewed.
      for (let tries = token ? 1 : 0; response.status === 401; tries++) {
        const next = tries < 2 ? await this.token(token) : undefined;
        if (!next && !(await this.#usesOAuth(response))) return response;
        await response.body?.cancel();
        if (!next) throw await this.#needsLogin();
        token = next;
        response = await withToken(token)(target, init);
      }
      if (response.status === 403 && token) await this.#checkScope(response);
      return response;
    };
  }

  /** A usable access token other than `refused`, if one can be had without a person. */
  async token(refused?: string): Promise<string | undefined> {
    const documents = await this.#home.documents();
    for (;;) {
      const { stored, session } = await this.read();
      const current = session?.tokens?.access_token;
      if (session && !isDue(session) && current !== refused) return current;
      if (!current && !this.party.oauth.unattended) return undefined;
      // A refresh token that is used twice may end the whole login, so only one process renews it.
      const old = session ?? { url: this.party.url };
      const renewing = { by: randomUUID(), until: Date.now() + TURN_MS };
      const held: Stored = {
        version: 1,
        sealed: stored?.sealed ?? "",
        wantedScope: stored?.wantedScope,
        renewing,
      };
      const taken = (stored?.renewing?.until ?? 0) > Date.now();
      if (taken || !(await documents.swap(LOGINS, this.#name, stored, held))) {
        await sleep(50);
        continue;
      }
      const release = (sealed: string) =>
        documents.swap(LOGINS, this.#name, held, { version: 1, sealed, ...wanted(held.wantedScope) });
      const renewed = await renew(this.party, old).catch(async (cause) => {
        await release(held.sealed);
        if (isCadreError(cause)) throw cause;
        const message = `The login to the server "${this.#name}" could not be renewed: ${causeOf(cause)}.`;
        throw new CadreError("server_unavailable", message, { transient: true, outage: "down" });
      });
      this.#hide(renewed);
      // It fails only if somebody has logged in or out meanwhile, and then that stands.
      if (await release(await this.vault.seal(renewed))) return renewed.tokens?.access_token;
    }
  }

  /** `session` is absent if there is none for this address, or if it was stored under another key. */
  async read(): Promise<{ stored?: Stored; session?: Session; unreadable?: boolean }> {
    const stored = (await (await this.#home.documents()).get(LOGINS, this.#name)) as Stored | undefined;
    if (!stored?.sealed) return { stored };
    const session = await this.vault.open<Session>(stored.sealed);
    if (session?.url !== this.party.url) return { stored, unreadable: !session };
    this.#hide(session);
    return { stored, session };
  }

  async status(): Promise<Login["status"]> {
    if (this.party.oauth.unattended) return "automatic";
    const { stored, session } = await this.read();
    if (!session) return "not_connected";
    return !stored?.wantedScope && (session.tokens?.refresh_token || !isDue(session))
      ? "connected"
      : "expired";
  }

  async save(session: Session): Promise<void> {
    const sealed = await this.vault.seal(session);
    await (await this.#home.documents()).put(LOGINS, this.#name, { version: 1, sealed });
  }

  async forget(): Promise<boolean> {
    return (await this.#home.documents()).delete(LOGINS, this.#name);
  }

  #hide({ tokens }: Session): void {
    const held = [tokens?.access_token, tokens?.refresh_token].flatMap((token) => token ?? []);
    this.#secrets = [...new Set([...this.#secrets, ...held])].slice(-20);
  }

  /** Some servers also answer strangers, with less. So a login is sent unasked, and one that has ended is not passed over. */
  async #firstToken(): Promise<string | undefined> {
    // With no key there is no login, and the store need not be opened.
    if (!this.vault.hasKey && !this.party.oauth.unattended) return undefined;
    const token = await this.token();
    if (!token && (await this.read()).session) throw await this.#needsLogin();
    return token;
  }

  async #usesOAuth(refusal: Response): Promise<boolean> {
    const { resourceMetadataUrl } = extractWWWAuthenticateParams(refusal);
    if (resourceMetadataUrl || this.party.oauth.clientId || (await this.read()).session) return true;
    return discover(this.party).then(Boolean, isCadreError);
  }

  async #needsLogin(why?: string): Promise<CadreError> {
    const { session, unreadable } = await this.read();
    const state = unreadable
      ? "has a login that was stored under another key. Give every machine the same CADRE_LOGIN_KEY, or log in again"
      : (why ?? (session ? "needs a new login, as the last has expired" : "needs a login"));
    const name = /^[\w.-]+$/.test(this.#name) ? this.#name : JSON.stringify(this.#name);
    const message = this.party.oauth.unattended
      ? `The server "${this.#name}" refused the client credentials. Check clientId, clientSecret and scopes in its entry.`
      : `The server "${this.#name}" ${state}. Run \`cadre login ${name}\`, or press Connect in the console.`;
    return new CadreError("server_unavailable", message, { outage: "needs_person" });
  }

  /** A server may want more scopes for one tool than it did at the login. */
  async #checkScope(refusal: Response): Promise<void> {
    const { error, scope } = extractWWWAuthenticateParams(refusal);
    const { stored, session } = await this.read();
    const granted = session?.tokens?.scope?.split(" ") ?? [];
    if (error !== "insufficient_scope" || !stored || !scope?.split(" ").some((one) => !granted.includes(one)))
      return;
    await refusal.body?.cancel();
    const wantedScope = [...new Set([...granted, ...scope.split(" ")])].join(" ");
    // A change during another process's turn would make that process lose the tokens that it has just got.
    if (!stored.renewing)
      await (await this.#home.documents()).swap(LOGINS, this.#name, stored, { ...stored, wantedScope });
    throw await this.#needsLogin(`needs a login that also grants "${shorten(scope, 200)}"`);
  }
}

const wanted = (wantedScope: string | undefined): JsonObject => (wantedScope ? { wantedScope } : {});
