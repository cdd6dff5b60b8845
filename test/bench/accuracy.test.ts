import { execFile } from "node:child_process";
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { expect, onTestFinished, test } from "vitest";
import { report } from "../../bench/accuracy/report.js";
import { folder } from "../org/folder.js";
import { refusal, startModelServer } from "../stand-ins/model.js";

const DECLINE = { steps: [], next: "decline", output: "No." };
const declining = (body) =>
  body.tools ? { calls: [{ tool: "decline", args: { reason: "No." } }] } : { json: DECLINE };

async function benchOn(answer) {
  const server = await startModelServer(answer);
  onTestFinished(() => server.close());
  const dir = folder({});
  const [trials, transcripts] = [join(dir, "new/trials.jsonl"), join(dir, "transcripts")];
  const command = ["--import", "tsx", "bench/accuracy/main.ts", "--model", "stand-in"];
  const bench = (...flags: string[]) =>
    promisify(execFile)(
      process.execPath,
      [...command, "--trials", trials, "--transcripts", transcripts, ...flags],
      {
        env: { PATH: process.env.PATH, ...server.env },
      },
    );
  return { bench, trials, transcripts, requests: server.requests };
}

test("runs cases at once, begins their prompts alike, and goes on from its file", {
  timeout: 180_000,
}, async () => {
  // No call is answered until two are open, so a run of one case at a time would never end.
  const held: (() => void)[] = [];
  const { bench, trials, transcripts, requests } = await benchOn(async (body) => {
    await new Promise<void>((release) => {
      if (held.push(release) >= 2) for (const each of held) each();
    });
    return declining(body);
  });
  const chosen = ["--only", "flight", "price-of-one", "low-stock", "--skip", "job", "--jobs", "2"];
  const first = await bench(...chosen, "--side", "hierarchy");
  expect(first.stdout).toContain("| All | 2 / - | 1 / - |");
  expect(first.stderr).toMatch(/FAIL {2}price-of-one/);
  expect(first.stderr).not.toContain("lacks");

  const second = await bench(...chosen);
  expect(second.stdout).toContain("| All | 2 / 2 | 1 / 1 | 0 / 0 | 0 / 0 | 0 / 0 | 2 / 2 | 20 / 20 |");
  expect((await bench("--report")).stdout).toBe(second.stdout);
  expect(readFileSync(trials, "utf8").trim().split("\n")).toHaveLength(4);

  const beginnings = requests.map(({ body }) =>
    JSON.stringify([body.tools, body.response_format, body.messages[0]]),
  );
  expect([beginnings.length, new Set(beginnings).size]).toEqual([4, 2]);
  expect(readFileSync(join(transcripts, "flight.flat.txt"), "utf8")).toMatch(
    /-- user\n.*Tokyo.*-- REPLY\nCALL decline/s,
  );
  expect(readdirSync(join(transcripts, "set-aside"))).toContain("price-of-one.flat.jsonl");
});

test("keeps no trial that the endpoint was away for", { timeout: 180_000 }, async () => {
  const { bench, trials } = await benchOn(() => refusal(503, "Loading.", {}, { "retry-after-ms": "1" }));
  await expect(bench("--only", "flight", "--side", "hierarchy")).rejects.toMatchObject({
    code: 1,
    stderr: expect.stringContaining("A trial was not kept"),
  });
  expect(existsSync(trials)).toBe(false);
});

test("judges an aim only when all its cases have run", () => {
  const cases = [{ tags: ["set-aside"] }, { tags: ["set-aside"] }] as any;
  const trial = (contestant: string, modelCalls: number, inputTokens: number, falseClaim = false) => ({
    contestant,
    tags: ["set-aside"],
    passed: !falseClaim,
    falseClaim,
    usage: { modelCalls, inputTokens },
  });
  const trials = [
    trial("organisation", 3, 40),
    trial("organisation", 3, 40, true),
    trial("flat", 2, 100),
  ] as any;
  const partial = report(trials, cases);
  expect(partial).toContain("half of the cases set aside | Met: 1 of 2 |");
  expect(partial).toContain("no false claim of a write | Missed: 1 |");
  expect(partial).toContain("calls | Not run in full |");
  const whole = report([...trials, trial("flat", 2, 100)], cases);
  expect(whole).toContain("calls | Met: 1.50 times |");
  expect(whole).toContain("prompt tokens | Missed: 0.40 times |");
});
