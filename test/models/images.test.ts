import { expect, test } from "vitest";
import { claude } from "../stand-ins/claude.js";
import { type Answerer, refusal } from "../stand-ins/model.js";
import { calling, desk } from "./desk.js";

const IMAGE = expect.stringMatching(/^data:image\/png;base64,iVBOR/);

test("a tool's image follows the turn's results", async () => {
  const calls = [{ tool: "odd_screenshot" }, { tool: "odd_orders" }];
  const { cadre, requests } = await desk(({ messages }) => (messages.length > 2 ? "Done." : { calls }));
  expect(await cadre.run("Look at the page.")).toMatchObject({ status: "succeeded", warnings: [] });
  expect(requests[1]!.body.messages.slice(3)).toMatchObject([
    { role: "tool" },
    { role: "tool" },
    { role: "user", content: [{ type: "text" }, { type: "image_url", image_url: { url: IMAGE } }] },
  ]);
});

test("it takes each API's own form", async () => {
  const responses = await desk(calling("odd_screenshot"), { model: { useResponsesApi: true } });
  await responses.cadre.run("Look at the page.");
  expect(responses.requests[1]!.body.input.at(-1).content[1]).toMatchObject({
    type: "input_image",
    image_url: IMAGE,
  });
  const call = { type: "tool_use", id: "a", name: "odd_screenshot", input: {} };
  const answer = claude(({ messages }) => ({
    content: [messages.length > 1 ? { type: "text", text: "Done." } : call],
  }));
  const { cadre, requests } = await desk(answer, { model: { useMessagesApi: true } });
  await cadre.run("Look at the page.");
  expect(requests[1]!.body.messages[2].content).toMatchObject([
    { type: "tool_result" },
    { type: "text" },
    { type: "image", source: { media_type: "image/png", data: expect.stringMatching(/^iVBOR/) } },
  ]);
});

test("a prompt step sees the image of the step that it reads", async () => {
  const steps = {
    shot: { tool: "odd.screenshot" },
    judge: { prompt: "Is this tidy? ${{ steps.shot.output }}" },
  };
  const { cadre, sent } = await desk(() => "Yes.", {
    files: { "graphs/look.yaml": JSON.stringify({ steps }) },
  });
  await cadre.run({ graph: "look" });
  expect(sent()).toContain("data:image/png");
});

const refusing =
  (status: number, said: string): Answerer =>
  (body, call) =>
    JSON.stringify(body).includes("data:image")
      ? refusal(status, said)
      : calling("odd_screenshot")(body, call);

test.each([
  [400, "unknown variant `image_url`, expected `text`", {}, 6],
  [404, "No endpoints found that support image input", {}, 6],
  [500, "image input is not supported - hint: you may need to provide the mmproj", {}, 6],
  [400, "image exceeds 5 MB maximum", {}, 6],
  [400, "never sent", { vision: false }, 4],
])("a model that answers %i %s is told, and so is the user", async (status, said, model, calls) => {
  const { cadre, requests, sent } = await desk(refusing(status, said), { model });
  for (const _ of [1, 2]) {
    const run = await cadre.run("Look at the page.");
    expect(run).toMatchObject({
      status: "succeeded",
      warnings: [expect.stringContaining("was not shown an image")],
    });
    expect(sent()).toContain("You cannot see what it shows");
  }
  expect(requests).toHaveLength(calls);
});

test("an image that was refused does not keep the model from seeing the next", async () => {
  const { cadre, requests, sent } = await desk((body) => {
    if (JSON.stringify(body).includes("data:image/png"))
      return refusal(400, "The image data you provided does not represent a valid image.");
    const turn = body.messages.filter(({ role }: any) => role === "tool").length;
    return turn < 2 ? { calls: [{ tool: ["odd_screenshot", "odd_thumbnail"][turn]! }] } : "Done.";
  });
  expect((await cadre.run("Look at the page.")).warnings).toEqual([expect.stringContaining("a valid image")]);
  expect(sent()).toMatch(/png is left out.*data:image\/gif/);
  expect(requests).toHaveLength(4);
});

test("an image that no model takes is left out, with a word to both", async () => {
  const { cadre, sent } = await desk(calling("odd_drawing"));
  expect((await cadre.run("Look at it.")).warnings).toEqual([
    expect.stringMatching(/No model was shown \w+\.svg/),
  ]);
  expect(sent()).toContain("is left out");
});
