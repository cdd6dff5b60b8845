// Scheduled runs through an outage of the model, and then of an MCP server: npx tsx bench/outages/outage.ts [MINUTES]
import { loadavg } from "node:os";
import { setTimeout as sleep } from "node:timers/promises";
import type { Run, RunSummary } from "../../src/index.js";
import { refusal, startModelServer } from "../../test/stand-ins/model.js";
import { startRemoteServer } from "../../test/stand-ins/remote-server.js";
import { serve } from "./stage.js";

const EVERY_S = 12;
const outageMs = Number(process.argv[2] ?? 10) * 60_000;
const RECOVERY_MS = 180_000;

/** Each outage answers 503 for its first half, and drops every connection in its second. */
let down: { what: "model" | "server"; since: number } | undefined;
const faultOf = (what: string) =>
  down?.what !== what ? undefined : Date.now() - down.since < outageMs / 2 ? "503" : "reset";

let modelRefusals = 0;
const model = await startModelServer(() => {
  const fault = faultOf("model");
  if (!fault) return "All is well.";
  modelRefusals++;
  return fault === "503"
    ? refusal(503, "Overloaded.")
    : { status: 200, events: [(response) => response.destroy()] };
});
const desk = await startRemoteServer();
desk.refuse = () => (faultOf("server") === "503" ? [503] : faultOf("server") && "reset");
const hook = await startModelServer(() => "");

const write = (name: string) => ({ tool: "desk.write", with: { key: `\${{ run.id }} ${name}` } });
const server = await serve(
  {
    "agents/clerk.md": "---\ndescription: Keeps the desk.\ntools: [desk.*]\n---\n",
    ".mcp.json": { mcpServers: { desk: { url: desk.entry.url } } },
    "cadre.yaml": { permissions: { allow: ["desk.*"] }, notify: { webhook: hook.url } },
    "graphs/round.yaml": {
      on: { schedule: [{ cron: `*/${EVERY_S} * * * * *`, overlap: "allow" }] },
      steps: {
        open: write("open"),
        read: { needs: "open", tool: "desk.read" },
        word: { needs: "read", prompt: "Say how things are." },
        close: { needs: "word", ...write("close") },
      },
    },
  },
  model.env,
);

const runs = () => server.api<RunSummary[]>("runs?limit=1000");

async function through(what: "model" | "server") {
  // An outage begins between two slots, once a run has succeeded since the last one.
  const before = Date.now();
  while (!(await runs()).some((run) => run.status === "succeeded" && Date.parse(run.createdAt) > before))
    await sleep(1000);
  const [noticesBefore, refusedBefore] = [hook.requests.length, modelRefusals + desk.refused()];
  const since = Date.now();
  down = { what, since };
  if (what === "server") desk.forget();
  await sleep(outageMs);
  const back = Date.now();
  const met = async () =>
    (await runs()).filter(({ createdAt }) => Date.parse(createdAt) > since && Date.parse(createdAt) <= back);
  const parkedAtEnd = (await met()).filter(({ status }) => status === "waiting").length;
  down = undefined;
  while ((await met()).some(({ finishedAt }) => !finishedAt) && Date.now() - back < RECOVERY_MS)
    await sleep(2000);
  const shown = await Promise.all((await met()).map(({ id }) => server.api<Run>(`runs/${id}`)));
  const times = (key: string) => desk.written.filter((each) => each === key).length;
  const writes = shown.flatMap(({ id }) => [times(`${id} open`), times(`${id} close`)]);
  return {
    runs: shown.length,
    parkedAtEnd,
    succeeded: shown.filter(({ status }) => status === "succeeded").length,
    askedAPerson: shown.filter(({ pending, decisions }) => pending.length + decisions.length > 0).length,
    writesRepeated: writes.filter((count) => count > 1).length,
    writesMissing: writes.filter((count) => count === 0).length,
    requestsRefused: modelRefusals + desk.refused() - refusedBefore,
    notices: hook.requests.length - noticesBefore,
    secondsUntilAllEnded: Math.round(
      (Math.max(...shown.map(({ finishedAt }) => Date.parse(finishedAt ?? ""))) - back) / 1000,
    ),
    load: Number(loadavg()[2]?.toFixed(1)),
  };
}

try {
  const results = { model: await through("model"), server: await through("server") };
  console.table(results);
  console.log(server.said());
  const held = Object.values(results).every(
    ({ runs, succeeded, writesRepeated, writesMissing }) =>
      succeeded === runs && writesRepeated + writesMissing === 0,
  );
  process.exitCode = held ? 0 : 1;
} finally {
  await server.stop();
  await Promise.all([model.close(), desk.close(), hook.close()]);
}
