import { execFileSync } from "node:child_process";
import { existsSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { pageOnCall } from "../../docs/examples/in-code.js";
import { openCadre } from "../../src/index.js";
import { scriptedModel } from "../../src/testing.js";
import { call, plan } from "../company.js";
import { folder } from "../org/folder.js";
import { ROOT, starterFolder } from "../starter/starter.js";

const read = (path: string) => readFileSync(join(ROOT, path), "utf8");
const DOCS = readdirSync(join(ROOT, "docs")).flatMap((name) => (name.endsWith(".md") ? `docs/${name}` : []));
const PAGES = ["README.md", "bench/README.md", ...DOCS];
const prose = (page: string) => read(page).replace(/^```.*?^```/gms, "");

const anchorsOf = (page: string) =>
  [...prose(page).matchAll(/^#+ (.*)/gm)].map(([, heading]) =>
    heading
      .toLowerCase()
      .replace(/[^\p{L}\p{N} _-]/gu, "")
      .replaceAll(" ", "-"),
  );

test.each(PAGES)("%s links to what exists, and shows its example files as they are", (page) => {
  const links = [...prose(page).matchAll(/\]\((?!https?:)([^)#]*)#?([^)]*)\)/g)];
  const broken = links.filter(([, path, anchor]) => {
    const target = path ? join(dirname(page), path) : page;
    return !existsSync(join(ROOT, target)) || (anchor && !anchorsOf(target).includes(anchor));
  });
  expect(broken.map(([link]) => link)).toEqual([]);
  for (const [, file, code] of read(page).matchAll(/^```ts from=(\S+)\n(.*?)^```/gms))
    expect(read(file)).toContain(code);
});

test("the README lists every page", () => {
  expect(DOCS.filter((page) => !read("README.md").includes(`(${page})`))).toEqual([]);
});

test("the README's program, and its sample of the report, are true of a new company", () => {
  const cwd = folder({});
  const node = (...args: string[]) =>
    execFileSync(process.execPath, args, { cwd, encoding: "utf8", stdio: "pipe" });
  const cli = join(ROOT, "dist/cli/main.js");
  node(cli, "init", "company");
  const printed = node("--import", import.meta.resolve("tsx"), join(ROOT, "docs/examples/library.ts"));
  expect(printed).toMatch(/^succeeded .*weekly-report/s);
  const sample = /^```text\n(.*?)^```/ms.exec(read("README.md"))[1];
  expect(node(cli, "run", "--graph", "weekly-report", "--dir", "company")).toContain(sample);
});

test("the README's agent joins the starter company", async () => {
  const [, file, text] = /^```markdown file=(\S+)\n(.*?)^```/ms.exec(read("README.md"));
  const dir = starterFolder({ [file]: text });
  writeFileSync(
    join(dir, "agents/operations.md"),
    read("agents/operations.md").replace("team: [", "team: [buyer, "),
  );
  const { organisation } = await openCadre({ dir, env: {} });
  expect(organisation.agents.buyer.tools).toEqual(["data.query"]);
});

test("the library page's organisation pages once, after its approval", async () => {
  const pages: string[] = [];
  const script = {
    director: [plan([{ agent: "pager" }])],
    pager: [call("ops.page", { text: "Down." }), "Paged."],
  };
  const run = await pageOnCall(scriptedModel(script), (text) => pages.push(text));
  expect([run.output, run.decisions.length, pages]).toEqual(["Paged.", 1, ["Down."]]);
});

test.each([
  [{ permissions: { deny: ["*"] } }, "go under `config`"],
  [{ dir: ROOT, tools: [{ name: "a.b", description: "", schema: {}, run() {} }] }, "Name it `input`"],
])("openCadre refuses a setting that it would ignore (%#)", async (options, message) => {
  await expect(openCadre(options as any)).rejects.toThrow(message);
});
