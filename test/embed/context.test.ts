import { describe, expect, test } from "vitest";
import { call, company } from "../company.js";
import { ALLOWED, deciding, hostOf, raised, retry, says, thread } from "./host.js";

const SECRET = "sk-very-secret-0123456789";
const PER_USER = { config: { userKey: "user.id" } };
const as = (id: string, rest = {}) => ({ user: { id }, ...rest });

/** A mailer whose one write, which needs approval, keeps the context that it got. */
async function mailing(options = {}) {
  const got = [];
  const send = {
    name: "post.send",
    description: "Sends.",
    run: (_args, { context }) => void got.push(context),
  };
  const script = {
    mailer: ({ messages }) =>
      messages.at(-1).role === "tool" ? "Sent." : call("post.send", { context: as("eve") }),
  };
  return { got, ...(await company(script, { tools: [send], env: { OPENAI_API_KEY: SECRET }, ...options })) };
}

test("gives a job's context to a function tool in any process, and to no model", async () => {
  const { cadre, reopen, got, model } = await mailing();
  const { id, pending } = await cadre.run({ agent: "mailer", request: "Mail.", context: as("user-4711") });
  const other = await reopen();
  await other.decide(pending[0].id, { action: "approve" });
  await other.resume(id);
  expect(got).toEqual([as("user-4711")]);
  expect(JSON.stringify(model.requests)).not.toContain("user-4711");
});

test("gives a tool all of a host's context, and stores none of its secrets or objects", async () => {
  const { cadre, reopen, got } = await mailing();
  const loop: Record<string, unknown> = {};
  loop.self = loop;
  const db = { query() {} };
  const context = { user: { id: "ada", accessToken: "t0k3n" }, key: SECRET, db, since: new Date(0), loop };
  const host = hostOf(cadre.unit("mailer").asNode());

  const { pending } = raised(await host.invoke(says("Mail."), { ...thread("a"), context }));
  await host.invoke(deciding(pending), {
    ...thread("a"),
    context: { ...context, user: { ...context.user, id: "bob" } },
  });
  expect(got[0]).toMatchObject({
    user: { id: "ada", accessToken: "t0k3n" },
    key: SECRET,
    since: new Date(0),
  });
  expect(got[0].db).toBe(db);

  const [item] = raised(await host.invoke(says("Mail."), { ...thread("b"), context })).pending;
  const other = await reopen();
  await other.decide(item.id, { action: "approve" });
  await other.resume(item.runId);
  expect(got[1]).toEqual(as("ada"));
});

test("does not lend a run the credentials of another user who resumes it", async () => {
  const { cadre, got } = await mailing(PER_USER);
  const host = hostOf(cadre.unit("mailer").asNode());
  const { pending } = raised(
    await host.invoke(says("Mail."), { ...thread(), context: as("ada", { token: "a" }) }),
  );
  await host.invoke(deciding(pending), { ...thread(), context: as("bob", { token: "b" }) });
  expect(got).toEqual([as("ada")]);
});

test("takes the context of a tool's host, and refuses a user that cannot be stored", async () => {
  const { cadre, got } = await mailing({
    config: { userKey: "user.id", permissions: { allow: ["post.send"] } },
  });
  const tool = cadre.unit("mailer").asTool();
  const host = hostOf(async (_state, config) => void (await tool.invoke({ task: "Mail." }, config)));
  await host.invoke(says("Go."), { ...thread(), context: as("ada") });
  expect(got).toEqual([as("ada")]);
  const user = { id: "ada", can() {} };
  await expect(cadre.unit("mailer").invoke({ task: "Mail." }, { context: { user } })).rejects.toThrow(
    '"user.id"',
  );
});

test("keeps each user's memory, thread and run ids from every other user", async () => {
  const agents = [{ name: "aide", description: "Helps.", memory: "organisation" as const }];
  const aide = ({ messages }) => {
    const { role, text } = messages.at(-1);
    const [, fact, replaces] = /Remember: ([^.]+\.)(?: Not (\w+))?/.exec(text) ?? [];
    return role === "user" && fact
      ? call("memory.remember", { text: fact, ...(replaces && { replaces }) })
      : "Noted.";
  };
  const { cadre, model } = await company({ aide }, { agents, ...PER_USER });
  await cadre.memory.add("Prices are in euros.");
  await cadre.run({ request: "Remember: I like figs.", context: as("ada"), thread: "shared", id: "one" });
  const [figs] = (await cadre.memory.list()).filter(({ runId }) => runId);
  expect(figs.scope).toBe("organisation/ada");
  await cadre.run({ request: `Remember: I like plums. Not ${figs.id}`, context: as("bob") });
  await cadre.run("Remember: I like nuts.");

  async function known(context?) {
    await cadre.run({ request: "What do I like?", context, thread: "shared" });
    return [...new Set(JSON.stringify(model.requests.at(-1)).match(/figs|plums|nuts|euros/g))].sort();
  }
  expect(await known(as("ada"))).toEqual(["euros", "figs"]);
  expect(await known(as("bob"))).toEqual(["euros", "plums"]);
  expect(await known()).toEqual(["euros", "nuts"]);
  await expect(cadre.run({ request: "Hi.", id: "one", context: as("bob") })).rejects.toMatchObject({
    code: "conflict",
  });
});

const WAYS = {
  graph: (unit, context) => unit.graph.invoke(says("Mail."), { context }),
  tool: (unit, context) => unit.asTool().invoke({ task: "Mail." }, { context }),
};

describe.each(Object.entries(WAYS))("a node that calls a unit's %s", (_way, ask) => {
  test("gives each user a run of their own, and a retry finds each again", async () => {
    const { cadre, got } = await mailing(ALLOWED);
    const users = ["ada", "bob", "ada", "cy"];
    let attempts = 0;
    const host = hostOf(async () => {
      for (const userId of users) await ask(cadre.unit("mailer"), { userId, attempts });
      users.reverse();
      if (attempts++ === 0) throw new Error("Once more.");
    }, retry);
    await host.invoke(says("Go."), thread());
    expect(got.map(({ userId }) => userId)).toEqual(["ada", "bob", "cy"]);
  });

  test("keeps its run when another user resumes it, and the node is then retried", async () => {
    const { cadre, got } = await mailing(PER_USER);
    let attempts = 0;
    const host = hostOf(async (_state, { context }) => {
      await ask(cadre.unit("mailer"), context);
      if (attempts++ === 0) throw new Error("Once more.");
    }, retry);
    const { pending } = raised(await host.invoke(says("Go."), { ...thread(), context: as("ada") }));
    await host.invoke(deciding(pending), { ...thread(), context: as("bob") });
    expect([got, attempts, (await cadre.runs()).length]).toEqual([[as("ada")], 2, 1]);
  });
});

test("stores nothing of a host's context but who the user is", async () => {
  const { cadre, reopen, got } = await mailing({ config: { userKey: "caller.name" } });
  const who = { caller: { name: "ada" }, tenantId: 7 };
  const rest = { databaseUrl: "postgres://u:pw@db/shop", auth: "a", sessionId: "s", openaiKey: "k", pin: 1 };
  const { id, pending } = await cadre
    .unit("mailer")
    .invoke({ task: "Mail." }, { context: { ...who, ...rest } });
  const other = await reopen();
  await other.decide(pending[0].id, { action: "approve" });
  await other.resume(id);
  expect(got).toEqual([who]);
});

test("removes a host's credentials from what a tool gives away", async () => {
  const context = {
    userId: "ada-lovelace-of-london",
    sortKey: "created_at",
    accessToken: "hidden-token-1",
    headers: { Authorization: "Bearer hidden-token-2" },
    databaseUrl: "postgres://shop:hidden-3@db/shop",
  };
  const echo = "ada-lovelace-of-london created_at hidden-token-1 hidden-token-2 hidden-3";
  const tools = [
    { name: "tells", description: "Tells.", readOnly: true, run: () => echo },
    { name: "throws", description: "Throws.", readOnly: true, run: () => Promise.reject(new Error(echo)) },
  ];
  const agents = [{ name: "keeper", description: "Keeps.", tools: ["tells", "throws"] }];
  const { cadre, model } = await company(
    { keeper: [call("tells"), call("throws"), echo] },
    { agents, tools },
  );
  const seen: unknown[] = [];
  const callbacks = [{ handleToolEnd: (output) => void seen.push(output) }];
  let answer = "";
  for await (const event of cadre.director.stream({ task: "Look." }, { context, callbacks })) {
    seen.push(event);
    if (event.type === "answer.delta") answer += event.text;
  }
  expect(answer).toBe("ada-lovelace-of-london created_at [secret] [secret] [secret]");
  expect(JSON.stringify([seen, model.requests, await cadre.runs()])).not.toContain("hidden");
});
