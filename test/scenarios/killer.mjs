// A server whose tool `box.die` ends its process. `box.slow` outlasts that, so its runs die beside it.
import { setTimeout as sleep } from "node:timers/promises";
import { openCadre } from "../../dist/index.js";

const tool = (name, run) => ({ name, description: name, readOnly: true, run });
let dying;
const cadre = await openCadre({
  dir: process.argv[2],
  env: {},
  tools: [
    tool("box.die", () => (dying = sleep(200).then(() => process.kill(process.pid, "SIGKILL")))),
    tool("box.slow", async () => {
      await sleep(1000);
      await dying;
      return "Done.";
    }),
  ],
});
const ids = ["beside", "killer", "after"];
// The runs are carried on by name, so that the test need not wait for each dead process's leases to run out.
await Promise.all(ids.map((id) => cadre.run({ id, graph: id === "killer" ? "die" : "slow" })));
await cadre.close();
