import { openCadre } from "cadre-agents";

const cadre = await openCadre({ dir: "./company" });
const run = await cadre.run({ graph: "weekly-report" }); // or cadre.run("Which products are low on stock?")
console.log(run.status, run.files);
await cadre.close();
