import { execFile } from "node:child_process";
import { readFileSync } from "node:fs";
import { promisify } from "node:util";
import { expect, onTestFinished, test } from "vitest";
import { plan } from "../company.js";
import { openOffice } from "./office.js";

const page = readFileSync(new URL("../../docs/server.md", import.meta.url), "utf8");

test("the manual's curl commands start a run and follow it, and its table lists every route", async () => {
  const office = await openOffice({
    director: [plan([{ agent: "operations", task: "Look." }])],
    operations: [plan([{ agent: "stock-clerk", task: "Look." }])],
    "stock-clerk": ["Webcams are low."],
  });
  onTestFinished(() => office.close());
  const { url, token } = office.server;
  const script = /```sh\n(curl.*?)```/s.exec(page)![1]!.replaceAll("http://127.0.0.1:4700", url);
  const env = { PATH: process.env.PATH, CADRE_TOKEN: token };
  const { stdout } = await promisify(execFile)("sh", ["-ec", script], { env });
  expect(stdout).toMatch(/^{"id":"stock-1".*^data: [^\n]*"run.finished"[^\n]*"succeeded"/ms);
  expect((await office.cadre.show("stock-1")).output).toBe("Webcams are low.");

  const { paths } = (await office.call("/openapi.json")).body;
  const served = Object.keys(paths).flatMap((path) =>
    Object.keys(paths[path]).map((method) => `${method.toUpperCase()} ${path}`),
  );
  const listed = [...page.matchAll(/^\| `([A-Z]+ \/\S+)` \|/gm)].map(([, call]) => call);
  expect(listed.sort()).toEqual(served.sort());
});
