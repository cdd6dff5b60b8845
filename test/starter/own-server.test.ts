import { spawnSync } from "node:child_process";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { beforeEach, expect, test } from "vitest";
import { call } from "../company.js";
import { approve, ROOT, route, starter, succeeded } from "./starter.js";

const PYTHON = process.env.CADRE_TEST_PYTHON ?? "python3";
const FIND = "import importlib.util, sys; sys.exit(not importlib.util.find_spec('fastmcp'))";

// A Python that is named must work, so that CI cannot pass by skipping.
beforeEach(({ skip }) => {
  const absent = !process.env.CADRE_TEST_PYTHON && spawnSync(PYTHON, ["-c", FIND]).status !== 0;
  skip(
    absent,
    "FastMCP is not installed: pip install fastmcp, or name a Python that has it in CADRE_TEST_PYTHON",
  );
});

function warehouse(replies, files = {}) {
  const server = {
    command: PYTHON,
    args: [join(import.meta.dirname, "warehouse.py")],
    env: { FASTMCP_CHECK_FOR_UPDATES: "off", FASTMCP_LOG_LEVEL: "CRITICAL", FASTMCP_TELEMETRY_MODE: "off" },
  };
  const operations = readFileSync(join(ROOT, "agents/operations.md"), "utf8");
  return starter({
    script: { ...route("operations/picker"), picker: replies },
    files: {
      ".mcp.json": JSON.stringify({ mcpServers: { warehouse: server } }),
      "agents/picker.md": '---\ndescription: Finds and reserves products.\ntools: ["warehouse.*"]\n---\n',
      "agents/operations.md": operations.replace("team: [", "team: [picker, "),
      ...files,
    },
  });
}

test("an unannotated FastMCP tool waits for approval, and then runs once", async () => {
  const { cadre, dir } = await warehouse([
    call("warehouse.reserve", { sku: "KB-101", units: 2 }),
    "${{ results.r1 }}",
  ]);
  const waiting = await cadre.run("Reserve two KB-101.");
  expect(existsSync(join(dir, "reserved.txt"))).toBe(false);
  expect(succeeded(await approve(cadre, waiting)).output).toBe("Reserved 2 of KB-101.");
  expect(readFileSync(join(dir, "reserved.txt"), "utf8")).toBe("KB-101 2\n");
});

test("one that cadre.yaml calls read-only runs freely, and its errors reach the employee", async () => {
  const { cadre, told } = await warehouse(
    [
      call("warehouse.shelves", { sku: "KB101" }),
      call("warehouse.shelves", { sku: "KB-101" }),
      ({ messages }) => /\$\{\{ results\.\w+ \}\}/.exec(messages.at(-1).text)[0],
    ],
    { "cadre.yaml": "tools:\n  warehouse.shelves: { readOnly: true }\n" },
  );
  const run = succeeded(await cadre.run("Where is KB-101?"));
  expect(told("picker", 1)).toContain("There is no product KB101.");
  expect(run.output).toEqual([
    { shelf: "A3", units: 100 },
    { shelf: "北区-7", units: 42 },
  ]);
});
