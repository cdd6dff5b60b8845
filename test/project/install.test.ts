import { execFile } from "node:child_process";
import { existsSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
import { promisify } from "node:util";
import { describe, expect, onTestFinished, test } from "vitest";

const ROOT = fileURLToPath(new URL("../..", import.meta.url));
const { devDependencies } = JSON.parse(readFileSync(join(ROOT, "package.json"), "utf8"));

// Nothing inherits this checkout's npm settings or a model, and any attempt to compile fails.
const inherited = Object.entries(process.env).filter(
  ([name]) => !/^(npm_(package|lifecycle|config_local_prefix)|OPENAI_|CADRE_)/.test(name),
);
const env = { ...Object.fromEntries(inherited), CC: "false", CXX: "false" };

/** A third of what the first release installed. */
const MAX_CLONE_MB = 420;

function scratch() {
  const dir = mkdtempSync(join(tmpdir(), "cadre-install-"));
  // Removing an install's files can take minutes on a busy disk.
  onTestFinished(() => rmSync(dir, { recursive: true, force: true }), 600_000);
  return dir;
}

async function sh(cwd: string, command: string, ...args: string[]) {
  try {
    return (await promisify(execFile)(command, args, { cwd, env, maxBuffer: 1e8 })).stdout;
  } catch (error) {
    throw new Error(`${error.message}\n${error.stdout}`);
  }
}

const PROGRAM = `
import { HumanMessage } from "@langchain/core/messages";
import { MessagesAnnotation, START, StateGraph } from "@langchain/langgraph";
import { openCadre, type Run } from "cadre-agents";
import { scriptedModel } from "cadre-agents/testing";

const model = scriptedModel({ director: [{ json: { steps: [], next: "finish", output: "Hello, host." } }] });
const cadre = await openCadre({ dir: "company", models: { default: model } });
const host = new StateGraph(MessagesAnnotation).addNode("company", cadre.director.asNode()).addEdge(START, "company");
const { messages } = await host.compile().invoke({ messages: [new HumanMessage("Hello.")] });
// @ts-expect-error The types are real ones, and not any.
const status: Run["status"] = "asleep";
console.log(messages.at(-1)?.text);
await cadre.close();
`;

const SOURCES = {
  "a tarball": async (dir: string) =>
    join(
      dir,
      (await sh(ROOT, "npm", "pack", "--ignore-scripts", "--silent", "--pack-destination", dir)).trim(),
    ),
  "a git URL": async () => `git+${pathToFileURL(ROOT).href.replace(/\/$/, "")}`,
};

describe.skipIf(!process.env.CADRE_TEST_INSTALL)(
  "installed elsewhere (needs a registry: CADRE_TEST_INSTALL=1)",
  () => {
    test("a clone's first command installs only what a run needs", { timeout: 600_000 }, async () => {
      const clone = scratch();
      await sh(ROOT, "git", "clone", "--quiet", ".", clone);
      expect(await sh(clone, "npm", "start")).toContain("# Weekly report");
      expect(Number.parseInt(await sh(clone, "du", "-sm", "node_modules"), 10)).toBeLessThan(MAX_CLONE_MB);

      await sh(clone, "npm", "start", "--", "serve", "--help");
      expect(existsSync(join(clone, "dist/console/index.html"))).toBe(true);
      expect(await sh(clone, "git", "status", "--porcelain")).toBe("");
    });

    test.each(Object.keys(SOURCES))(
      "from %s, runs and type-checks on the host's LangGraph",
      { timeout: 1_200_000 },
      async (kind) => {
        const dir = scratch();
        const host = join(dir, "host");
        mkdirSync(host);
        const shared = ["@langchain/core", "@langchain/langgraph"];
        const own = [...shared, "typescript", "@types/node"].map((name) => [name, devDependencies[name]]);
        const dependencies = { ...Object.fromEntries(own), "cadre-agents": await SOURCES[kind](dir) };
        writeFileSync(join(host, "package.json"), JSON.stringify({ type: "module", dependencies }));
        // A git URL holds only the source, so npm has to run Cadre's own build. npm 12 asks for leave to use git.
        const flag = kind === "a tarball" ? "--ignore-scripts" : "--allow-git=root";
        await sh(host, "npm", "install", "--no-audit", "--no-fund", "--engine-strict", flag);

        const installed = Object.keys(
          JSON.parse(readFileSync(join(host, "package-lock.json"), "utf8")).packages,
        );
        for (const name of shared)
          expect(installed.filter((path) => path.endsWith(`/${name}`))).toEqual([`node_modules/${name}`]);
        expect(installed).not.toContain("node_modules/node-llama-cpp");

        const bin = (name: string) => join(host, "node_modules", ".bin", name);
        await sh(host, bin("cadre"), "init", "company");
        const run = JSON.parse(
          await sh(join(host, "company"), bin("cadre"), "run", "--graph", "weekly-report", "--json"),
        );
        expect(run.status).toBe("succeeded");
        expect(readFileSync(run.files[0], "utf8")).toContain("eekly");
        expect(existsSync(join(host, "node_modules/cadre-agents/dist/console/index.html"))).toBe(true);

        writeFileSync(join(host, "program.ts"), PROGRAM);
        const options = "--strict --skipLibCheck --module nodenext --target es2023 --types node".split(" ");
        await sh(host, bin("tsc"), ...options, "program.ts");
        expect(await sh(host, process.execPath, "program.js")).toBe("Hello, host.\n");
      },
    );
  },
);
