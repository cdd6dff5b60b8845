// The exchanges with an authorisation server. The MCP client has the flow; this gives it somewhere to keep things.
import {
  auth,
  ClientCredentialsProvider,
  computeScopeUnion,
  discoverOAuthServerInfo,
  extractWWWAuthenticateParams,
  type FetchLike,
  IssuerMismatchError,
  type OAuthClientInformationMixed,
  type OAuthClientProvider,
  type OAuthDiscoveryState,
  OAuthError,
  type OAuthTokens,
  refreshAuthorization,
} from "@modelcontextprotocol/client";
import { CadreError } from "../../core/errors.js";
import { shorten } from "../../core/json.js";
import type { OAuthSettings } from "../../core/login.js";

/** A server that is signed in to, and how it is reached. */
export interface Party {
  url: string;
  oauth: OAuthSettings;
  fetch: FetchLike;
}

/** All that is kept of a login. */
export interface Session {
  /** The MCP server's. The tokens go to no other. */
  url: string;
  discovery?: OAuthDiscoveryState;
  /** Only one that Cadre registered. A given client stays in the settings, where its secret can be changed. */
  client?: OAuthClientInformationMixed;
  tokens?: OAuthTokens;
  /** When the access token was asked for. */
  issuedAt?: number;
}

/** A login between its two halves. */
export interface Attempt extends Session {
  redirectUri: string;
  verifier?: string;
}

const clientOf = ({ oauth }: Party, session: Session) =>
  session.client ??
  (oauth.clientId ? { client_id: oauth.clientId, client_secret: oauth.clientSecret } : undefined);

/** The server's own 401 says where its metadata is, and which scopes it wants. */
async function challengeOf({ url, fetch }: Party): Promise<{ resourceMetadataUrl?: URL; scope?: string }> {
  const headers = { "Content-Type": "application/json", Accept: "application/json, text/event-stream" };
  const body = JSON.stringify({ jsonrpc: "2.0", id: 0, method: "ping" });
  const response = await fetch(url, { method: "POST", headers, body });
  await response.body?.cancel();
  return extractWWWAuthenticateParams(response);
}

/** Atlassian and others name one address and answer under another. So would an impostor, and only a person can tell. */
function otherIssuer({ url }: Party, expected: unknown, given: unknown): CadreError {
  const [named, own] = [expected, given].map((issuer) => JSON.stringify(shorten(String(issuer), 200)));
  return new CadreError(
    "server_unavailable",
    `The authorisation server of ${new URL(url).host} should be ${named}, and calls itself ${own}. If that is its provider's own, put "issuer": ${own} under oauth in the server's entry.`,
  );
}

/** What the server says of its authorisation server, or undefined if it has none. */
export async function discover(
  party: Party,
  resourceMetadataUrl?: URL,
): Promise<OAuthDiscoveryState | undefined> {
  const { issuer } = party.oauth;
  const options = {
    resourceMetadataUrl,
    fetchFn: party.fetch,
    skipIssuerMetadataValidation: Boolean(issuer),
  };
  const found = await discoverOAuthServerInfo(party.url, options).catch((error) => {
    throw error instanceof IssuerMismatchError ? otherIssuer(party, error.expected, error.received) : error;
  });
  const given = found.authorizationServerMetadata?.issuer ?? found.authorizationServerUrl;
  if (issuer && given !== issuer) throw otherIssuer(party, issuer, given);
  return found.authorizationServerMetadata || found.resourceMetadata ? found : undefined;
}

function providerFor(
  party: Party,
  attempt: Attempt,
  more: Partial<OAuthClientProvider>,
): OAuthClientProvider {
  return {
    sdkLogger: {},
    redirectUrl: attempt.redirectUri,
    clientMetadata: {
      client_name: "Cadre",
      redirect_uris: [attempt.redirectUri],
      grant_types: ["authorization_code", "refresh_token"],
      response_types: ["code"],
      token_endpoint_auth_method: "none",
    },
    clientInformation: () => clientOf(party, attempt),
    saveClientInformation(client) {
      if (!party.oauth.clientId) attempt.client = client;
    },
    tokens: () => undefined,
    saveTokens(tokens) {
      attempt.tokens = tokens;
    },
    discoveryState: () => attempt.discovery,
    saveCodeVerifier(verifier) {
      attempt.verifier = verifier;
    },
    codeVerifier: () => attempt.verifier ?? "",
    redirectToAuthorization() {},
    ...more,
  };
}

/** Registers a client if none is given, and makes the address to send a person to. */
export async function beginLogin(party: Party, redirectUri: string, state: string, wantedScope?: string) {
  const challenge = await challengeOf(party);
  const discovery = await discover(party, challenge.resourceMetadataUrl);
  if (!discovery)
    throw new Error("it names no authorisation server. If it takes a token, put that under headers");
  if (!party.oauth.clientId && !discovery.authorizationServerMetadata?.registration_endpoint) {
    throw new Error(
      "it registers no clients itself. Create an app with its provider, and put the app's clientId, clientSecret and redirectUri under oauth in the server's entry",
    );
  }
  const attempt: Attempt = { url: party.url, redirectUri, discovery };
  const usual =
    party.oauth.scope ?? challenge.scope ?? discovery.resourceMetadata?.scopes_supported?.join(" ");
  let url = new URL(redirectUri);
  const redirectToAuthorization = (address: URL) => {
    url = address;
  };
  await auth(providerFor(party, attempt, { state: () => state, redirectToAuthorization }), {
    serverUrl: party.url,
    scope: computeScopeUnion(usual, wantedScope),
    fetchFn: party.fetch,
  });
  if (!/^https?:$/.test(url.protocol)) throw new Error("its sign-in page is not a web address");
  // Google has no offline_access scope, and gives a refresh token only for these two.
  if (url.hostname === "accounts.google.com") {
    url.searchParams.set("access_type", "offline");
    url.searchParams.set("prompt", "consent");
  }
  return { url: url.href, attempt };
}

export async function exchangeCode(
  party: Party,
  attempt: Attempt,
  returned: URLSearchParams,
): Promise<Session> {
  const authorizationCode = returned.get("code");
  if (!authorizationCode)
    throw new Error(
      returned.get("error_description") ?? returned.get("error") ?? "the address holds no code",
    );
  const issuedAt = Date.now();
  // The flow would send a refused code a second time, and that answer hides the first.
  const invalidateCredentials = () =>
    Promise.reject(new Error("the code or the client's secret was refused"));
  await auth(providerFor(party, attempt, { invalidateCredentials }), {
    serverUrl: party.url,
    authorizationCode,
    iss: returned.get("iss") ?? undefined,
    fetchFn: party.fetch,
  });
  const { url, discovery, client, tokens } = attempt;
  return { url, discovery, client, tokens, issuedAt };
}

async function byClientCredentials(party: Party): Promise<OAuthTokens | undefined> {
  const { clientId = "", clientSecret = "", scope } = party.oauth;
  const challenge = await challengeOf(party);
  const provider = new ClientCredentialsProvider({ clientId, clientSecret, scope, logger: {} });
  const discovery = await discover(party, challenge.resourceMetadataUrl);
  await auth(Object.assign(provider, { discoveryState: () => discovery }), {
    scope: scope ?? challenge.scope,
    serverUrl: party.url,
    fetchFn: party.fetch,
  });
  return provider.tokens();
}

const PASSING = ["temporarily_unavailable", "too_many_requests", "slow_down", "internal_error"];

/** Whether an authorisation server has said no for good. The client calls every answer that it cannot read `server_error`. */
function isRefusal(error: unknown, status: number): boolean {
  if (!(error instanceof OAuthError) || status === 408 || status === 429 || status >= 500) return false;
  return error.code === "server_error" ? status === 400 || status === 401 : !PASSING.includes(error.code);
}

/** A session with new tokens. It has none if they were refused for good; any other fault is thrown. */
export async function renew(party: Party, session: Session): Promise<Session> {
  const { discovery, tokens } = session;
  const clientInformation = clientOf(party, session);
  const issuedAt = Date.now();
  let status = 0;
  const fetch: FetchLike = async (...request) => {
    const response = await party.fetch(...request);
    ({ status } = response);
    return response;
  };
  try {
    if (party.oauth.unattended)
      return { url: party.url, tokens: await byClientCredentials({ ...party, fetch }), issuedAt };
    if (!tokens?.refresh_token || !discovery || !clientInformation) return { url: party.url };
    const renewed = await refreshAuthorization(discovery.authorizationServerUrl, {
      metadata: discovery.authorizationServerMetadata,
      clientInformation,
      refreshToken: tokens.refresh_token,
      resource: discovery.resourceMetadata?.resource,
      fetchFn: fetch,
    });
    return { ...session, tokens: renewed, issuedAt };
  } catch (error) {
    if (!isRefusal(error, status)) throw error;
    return { url: party.url };
  }
}

/** RFC 7009. Says whether the authorisation server took it. */
export async function revoke(party: Party, session: Session): Promise<boolean> {
  const metadata: Record<string, unknown> = session.discovery?.authorizationServerMetadata ?? {};
  const [client, token] = [
    clientOf(party, session),
    session.tokens?.refresh_token ?? session.tokens?.access_token,
  ];
  if (typeof metadata.revocation_endpoint !== "string" || !client || !token) return false;
  const { client_id, client_secret } = client;
  const basic = client_secret && Buffer.from(`${client_id}:${client_secret}`).toString("base64");
  const response = await party.fetch(metadata.revocation_endpoint, {
    method: "POST",
    redirect: "error",
    headers: basic ? { Authorization: `Basic ${basic}` } : {},
    body: new URLSearchParams({ token, ...(!basic && { client_id }) }),
  });
  await response.body?.cancel();
  return response.ok;
}
