// Unchanged skills that use the usual libraries. Installing needs a registry, so CADRE_TEST_PACKAGES=1 turns it on.
import { cpSync, existsSync } from "node:fs";
import { basename, join } from "node:path";
import mammoth from "mammoth";
import readWorkbook from "read-excel-file/node";
import { describe, expect, test } from "vitest";
import { sandboxWorks } from "../../src/servers/sandbox.js";
import { call } from "../company.js";
import { bash, maker, skillWith } from "./maker.js";

describe.runIf(process.env.CADRE_TEST_PACKAGES === "1" && sandboxWorks())("skills with packages", () => {
  test("make a workbook and a letter, each with its own scripts/make.py", async () => {
    const { cadre, dir, seen } = await maker(
      [
        call("use_skill", { name: "spreadsheet" }),
        bash("python3 scripts/make.py data/sales.csv sales.xlsx"),
        call("use_skill", { name: "letter" }),
        bash("printf 'Dear Ada,\\n销售额见附件。\\n' | python scripts/make.py letter.docx"),
      ],
      { "data/sales.csv": "region,amount\nNorth,10.5\n华南,4\n" },
      "tools: [Read, Bash]\nskills: [spreadsheet, letter]",
    );
    cpSync(join(import.meta.dirname, "office"), join(dir, ".claude/skills"), { recursive: true });
    await cadre.reload();
    expect(await cadre.install()).toEqual([
      { skill: "letter", packages: ["python-docx"] },
      { skill: "spreadsheet", packages: ["openpyxl>=3.1,<4"] },
    ]);
    expect((await cadre.check()).needs.flatMap(({ lacks }) => lacks)).toEqual([]);

    const run = await cadre.run("Make the workbook and its letter.");
    expect(
      run.files.map((file) => basename(file)),
      seen(),
    ).toEqual(["sales.xlsx", "letter.docx"]);
    const [{ data }] = await readWorkbook(run.files[0]);
    expect(data.slice(0, 3)).toEqual([
      ["region", "amount"],
      ["North", 10.5],
      ["华南", 4],
    ]);
    const { value } = await mammoth.extractRawText({ path: run.files[1] });
    expect(value.trim().split(/\n+/)).toEqual(["Dear Ada,", "销售额见附件。", "With kind regards"]);
    expect(existsSync(join(dir, "sales.xlsx"))).toBe(false);
  }, 600_000);

  test("find their npm packages from an ES module, from CommonJS and from an entry script", async () => {
    const dependencies = JSON.stringify({ dependencies: { ms: "^2.1.3" } });
    const { cadre, seen } = await maker(
      [
        call("use_skill", { name: "time" }),
        bash(`node scripts/a.mjs; node -p 'require("ms")("2s")'`),
        call("use_skill", { name: "entry" }),
      ],
      {
        ...skillWith("time", {
          "package.json": dependencies,
          "scripts/a.mjs": 'import ms from "ms"; console.log(ms("1h"));',
        }),
        ...skillWith(
          "entry",
          { "package.json": dependencies, "run.js": 'import ms from "ms"; export default () => ms("1m");' },
          "metadata: { entry: run.js }",
        ),
      },
      "tools: [Bash]\nskills: [time, entry]",
    );
    expect((await cadre.check()).warnings).toContain("The skill time lacks ms. Run `cadre install time`.");
    await cadre.install();
    await cadre.run("Go.");
    expect(seen()).toMatch(/3600000\n2000.*60000/s);
  }, 600_000);
});
