// Keeps docs/maintaining.md true of the source.
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { openCadre } from "../../src/index.js";
import { openStore } from "../../src/store/open.js";
import { scriptedModel } from "../../src/testing.js";
import { call } from "../company.js";
import { agent, folder } from "../org/folder.js";
import { ROOT } from "../starter/starter.js";

const read = (path: string) => readFileSync(join(ROOT, path), "utf8");
const PAGE = read("docs/maintaining.md");
const spansIn = (text: string) => [...text.matchAll(/`([^`\n]+)`/g)].map(([, span]) => span);
const section = (heading: string) => PAGE.split(/^## /m).find((part) => part.startsWith(heading));
const firstColumn = (heading: string) =>
  spansIn(
    section(heading)
      .match(/^\| `[^|]+/gm)
      .join(),
  );

const SOURCES = (readdirSync(join(ROOT, "src"), { recursive: true }) as string[]).filter((file) =>
  file.endsWith(".ts"),
);

test("every file that the page names exists, and declares what the page says it does", () => {
  const named = spansIn(PAGE).flatMap((span) => {
    const [, file, name] = /^([\w/.-]+\.(?:ts|md|json))(?::(\w+))?$/.exec(span) ?? [];
    return file ? { span, name, path: /^(test|docs|schemas)\//.test(file) ? file : `src/${file}` } : [];
  });
  const declares = (path: string, name: string) =>
    new RegExp(`\\b(function\\*?|class|interface|const|async) ${name}\\b`).test(read(path));
  const gone = named.filter(
    ({ path, name }) => !existsSync(join(ROOT, path)) || (name && !declares(path, name)),
  );
  expect(gone.map(({ span }) => span)).toEqual([]);
  expect(named.length).toBeGreaterThan(50);
});

test("every name that the page gives without a file is in the source", () => {
  const words = new Set(SOURCES.flatMap((file) => read(`src/${file}`).match(/\w+/g)));
  const names = spansIn(PAGE).filter((span) => /^(?!CADRE_TEST_)\w*[A-Z]\w*$/.test(span));
  expect(names).toContain("shapeFault");
  expect(names.filter((name) => !words.has(name))).toEqual([]);
});

test("the page lists every folder, and every reason for a halt in its order", () => {
  const parts = firstColumn("The folders").map((part) => part.replace(/\/$/, ""));
  expect(parts.sort()).toEqual(readdirSync(join(ROOT, "src")).sort());
  const reasons = /REASONS = (\[.*\])/.exec(read("src/journal/halt.ts"))[1];
  expect(firstColumn("Halts")).toEqual(JSON.parse(reasons));
});

test("the page names every file that knows the kind of step which it says to copy", () => {
  const knowing = SOURCES.filter(
    (file) =>
      !file.startsWith("servers") &&
      /\b(step|inner)\.fail\b|"fail"[\];]|[{,] fail[,:]/.test(read(`src/${file}`)),
  );
  expect(knowing).toContain("core/plan.ts");
  expect(knowing.filter((file) => !section("Adding a kind of step").includes(file))).toEqual([]);
});

test("the request that the page follows leaves the records that it shows", async () => {
  const dir = folder({
    "agents/owner.md": agent("team: [buyer]"),
    "agents/buyer.md": agent("tools: [pantry.order]"),
  });
  const model = scriptedModel({
    owner: [{ json: { steps: [{ do: "Order flour.", agent: "buyer" }] } }],
    buyer: [call("pantry.order", {}), "Ordered."],
  });
  const order = {
    name: "pantry.order",
    description: "Orders.",
    input: { type: "object" },
    run: () => "Done.",
  };
  const cadre = await openCadre({ dir, env: {}, models: { default: model }, tools: [order] });
  onTestFinished(() => cadre.close());
  const { id, pending } = await cadre.run("Order flour.");
  await cadre.decide(pending[0].id, { action: "approve" });
  expect((await cadre.resume(id)).status).toBe("succeeded");
  model.assertDone();

  const store = await openStore({ dir });
  onTestFinished(() => store.close());
  expect([...(await store.records(id)).keys()]).toEqual(expect.arrayContaining(firstColumn("Scopes")));
});
