import { rmSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { fingerprint, loadOrganisation } from "../../src/org/load.js";
import { agent, company, faults, folder, load, skill, solo } from "./folder.js";

const weekly = `description: Weekly.
on:
  schedule:
    - { cron: "0 8 * * 1", timezone: Europe/Berlin }
inputs:
  to: { type: string, default: board@example.com }
notify: { webhook: "\${ALERT_URL}" }
steps:
  stock: { agent: operations/clerk, tool: data.query, with: { sql: select 1 } }
`;

describe("files", () => {
  test("become a director, agents, skills and graphs", async () => {
    const files = {
      ...company,
      "graphs/weekly.yml": weekly,
      "graphs/pipeline.ts": "?",
      "agents/README.md": "Hi",
    };
    const { organisation, settings, warnings } = await load(files, {
      env: { ALERT_URL: "https://h.example/a1" },
    });
    expect(warnings).toEqual([]);
    expect(organisation.director).toBe("director");
    expect(organisation.agents.director).toEqual({
      name: "director",
      description: "Does things.",
      instructions: "Be brief.",
      team: ["operations"],
      skills: [],
      tools: [],
      disallowedTools: [],
      mode: "loop",
    });
    expect(Object.keys(organisation.graphs)).toEqual(["weekly"]);
    expect(organisation.graphs.weekly).toMatchObject({
      schedules: [{ cron: "0 8 * * 1", timezone: "Europe/Berlin" }],
      notify: { webhook: "${ALERT_URL}" },
    });
    expect(settings.secrets).toEqual(["https://h.example/a1"]);
  });

  test.each<[string, (text: string) => string | Buffer]>([
    ["a BOM and CRLF", (text) => `\ufeff${text.replaceAll("\n", "\r\n")}`],
    ["UTF-16", (text) => Buffer.from(`\ufeff${text}`, "utf16le")],
    ["blank lines first and spaces last", (text) => `\n\n${text.replaceAll("\n", "  \n")}`],
  ])("read the same with %s", async (_, save) => {
    const files = { ...company, "graphs/weekly.yaml": weekly, ".env": "A=1\n" };
    const saved = await load(
      Object.fromEntries(Object.entries(files).map(([name, text]) => [name, save(text)])),
    );
    expect(saved.organisation).toEqual((await load(files)).organisation);
    expect(saved.settings.env).toEqual({ A: "1" });
  });

  test("an employee on no team is a warning, not a second director", async () => {
    const { organisation, warnings } = await load({ ...company, ...solo });
    expect(organisation.director).toBe("director");
    expect(warnings).toEqual([expect.stringContaining(`"solo" is on nobody's team`)]);
  });

  test("an agent's own graph is found beside it or in the folder, and not imported", async () => {
    const { organisation, settings } = await load({
      "agents/boss.md": agent("team: a, b"),
      "agents/a.md": agent("graph: ./a.ts:graph"),
      "agents/a.ts": "throw new Error()",
      "agents/b.md": agent("graph: ./graphs/b.ts"),
      "graphs/b.ts": "throw new Error()",
    });
    expect(organisation.agents.a!.graph).toBe(`${join(settings.dir, "agents/a.ts")}:graph`);
    expect(organisation.agents.b!.graph).toBe(`${join(settings.dir, "graphs/b.ts")}:default`);
  });

  test("names from Object.prototype are ordinary names", async () => {
    const { organisation } = await load({
      "agents/constructor.md": agent("team: [toString]"),
      "agents/toString.md": agent("skills: [valueOf]"),
      "skills/valueOf/SKILL.md": skill("valueOf"),
      "graphs/constructor.yaml": "steps: { constructor: { agent: toString, skill: valueOf } }",
    });
    expect(organisation.director).toBe("constructor");
    expect(Object.keys(organisation.graphs)).toEqual(["constructor"]);
    const missing = await faults({ "agents/a.md": agent("team: [constructor]") });
    expect(missing).toEqual([expect.stringContaining('There is no agent "constructor"')]);
  });

  test("anchors and merge keys work", async () => {
    const graph = "steps:\n  a: &base { template: x, retries: 2 }\n  b: { <<: *base, template: y }";
    const { organisation } = await load({ ...solo, "graphs/g.yaml": graph });
    expect(organisation.graphs.g!.steps.b).toEqual({ template: "y", retries: 2 });
  });
});

describe("skills", () => {
  const stock = {
    "skills/stock/SKILL.md": skill("stock"),
    "skills/stock/steps.yaml":
      "inputs: { sku: }\nsteps:\n  read: { tool: mcp__files__read, with: { path: '${{ inputs.sku }}' } }",
  };

  test("give their tools to an employee that lists none, and only to such a one", async () => {
    const grant = async (fields: string) =>
      (await load({ ...company, ...stock, "agents/clerk.md": agent(fields) })).organisation.agents.clerk!
        .tools;
    expect(await grant("skills: [sql-query, stock]")).toEqual(["data.query", "files.read"]);
    expect(await grant("skills: [sql-query]\ntools: []")).toEqual([]);
  });

  test("have their steps checked against each employee", async () => {
    const files = {
      ...stock,
      "agents/boss.md": agent("team: [a, b]"),
      "agents/a.md": agent("skills: [stock]"),
      "agents/b.md": agent("skills: [stock]\ntools: [data.query]"),
    };
    expect(await faults(files)).toEqual([
      'skills/stock/steps.yaml:3:17  b does not hold the tool "mcp__files__read". It belongs to a.',
    ]);
  });

  test("bundle their script and files, but no hidden file and no link to the outside", async () => {
    const dir = folder({
      "agents/solo.md": agent("skills: [count]"),
      "skills/count/SKILL.md": skill("count", "metadata:\n  entry: ./scripts/run.py"),
      "skills/count/scripts/run.py": "print(1)",
      "skills/count/inputs.yaml": "n: { type: integer, default: 3 }",
      "skills/count/.env": "KEY=1",
      "private.txt": "private",
    });
    symlinkSync(join(dir, "private.txt"), join(dir, "skills/count/notes.txt"));
    symlinkSync(join(dir, "skills"), join(dir, "skills/count/loop"));
    const { organisation, warnings } = await loadOrganisation({ dir, env: {} });
    const { entry, inputs, files } = organisation.skills.count!;
    expect({ entry, inputs }).toEqual({
      entry: "scripts/run.py",
      inputs: { n: { type: "integer", default: 3 } },
    });
    expect(Object.keys(files)).toEqual(["inputs.yaml", "scripts/run.py"]);
    expect(atob(files["scripts/run.py"]!)).toBe("print(1)");
    expect(warnings).toEqual([expect.stringContaining("notes.txt is not a file inside")]);
  });

  test("a broken one is a warning until an agent has it", async () => {
    const broken = { ...stock, "skills/stock/steps.yaml": "steps: 3" };
    const { organisation, warnings } = await load({ ...solo, ...broken });
    expect(organisation.skills).toEqual({});
    expect(warnings).toEqual([
      'skills/stock/steps.yaml:1:8  Left out: "steps" must be a map of `key: value`.',
    ]);
    expect(await faults({ ...broken, "agents/solo.md": agent("skills: stock") })).toHaveLength(1);
  });
});

describe("definitions in code", () => {
  test("take the place of files of the same name, even broken ones", async () => {
    const graph = { invoke: async () => "done" };
    const { organisation, hosted, warnings } = await load(
      { ...company, "agents/clerk.md": agent("mode: 3") },
      { agents: [{ name: "clerk", description: "Mine.", graph }] },
    );
    expect(organisation.agents.clerk).toMatchObject({ description: "Mine.", graph: "code" });
    expect(hosted.clerk).toBe(graph);
    expect(warnings).toEqual([]);
  });

  test("stand alone with read: false, and may name function tools and given models", async () => {
    const { organisation, settings, warnings } = await load(
      { ...company, ".env": "A=1", "cadre.yaml": "nonsense" },
      {
        read: false,
        toolNames: ["crm.find", "Read"],
        modelNames: ["sonnet"],
        agents: [
          {
            name: "solo",
            description: "d",
            model: "sonnet",
            skills: ["find"],
            tools: ["crm.*", "Read", "user.ask"],
          },
        ],
        skills: [{ name: "find", description: "d", steps: { a: { tool: "crm.find" } } }],
        graphs: [{ name: "g", steps: { a: { skill: "find", task: undefined } } }],
      },
    );
    expect(Object.values(organisation.agents)).toMatchObject([
      { model: "sonnet", tools: ["crm.*", "Read", "user.ask"] },
    ]);
    expect([settings.env, warnings]).toEqual([{}, []]);
  });

  test("are checked as files are", async () => {
    const agents: any = [{ name: "solo", description: "d", maxTurn: 3, skills: ["nope"] }];
    expect(await faults({}, { agents, config: { limits: { steps: 0 } } })).toEqual([
      'config.limits.steps  "steps" must be more than 0.',
      'agents[0].maxTurn  There is no key "maxTurn". Did you mean "maxTurns"?',
      'agents[0].skills[0]  There is no skill "nope". There are none.',
    ]);
  });
});

test("the fingerprint follows the organisation's files and no others", () => {
  const dir = folder({ ...company, "data/a.csv": "a" });
  const seen = new Set([fingerprint(dir)]);
  writeFileSync(join(dir, "data/a.csv"), "ab");
  expect(seen.has(fingerprint(dir))).toBe(true);
  for (const file of ["agents/clerk.md", "skills/sql-query/notes.txt", ".env", ".mcp.json", "cadre.yaml"]) {
    writeFileSync(join(dir, file), "changed");
    seen.add(fingerprint(dir));
  }
  rmSync(join(dir, "agents/director.md"));
  expect(seen.add(fingerprint(dir)).size).toBe(7);
});
