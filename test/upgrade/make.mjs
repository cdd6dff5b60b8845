// Has a built release leave the runs of cases.mjs in a store, and prints that store as SQL.
//
//   node test/upgrade/make.mjs RELEASE_FOLDER > test/upgrade/COMMIT.sqlite.sql
//   node test/upgrade/make.mjs RELEASE_FOLDER URL_OF_AN_EMPTY_DATABASE > test/upgrade/COMMIT.postgres.sql
//
// It needs `sqlite3` or `pg_dump` on the path.
import assert from "node:assert";
import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { pathToFileURL } from "node:url";
import { office, RUNS } from "./cases.mjs";

const [release, postgres] = process.argv.slice(2);
const load = (file) => import(pathToFileURL(resolve(release, "dist", file)).href);
const [{ openCadre, CadreError }, { scriptedModel }] = await Promise.all([
  load("index.js"),
  load("testing.js"),
]);

// The runs are dated in the past, so that their timers are due whenever they are opened.
const { now } = Date;
const shift = now() - Date.parse("2025-06-02T09:00:00Z");
Date.now = () => now() - shift;

const dir = mkdtempSync(join(tmpdir(), "cadre-upgrade-"));
const options = {
  ...office(dir, { writes: [], broken: true, CadreError }),
  database: postgres ?? "store.db",
};
for (const [id, { job, rerunOf, script = {}, status = "waiting" }] of Object.entries(RUNS)) {
  const cadre = await openCadre({ ...options, models: { default: scriptedModel(script) } });
  await (rerunOf ? cadre.rerun(rerunOf, { id }) : cadre.submit({ ...job, id }));
  const run = await cadre.resume(id);
  assert.equal(run.status, status, `${id}: ${run.error?.message}`);
  await cadre.close();
}

const output = (command, args, env) =>
  execFileSync(command, args, { encoding: "utf8", maxBuffer: 2 ** 26, env: { ...process.env, ...env } });
const asText = (_blob, hex) => `CAST('${Buffer.from(hex, "hex").toString().replaceAll("'", "''")}' AS BLOB)`;
const dump = postgres
  ? output("pg_dump", ["--rows-per-insert=1000", "--no-owner", "--schema=cadre", postgres], {
      PGOPTIONS: "-c bytea_output=escape",
    }).replace(/^(--|SET |\\|SELECT pg_catalog.set_config|$).*\n/gm, "")
  : output("sqlite3", [join(dir, "store.db"), ".dump"]).replace(/X'([0-9a-f]+)'/gi, asText);
console.log(`-- Made by make.mjs. Every later release must carry these runs on: never edit this file.`);
console.log(dump.replaceAll(dir, "/office").trim());
rmSync(dir, { recursive: true });
