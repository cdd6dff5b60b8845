import { Command } from "@langchain/langgraph";
import { expect, test } from "vitest";
import { call, company } from "../company.js";
import { deciding, hostOf, raised, says, thread } from "../embed/host.js";
import { APPROVE, firm, PEOPLE, send, waitUntil } from "./firm.js";

const forbidden = { code: "forbidden" };

test("only an approver's token decides: no claimed name, other person, administrator or yes", async () => {
  const { cadre, sent, as, decide } = await firm({ rule: { approvers: "finance" } });
  const run = await cadre.run({ graph: "pay", yes: true });
  const [{ id, approvers }] = run.pending;
  expect(approvers).toEqual(["finance"]);
  for (const decision of [APPROVE, { action: "reject" }, { action: "revise", feedback: "Less." }] as const)
    for (const by of [undefined, "cfo", await as("lead"), await as("boss")])
      await expect(cadre.decide(id, decision, by)).rejects.toMatchObject(forbidden);
  await expect(cadre.decide(id, APPROVE, { token: "cfo" })).rejects.toMatchObject({ code: "unauthorized" });
  await expect(cadre.callTool("post.send", { to: "ann" })).rejects.toMatchObject(forbidden);
  expect(await cadre.resume(run.id, { yes: true })).toMatchObject({ status: "waiting", decisions: [] });
  expect(sent).toEqual([]);

  expect(await decide(run, "cfo")).toMatchObject({
    output: "cfo",
    decisions: [{ by: "cfo", claimed: false }],
  });
  expect(sent).toHaveLength(1);
});

test("a row of a batch is held to the same approvers, and the step says who decided", async () => {
  const { cadre, sent, decide } = await firm();
  const run = await cadre.run({ graph: "batch" });
  await expect(cadre.decide(run.pending[0].items[1].id, APPROVE, "cfo")).rejects.toMatchObject(forbidden);
  await decide(run, "cfo", { action: "approve", except: [2] });
  expect(sent.map(({ to }) => to).sort()).toEqual(["ann", "cy"]);
});

test("a question names who answers it, and a rerun keeps who did", async () => {
  const { cadre, decide } = await firm({
    graphs: [
      { name: "two", steps: { a: { ask: "Go?", approvers: "cfo" }, b: { template: "${{ steps.a.by }}" } } },
    ],
  });
  const answer = { action: "answer", answer: "sign" } as const;
  const run = await cadre.run({ graph: "two" });
  await expect(cadre.decide(run.pending[0].id, answer, "cfo")).rejects.toThrow(/Only cfo can decide.*token/s);
  expect((await decide(run, "cfo", answer)).output).toBe("cfo");
  expect((await cadre.resume((await cadre.rerun(run.id, { from: "b" })).id)).output).toBe("cfo");
});

test("a name that was only claimed is recorded as claimed, and an item for nobody needs an operator", async () => {
  const { cadre, as, decide } = await firm();
  const answer = { action: "answer", answer: "Monday" } as const;
  const [first, second] = [await cadre.run({ graph: "open" }), await cadre.run({ graph: "open" })];
  await cadre.decide(first.pending[0].id, answer, "cfo");
  expect(await cadre.resume(first.id)).toMatchObject({
    output: ["cfo", true],
    decisions: [{ claimed: true }],
  });
  for (const name of ["cfo", "auditor"])
    await expect(cadre.decide(second.pending[0].id, answer, await as(name))).rejects.toMatchObject(forbidden);
  expect((await decide(second, "lead", answer)).output).toEqual(["lead", false]);
});

test("whoever started a run, or reran it, is excluded", async () => {
  const { cadre, as, decide } = await firm({ rule: { excludeStarter: true } });
  const run = await cadre.run({ graph: "pay", startedBy: ["lead"] });
  await expect(cadre.decide(run.pending[0].id, APPROVE, await as("lead"))).rejects.toThrow("but not lead");
  await expect(cadre.decide(run.pending[0].id, APPROVE, "somebody")).rejects.toMatchObject(forbidden);
  await cadre.cancel(run.id);
  const again = await cadre.resume((await cadre.rerun(run.id, { startedBy: ["clerk"] })).id);
  for (const name of ["lead", "clerk"]) await expect(decide(again, name)).rejects.toMatchObject(forbidden);
  expect((await decide(again, "boss")).status).toBe("succeeded");
});

test("whoever runs or backfills a schedule is its starter", async () => {
  const on = { schedule: [{ cron: "0 8 1 1 *", timezone: "UTC" }] };
  const { cadre, as, serve } = await firm({
    rule: { excludeStarter: true },
    graphs: [{ name: "yearly", on, steps: { send: send({ to: "ann" }) } }],
  });
  const { api } = await serve();
  const { token } = await as("lead");
  const now = await api(token, "/api/schedules/yearly/run", {});
  const past = await api(token, "/api/schedules/yearly/backfill", { from: "2020-01-01", to: "2020-01-01" });
  for (const id of [now.body.id, past.body[0].runId])
    await waitUntil(() => cadre.show(id)).toMatchObject({ pending: [{ excluded: ["lead"] }] });
});

test("warns when the only approver started the run", async () => {
  const { cadre } = await firm({ rule: { approvers: ["cfo"], excludeStarter: true } });
  const { warnings } = await cadre.run({ graph: "pay", startedBy: ["cfo"] });
  expect(warnings).toEqual([expect.stringContaining("Nobody can decide")]);
});

test("a graph can narrow the organisation's approvers, and neither lift nor widen them", async () => {
  const steps = { send: send({ to: "ann" }) };
  const specific = { tool: "post.send", with: { to: "ann" } };
  const { cadre } = await firm({
    rule: { approvers: ["finance"] },
    graphs: [
      { name: "allows", steps, permissions: { allow: [specific] } },
      { name: "asks", steps, permissions: { ask: [specific] } },
      { name: "swaps", steps, permissions: { ask: [{ ...specific, approvers: ["cfo", "lead"] }] } },
    ],
  });
  const approvers = async (graph: string) => (await cadre.run({ graph, yes: true })).pending[0].approvers;
  expect([await approvers("allows"), await approvers("asks"), await approvers("swaps")]).toEqual([
    ["finance"],
    ["finance"],
    ["cfo"],
  ]);
});

test("a more specific rule in the same file can allow a call", async () => {
  const permissions = {
    ask: [{ tool: "post.send", approvers: ["cfo"] }],
    allow: [{ tool: "post.send", with: { to: "ann" } }],
  };
  const { cadre } = await firm({ config: { permissions } });
  expect((await cadre.run({ graph: "pay" })).status).toBe("succeeded");
});

test("an edit that brings a call under a rule with approvers goes to them", async () => {
  const { cadre, sent, decide } = await firm({ rule: { with: { to: "bank" }, approvers: ["cfo"] } });
  const run = await decide(await cadre.run({ graph: "pay" }), "lead", { ...APPROVE, args: { to: "bank" } });
  expect([sent, run.pending]).toMatchObject([[], [{ args: { to: "bank" }, approvers: ["cfo"] }]]);
  await decide(run, "cfo");
  expect(sent).toEqual([{ to: "bank" }]);
});

test("approvers that are added while a call waits hold for it", async () => {
  const { cadre, reopen, sent, decide } = await firm({ rule: {} });
  const run = await cadre.run({ graph: "pay" });
  const ask = [{ tool: "post.send", approvers: ["cfo"] }];
  const later = await reopen({ config: { people: PEOPLE, permissions: { ask } } });
  await later.decide(run.pending[0].id, APPROVE, "cfo");
  const asked = await later.resume(run.id);
  expect([sent, asked.pending]).toMatchObject([[], [{ approvers: ["cfo"] }]]);
  expect((await decide(asked, "cfo")).status).toBe("succeeded");
});

test("only the approvers can have a call of unknown outcome sent again", async () => {
  const tools = [{ name: "post.send", description: "Never answers.", run: () => new Promise(() => {}) }];
  const { cadre, decide } = await firm({
    tools,
    config: { tools: { "post.send": { timeout: "20ms" } } },
  } as any);
  const run = await decide(await cadre.run({ graph: "pay" }), "cfo");
  expect(run.pending).toMatchObject([{ kind: "unknown_outcome", approvers: ["cfo"] }]);
  await expect(decide(run, "lead", { action: "settle", outcome: "retry" })).rejects.toMatchObject(forbidden);
});

test("a host graph cannot claim an approver's name", async () => {
  const { cadre, sent, as } = await firm({ script: { mailer: [call("post.send", { to: "ann" }), "Done."] } });
  const host = hostOf(cadre.unit("mailer").asNode());
  const { pending } = raised(await host.invoke(says("Mail Ann."), thread()));
  const refused = raised(await host.invoke(deciding(pending, APPROVE, { by: "cfo" }), thread()));
  expect([sent, refused.problems]).toEqual([[], [expect.stringContaining("Only cfo can decide")]]);
  await cadre.decide(pending[0].id, APPROVE, await as("cfo"));
  await host.invoke(new Command({ resume: true }), thread());
  expect(sent).toHaveLength(1);
});

test("a call that nobody approves in time fails, and a late approval is refused", async () => {
  const { cadre, sent, as } = await firm({ rule: { approvers: ["cfo"], timeout: "1s" } });
  const run = await cadre.run({ graph: "pay" });
  const [{ id, dueAt }] = run.pending;
  await expect.poll(() => Date.now(), { timeout: 5000 }).toBeGreaterThan(Date.parse(dueAt));
  await expect(cadre.decide(id, APPROVE, await as("cfo"))).rejects.toThrow("has run out");
  expect([(await cadre.resume(run.id)).error.code, sent]).toEqual(["unanswered", []]);
});

test.each([
  [{ permissions: { ask: [{ tool: "post.send", approvers: ["finanse"] }] } }, 'Did you mean "finance"?'],
  [{ permissions: { ask: [{ tool: "post.send", escalate: { after: "1d", to: "board" } }] } }, '"board"'],
  [{ permissions: { ask: [{ tool: "post.send", approvers: [] }] } }, "approvers"],
  [{ permissions: { allow: [{ tool: "post.send", approvers: ["cfo"] }] } }, "approvers"],
  [{ permissions: { ask: [{ tool: "post.send", remind: "5ms" }] } }, "at least 1s"],
  [{ people: { cfo: { email: "a@example.com, b@example.com" } } }, "Write one address"],
  [{ people: { cfo: { slack: "#finance" } } }, "member id"],
  [{ people: { admin: { roles: "viewer" } } }, "also a role"],
  [{ links: { url: "cadre.example.com" } }, "https://"],
])("refuses people and rules that could not work (%#)", async (config, message) => {
  await expect(company({}, { config: { people: PEOPLE, ...config } as any })).rejects.toThrow(message);
});

test.each([
  [{ ask: "Go?", approvers: ["cfo"] }, "under people in cadre.yaml"],
  [{ template: "Go.", excludeStarter: true }, "goes with ask"],
])("refuses a step whose approvers could not work (%#)", async (step, message) => {
  await expect(company({}, { graphs: [{ name: "g", steps: { step } }] })).rejects.toThrow(message);
});
