import { failing, reader, writer } from "./setup.js";

export const send = (args) => ({ tool: "post.send", with: args });
export const check = { tool: "post.check", needs: ["send"] };
export const checksOnce = () => [reader("post.check", failing(1))];

/** A `post.send` that refuses the first mail to "b". */
export function refusingB() {
  const sent: string[] = [];
  const toB = failing(1, () => sent.push("b"));
  return { sent, tool: writer("post.send", ({ to }) => (to === "b" ? toB() : sent.push(to))) };
}

/** Mails each name of a list that reads a, b the first time and b, a from then on. */
export function shiftingList() {
  const { sent, tool } = refusingB();
  let reads = 0;
  const list = reader("post.list", () => (reads++ === 0 ? ["a", "b"] : ["b", "a"]));
  const steps = {
    list: { tool: "post.list" },
    send: { ...send({ to: "${{ item }}" }), forEach: "steps.list.output" },
  };
  return { sent, tools: [tool, list], steps };
}
