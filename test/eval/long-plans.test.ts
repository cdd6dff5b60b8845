import { expect, test } from "vitest";
import { evaluate } from "../../src/eval/evaluate.js";
import { scriptedModel } from "../../src/testing.js";
import { call, plan } from "../company.js";
import { starterFolder } from "../starter/starter.js";

test("lets both the hierarchy and the flat agent pass a long case that waits", {
  timeout: 120_000,
}, async () => {
  const mail = call("mail.send", {
    to: "tessel@example.com",
    subject: "Prices",
    body: "Your 2027 list, please.",
  });
  const post = call("slack.post", { text: "Chase Tessel." });
  const steps = [
    { id: "ask", agent: "communications/mail-clerk", task: "Ask for the list." },
    { id: "pause", wait: "3d", needs: ["ask"] },
    { id: "remind", agent: "communications/slack-clerk", task: "Post the reminder.", needs: ["pause"] },
  ];
  const model = scriptedModel({
    director: [plan(steps)],
    "mail-clerk": [mail, "Sent."],
    "slack-clerk": [post, "Posted."],
    flat: [mail, call("flat.wait", { duration: "3d" }), post, "Done."],
  });
  const faults = [];
  for await (const trial of evaluate({
    dir: starterFolder(),
    env: { PATH: process.env.PATH },
    models: { default: model },
    only: ["chase-later"],
    contestants: ["organisation", "flat"],
  }))
    faults.push(trial.faults);
  expect(faults).toEqual([[], []]);
});
