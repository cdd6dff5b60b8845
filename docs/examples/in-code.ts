import { type CadreOptions, openCadre } from "cadre-agents";
import { z } from "zod";

export async function pageOnCall(
  model: NonNullable<CadreOptions["models"]>[string],
  page: (text: string) => void,
) {
  const cadre = await openCadre({
    database: ":memory:",
    models: { default: model },
    agents: [
      { name: "director", description: "Handles incidents.", team: ["pager"] },
      { name: "pager", description: "Pages whoever is on call.", tools: ["ops.page"] },
    ],
    tools: [
      {
        name: "ops.page",
        description: "Pages whoever is on call.",
        input: z.object({ text: z.string() }),
        readOnly: false,
        run: ({ text }) => page(String(text)),
      },
    ],
  });
  try {
    let run = await cadre.run("The shop is down. Page someone.");
    while (run.pending[0]?.kind === "approval") {
      await cadre.decide(run.pending[0].id, { action: "approve" }, "ada");
      run = await cadre.resume(run.id);
    }
    return run;
  } finally {
    await cadre.close();
  }
}
