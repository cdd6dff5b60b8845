import { readFileSync, rmSync, statSync, utimesSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { expect, test } from "vitest";
import { company } from "../company.js";
import { onPostgresOnly } from "../store/places.js";
import { database, fleet } from "./setup.js";

const WRITER = "---\ndescription: Writes.\ntools: [report.write, files.read, files.write]\n---\n";
const reportThenRead = `
inputs: { body: { type: string } }
steps:
  write: { tool: report.write, with: { title: Weekly, body: "\${{ inputs.body }}" } }
  pause: { ask: Go on?, needs: [write] }
  read: { tool: files.read, needs: [pause], with: { path: "\${{ steps.write.output.markdown }}" } }
`;
const noteThenRead = `
inputs: { body: { type: string } }
steps:
  write: { tool: files.write, with: { path: notes.txt, content: "\${{ inputs.body }}" } }
  pause: { ask: Go on?, needs: [write] }
  read: { tool: files.read, needs: [pause], with: { path: notes.txt } }
`;

const SCRIPT = `
import { writeFileSync } from "node:fs";
export default () => writeFileSync("big.bin", Buffer.alloc(65 * 2 ** 20)) ?? "Made.";
`;

onPostgresOnly("a run's files", () => {
  test("reports of one title from two workers stay apart, and are read from any machine", async () => {
    const { cadre, addWorker, submit, reaches } = await fleet(
      { weekly: reportThenRead },
      {},
      { "agents/clerk.md": WRITER },
    );
    const first = await addWorker();
    const north = await reaches(await submit("weekly", { inputs: { body: "North" } }), "waiting");
    first.process.kill("SIGKILL");
    await first.exited;
    rmSync(first.dir, { recursive: true });
    await addWorker();
    const south = await reaches(await submit("weekly", { inputs: { body: "South" } }), "waiting");

    for (const { pending } of [north, south])
      await cadre.decide(pending[0].id, { action: "answer", answer: "yes" });
    for (const [{ id }, body] of [
      [north, "North"],
      [south, "South"],
    ]) {
      const run = await reaches(id, "succeeded");
      expect(run.text).toContain(body);
      expect(run.warnings).toEqual([]);
      expect(run.files).toHaveLength(2);
      for (const file of run.files) {
        expect(file.startsWith(cadre.dir)).toBe(true);
        expect(readFileSync(file, "utf8")).toContain(body);
      }
    }
    expect(basename(north.files[0])).not.toBe(basename(south.files[0]));
  });

  test.each([
    { age: "older", seconds: -60, read: "from the run", warnings: [] },
    {
      age: "newer",
      seconds: 60,
      read: "already here",
      warnings: [expect.stringContaining("notes.txt has changed")],
    },
  ])(
    "the later write stands where a worker has an $age file of that name",
    async ({ seconds, read, warnings }) => {
      const options = { agents: undefined, database: await database() };
      const files = { "agents/clerk.md": WRITER, "graphs/note.yaml": noteThenRead };
      const [here, there] = [
        await company({}, { ...options, files }),
        await company({}, { ...options, files }),
      ];
      const { id, pending } = await here.cadre.run({
        graph: "note",
        inputs: { body: "from the run" },
        yes: true,
      });
      const theirs = join(there.dir, "notes.txt");
      writeFileSync(theirs, "already here");
      utimesSync(theirs, new Date(), Date.now() / 1000 + seconds);

      await there.cadre.decide(pending[0].id, { action: "answer", answer: "yes" });
      const run = await there.cadre.resume(id);
      expect(run.text).toContain(read);
      expect(run.warnings).toEqual(warnings);
      expect(readFileSync(run.files[0], "utf8")).toBe("from the run");
    },
  );

  test("a file too large to share is named in a warning", async () => {
    const files = {
      "agents/clerk.md": "---\ndescription: Makes.\nskills: [make]\n---\n",
      "skills/make/SKILL.md":
        "---\nname: make\ndescription: Makes a file.\nmetadata: { entry: scripts/run.js }\n---\n",
      "skills/make/scripts/run.js": SCRIPT,
      "cadre.yaml": "scripts: { trust: [make] }",
    };
    const { cadre } = await company({}, { agents: undefined, database: await database(), files });
    const run = await cadre.run({ skill: "make" });
    expect(run.warnings).toEqual([expect.stringMatching(/big.bin is larger than 64 MB/)]);
    expect(statSync(run.files[0]).size).toBe(65 * 2 ** 20);
  });
});
