import { randomBytes } from "node:crypto";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { keys } from "../../src/journal/kinds.js";
import { Records } from "../../src/journal/records.js";
import { mail, office } from "../scenarios/setup.js";
import { makePlace, onBothStores } from "../store/places.js";

/** Chinese characters at random, which PostgreSQL cannot compress to fit its index. */
const chinese = (length: number) =>
  String.fromCharCode(
    ...[...new Uint16Array(randomBytes(2 * length).buffer)]
      .slice(0, length)
      .map((n) => 0x4e00 + (n % 20_000)),
  );

onBothStores("long names", (kind) => {
  test("a long warning and a long `once` key are stored, and found again after a pause", async () => {
    const place = await makePlace(kind);
    onTestFinished(() => place.remove());
    const warning = chinese(1200);
    const { start, decide } = await office({
      database: kind === "sqlite" ? join(place.options.dir, "store.db") : place.options.database,
      intercept: async (_call, proceed) => ({ ...(await proceed()), warnings: [warning] }),
      steps: { first: mail({ n: 1 }), second: mail({ n: 2 }, { needs: "first", once: chinese(500) }) },
    });
    const run = await decide(await decide(await start()));
    expect(run).toMatchObject({ status: "succeeded", warnings: [`post.send: ${warning}`] });
    const stored = await place.sql("SELECT key FROM cadre.records");
    expect(Math.max(...stored.map(({ key }) => key.length))).toBeLessThan(100);
  });
});

test("a long key of the first release is read, until a newer value takes its place", () => {
  const name = "k".repeat(300);
  const old: [string, any] = [`!tries:${name}`, [{ scope: "old" }]];
  const newer: [string, any] = [keys.onceTries(name), [{ scope: "new" }]];
  const read = (...stored: [string, any][]) => new Records(new Map(stored)).get(keys.onceTries(name));
  expect([read(old), read(old, newer), read(newer, old)]).toEqual([old[1], newer[1], newer[1]]);
});

test("keys are spelt only in kinds.ts, effects are kept only by effects/, and only the gate calls tools in a run", () => {
  const src = join(import.meta.dirname, "../../src");
  const filesWith = (pattern: RegExp) =>
    (readdirSync(src, { recursive: true }) as string[])
      .filter((file) => file.endsWith(".ts") && pattern.test(readFileSync(join(src, file), "utf8")))
      .map((file) => file.replaceAll("\\", "/"))
      .sort();
  const tags = Object.values(keys).flatMap(({ tag }) => tag || []);
  expect(filesWith(new RegExp(`["\`})]!(${tags.join("|")})[:"\`]`))).toEqual([]);
  expect(filesWith(/run\.effects\.(get|set)/)).toEqual([
    "effects/gate.ts",
    "effects/ledger.ts",
    "effects/outcomes.ts",
    "effects/send.ts",
  ]);
  expect(filesWith(/run\.tools\.call\(/)).toEqual(["effects/send.ts"]);
});
