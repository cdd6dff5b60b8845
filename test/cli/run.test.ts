import { expect, test } from "vitest";
import { agent } from "../org/folder.js";
import { startLangSmith } from "../stand-ins/langsmith.js";
import { desk, echo, graph, office } from "./office.js";

const answers = (output: string) => ({ json: { steps: [], output } });
const delegates = (task: string) => ({ json: { steps: [{ agent: "clerk", task }] } });
const isPlanning = (body: any) => body.response_format !== undefined;

test("prints the result to stdout and the progress to stderr, and looks after the run afterwards", async () => {
  const steps = { hello: { template: "Hello ${{ inputs.who }} ${{ inputs.times | plus: 1 }}" } };
  const inputs = { who: { type: "string" }, times: { type: "integer" } };
  const { cadre, json } = await office(undefined, { files: { "graphs/job.yaml": graph(steps, { inputs }) } });
  const ran = await cadre("run", "--graph", "job", "--input", "who=a=b", "--input", "times=2", "--id", "one");
  expect(ran).toMatchObject({ status: 0, stdout: "Hello a=b 3\n" });
  expect(ran.stderr).toMatch(/Run one started.*hello \(director\) succeeded.*no model calls/s);

  expect((await json("runs")).value).toEqual([(await json("show", "one")).value]);
  expect((await json("runs", "--status", "failed")).value).toEqual([]);
  expect((await cadre("show", "one")).stdout).toMatch(/└─ ✓ hello.*Output\n {2}Hello a=b 3/s);
  const again = await json("rerun", "one", "--from", "hello", "--id", "two");
  expect(again.value).toMatchObject({ id: "two", rerunOf: "one", output: "Hello a=b 3" });
  expect((await json("prune", "--older-than", "0s", "--keep", "1")).value).toEqual({ pruned: 1 });
});

test("takes a request from stdin through the director to a tool, and flags a figure from nowhere", async () => {
  const { start, cadre, requests } = await office(undefined, {
    model(body) {
      if (isPlanning(body)) return delegates("Count.");
      const tool = body.tools.find(({ function: { name } }) => name.endsWith("pid")).function.name;
      return body.messages.at(-1).role === "tool" ? "We hold 98,765,432 bolts." : { calls: [{ tool }] };
    },
  });
  const { child, ended } = start("run", "-", "--id", "one", "--model", "other");
  child.stdin.end("How many bolts?");
  const { status, stdout, stderr } = await ended;
  expect([status, stdout]).toEqual([0, "We hold 98,765,432 bolts.\n"]);
  expect(stderr).toMatch(/calls desk\.pid.*! .*98,765,432.*3 model calls, 45 tokens/s);
  expect(requests[0].body.model).toBe("other");
  expect(JSON.stringify(requests[0].body)).toContain("How many bolts?");
  expect((await cadre("show", "one")).stdout).toMatch(/! .*98,765,432/);
  expect((await cadre("graph", "one")).stdout).toContain('["clerk<br>Count.<br>desk.pid<br>succeeded"]');
});

test("prints a plan without running it, and resumes past a limit", async () => {
  const { json, requests } = await office(undefined, {
    model: (body) => (isPlanning(body) ? delegates("Count.") : "Done."),
  });
  const planned = await json("run", "Count", "--plan-only");
  expect(planned.value.output.steps).toMatchObject({ clerk: { task: "Count." } });
  expect(requests).toHaveLength(1);

  const stopped = await json("run", "Count", "--limit", "modelCalls=1");
  expect(stopped).toMatchObject({ status: 1, value: { error: { code: "limit_exceeded" } } });
  expect(stopped.stderr).toContain(`cadre resume ${stopped.value.id} --limit`);
  const resumed = await json("resume", stopped.value.id, "--limit", "modelCalls=5");
  expect(resumed).toMatchObject({ status: 0, value: { output: "Done.", usage: { modelCalls: 2 } } });
});

test("keeps a chat's history on a pipe, and in a later chat of that thread", async () => {
  const { start, requests } = await office(undefined, {
    model: () => answers(`Reply ${"ABC"[requests.length - 1]}.`),
  });
  const first = start("chat");
  first.child.stdin.end("I am Ada.\n\nWho am I?\n");
  const { status, stdout, stderr } = await first.ended;
  expect([status, stdout]).toEqual([0, "Reply A.\nReply B.\n"]);

  const second = start("chat", "--json", "--thread", /--thread (\S+)/.exec(stderr)![1]);
  second.child.stdin.end("And now?\nexit\nNever sent.\n");
  expect(JSON.parse((await second.ended).stdout)).toMatchObject([{ output: "Reply C." }]);
  expect(JSON.stringify(requests[2].body)).toMatch(/I am Ada.*Reply A.*Who am I/);
});

test("keeps control sequences from the terminal, and gives them exactly in JSON", async () => {
  const text = "a\x1b[2Jb\x1b]0;title\x07c\x9b1md\u202ee\x08f";
  const { cadre, json } = await office({ say: echo(text) });
  const asked = await cadre("run", "--graph", "job", "--id", "one");
  expect(asked.stdout).toContain("a\\u001b[2Jb");
  const ran = await cadre("resume", "one", "--yes");
  expect(ran.stdout).toBe("abcdef\n");
  const exact = await json("show", "one");
  expect(exact.value.output).toBe(text);
  for (const { stdout, stderr } of [asked, ran, exact, await cadre("show", "one")])
    expect(stdout + stderr).not.toMatch(/[^\P{Cc}\n]|\u202e/u);
});

test("flushes a big result before it exits, and is quiet when the reader leaves", async () => {
  const { cadre, start } = await office({ big: desk("sized", { megabytes: 2 }) });
  expect((await cadre("run", "--graph", "job", "--id", "one")).stdout).toHaveLength(2 * 2 ** 20 + 1);
  const { child, ended } = start("show", "one", "--json");
  child.stdout.destroy();
  expect(await ended).toMatchObject({ status: 0, stderr: "" });
});

test("exits with 1 for a failed run, and names the step and the cause", async () => {
  const broken = desk("reply", { isError: true, content: [{ type: "text", text: "Out of ink." }] });
  const { cadre } = await office({ fine: { template: "Kept." }, print: broken });
  const { status, stdout, stderr } = await cadre("run", "--graph", "job", "--yes", "--id", "one");
  expect([status, stdout]).toEqual([1, "[fine]\nKept.\n"]);
  expect(stderr).toMatch(/In step print: .*Out of ink.*cadre rerun one\n$/s);
});

test.each([
  [["rnu"], "invalid_call", /Did you mean run/],
  [["run"], "invalid_call", /Give a request/],
  [["run", "Hello"], "no_model", /--model local/],
  [["run", "--graph", "jbo"], "not_found", /Did you mean "job"/],
  [["run", "--graph", "job", "--input", "who"], "invalid_call", /name=value/],
  [["run", "--graph", "job", "--limit", "token=5"], "invalid_call", /Did you mean "tokens"/],
  [["show", "nothing"], "not_found", /no run "nothing"/],
  [["approve", "x", "--args", "{to:1}"], "invalid_call", /JSON object/],
  [["approve", "x", "--except", "0"], "invalid_call", /row numbers from 1/],
  [["settle", "x"], "invalid_call", /--done, --retry or --failed/],
  [["settle", "x", "--done", "--retry"], "invalid_call", /cannot be used with/],
  [["serve", "--port", "70000"], "invalid_call", /from 0 to 65535/],
])("refuses %j with exit status 2 and one JSON error", async (args, code, message) => {
  const { json } = await office({ hello: { template: "Hello" } });
  const { status, value, stderr } = await json(...args);
  expect({ status, value }).toEqual({
    status: 2,
    value: { error: { code, message: expect.stringMatching(message) } },
  });
  expect(stderr).toBe(`${value.error.message}\n`);
});

test("names the file, the line and the nearest name when a file is wrong", async () => {
  const { cadre } = await office(undefined, { files: { "agents/director.md": agent("team: [clerc]") } });
  const { status, stdout, stderr } = await cadre("check");
  expect([status, stdout]).toEqual([2, ""]);
  expect(stderr).toMatch(/agents\/director\.md:3.*Did you mean "clerk"/);
});

test("takes its time from --now, says on stderr what it changed, and sends its trace before it exits", async () => {
  const smith = await startLangSmith();
  const files = {
    ".env": Object.entries(smith.env)
      .map(([name, value]) => `${name}=${value}\n`)
      .join(""),
  };
  const { cadre } = await office(
    { add: desk("notes.add"), day: { needs: "add", template: "${{ run.date }}" } },
    { files },
  );
  const ran = await cadre("run", "--graph", "job", "--yes", "--id", "one", "--now", "2031-05-06T09:00:00Z");
  smith.close();
  expect(ran).toMatchObject({
    stdout: "2031-05-06\n",
    stderr: expect.stringContaining("Changed: desk.notes.add {}"),
  });
  expect(smith.paths("tool")).toEqual(["cadre/director/dispatch/desk.notes.add"]);
  expect((await cadre("show", "one")).stdout).toContain("Changed: desk.notes.add");
});
