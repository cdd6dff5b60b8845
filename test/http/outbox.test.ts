import { expect, onTestFinished, test } from "vitest";
import { noteOn } from "../../src/console/run/note.js";
import { openCadre } from "../../src/index.js";
import { folder } from "../org/folder.js";

test("with no mail server, the approval and the run's note say that a mail is only saved", async () => {
  const dir = folder({
    "agents/clerk.md": "---\ndescription: Mails.\ntools: [mail.send]\n---\n",
    "graphs/one.yaml":
      "steps: { send: { tool: mail.send, with: { to: a@example.com, subject: Hi, body: Hi } } }",
  });
  const cadre = await openCadre({ dir, env: {} });
  onTestFinished(() => cadre.close());
  const { id, pending } = await cadre.run({ graph: "one" });
  expect(await cadre.inbox.list()).toMatchObject([{ outbox: true }]);
  await cadre.decide(pending[0]!.id, { action: "approve" });
  expect(noteOn(await cadre.resume(id))).toContain("saved 1 mail in the outbox");
});
