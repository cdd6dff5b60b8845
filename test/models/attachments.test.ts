import { readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { commandsIn } from "../cli/office.js";
import { call, company, plan } from "../company.js";
import { openOffice } from "../http/office.js";
import { folder, solo } from "../org/folder.js";
import { calling, desk } from "./desk.js";
import { serve } from "./requests.js";

const PNG =
  "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==";
const photo = { name: "../my shelf, 2.png", data: PNG };
const list = { name: "stock list.csv", data: btoa("sku,count\nA-1,4217") };
const imagesIn = ({ messages }: any) => messages.flatMap(({ images = [] }: any) => images);

test("an image and a document reach the director and the employee, and a rerun on another disk", async () => {
  const handOn = plan([{ agent: "operations/clerk", task: "Compare them." }]);
  const { cadre, model, dir } = await company({
    director: [handOn, handOn],
    clerk: [call("decline", { reason: "Too dark." }), "They agree."],
  });
  const run = await cadre.run({ request: "Compare the photo with the list.", attachments: [photo, list] });
  rmSync(join(dir, ".cadre/files"), { recursive: true });
  const again = await cadre.resume((await cadre.rerun(run.id)).id);
  expect([run.status, again.status]).toEqual(["failed", "succeeded"]);
  for (const request of model.requests) {
    expect(imagesIn(request)).toEqual([
      { file: expect.stringMatching(/\w{24}\/my shelf_ 2\.png$/), mediaType: "image/png" },
    ]);
    expect(JSON.stringify(request)).toMatch(/stock_list_csv.*A-1,4217/);
  }
  expect(readFileSync(imagesIn(model.requests.at(-1))[0].file, "base64")).toBe(PNG);
});

test("a document that cannot be read is said to be so, to the model and the user", async () => {
  const { cadre, sent } = await desk(() => "I cannot read it.");
  const run = await cadre.run({
    request: "Sum it up.",
    attachments: [{ name: "a.pdf", data: btoa("junk") }],
  });
  expect(run.warnings).toEqual([expect.stringContaining("a.pdf cannot be read")]);
  expect(sent()).toContain("a.pdf cannot be read");
});

test.each([
  [{ name: "a.png", id: "0".repeat(24) }, /has no `data`/],
  [{ name: "a.png", data: `data:image/png;base64,${PNG}` }, /in base64/],
  [{ name: "a.png", data: "AAAA".repeat(7e6) }, /more than 20 MB/],
])("wrong attachment %# is refused", async (attachment, message) => {
  const { cadre } = await company();
  await expect(cadre.submit({ request: "Look.", attachments: [attachment] })).rejects.toThrow(message);
  expect(await cadre.runs()).toEqual([]);
});

test("a form brings files that are too large for a JSON body", async () => {
  const office = await openOffice({ director: (request) => plan([], { output: imagesIn(request)[0].file }) });
  onTestFinished(() => office.close());
  const body = new FormData();
  body.set("request", "What is this?");
  body.set("job", '{"id": "photo-1"}');
  body.set("file", new Blob([Buffer.from(PNG, "base64"), Buffer.alloc(5e6)]), "货架.png");
  const headers = { authorization: `Bearer ${office.server.token}` };
  expect((await fetch(`${office.server.url}/api/runs`, { method: "POST", headers, body })).status).toBe(202);
  expect((await office.cadre.resume("photo-1")).output).toMatch(/货架\.png$/);
});

test("the command line attaches a file", async () => {
  const [dir, { env, requests }] = [folder(solo), await serve(() => "A dot.")];
  writeFileSync(join(dir, "dot.png"), PNG, "base64");
  const { cadre } = commandsIn(dir, env);
  expect(await cadre("run", "What is this?", "--attach", "dot.png")).toMatchObject({
    status: 0,
    stdout: "A dot.\n",
  });
  expect(JSON.stringify(requests[0]!.body)).toContain(PNG);
});

test("files.read shows an image of the workspace", async () => {
  const { cadre, dir, sent } = await desk(calling("files_read", { path: "dot.png" }), {
    agent: { tools: ["files.read"] },
  });
  writeFileSync(join(dir, "dot.png"), PNG, "base64");
  await cadre.run("What is in dot.png?");
  expect(sent()).toContain(PNG);
});
