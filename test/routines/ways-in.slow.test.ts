import { expect, onTestFinished, test } from "vitest";
import { listen } from "../../src/http/server.js";
import { commandsIn } from "../cli/office.js";
import { company } from "../company.js";
import { folder } from "../org/folder.js";
import { ends } from "../schedule/office.js";

const graph = (step) =>
  JSON.stringify({
    inputs: { to: { default: "ann@example.com" } },
    permissions: { allow: [step.tool] },
    steps: {
      send: {
        ...step,
        with: { to: "${{ inputs.to }}", subject: "For ${{ run.lastMonth }}", body: "Hello." },
      },
    },
  });

test("the command line sets, rehearses, pauses, resumes and backfills a schedule", async () => {
  const { cadre, json } = commandsIn(
    folder({
      "agents/mailer.md": "---\ndescription: Mails.\ntools: [mail.send]\n---\n",
      "graphs/monthly.yaml": graph({ tool: "mail.send" }),
    }),
  );
  expect(await cadre("schedules", "pause", "monthly")).toMatchObject({
    status: 2,
    stderr: expect.stringContaining("has no schedule"),
  });
  await cadre("schedules", "set", "monthly", "--cron", "0 8 1 * *", "--input", "to=bo@example.com");
  const rehearsal = await cadre("run", "--graph", "monthly", "--dry-run", "--now", "2031-01-01");
  expect(rehearsal.stdout).toMatch(/A real run would send:\n {2}mail.send\n.*subject: For 2030-12/s);
  expect(rehearsal.stderr).toContain("This is a rehearsal. Nothing was changed.");
  expect((await cadre("schedules", "pause", "monthly")).stdout).toMatch(/monthly +0 8 1 \* \* UTC +paused/);
  await cadre("schedules", "resume", "monthly");
  expect((await json("schedules")).value).toMatchObject([{ graph: "monthly", next: { length: 3 } }]);
  const { value } = await json(
    "schedules",
    "backfill",
    "monthly",
    "--from",
    "2020-12-01",
    "--to",
    "2021-01-31",
  );
  expect(value.map(({ effects: [{ args }] }) => `${args.to} ${args.subject}`)).toEqual([
    "bo@example.com For 2020-11",
    "bo@example.com For 2020-12",
  ]);
}, 180_000);

test("HTTP sets, rehearses, runs, pauses, resumes and backfills a schedule", async () => {
  const files = { "graphs/monthly.yaml": graph({ agent: "communications/mailer", tool: "post.send" }) };
  const { cadre, sent } = await company({}, { files });
  const server = await listen(cadre, await cadre.serve(), { port: 0, token: "a-token-for-this-test" });
  onTestFinished(() => server.close());
  async function api(method, path, body = {}) {
    const headers = { authorization: "Bearer a-token-for-this-test", "content-type": "application/json" };
    const response = await fetch(`${server.url}/api/schedules/monthly${path}`, {
      method,
      headers,
      body: JSON.stringify(body),
    });
    return response.json() as any;
  }
  expect((await api("PUT", "", { cron: "monthly" })).error.message).toContain("Write a cron such as");
  await api("PUT", "", { cron: "0 8 1 1 *", timezone: "UTC", inputs: { to: "bo@example.com" } });
  const rehearsal = await api("POST", "/run", { dryRun: true });
  await ends(cadre, rehearsal.id);
  expect((await cadre.show(rehearsal.id)).wouldSend[0].args.subject).toBe(
    `For ${new Date().getUTCFullYear()}-12`,
  );
  await ends(cadre, (await api("POST", "/run")).id);
  expect(await api("POST", "/pause", { until: "2999-01-01" })).toMatchObject([
    { paused: { until: "2999-01-01" } },
  ]);
  expect((await api("POST", "/resume"))[0].paused).toBeUndefined();
  const slots = await api("POST", "/backfill", { from: "2020-01-01", to: "2021-01-01" });
  await ends(cadre, slots[1].runId);
  expect(sent.map(({ to }) => to)).toEqual(Array(3).fill("bo@example.com"));
  expect(sent.slice(1).map(({ subject }) => subject)).toEqual(["For 2019-12", "For 2020-12"]);
});
