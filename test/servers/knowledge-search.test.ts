import { existsSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { DatabaseSync } from "@photostructure/sqlite";
import { describe, expect, it } from "vitest";
import { endpoint, filesOf, library } from "./knowledge-workspace.js";

const DOCUMENTS = {
  "a.txt": "A refund takes five days.",
  "b.txt": "The lorry comes at seven, with part GC-220.",
  "c.txt": "Holiday is booked with my manager.",
};
const notes = (count: number) =>
  Object.fromEntries(Array.from({ length: count }, (_, n) => [`${n}.txt`, `Note ${n}`]));

async function withEmbeddings(documents: Record<string, string>, env = {}) {
  const standIn = await endpoint();
  const settings = { KNOWLEDGE_EMBEDDINGS: "scripted", KNOWLEDGE_EMBEDDINGS_URL: standIn.url, ...env };
  return { standIn, ...(await library(documents, settings)) };
}

describe("full-text search", () => {
  it("is all there is until an embedding model is named, and says so", async () => {
    const standIn = await endpoint();
    const { search } = await library(DOCUMENTS, { OPENAI_BASE_URL: standIn.url, OPENAI_API_KEY: "k" });
    const found = await search("refunds");
    expect(found).toMatchObject({ mode: "full-text", notice: expect.stringMatching(/KNOWLEDGE_EMBEDDINGS/) });
    expect(filesOf(found)).toEqual(["a.txt"]);
    expect(standIn.keys.size).toBe(0);
  });

  it("finds Chinese words, and Latin ones among them", async () => {
    const { search } = await library({ "a.txt": "ＵＳＢ扩展坞的保修期为两年。", "b.txt": "保安在修门。" });
    for (const query of ["保修", "坞", "usb"]) expect(filesOf(await search(query))[0]).toBe("a.txt");
  });

  it("reads nothing in a query as syntax", async () => {
    const { search } = await library(DOCUMENTS);
    for (const query of ['"refund', "NOT refund*", "words:refund; --", "NEAR(refund)"]) {
      expect(filesOf(await search(query))).toEqual(["a.txt"]);
    }
    for (const query of ["?!", "\u0301"]) expect((await search(query)).passages).toEqual([]);
  });
});

describe("the index", () => {
  it("is not made until a tool is called, and may be empty", async () => {
    const { dir, search } = await library({});
    expect(existsSync(join(dir, ".cadre"))).toBe(false);
    expect(await search("anything")).toMatchObject({ passages: [], documents: 0 });
  });

  it("reads only what changed, across restarts", async () => {
    const { ask, open, write, path } = await library(DOCUMENTS);
    expect(await ask("index")).toMatchObject({ read: 3, passages: 3 });
    write("a.txt", "A refund takes fourteen days.");
    rmSync(path("b.txt"));
    const later = await open();
    expect(await later.ask("index")).toMatchObject({ read: 1, removed: 1, documents: 2 });
    expect(await later.ask("index")).toMatchObject({ read: 0, removed: 0 });
    expect(filesOf(await later.search("five lorry"))).toEqual([]);
    expect(filesOf(await later.search("fourteen"))).toEqual(["a.txt"]);
  });

  it("is shared by two servers at once", async () => {
    const first = await library(notes(30));
    const both = await Promise.all([first, await first.open()].map(({ ask }) => ask("index")));
    expect(both).toMatchObject([{ passages: 30 }, { passages: 30 }]);
  });

  it("reports rising progress through indexing and embedding", async () => {
    const { client } = await withEmbeddings(notes(50));
    const seen: any[] = [];
    const onprogress = (progress: unknown) => seen.push(progress);
    await client.callTool({ name: "search", arguments: { query: "note" } }, undefined, { onprogress });
    expect(seen.map(({ message }) => message)).toEqual(
      expect.arrayContaining(["Indexing documents: 50 of 50", "Embedding passages: 50 of 50"]),
    );
    expect(seen.every(({ progress }, n) => n === 0 || progress > seen[n - 1].progress)).toBe(true);
  });

  it("stops when cancelled and carries on from there", async () => {
    const { client, ask } = await library(notes(30));
    const stop = new AbortController();
    const options = { signal: stop.signal, onprogress: () => stop.abort() };
    await expect(client.callTool({ name: "index", arguments: {} }, undefined, options)).rejects.toThrow();
    const { read, documents } = await ask("index");
    expect(documents).toBe(30);
    expect(read).toBeGreaterThan(0);
    expect(read).toBeLessThan(30);
  });

  it("says what to do when it is damaged or from a newer release", async () => {
    const { dir, ask, close, open } = await library(DOCUMENTS);
    await ask("index");
    await close();
    const file = join(dir, ".cadre/knowledge/index.db");
    const index = new DatabaseSync(file);
    index.exec("pragma user_version = 99");
    index.close();
    await expect((await open()).ask("index")).rejects.toThrow(/newer release/);
    writeFileSync(file, "not a database".repeat(20));
    await expect((await open()).ask("index")).rejects.toThrow(/index\.db.*Deleting it/);
  });

  it.each([
    [{ KNOWLEDGE_MAX_MB: "lots" }, /KNOWLEDGE_MAX_MB is "lots"/],
    [{ KNOWLEDGE_EMBEDDINGS: "small" }, /Set KNOWLEDGE_EMBEDDINGS_URL/],
  ])("names the wrong setting in %o", async (env, message) => {
    await expect((await library({}, env)).search("x")).rejects.toThrow(message);
  });
});

describe("search with an embedding endpoint", () => {
  it("finds by meaning and by word", async () => {
    const { search } = await withEmbeddings(DOCUMENTS);
    expect(filesOf(await search("money back", { mode: "full-text" }))).toEqual([]);
    expect(filesOf(await search("money back", { mode: "vector" }))[0]).toBe("a.txt");
    const fused = await search("GC-220");
    expect([fused.mode, fused.notice, filesOf(fused)[0]]).toEqual(["fused", undefined, "b.txt"]);
  });

  it("gives a match on one stray word less say than a match in meaning", async () => {
    const { search } = await withEmbeddings(DOCUMENTS);
    const found = await search("can I get my money back");
    expect(filesOf(found).slice(0, 2)).toEqual(["a.txt", "c.txt"]);
    expect(found.passages[0].score).toBeGreaterThan(2 * found.passages[1].score);
  });

  it("embeds each passage once, through parallel calls, a rename and an edit elsewhere", async () => {
    const { search, standIn, path, write } = await withEmbeddings({ "a.md": "# One\nx\n# Two\ny" });
    await Promise.all([search("?"), search("?")]);
    renameSync(path("a.md"), path("b.md"));
    await search("?");
    write("b.md", "# One\nx\n# Two\nz");
    await search("?");
    const passages = standIn.embedded.filter((text) => text !== "?");
    expect(passages.map((text) => text.at(-1)).sort()).toEqual(["x", "y", "z"]);
  });

  it("falls back to full-text while the endpoint refuses, without showing the key", async () => {
    const { search, standIn } = await withEmbeddings(DOCUMENTS, { KNOWLEDGE_EMBEDDINGS_KEY: "sesame" });
    standIn.status = 401;
    const found = await search("refund");
    expect([found.mode, filesOf(found)]).toEqual(["full-text", ["a.txt"]]);
    expect(found.notice).toContain("401 Refused Bearer [key]");
    standIn.status = 200;
    expect((await search("refund")).mode).toBe("fused");
  });

  it("sends the shared key to no other address", async () => {
    const { search, standIn } = await withEmbeddings(DOCUMENTS, { OPENAI_API_KEY: "shared" });
    await search("refund");
    expect([...standIn.keys]).toEqual(["Bearer none"]);
  });

  it("embeds again when the model behind a name changes", async () => {
    const { search, standIn } = await withEmbeddings(DOCUMENTS);
    await search("truck");
    standIn.padding = [0.1, 0.1];
    expect((await search("truck")).notice).toMatch(/changed size/);
    expect(filesOf(await search("truck"))[0]).toBe("b.txt");
  });
});

describe.runIf(process.env.CADRE_TEST_MODELS === "1")("a real local model (CADRE_TEST_MODELS=1)", () => {
  it("finds passages that share no word with the question, by name or from a folder", async () => {
    const { dir, search, open } = await library(DOCUMENTS, {
      KNOWLEDGE_EMBEDDINGS: "local:Xenova/all-MiniLM-L6-v2",
    });
    const folder = join(dir, ".cadre/knowledge/models/Xenova/all-MiniLM-L6-v2");
    const offline = await open({ KNOWLEDGE_EMBEDDINGS: `local:${folder}` });
    for (const [query, file] of Object.entries({
      "getting money back": "a.txt",
      "truck arrival time": "b.txt",
      "vacation request": "c.txt",
    })) {
      expect(filesOf(await search(query, { mode: "full-text" }))).toEqual([]);
      for (const found of [await search(query), await offline.search(query)]) {
        expect([found.mode, filesOf(found)[0]]).toEqual(["fused", file]);
      }
    }
  }, 300_000);

  const CHINESE = {
    ...DOCUMENTS,
    "d.txt": "依法登记结婚的员工享有十天婚假。",
    "e.txt": "报废的锂电池须交由回收商处理。",
  };

  it("searches Chinese by words alone if it knows only English, and says so", async () => {
    const { search } = await library(CHINESE, { KNOWLEDGE_EMBEDDINGS: "local:Xenova/all-MiniLM-L6-v2" });
    const found = await search("婚假有几天");
    expect([found.mode, filesOf(found)[0]]).toEqual(["full-text", "d.txt"]);
    expect(found.notice).toContain("multilingual");
  }, 300_000);

  it("searches across languages with a multilingual model that has no 8-bit weights", async () => {
    const model = "local:sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2";
    const { search } = await library(CHINESE, { KNOWLEDGE_EMBEDDINGS: model });
    for (const [query, file] of Object.entries({ "recycling batteries": "e.txt", 怎么退款: "a.txt" })) {
      const found = await search(query);
      expect([found.mode, filesOf(found)[0]]).toEqual(["fused", file]);
    }
  }, 600_000);
});
