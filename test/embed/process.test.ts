import { spawnSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { folder } from "../org/folder.js";
import { says } from "./host.js";

const node = (...args: string[]) => spawnSync(process.execPath, args, { encoding: "utf8" });

test("repeats no mail when its host is killed in a call, and again after the run has ended", () => {
  const dir = folder({});
  const host = (crashAt: string, input: unknown) =>
    node("test/embed/crashing-host.mjs", dir, crashAt, JSON.stringify(input));

  expect(host("sending to bob", says("Go."))).toMatchObject({ signal: "SIGKILL", stderr: "" });
  const { pending } = JSON.parse(host("never", null).stdout).raised;
  expect(pending).toMatchObject([{ kind: "unknown_outcome", args: { to: "bob" } }]);
  const resume = { decisions: { [pending[0].id]: { action: "settle", outcome: "done" } } };
  expect(host("returning", { resume }).signal).toBe("SIGKILL");
  expect(JSON.parse(host("never", null).stdout)).toEqual({ last: "succeeded", runs: 1 });
  expect(readFileSync(join(dir, "sent"), "utf8")).toBe("ann\nbob\n");
});

test("loads no LangChain to list runs, nor until a tool is asked for, and then the host's own copy", () => {
  const program = `
    import { openCadre } from "cadre-agents";
    const loaded = () => Object.getOwnPropertySymbols(globalThis).some((key) => /^(lc|ls):/.test(key.description));
    const cadre = await openCadre({ agents: [{ name: "solo", description: "Works." }], database: ":memory:" });
    cadre.director.asNode();
    await cadre.runs();
    const before = loaded();
    const tool = cadre.director.asTool();
    const { StructuredTool } = await import("@langchain/core/tools");
    await import("@langchain/langgraph");
    console.log(JSON.stringify([before, loaded(), tool instanceof StructuredTool]));`;
  expect(node("--input-type=module", "-e", program)).toMatchObject({
    stdout: "[false,true,true]\n",
    stderr: "",
  });
});

test("fits LangGraph's and LangChain's types", () => {
  expect(node("node_modules/typescript/bin/tsc", "-p", "test/embed")).toMatchObject({
    status: 0,
    stdout: "",
  });
});
