import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { CadreError } from "../../src/core/errors.js";
import * as sandbox from "../../src/servers/sandbox.js";
import { runScript } from "../../src/tools/scripts/run.js";
import { fault, scratch } from "./setup.js";

/** The first file is the entry. */
function run(files: Record<string, string>, job = {}): Promise<any> {
  const encoded = Object.entries(files).map(([name, text]) => [
    `scripts/${name}`,
    Buffer.from(text).toString("base64"),
  ]);
  const skill: any = { name: "demo", entry: encoded[0]![0], files: Object.fromEntries(encoded) };
  const signal = new AbortController().signal;
  const serve = async (call: any) => call;
  return runScript({
    skill,
    inputs: {},
    trusted: true,
    timeoutMs: 30_000,
    outDir: scratch(),
    signal,
    serve,
    ...job,
  });
}

const js = (body: string) => ({
  "run.js": `import fs from "node:fs";\nexport default async function run(inputs, cadre) {\n${body}\n}`,
});
const py = (body: string) => ({
  "run.py": `import os\ndef run(inputs, cadre):\n${body.replace(/^/gm, "    ")}\n`,
});
const refusing = (error: unknown) => ({ serve: () => Promise.reject(error) });

test("the TypeScript example calls a tool and the model, and leaves a file", async () => {
  const source = readFileSync(join(import.meta.dirname, "../../docs/examples/low-stock-script.ts"), "utf8");
  const rows = [
    { name: "bolt", stock: 1 },
    { name: "hinge", stock: 9 },
  ];
  const serve = async (call: any) => (call.tool ? { rows } : call.prompt.slice(-4));
  const { output, files } = await run({ "run.ts": source }, { inputs: { below: 5 }, serve });
  expect(output).toEqual({ low: ["bolt"], note: "bolt" });
  expect(files.map((file: string) => readFileSync(file, "utf8"))).toEqual(["bolt"]);
});

test("TypeScript imports its neighbours in any spelling", async () => {
  const imports =
    'import { a } from "./x.ts"; import { a as b } from "./x.js"; import { a as c } from "./x";';
  const files = {
    "run.ts": `${imports} export default () => a + b + c;`,
    "x.ts": "export const a: number = 1;",
  };
  expect((await run(files)).output).toBe(3);
});

test("Python imports its neighbours, prints freely and keeps any text", async () => {
  const body =
    'import words\nprint("{")\nreturn [words.HI, cadre.tool("a.b", inputs), cadre.prompt("p", {"type": "string"})]';
  const { output } = await run(
    { ...py(body), "words.py": 'HI = "你好"' },
    { inputs: { text: "é\n\u2028😀" } },
  );
  expect(output).toEqual([
    "你好",
    { tool: "a.b", args: { text: "é\n\u2028😀" } },
    { prompt: "p", schema: { type: "string" } },
  ]);
});

test("parallel calls each get their own answer, whatever is printed", async () => {
  const second = later();
  const serve = async ({ tool }: any) => {
    if (tool === "first") await second.promise;
    else second.resolve(undefined);
    return `${tool}\u2028`;
  };
  const body = 'process.stdout.write("{"); return Promise.all([cadre.tool("first"), cadre.tool("second")]);';
  expect((await run(js(body), { serve })).output).toEqual(["first\u2028", "second\u2028"]);
});

function later() {
  let resolve: any;
  const promise = new Promise((done) => {
    resolve = done;
  });
  return { promise, resolve };
}

describe.each([
  [
    "JavaScript",
    js('await cadre.tool("t")'),
    js('try { await cadre.tool("t") } catch (error) { return error.code }'),
  ],
  [
    "Python",
    py('cadre.tool("t")'),
    py('try:\n    cadre.tool("t")\nexcept cadre.Error as error:\n    return error.code'),
  ],
])("in %s", (_language, plain, catching) => {
  test("a failed call can be caught, and otherwise is the script's error", async () => {
    const error = new CadreError("tool_failed", "no");
    expect((await run(catching, refusing(error))).output).toBe("tool_failed");
    await expect(run(plain, refusing(error))).rejects.toBe(error);
  });

  test("a denial cannot be caught", async () => {
    const error = new CadreError("denied", "no");
    await expect(run(catching, refusing(error))).rejects.toBe(error);
  });
});

test("a pause lets calls in flight finish and serves no new one", async () => {
  const pause = new Error("pause");
  const served: string[] = [];
  const serve = async ({ tool }: any) => {
    await new Promise((done) => setTimeout(done, tool === "slow" ? 300 : 0));
    served.push(tool);
    if (tool === "asks") throw pause;
  };
  const body =
    'await Promise.allSettled([cadre.tool("slow"), cadre.tool("asks")]); await cadre.tool("late");';
  await expect(run(js(body), { serve })).rejects.toBe(pause);
  expect(served.sort()).toEqual(["asks", "slow"]);
});

test("a call that was not awaited still fails the script", async () => {
  const error = new CadreError("tool_failed", "no");
  await expect(run(js('cadre.tool("t"); return "sent"'), refusing(error))).rejects.toBe(error);
});

test.each([
  [
    { "run.ts": "type A = 1;\n\nexport default () => {\n  throw new Error('oops');\n};" },
    "scripts/run.ts:4: Error: oops",
  ],
  [{ "run.ts": "\nconst = 1;" }, "scripts/run.ts:2: "],
  [js("return ) 1"), "scripts/run.js:3: "],
  [{ "run.js": "export const x = 1;" }, "export default"],
  [js('console.error("bye"); process.exit(4)'), "code 4 before it returned. Its last output:\nbye"],
  [js("await new Promise(() => {})"), "nothing will settle"],
  [js("await cadre.tool(1)"), "wrong call"],
  [
    js('for (;;) await new Promise((done) => process.stdout.write("x".repeat(1e6), done))'),
    "printed more than 16 MB",
  ],
  [py("return 1 / 0"), "scripts/run.py:3: ZeroDivisionError"],
  [py("return )"), "scripts/run.py:3: SyntaxError"],
  [py("return {1, 2}"), "set is not JSON"],
])("a script's own fault is named with its place: %#", async (files, text) => {
  await expect(run(files)).rejects.toMatchObject(fault("script_failed", text));
});

test("a script is stopped by its time limit and by an abort", async () => {
  await expect(run(js("for (;;);"), { timeoutMs: 100 })).rejects.toMatchObject(fault("timed_out"));
  const stop = new AbortController();
  const serve = () => new Promise(() => stop.abort("enough"));
  await expect(run(js('await cadre.tool("t")'), { signal: stop.signal, serve })).rejects.toBe("enough");
});

test("a link that a script leaves is not one of its files", async () => {
  const outDir = scratch();
  const { files } = await run(js('fs.writeFileSync("a", ""); fs.symlinkSync("a", "b");'), { outDir });
  expect(files).toEqual([join(outDir, "a")]);
});

test.skipIf(!sandbox.sandboxWorks())("the sandbox hides other files, variables and the network", async () => {
  const other = join(scratch(), "private");
  writeFileSync(other, "");
  const body = `let wrote = true;
    try { fs.writeFileSync(new URL("new", import.meta.url), "") } catch { wrote = false }
    const networks = Object.keys((await import("node:os")).networkInterfaces());
    return { wrote, sees: fs.existsSync(inputs.other), env: Object.keys(process.env).sort(), networks };`;
  const { output } = await run(js(body), { trusted: false, inputs: { other } });
  expect(output).toEqual({
    wrote: false,
    sees: false,
    env: ["HOME", "LANG", "PATH", "PWD"],
    networks: ["lo"],
  });
});

test("with no sandbox only a trusted script runs, still without our variables", async () => {
  const works = vi.spyOn(sandbox, "sandboxWorks").mockReturnValue(false);
  onTestFinished(() => works.mockRestore());
  const outDir = scratch();
  const script = py('open("ran", "w").close()\nreturn "VITEST" in os.environ');
  await expect(run(script, { trusted: false, outDir })).rejects.toMatchObject(
    fault("script_untrusted", "scripts.trust"),
  );
  expect(existsSync(join(outDir, "ran"))).toBe(false);
  expect(await run(script, { outDir })).toMatchObject({ output: false, files: [join(outDir, "ran")] });
});
