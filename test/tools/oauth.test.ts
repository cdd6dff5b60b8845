import { readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { company } from "../company.js";
import { load, solo } from "../org/folder.js";
import { APP, protectedServer, ROBOT } from "../stand-ins/oauth.js";

const HOME = "http://127.0.0.1:1/callback";

async function office(oauth?: object, { registration = true, files = {}, env = {} } = {}) {
  const notes = await protectedServer({ registration });
  const opened = await company(
    {},
    {
      env,
      agents: [{ name: "clerk", description: "Keeps notes.", tools: ["notes.*"] }],
      files: {
        ".mcp.json": JSON.stringify({ mcpServers: { notes: { url: notes.url, oauth } } }),
        "cadre.yaml": "permissions: { allow: [notes.add] }",
        "graphs/add.yaml": "steps: { who: { tool: notes.whoami }, add: { needs: who, tool: notes.add } }",
        ...files,
      },
    },
  );
  const { cadre } = opened;
  return {
    ...opened,
    notes,
    login: async () => cadre.logins.finish(await notes.browse((await cadre.logins.start("notes", HOME)).url)),
    whoami: async (as = cadre) => (await as.callTool("notes.whoami", {})).text,
    status: async () => (await cadre.logins.list())[0].status,
  };
}

test("registers itself, logs in with PKCE, and keeps its tokens out of results and files", async () => {
  const { cadre, dir, notes, login, whoami, status } = await office();
  await expect(whoami()).rejects.toThrow('The server "notes" needs a login. Run `cadre login notes`');
  expect(await status()).toBe("not_connected");
  await login();
  expect([await whoami(), await status()]).toEqual(["ada with [secret]", "connected"]);
  expect((await cadre.run({ graph: "add" })).status).toBe("succeeded");
  await cadre.close();
  const stored = (readdirSync(join(dir, ".cadre"), { recursive: true }) as string[])
    .map((file) => join(dir, ".cadre", file))
    .flatMap((file) => (statSync(file).isFile() ? readFileSync(file, "latin1") : []));
  expect(notes.tokens).toHaveLength(2);
  expect(notes.tokens.filter((token) => stored.join().includes(token))).toEqual([]);
  expect(statSync(join(dir, ".cadre/login.key")).mode & 0o777).toBe(0o600);
});

test("uses a given client, and says what to do where none can be registered", async () => {
  await expect((await office(undefined, { registration: false })).login()).rejects.toThrow(
    "registers no clients itself",
  );
  const { login, whoami, notes } = await office(APP, { registration: false });
  await login();
  await notes.expire();
  expect(await whoami()).toContain("ada");
  await expect((await office({ ...APP, clientSecret: "wrong" })).login()).rejects.toThrow(
    "client's secret was refused",
  );
});

test("renews a login once among several processes, however many calls meet its end", async () => {
  const { cadre, reopen, notes, login, whoami } = await office();
  await login();
  const fleet = [cadre, await reopen(), await reopen()];
  for (const _round of [1, 2]) {
    await notes.expire();
    expect(await Promise.all([...fleet, ...fleet].map(whoami))).toEqual(Array(6).fill("ada with [secret]"));
  }
  expect(notes.grants).toEqual(["authorization_code", "refresh_token", "refresh_token"]);
});

test("renews a token before it runs out, and keeps the login while its issuer is down", async () => {
  const { notes, login, whoami } = await office();
  await login();
  vi.useFakeTimers({ toFake: ["Date"], now: Date.now() + 3_570_000, shouldAdvanceTime: true });
  onTestFinished(() => void vi.useRealTimers());
  for (notes.trouble of [[503], [429, { error: "rate_limited" }], [403]]) {
    await expect(whoami()).rejects.toMatchObject({
      outage: "down",
      message: expect.stringContaining("could not be renewed"),
    });
  }
  notes.trouble = undefined;
  expect(await whoami()).toContain("ada");
  expect(notes.grants).toEqual(["authorization_code", "refresh_token"]);
});

test.each<[number, object]>([
  [400, { status: "BAD_REFRESH_TOKEN" }],
  [200, { ok: false, error: "invalid_refresh_token" }],
  [403, { error: "invalid_grant" }],
])("asks for a new login when a refresh gets %i %j", async (...trouble) => {
  const { notes, login, whoami } = await office();
  await login();
  await notes.expire();
  notes.trouble = trouble;
  await expect(whoami()).rejects.toThrow("needs a new login");
});

test("sends its login to a server that would answer a stranger, and does not fall back to being one", async () => {
  const { cadre, reopen, notes, login, whoami } = await office();
  notes.open = true;
  expect(await whoami()).toBe("a stranger");
  await login();
  expect([await whoami(), await whoami(await reopen())]).toEqual(Array(2).fill("ada with [secret]"));
  await notes.withdraw();
  for (const _call of [1, 2]) await expect(whoami()).rejects.toThrow("needs a new login");
  await cadre.logins.logout("notes");
  expect(await whoami()).toBe("a stranger");
});

test.each([{}, { ...ROBOT, grant: "client_credentials" }])(
  "takes an issuer that is not the announced one only once the entry %j names it",
  async (oauth) => {
    const { reopen, dir, notes } = await office();
    notes.misnamed = true;
    async function whoami(issuer?: string) {
      const mcpServers = { notes: { url: notes.url, oauth: { ...oauth, issuer } } };
      writeFileSync(join(dir, ".mcp.json"), JSON.stringify({ mcpServers }));
      const cadre = await reopen();
      const { url } = await cadre.logins.start("notes", HOME);
      if (url) await cadre.logins.finish(await notes.browse(url));
      return (await cadre.callTool("notes.whoami", {})).text;
    }
    for (const wrong of [undefined, "https://other.example"])
      await expect(whoami(wrong)).rejects.toThrow(`put "issuer": "${notes.issuer}" under oauth`);
    expect(await whoami(notes.issuer)).toContain("with [secret]");
  },
);

test("needs nobody with client credentials", async () => {
  const oauth = { clientId: "robot", clientSecret: "${ROBOT_PASS}", grant: "client_credentials" };
  const { notes, whoami, status } = await office(oauth, { env: { ROBOT_PASS: ROBOT.clientSecret } });
  expect([await whoami(), await status()]).toEqual(["robot with [secret]", "automatic"]);
  await notes.expire();
  await whoami();
  expect(notes.grants).toEqual(["client_credentials", "client_credentials"]);
  await expect((await office(oauth, { env: { ROBOT_PASS: "wrong" } })).whoami()).rejects.toThrow(
    "refused the client credentials",
  );
});

test("parks a run on an expired login, tells someone, and goes on after the next login", async () => {
  const config = "permissions: { allow: [notes.add] }\nnotify: { mail: [ops@example.com] }";
  const { cadre, dir, notes, login, whoami, status } = await office(undefined, {
    files: { "cadre.yaml": config },
  });
  await login();
  await whoami();
  await notes.withdraw();
  await cadre.serve();
  const { id } = await cadre.submit({ graph: "add" });
  const mail = () =>
    readdirSync(join(dir, "outbox")).map((file) => readFileSync(join(dir, "outbox", file), "utf8"));
  await vi.waitFor(
    () => expect(mail().join().replaceAll("=\r\n", "")).toContain("cadre login notes"),
    25_000,
  );
  expect([(await cadre.show(id)).status, await status(), notes.written]).toEqual(["waiting", "expired", 0]);
  await login();
  await vi.waitFor(async () => expect((await cadre.show(id)).status).toBe("succeeded"), 25_000);
  expect(notes.written).toBe(1);
}, 60_000);

test("asks at the next login for a scope that a tool turned out to need", async () => {
  const { cadre, notes, login } = await office();
  notes.writeScope = "notes.write";
  await login();
  const run = await cadre.run({ graph: "add" });
  expect(run.error.message).toContain('needs a login that also grants "notes.write"');
  await login();
  expect([(await cadre.resume(run.id)).status, notes.written]).toEqual(["succeeded", 1]);
});

test("logs out everywhere at once, and revokes the token", async () => {
  const { cadre, reopen, login, whoami } = await office();
  await login();
  await whoami();
  expect(await (await reopen()).logins.logout("notes")).toEqual({ was: true, revoked: true });
  await expect(whoami()).rejects.toThrow("needs a login");
  expect(await cadre.logins.logout("notes")).toEqual({ was: false, revoked: false });
});

test("takes a return once, and only that of its own login", async () => {
  const { cadre, notes, login } = await office();
  const returned = await notes.browse((await cadre.logins.start("notes", HOME)).url);
  await expect(cadre.logins.finish(returned.replace("state=", "state=x"))).rejects.toThrow(
    "belongs to no login",
  );
  await cadre.logins.finish(returned);
  await expect(cadre.logins.finish(returned)).rejects.toThrow("belongs to no login");
  notes.refuses = true;
  await expect(login()).rejects.toThrow("Ada said no");
  await expect(cadre.logins.start("data", HOME)).rejects.toThrow("takes no login");
});

test("sends a token to no other address, and names a key that differs between machines", async () => {
  const { reopen, dir, login, whoami } = await office();
  await login();
  await expect(whoami(await reopen({ env: { CADRE_LOGIN_KEY: "k".repeat(32) } }))).rejects.toThrow(
    "the same CADRE_LOGIN_KEY",
  );
  const other = await protectedServer();
  writeFileSync(join(dir, ".mcp.json"), JSON.stringify({ mcpServers: { notes: { url: other.url } } }));
  expect(await (await reopen()).logins.list()).toEqual([{ server: "notes", status: "not_connected" }]);
});

test.each<[object, object]>([
  [
    { oauth: { clientId: 12, callbackPort: 8080, scopes: "a b" } },
    { clientId: "12", redirectUri: "http://localhost:8080/callback", scope: "a b" },
  ],
  [
    { auth: { CLIENT_ID: "c", CLIENT_SECRET: "${PASS}", scopes: ["a", "b"] } },
    { clientId: "c", clientSecret: "v4lue-v4lue", scope: "a b" },
  ],
])("reads %j as other clients write it", async (entry, oauth) => {
  const mcpServers = { s: { url: "https://mcp.example", ...entry } };
  const { settings, warnings } = await load(
    { ...solo, ".mcp.json": JSON.stringify({ mcpServers }) },
    { env: { PASS: "v4lue-v4lue" } },
  );
  expect([settings.servers.s, warnings]).toMatchObject([{ oauth }, []]);
});
