// Installs and builds a clone: `node src/cli/setup.mjs install | build | start [arguments]`.
// It runs before anything is installed or compiled, so it is plain JavaScript.
import { spawnSync } from "node:child_process";
import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";

const ROOT = join(import.meta.dirname, "../..");

function readJson(path) {
  const file = join(ROOT, path);
  return existsSync(file) ? JSON.parse(readFileSync(file, "utf8")) : undefined;
}

/** Installs what the lock file names, unless it is there. The development tools nearly double the size. */
function install({ dev }) {
  const { packages } = readJson("package-lock.json");
  const { dependencies, peerDependencies, devDependencies } = packages[""];
  const isCurrent = (path) => readJson(`${path}/package.json`)?.version === packages[path]?.version;
  const wanted = Object.keys({ ...dependencies, ...peerDependencies, ...(dev && devDependencies) })
    .map((name) => `node_modules/${name}`)
    .filter((path) => path in packages);
  // npm writes this file last, so an install that was interrupted has none.
  if (existsSync(join(ROOT, "node_modules/.package-lock.json")) && wanted.every(isCurrent)) return;
  console.error(dev ? "Installing packages, with the development tools." : "Installing packages.");
  // The npm command that started this script hands its own flags down, and these two must not apply.
  const flags = `--${dev ? "include" : "omit"}=dev --global=false --dry-run=false`;
  const options = { cwd: ROOT, shell: true, stdio: ["ignore", 2, 2] };
  const { status } = spawnSync(`npm install --no-save --ignore-scripts ${flags}`, options);
  if (status !== 0) process.exit(status ?? 1);
}

/** Leaves a file that has not changed alone, since a running server may be about to load it. */
async function emit(options) {
  const esbuild = await import("esbuild");
  const shared = { absWorkingDir: ROOT, format: "esm", target: "es2023", write: false, metafile: true };
  // esbuild prints its own errors.
  const { outputFiles, metafile } = await esbuild.build({ ...shared, ...options }).catch((error) => {
    if (error.errors) process.exit(1);
    throw error;
  });
  for (const { path, contents } of outputFiles) {
    if (existsSync(path) && readFileSync(path).equals(contents)) continue;
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, contents);
  }
  return metafile;
}

/** The programs that a run starts as processes of their own. */
const PROGRAMS = ["src/servers/main.ts", "src/servers/data/worker.ts"].map((file) => join(file));

function compile() {
  const entryPoints = readdirSync(join(ROOT, "src"), { recursive: true })
    .filter((file) => /(?<!\.d)\.ts$/.test(file) && !/^console[\\/]/.test(file))
    .map((file) => join("src", file))
    .filter((file) => !PROGRAMS.includes(file));
  return emit({ entryPoints, outbase: "src", outdir: "dist", platform: "node", charset: "utf8" });
}

/** Every server loads zod and the MCP SDK. As some 250 files, they take longer to load than all else that it does to start. */
function bundleServers() {
  const { dependencies, peerDependencies } = readJson("package.json");
  const inside = ["zod", "@modelcontextprotocol/sdk"];
  return emit({
    entryPoints: PROGRAMS,
    outbase: "src",
    outdir: "dist",
    chunkNames: "servers/chunks/[name]-[hash]",
    platform: "node",
    charset: "utf8",
    bundle: true,
    splitting: true,
    external: Object.keys({ ...dependencies, ...peerDependencies }).filter((name) => !inside.includes(name)),
  });
}

function bundleConsole() {
  const files = ["main.tsx", "style.css", "index.html", "frame.html", "icon.svg"];
  return emit({
    entryPoints: files.map((file) => join("src/console", file)),
    outdir: "dist/console",
    bundle: true,
    minify: true,
    loader: { ".html": "copy", ".svg": "copy" },
  });
}

/** A chunk is named by its content, so an earlier build's would pile up and be packed. `start` leaves them for running servers. */
function removeStaleChunks({ outputs }) {
  const folder = "dist/servers/chunks";
  for (const name of readdirSync(join(ROOT, folder)))
    if (!(`${folder}/${name}` in outputs)) rmSync(join(ROOT, folder, name), { force: true });
}

/** The packages that are copied into a bundle ask for their licences to go with them. */
function writeLicences(folder, { inputs }) {
  const packages = Object.keys(inputs).flatMap(
    (path) => /.*node_modules\/(@[^/]+\/)?[^/]+/.exec(path)?.[0] ?? [],
  );
  const texts = [...new Set(packages)].sort().flatMap((path) =>
    readdirSync(join(ROOT, path))
      .filter((name) => /^licen[cs]e/i.test(name))
      .map(
        (name) =>
          `# ${path.split("node_modules/").at(-1)}\n\n${readFileSync(join(ROOT, path, name), "utf8")}`,
      ),
  );
  writeFileSync(join(ROOT, folder, "LICENCES.txt"), texts.join("\n"));
}

async function build({ dev, tidy }) {
  const [, servers, page] = await Promise.all([compile(), bundleServers(), dev && bundleConsole()]);
  if (tidy) removeStaleChunks(servers);
  writeLicences("dist/servers", servers);
  if (page) writeLicences("dist/console", page);
}

const [task] = process.argv.splice(2, 1);
// The console's libraries are development tools, and `serve` is the only command that shows it.
const dev = task !== "start" || process.argv.includes("serve", 2);
install({ dev });
if (task !== "install") await build({ dev, tidy: task === "build" });
if (task === "start") await import("../../dist/cli/start.js");
