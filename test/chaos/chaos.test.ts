import { describe, test } from "vitest";
import { runChaos } from "../../bench/chaos/chaos.js";

const NO_DELAYS = { freezes: 0, timeouts: 0, outages: 0, reruns: 0 };
const KILLS_ONLY = { ...NO_DELAYS, serverDeaths: 0, modelFaults: 0, refusals: false };

// These start real processes on the built library, and look for leftovers in /proc.
describe
  .runIf(process.platform === "linux")
  .concurrent("random three-level plans", { timeout: 180_000 }, () => {
    test("resume after kill -9 to the right result, and repeat no finished step or model call", async ({
      expect,
    }) => {
      const { counts, violations } = await runChaos({ seed: 3, trials: 6, kills: 3, ...KILLS_ONLY });
      expect(violations).toEqual([]);
      expect(counts["runs that succeeded"]).toBe(6);
      expect(counts["live runs hit by a kill or freeze"]).toBeGreaterThan(0);
      expect(counts["model replies"]).toBeGreaterThan(0);
    });

    test("write nothing twice or unapproved, and miss nothing, under kills, server deaths and faults", async ({
      expect,
    }) => {
      const faults = { ...NO_DELAYS, kills: 2, serverDeaths: 0.06, modelFaults: 0.15 };
      const { counts, violations } = await runChaos({ seed: 2, trials: 8, ...faults });
      expect(violations).toEqual([]);
      expect(counts).toMatchObject({ trials: 8 });
      for (const row of [
        "live runs hit by a kill or freeze",
        "resumes by two processes at once",
        "server deaths before a write",
        "server deaths after a write",
        "429 replies",
        "500 replies",
        "approvals",
        "unknown outcomes settled as done",
        "unknown outcomes settled as retry",
      ])
        expect(counts[row], row).toBeGreaterThan(0);
    });

    test("write nothing twice through time-outs, long outages and reruns", async ({ expect }) => {
      const faults = { ...KILLS_ONLY, kills: 0, timeouts: 0.15, outages: 0.6, reruns: 1 };
      const { counts, violations } = await runChaos({ seed: 153, trials: 5, ...faults });
      expect(violations).toEqual([]);
      for (const row of [
        "time-outs before a write",
        "time-outs after a write",
        "long outages of the server",
        "long outages of the model",
        "reruns that succeeded",
        "repeats held, and rejected",
      ])
        expect(counts[row], row).toBeGreaterThan(0);
    });

    test.for([
      { lie: "retry", check: "write made twice", seed: 23 },
      { lie: "done", check: "success with a write missing", seed: 1 },
    ] as const)(
      "are caught when an unknown outcome is untruthfully settled as $lie",
      async ({ lie, check, seed }, { expect }) => {
        const { violations } = await runChaos({
          ...KILLS_ONLY,
          seed,
          trials: 1,
          kills: 0,
          serverDeaths: 1,
          lie,
        });
        expect(violations.map((violation) => violation.check)).toContain(check);
      },
    );
  });
