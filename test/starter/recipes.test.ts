import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import readWorkbook from "read-excel-file/node";
import { expect, test } from "vitest";
import { call, plan } from "../company.js";
import { ROOT, starter, succeeded } from "./starter.js";

const read = (path: string) => readFileSync(join(ROOT, path), "utf8");
const PAGE = read("docs/recipes.md");

test("each recipe's command names a real graph or skill, with the inputs that it takes", async () => {
  const { organisation } = (await starter()).cadre;
  const commands = [...PAGE.matchAll(/^cadre run (?:--agent (\S+) )?--(graph|skill) (\S+)(.*)/gm)];
  for (const [, agent, kind, name, rest] of commands) {
    const { inputs } = organisation[`${kind}s`][name];
    const given = [...rest.matchAll(/--input "?(\w+)=/g)].map(([, input]) => input);
    const required = Object.keys(inputs).filter((input) => inputs[input].default === undefined);
    expect(Object.keys(inputs)).toEqual(expect.arrayContaining(given));
    expect(given).toEqual(expect.arrayContaining(required));
    if (agent) expect(organisation.agents[agent].skills).toContain(name);
  }
  expect(commands.map((command) => command[3])).toEqual(
    expect.arrayContaining(Object.keys(organisation.graphs)),
  );
});

test("the page's files load, and its links lead somewhere", async () => {
  const blocks = [...PAGE.matchAll(/^```\w+ file=(\S+)\n(.*?)^```/gms)];
  const { cadre } = await starter({
    files: Object.fromEntries(blocks.map(([, path, text]) => [path, text])),
  });
  expect(cadre.organisation.agents.picker.tools).toEqual(["warehouse.*"]);
  const links = [...PAGE.matchAll(/\]\(([^)#]+)/g)].map(([, path]) => path);
  expect(links.filter((path) => !existsSync(join(ROOT, "docs", path)))).toEqual([]);
});

test("the schedule in each graph's comment works once its # is removed", async () => {
  const paths = readdirSync(join(ROOT, "graphs")).flatMap((name) =>
    name.endsWith(".yaml") ? `graphs/${name}` : [],
  );
  const files = paths.map((path) => [path, read(path).replace(/^# (?=on:|permissions:)/gm, "")]);
  const { cadre } = await starter({ files: Object.fromEntries(files) });
  expect([...(await cadre.schedules()), ...(await cadre.triggers())]).toHaveLength(paths.length);
});

test("export the audio products to Excel", async () => {
  const script = {
    director: [
      plan([
        { id: "audio", agent: "operations", task: "List the audio products." },
        { agent: "communications", task: "Export them to Excel.", needs: ["audio"] },
      ]),
    ],
    operations: [
      plan([
        { agent: "stock-clerk", task: "List them.", skill: "stock-report", with: { category: "audio" } },
      ]),
    ],
    communications: [plan([{ agent: "report-writer", task: "Export them to Excel." }])],
    "report-writer": [
      call("report.export", { name: "audio.xlsx", table: "${{ inputs.audio }}" }),
      "Exported.",
    ],
  };
  const { cadre } = await starter({ script });
  const { files } = succeeded(await cadre.run("Export the audio products to Excel."));
  const [{ data }] = await readWorkbook(files[0]);
  expect(data.map(([sku]) => sku)).toEqual(["sku", "AU-504", "AU-502", "AU-503", "AU-501"]);
});
