// A real authorisation server, and an MCP server that takes only its tokens. Both are on loopback.
import { once } from "node:events";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";
import { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js";
import { StreamableHTTPServerTransport } from "@modelcontextprotocol/sdk/server/streamableHttp.js";
import Provider from "oidc-provider";
import { onTestFinished, vi } from "vitest";

async function listening() {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  onTestFinished(() => void server.close().closeAllConnections());
  return { server, origin: `http://127.0.0.1:${(server.address() as any).port}` };
}

export const ROBOT = { clientId: "robot", clientSecret: "r0bot-s3cret-r0bot" };
export const APP = { clientId: "app", clientSecret: "app-s3cret-app-s3cret" };

export async function protectedServer({ registration = true } = {}) {
  const [issuer, notes] = [await listening(), await listening()];
  // The provider warns of each of its defaults.
  const quiet = (["warn", "info"] as const).map((level) =>
    vi.spyOn(console, level).mockImplementation(() => {}),
  );
  onTestFinished(() => {
    for (const spy of quiet) spy.mockRestore();
  });
  const url = `${notes.origin}/mcp`;
  const state = {
    grants: [] as string[],
    tokens: [] as string[],
    written: 0,
    lifeSeconds: 3600,
    /** What the authorisation server answers in place of its work. */
    trouble: undefined as [status: number, body?: object] | undefined,
    /** The MCP server also answers those who have no token. */
    open: false,
    /** It announces an address for its authorisation server that is not that server's name. */
    misnamed: false,
    refuses: false,
    writeScope: "notes",
  };
  const provider = new Provider(issuer.origin, {
    clients: [
      {
        client_id: ROBOT.clientId,
        client_secret: ROBOT.clientSecret,
        grant_types: ["client_credentials"],
        redirect_uris: [],
        response_types: [],
      },
      {
        client_id: APP.clientId,
        client_secret: APP.clientSecret,
        application_type: "native",
        grant_types: ["authorization_code", "refresh_token"],
        redirect_uris: ["http://127.0.0.1/callback"],
      },
    ],
    scopes: ["openid", "offline_access", "notes", "notes.write"],
    pkce: { required: () => true },
    rotateRefreshToken: true,
    ttl: { AccessToken: () => state.lifeSeconds, ClientCredentials: () => state.lifeSeconds },
    features: {
      devInteractions: { enabled: false },
      registration: { enabled: registration },
      clientCredentials: { enabled: true },
      revocation: { enabled: true },
      resourceIndicators: {
        enabled: true,
        getResourceServerInfo: (_context, audience) => ({ scope: "notes notes.write", audience }),
      },
    },
    findAccount: (_context, accountId) => ({ accountId, claims: () => ({ sub: accountId }) }),
  });
  provider.on("grant.success", ({ oidc, body }) => {
    state.grants.push(oidc.params.grant_type);
    state.tokens.push(...[body.access_token, body.refresh_token].filter(Boolean));
  });
  const handle = provider.callback();
  const grants: any[] = [];

  // The person at the sign-in page, who agrees at once unless `refuses` is set.
  issuer.server.on("request", async (request, response) => {
    if (state.trouble) return response.writeHead(state.trouble[0]).end(JSON.stringify(state.trouble[1]));
    if (!request.url.startsWith("/interaction/")) return handle(request, response);
    if (state.refuses)
      return provider.interactionFinished(request, response, {
        error: "access_denied",
        error_description: "Ada said no",
      });
    const { params } = await provider.interactionDetails(request, response);
    const grant = new provider.Grant({ accountId: "ada", clientId: params.client_id });
    grant.addOIDCScope(params.scope);
    grant.addResourceScope(params.resource, params.scope);
    grants.push(grant);
    await provider.interactionFinished(request, response, {
      login: { accountId: "ada" },
      consent: { grantId: await grant.save() },
    });
  });

  notes.server.on("request", async (request, response) => {
    if (request.url === "/.well-known/oauth-authorization-server" && state.misnamed)
      return response.end(await (await fetch(`${issuer.origin}/.well-known/openid-configuration`)).text());
    if (request.url === (state.open ? "/.well-known/oauth-protected-resource/mcp" : "/metadata")) {
      const named = state.misnamed ? notes.origin : issuer.origin;
      const metadata = { resource: url, authorization_servers: [named], scopes_supported: ["notes"] };
      return response.setHeader("Content-Type", "application/json").end(JSON.stringify(metadata));
    }
    const given = request.headers.authorization?.replace("Bearer ", "");
    const token =
      given && ((await provider.AccessToken.find(given)) ?? (await provider.ClientCredentials.find(given)));
    const refuse = (status: number, why: string) =>
      response.writeHead(status, { "WWW-Authenticate": `Bearer ${why}` }).end();
    if (token?.aud !== url && (given || !state.open))
      return refuse(401, `resource_metadata="${notes.origin}/metadata"`);
    if (request.method !== "POST") return response.writeHead(405).end();
    const body: any = await json(request);
    if (body.params?.name === "add" && !token.scopes.has(state.writeScope))
      return refuse(403, `error="insufficient_scope", scope="${state.writeScope}"`);
    const server = new McpServer({ name: "notes", version: "1" });
    const said = (text: string) => ({ content: [{ type: "text" as const, text }] });
    server.registerTool("whoami", { annotations: { readOnlyHint: true } }, () =>
      said(token ? `${token.accountId ?? token.clientId} with ${given}` : "a stranger"),
    );
    server.registerTool("add", {}, () => said(`Note ${++state.written}`));
    const transport = new StreamableHTTPServerTransport({
      sessionIdGenerator: undefined,
      enableJsonResponse: true,
    });
    await server.connect(transport);
    await transport.handleRequest(request, response, body);
  });

  async function end(model: any) {
    for (const token of state.tokens) await (await model.find(token))?.destroy();
  }

  return Object.assign(state, {
    url,
    issuer: issuer.origin,
    /** Ends the access tokens, as time does. */
    expire: () => Promise.all([end(provider.AccessToken), end(provider.ClientCredentials)]),
    /** Ends the whole login, as a person does in the provider's settings. */
    withdraw: () => Promise.all([end(provider.AccessToken), ...grants.map((grant) => grant.destroy())]),
    /** Follows a sign-in address as a browser does, and gives the address that it is sent back to. */
    async browse(start: string): Promise<string> {
      const cookies = new Map<string, string>();
      let address = new URL(start);
      while (address.origin === issuer.origin) {
        const response = await fetch(address, {
          redirect: "manual",
          headers: { Cookie: [...cookies.values()].join("; ") },
        });
        for (const cookie of response.headers.getSetCookie())
          cookies.set(cookie.split("=")[0], cookie.split(";")[0]);
        if (!response.headers.has("Location")) throw new Error(await response.text());
        address = new URL(response.headers.get("Location"), address);
      }
      return address.href;
    },
  });
}
