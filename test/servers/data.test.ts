import { existsSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { DatabaseSync } from "@photostructure/sqlite";
import pg from "pg";
import { afterAll, beforeAll, describe, expect, it, onTestFinished } from "vitest";
import { createServer } from "../../src/servers/data/server.js";
import { connect } from "./connect.js";
import { scratch } from "./scratch.js";

const refusal = (message: RegExp) => ({ isError: true, text: expect.stringMatching(message) });

describe("data over files", () => {
  const dir = scratch({
    "data/products.csv": "SKU,Name,Unit Price (€)\nA1,Key | board,89.50\nA2,蓝牙耳机,49\n",
    "data/broken.csv": "a,b\n1,2\n3,4\n5,6,7\n",
  });
  let data: Awaited<ReturnType<typeof connect>>;
  const query = (sql: string, params?: unknown) => data.call("query", { sql, params });

  beforeAll(async () => {
    const shop = new DatabaseSync(join(dir, "data/shop.db"));
    shop.exec("create table sales (sku, sold); insert into sales values ('A1', 3)");
    shop.close();
    data = await connect(createServer, { dir });
  });
  afterAll(() => data.close());

  it("answers with rows and a Markdown table, across CSV and SQLite", async () => {
    const { output, text } = await query(
      "select name, sold * unit_price total from products join shop.sales using (sku)",
    );
    expect(output).toEqual({
      columns: ["name", "total"],
      rows: [{ name: "Key | board", total: 268.5 }],
      rowCount: 1,
      truncated: false,
      notes: [],
    });
    expect(text).toBe("| name | total |\n| --- | ---: |\n| Key \\| board | 268.5 |");
  });

  it("names the tables in its description, its schema and its errors", async () => {
    const tables = "products(sku, name, unit_price); shop.sales(sku, sold)";
    expect(data.tools.find((tool) => tool.name === "query")?.description).toContain(tables);
    expect(await query("select nope from products")).toMatchObject({
      isError: true,
      text: expect.stringContaining(tables),
    });
    const { output, text } = await data.call("schema");
    expect(output.tables[0]).toMatchObject({ name: "products", file: "data/products.csv", rowCount: 2 });
    expect(text).toContain("products(sku TEXT, name TEXT, unit_price REAL)");
    expect(await query("select * from broken")).toMatchObject(
      refusal(/data\/broken.csv cannot be read: row 4 has 3 cells/),
    );
  });

  it("quotes the names that SQL would refuse, and names a format that it does not read", async () => {
    const files = { "data/2026 Sales.csv": "Order,Units\nA,1\n", "data/old.xls": "" };
    const { tools, call, close } = await connect(createServer, { dir: scratch(files) });
    onTestFinished(close);
    expect(tools[0].description).toContain('"2026_sales"("order", units)');
    expect(await call("query", { sql: "select * from old" })).toMatchObject(refusal(/old.xls.*as XLSX/));
  });

  it("binds parameters as values", async () => {
    for (const [mark, params] of [
      ["?", ["a1"]],
      ["$1", ["A1"]],
      [":sku", { sku: "A1" }],
    ]) {
      expect(
        (await query(`select sku, '?' q from products where sku = ${mark}`, params)).output.rows,
      ).toEqual([{ sku: "A1", q: "?" }]);
    }
    expect((await query("select * from products where sku = ?", ["' or 1=1 --"])).output.rowCount).toBe(0);
    expect(await query("select '?'", [1])).toMatchObject(refusal(/without quotes/));
    expect(await query("select :a", { b: 1 })).toMatchObject(refusal(/no value for :a/));
  });

  it("changes nothing", async () => {
    const before = readFileSync(join(dir, "data/shop.db"));
    const copy = join(dir, "copy.db");
    const writes = [
      "delete from products",
      "delete from shop.sales returning *",
      `vacuum into '${copy}'`,
      `attach '${copy}' as c`,
    ];
    for (const sql of writes) expect(await query(sql), sql).toMatchObject(refusal(/read-only/));
    expect((await query("select 1; drop table products")).isError).toBe(true);
    expect((await query("select * from products")).output.rowCount).toBe(2);
    expect([existsSync(copy), readFileSync(join(dir, "data/shop.db")).equals(before)]).toEqual([false, true]);
  });

  it("cuts an endless result, and outlives a cancelled query", async () => {
    const endless = "with recursive n(i) as (select 1 union all select i + 1 from n)";
    expect((await query(`${endless} select i from n`)).output).toMatchObject({
      rowCount: 10_000,
      truncated: true,
    });
    const call = { name: "query", arguments: { sql: `${endless} select count(*) from n` } };
    await expect(data.client.callTool(call, undefined, { timeout: 200 })).rejects.toThrow("timed out");
    expect((await query("select 1 a, 2 a")).output.rows).toEqual([{ a: 1, a_2: 2 }]);
  });

  it("follows a file as it is added, changed and removed", async () => {
    const file = join(dir, "data/库存 2026.csv");
    for (const count of [1, 22]) {
      writeFileSync(file, `名称,数量\n键盘,${count}\n`);
      expect((await query("select 数量 from 库存_2026")).output.rows).toEqual([{ 数量: count }]);
    }
    rmSync(file);
    expect(await query("select * from 库存_2026")).toMatchObject(refusal(/no such table/));
  });
});

it("serves the starter data on stdio", async () => {
  const dir = scratch({ "data/products.csv": readFileSync("data/products.csv") });
  const client = new Client({ name: "test", version: "1" });
  onTestFinished(() => client.close());
  await client.connect(
    new StdioClientTransport({ command: process.execPath, args: ["dist/servers/main.js", "data", dir] }),
  );
  const reply = await client.callTool({
    name: "query",
    arguments: { sql: "select sku from products where stock = 0" },
  });
  expect(reply.structuredContent).toMatchObject({ rows: [{ sku: "WC-301" }] });
});

const postgres = process.env.CADRE_TEST_POSTGRES ?? "";

describe.skipIf(!postgres)("data over PostgreSQL (needs CADRE_TEST_POSTGRES)", () => {
  async function execute(url: string, sql: string) {
    const client = new pg.Client(url);
    await client.connect();
    await client.query(sql).finally(() => client.end());
  }

  it("reads exact values and writes nothing", async () => {
    const name = `cadre_data_${process.pid}`;
    await execute(postgres, `create database ${name}`);
    onTestFinished(() => execute(postgres, `drop database ${name} with (force)`));
    const url = Object.assign(new URL(postgres), { pathname: name }).href;
    await execute(
      url,
      "create table t (id bigserial, price numeric, day date); insert into t values (9007199254740993, 1.10, '2026-03-05')",
    );
    await execute(
      url,
      "create table s as select unnest('{paid,paid,paid,open,open}'::text[]) status, '{1}'::int[] tags; analyze",
    );
    const { call, close } = await connect(createServer, {
      dir: scratch({ "data/f.csv": "a,b\n1,2\n" }),
      env: { DATA_DATABASE_URL: url },
    });
    onTestFinished(close);

    for (const sql of ["delete from t", "select 1; commit; delete from t", "select nextval('t_id_seq')"]) {
      expect(await call("query", { sql }), sql).toMatchObject(refusal(/read-only/));
    }
    const { output } = await call("query", {
      sql: "select * from t where day = :day::date;",
      params: { day: "2026-03-05" },
    });
    expect(output.rows).toEqual([{ id: "9007199254740993", price: 1.1, day: "2026-03-05" }]);
    expect((await call("query", { sql: "select a from f", source: "files" })).output.rows).toEqual([
      { a: 1 },
    ]);
    expect((await call("schema")).text).toContain("t(id bigint, price numeric, day date) source: postgres");
    expect((await call("schema")).text).toContain("status: 'paid', 'open', …");
  });
});
