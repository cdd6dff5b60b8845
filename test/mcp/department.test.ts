import { spawn } from "node:child_process";
import { once } from "node:events";
import { readdirSync, readFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { expect, onTestFinished, test } from "vitest";
import { openCadre } from "../../src/index.js";
import { company } from "../company.js";
import { ALLOWED, gate } from "../embed/host.js";
import { agent, folder, load, solo } from "../org/folder.js";
import { connect, MAIL, overHttp, served } from "./client.js";

const MAIN = resolve("dist/cli/main.js");

const BRANCH = {
  "agents/boss.md": agent("team: [mailer, talker]"),
  "agents/mailer.md": agent("tools: [mail.send]"),
  "agents/talker.md": agent("graph: ./talk.mjs"),
  "talk.mjs": 'export default { invoke: async ({ task }) => (console.log("Noise."), task) };',
  "graphs/echo.yaml": "description: Echoes.\nsteps:\n  a: { agent: talker, task: Hello. }",
  "graphs/mail.yaml": `description: Mails.
inputs: { to: { type: string } }
steps:
  send: { agent: mailer, tool: mail.send, with: { to: "\${{ inputs.to }}", subject: Hi, body: Hello. } }`,
};

/** An organisation whose one graph calls `tool` on the server `branch`. */
async function headOffice(branch: object, tool: string, args = {}, config = {}) {
  const steps = { call: { tool: `branch.${tool}`, with: args } };
  const { cadre } = await company(
    {},
    {
      agents: [{ name: "liaison", description: "Calls the branch.", tools: ["branch.*"] }],
      servers: { branch },
      graphs: [{ name: "go", description: "Goes.", steps, output: "${{ steps.call.output.output }}" }],
      config: { permissions: { allow: ["branch.*"] }, ...config },
    },
  );
  return cadre;
}

const remote = ({ url, token }) => ({ url, headers: { Authorization: `Bearer ${token}` } });

async function retried(cadre, { id, pending }) {
  await cadre.decide(pending[0].id, { action: "settle", outcome: "retry" });
  return cadre.resume(id);
}

test("serves on stdio, keeps stdout for the protocol, and ends when its client hangs up", async () => {
  const args = [MAIN, "mcp", "--dir", folder(BRANCH)];
  const { client, call } = await connect(
    new StdioClientTransport({ command: process.execPath, args, stderr: "pipe" }),
  );
  const errors = [];
  client.onerror = (error) => errors.push(error);
  expect((await call("run_echo")).structuredContent.output).toBe("Hello.");
  expect(errors).toEqual([]);

  const child = spawn(process.execPath, args);
  child.stdin.end();
  expect(await once(child, "exit")).toEqual([0, null]);
});

test("serves on HTTP with the token that is set, and does not print it", async () => {
  const env = { CADRE_MCP_TOKEN: "a-token-of-mine" };
  const child = spawn(process.execPath, [MAIN, "mcp", "--port", "0", "--json", "--dir", folder(BRANCH)], {
    env,
  });
  onTestFinished(() => void child.kill("SIGKILL"));
  const printed = JSON.parse((await once(child.stdout, "data"))[0]);
  expect(Object.keys(printed)).toEqual(["url"]);
  const { call } = await connect(overHttp({ url: printed.url, token: env.CADRE_MCP_TOKEN }));
  expect((await call("run_echo")).structuredContent.output).toBe("Hello.");
  child.kill("SIGTERM");
  expect(await once(child, "exit")).toEqual([0, null]);
});

test("is a department of another Cadre, which waits while it does and collects the same run", async () => {
  const dir = folder(BRANCH);
  const server = { command: process.execPath, args: [MAIN, "mcp", "--dir", dir] };
  const head = await headOffice(server, "run_mail", { to: "ann@example.com" });
  const branch = await openCadre({ dir, env: {} });
  onTestFinished(() => branch.close());

  const waiting = await head.run({ graph: "go", yes: true });
  const { pending } = await branch.show((await branch.runs())[0].id);
  expect(waiting.pending).toMatchObject([
    { kind: "unknown_outcome", reason: expect.stringContaining(`cadre approve ${pending[0].id}`) },
  ]);
  await branch.decide(pending[0].id, { action: "approve" });
  expect(await retried(head, waiting)).toMatchObject({ status: "succeeded", effects: [{ status: "done" }] });
  expect(await branch.runs()).toMatchObject([{ status: "succeeded" }]);
  expect(readdirSync(join(dir, "outbox"))).toHaveLength(1);
});

test("hands data up over HTTP, and outlasts the calling Cadre's timeout", async () => {
  const slow = gate();
  const read = { agent: "operations/clerk", tool: "shop.slow" };
  const graphs = [{ ...MAIL, steps: { ...MAIL.steps, read } }];
  const { cadre, sent } = await company({}, { ...ALLOWED, tools: [slow.tool], graphs });
  const { listener } = await served(cadre);
  const tools = { "branch.run_mail": { timeout: "3s" } };
  const head = await headOffice(remote(listener), "run_mail", { to: "ann" }, { tools });

  const waiting = await head.run({ graph: "go" });
  expect(waiting.pending).toMatchObject([{ reason: expect.stringContaining("it is running") }]);
  slow.open();
  expect(await retried(head, waiting)).toMatchObject({ status: "succeeded", output: "At last." });
  expect(sent).toHaveLength(1);
});

test("does not let a caller take a waiting run for done, though it only reads", async () => {
  const graphs = [{ name: "ask", description: "Asks.", steps: { a: { ask: "Which?" } } }];
  const { listener } = await served((await company({}, { graphs })).cadre);
  const run = await (await headOffice(remote(listener), "run_ask")).run({ graph: "go" });
  expect(run).toMatchObject({ status: "failed", error: { message: expect.stringContaining("Which?") } });
});

test("the entries of the page are servers that Cadre can read", async () => {
  const entries = [...readFileSync("docs/mcp.md", "utf8").matchAll(/```json\n([^`]+)```/g)];
  const env = { CADRE_MCP_TOKEN: "a-token-of-mine", BRANCH_TOKEN: "a-token-of-theirs" };
  const transports = [];
  for (const [, json] of entries) {
    const { settings } = await load({ ...solo, ".mcp.json": json }, { env });
    const [name] = Object.keys(JSON.parse(json).mcpServers);
    expect(settings.servers[name].missing ?? []).toEqual([]);
    transports.push(settings.servers[name].transport === "stdio");
  }
  expect(transports).toEqual([true, false, false]);
});
