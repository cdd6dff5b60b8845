import { readFileSync, renameSync, rmSync } from "node:fs";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { describe, expect, it, vi } from "vitest";
import { parse } from "yaml";
import { closing } from "../stand-ins/closing.js";
import { like, startModelServer } from "../stand-ins/model.js";
import { endpoint, filesOf, library } from "./knowledge-workspace.js";

const DOCUMENTS = {
  "chair.txt": "Aster Chair, is made by, Oakmere",
  "city.txt": "OAKMERE, ships from, Porto",
  "person.txt": "Tom Ashby, works for, Oakmere",
  "other.txt": "Halden, ships from, Ghent",
  "耳机.txt": "蓝桥电子, 供应, 蓝牙耳机",
  "陈.txt": "陈雨桐, 任职于, 蓝桥电子",
};
const ALL = { maxModelCalls: 100 };

function triple(passage: string) {
  const [source, relation, target] = passage.split(", ");
  return { entities: [{ name: source, type: "thing" }], relations: [{ source, relation, target }] };
}

async function withModel(documents: Record<string, string>, extract: (text: string) => unknown = triple) {
  const standIn = await endpoint(extract);
  const env = { KNOWLEDGE_MODEL: "scripted", KNOWLEDGE_MODEL_URL: standIn.url };
  return { standIn, env, ...(await library(documents, env)) };
}

async function built(documents: Record<string, string> = DOCUMENTS) {
  const workspace = await withModel(documents);
  await workspace.ask("graph_build", ALL);
  return workspace;
}

const chain = (count: number) =>
  Object.fromEntries(Array.from({ length: count }, (_, n) => [`${100 + n}.txt`, `N${n}, feeds, N${n + 1}`]));

describe("building the graph", () => {
  it("does without JSON mode where that is refused", async () => {
    const answer = like("anthropic", () => ({ json: triple(DOCUMENTS["chair.txt"]) }));
    const { url } = await closing(startModelServer(answer));
    const env = { KNOWLEDGE_MODEL: "small", KNOWLEDGE_MODEL_URL: url };
    const { ask } = await library({ "chair.txt": DOCUMENTS["chair.txt"] }, env);
    expect(await ask("graph_build", { maxModelCalls: 1 })).toMatchObject({
      remaining: { extractionCalls: 0 },
    });
  });

  it("states its calls beforehand, keeps to a budget and pays for nothing twice", async () => {
    const { ask, open, standIn } = await withModel(DOCUMENTS);
    expect(await ask("graph_estimate")).toMatchObject({ extractionCalls: 6, maxModelCalls: 56 });
    expect(standIn.keys.size).toBe(0);
    expect(await ask("graph_build", { maxModelCalls: 4 })).toMatchObject({
      complete: false,
      modelCalls: 4,
      remaining: { extractionCalls: 2 },
    });
    expect(await (await open()).ask("graph_build", ALL)).toMatchObject({ complete: true, modelCalls: 4 });
    expect(await ask("graph_build", ALL)).toMatchObject({ complete: true, modelCalls: 0 });
    expect(standIn.extracted.sort()).toEqual(Object.values(DOCUMENTS).sort());
    expect(standIn.summarised).toHaveLength(2);
  });

  it("refuses a second build, and resumes after the first is killed", async () => {
    let hang = true;
    const { dir, env, ask, standIn } = await withModel(chain(12), (text) =>
      hang && standIn.extracted.length > 5 ? new Promise(() => {}) : triple(text),
    );
    const args = ["dist/servers/main.js", "knowledge", dir];
    const child = new StdioClientTransport({ command: process.execPath, args, env });
    const client = new Client({ name: "test", version: "1" });
    await client.connect(child);
    const build = client.callTool({ name: "graph_build", arguments: ALL }).catch(() => "killed");
    try {
      // Five have been answered, and four more are in flight.
      await vi.waitUntil(() => standIn.extracted.length === 9, 40_000);
      await expect(ask("graph_build", ALL)).rejects.toThrow(/Another build/);
    } finally {
      process.kill(child.pid!, "SIGKILL");
    }
    expect(await build).toBe("killed");
    hang = false;
    expect((await ask("graph_estimate")).extractionCalls).toBe(7);
    expect((await ask("graph_build", ALL)).complete).toBe(true);
    expect(standIn.extracted).toHaveLength(9 + 7);
  });

  it("stops early when the endpoint refuses everything", async () => {
    const { ask, standIn } = await withModel(chain(40));
    standIn.status = 401;
    await expect(ask("graph_build", ALL)).rejects.toThrow(/build stopped.*401/);
    expect(standIn.requests).toBeLessThanOrEqual(8);
    standIn.status = 200;
    expect((await ask("graph_build", ALL)).complete).toBe(true);
  });

  it("names passages that always fail, and is not held up by them", async () => {
    const bad = Object.fromEntries(Array.from({ length: 9 }, (_, n) => [`0${n}.txt`, `Bad ${n}`]));
    const { call, ask } = await withModel({ ...bad, ...chain(4) }, (text) =>
      text.startsWith("Bad") ? "Sorry." : `\`\`\`json\n${JSON.stringify(triple(text))}\n\`\`\``,
    );
    await call("graph_build", ALL);
    const { complete, failures, remaining } = await ask("graph_build", ALL);
    expect([complete, remaining.extractionCalls, failures.length]).toEqual([false, 9, 9]);
    expect(failures.sort()[0]).toMatch(/00\.txt, line 1: .*not the JSON/);
    expect(await ask("communities")).toMatchObject({ unsummarised: 0, passagesNotInGraph: 9 });
  });

  it("says what is missing without a model or a graph", async () => {
    const { ask } = await library({});
    expect(await ask("graph_estimate")).toMatchObject({ maxModelCalls: 0, model: null });
    await expect(ask("graph_build", ALL)).rejects.toThrow(/Set KNOWLEDGE_MODEL/);
    await expect(ask("neighbours", { entity: "x" })).rejects.toThrow(/graph is empty/);
  });
});

describe("asking the graph", () => {
  it("gives an entity's neighbourhood with sources", async () => {
    const { ask } = await built();
    expect((await ask("neighbours", { entity: "aster" })).relations).toMatchObject([
      { relation: "is made by", sources: [{ file: "data/documents/chair.txt", place: "line 1" }] },
    ]);
    expect((await ask("neighbours", { entity: "Aster Chair", hops: 2 })).relations).toHaveLength(3);
    expect((await ask("neighbours", { entity: "蓝桥" })).relations).toHaveLength(2);
    await expect(ask("neighbours", { entity: "Haldn" })).rejects.toThrow('Did you mean "Halden"');
  });

  it("keeps apart names that differ by a sign, and takes any word as a name", async () => {
    const { ask } = await built({ "a.txt": "C++, has, constructor", "b.txt": "C#, has, __proto__" });
    expect((await ask("neighbours", { entity: "c++" })).relations).toMatchObject([{ target: "constructor" }]);
  });

  it("gives the paths between two entities, against the arrows too", async () => {
    const { ask } = await built();
    expect((await ask("paths", { from: "Aster Chair", to: "Tom Ashby" })).paths).toMatchObject([
      [{ relation: "is made by" }, { relation: "works for", sources: [{ place: "line 1" }] }],
    ]);
    expect((await ask("paths", { from: "Porto", to: "Ghent" })).paths).toEqual([]);
  });

  it("gives the summary that fits a query", async () => {
    const { ask } = await built();
    const best = async (query: string) => (await ask("communities", { query, limit: 1 })).communities[0];
    expect((await best("耳机")).entities[0]).toBe("蓝桥电子");
    expect((await best("Porto")).summary).toContain("Tom Ashby works for");
    expect((await best("Porto")).sources).toHaveLength(3);
  });

  it("finds a second passage that shares no word with the question", async () => {
    const { ask, search } = await built();
    const query = "Which city does the Aster Chair leave?";
    expect(filesOf(await search(query))).not.toContain("person.txt");
    expect(filesOf(await ask("graph_search", { query }))).toEqual(["chair.txt", "city.txt", "person.txt"]);
    expect((await ask("graph_search", { query: "Halden和蓝桥电子的城市" })).entities).toEqual([
      "Halden",
      "蓝桥电子",
    ]);
  });

  it("follows a renamed document, and serves nothing from a deleted one", async () => {
    const { ask, path } = await built();
    renameSync(path("chair.txt"), path("seat.txt"));
    rmSync(path("person.txt"));
    const around = await ask("neighbours", { entity: "Oakmere" });
    expect(around.passagesNotInGraph).toBe(0);
    expect(JSON.stringify(around)).toContain("seat.txt");
    const summaries = await ask("communities");
    expect(summaries.unsummarised).toBe(1);
    expect(JSON.stringify([around, summaries])).not.toContain("Ashby");
  });
});

it("gives the librarian only tools that exist and are read-only", async () => {
  const { tools } = await library({});
  const readOnly = tools
    .filter((tool) => tool.annotations?.readOnlyHint)
    .map(({ name }) => `knowledge.${name}`);
  const granted = parse(readFileSync("agents/librarian.md", "utf8").split("---")[1]).tools;
  expect(granted).toContain("knowledge.search");
  expect(readOnly).toEqual(expect.arrayContaining(granted));
  expect(readOnly).not.toContain("knowledge.graph_build");
});
