// Serves an organisation for one run, and prints which of the optional packages that loaded.
import { createRequire } from "node:module";
import { openCadre } from "../../dist/index.js";

const cadre = await openCadre({ dir: process.argv[2] });
await cadre.serve();
const { id } = await cadre.submit({ graph: "hello" });
for await (const _ of cadre.events(id, { follow: true }));
const { output } = await cadre.show(id);
await cadre.close();
// Each of them is CommonJS or a binary inside, so it shows here.
const files = Object.keys(createRequire(import.meta.url).cache)
  .join()
  .replaceAll("\\", "/");
const optional = ["pg", "bullmq", "ioredis", "@opentelemetry/sdk-trace-base", "@photostructure/sqlite"];
console.log(
  JSON.stringify({ output, loaded: optional.filter((name) => files.includes(`/node_modules/${name}/`)) }),
);
