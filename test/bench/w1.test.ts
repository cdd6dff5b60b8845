import { describe, expect, it } from "vitest";
import { fieldFor, W1 } from "../../bench/w1/contestants.js";
import { costOf, stabilityOf } from "../../bench/w1/counts.js";
import { onStage } from "../../bench/w1/stage.js";

const { usual: DEFAULT, planned: PLANNED, written: WRITTEN } = W1;

/** The most that the report may cost when Cadre plans it, with default settings. */
const MOST = { calls: 9, prompt: 12_000, completion: 1200, depth: 5, storedBytes: 250_000 };

/** Answers no call of a wave until all of it has been asked, so calls made one by one never end. */
function inWaves(...widths: number[]) {
  const held: (() => void)[] = [];
  return () =>
    new Promise<void>((release) => {
      if (held.push(release) < (widths[0] ?? 1)) return;
      widths.shift();
      for (const each of held.splice(0)) each();
    });
}

const once = (contestant, pace?) => onStage([contestant], ([stage]) => stage!.record(pace));

describe("workload W1", { timeout: 180_000 }, () => {
  it("is planned live within the limits of calls, depth, tokens and storage, with stable beginnings", () =>
    onStage([DEFAULT], async ([stage]) => {
      const first = await stage!.record(inWaves(1, 4, 2));
      const cost = costOf(first);
      for (const what of ["calls", "depth", "prompt", "completion"])
        expect.soft(cost[what], what).toBeLessThanOrEqual(MOST[what]);
      expect(stage!.storedBytes()).toBeLessThanOrEqual(MOST.storedBytes);
      expect(stabilityOf(first, await stage!.record()).stable).toBe(cost.calls);
    }));

  it("takes two model calls, side by side, as a written graph", async () => {
    expect(costOf(await once(WRITTEN, inWaves(2)))).toMatchObject({ calls: 2, depth: 1 });
  });

  it("has no model type the tables when employees plan", async () => {
    const cost = costOf(await once(PLANNED));
    expect(cost.calls).toBeLessThanOrEqual(MOST.calls);
    expect(cost.completion).toBeLessThanOrEqual(MOST.completion);
  });

  it("spends no more prompt tokens on tables a hundred times as long", async () => {
    expect(costOf(await once(fieldFor(["report", 10_500]).planned)).prompt).toBeLessThanOrEqual(MOST.prompt);
  });
});

describe("the workloads that carry little data", { timeout: 180_000 }, () => {
  it.each([
    { inStock: 12, calls: 5 },
    { inStock: 40, calls: 3 },
  ])("takes $calls calls for the chain with $inStock lamps in stock", async ({ inStock, calls }) => {
    expect(await once(fieldFor(["chain", inStock]).usual)).toHaveLength(calls);
  });

  it("mails 200 rows in three calls, with no model typing a row", async () => {
    const cost = costOf(await once(fieldFor(["rows"]).usual));
    expect(cost.calls).toBe(3);
    expect(cost.completion).toBeLessThan(200);
  });
});

describe("the harness", { timeout: 180_000 }, () => {
  it("refuses a report that differs by one byte", async () => {
    const script = (body, text) => `${WRITTEN.script(body, text)}`.replace("Market 1:", "Market 1;");
    await expect(once({ ...WRITTEN, script })).rejects.toThrow("write_report:wrong");
  });

  it("gives no analysis of data that the prompt does not hold", () => {
    const text = "You are news_analyst. For week w1: Story 1";
    expect(() => PLANNED.script({ model: "", messages: [] }, text)).toThrow("has not been shown");
  });

  it("writes no handle that the prompt does not show", () => {
    const text = "You are writer. For week w1, use office.write_report on\n${{ inputs.research }} holds:";
    const body = { model: "", messages: [], response_format: {} };
    expect(() => PLANNED.script(body, text)).toThrow("shows 1 of 4 handles");
  });

  it("counts tool schemas and response formats as prompt tokens", () => {
    const tokens = (more) =>
      costOf([{ body: { model: "", messages: [], ...more }, reply: "", askedAt: 0, answeredAt: 0 }]).prompt;
    expect(tokens({})).toBe(0);
    expect(tokens({ tools: [{ function: { name: "read" } }] })).toBeGreaterThan(0);
    expect(tokens({ response_format: { type: "json_object" } })).toBeGreaterThan(0);
  });
});
