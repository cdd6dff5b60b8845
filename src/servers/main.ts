import { serveOnStdio } from "./stdio.js";

const [name = "", dir = "."] = process.argv.slice(2);
try {
  await serveOnStdio(name, { dir, env: process.env });
  process.exit(0);
} catch (error) {
  console.error(error instanceof Error ? error.message : error);
  process.exit(2);
}
