import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { json } from "node:stream/consumers";

/** Texts that share one of these ideas get similar vectors, whatever their words. */
const IDEAS = [/refund|money back/i, /lorry|truck/i, /holiday|vacation/i];

/**
 * A scripted OpenAI-compatible endpoint on loopback. `extract` answers extraction requests, with a string
 * sent as it is; a summary repeats its facts. Set `status` to make every request fail.
 */
export async function startStandIn(extract: (passage: string) => unknown = () => ({})) {
  const standIn = {
    url: "",
    status: 200,
    requests: 0,
    /** The last number of every vector, repeated: a way to change the vectors' size. */
    padding: [0.1],
    keys: new Set<string | undefined>(),
    embedded: [] as string[],
    extracted: [] as string[],
    summarised: [] as string[],
    async close() {
      server.closeAllConnections();
      await once(server.close(), "close");
    },
  };

  async function reply({ input, messages }: any) {
    if (input) {
      standIn.embedded.push(...input);
      const embed = (text: string) => [...IDEAS.map((idea) => Number(idea.test(text))), ...standIn.padding];
      return { data: input.map((text: string, index: number) => ({ index, embedding: embed(text) })) };
    }
    const [{ content: system }, { content: text }] = messages;
    const summarising = system.includes('"summary"');
    standIn[summarising ? "summarised" : "extracted"].push(text);
    const answer = summarising ? { title: text.split("\n")[0], summary: text } : await extract(text);
    const content = typeof answer === "string" ? answer : JSON.stringify(answer);
    return { choices: [{ index: 0, finish_reason: "stop", message: { role: "assistant", content } }] };
  }

  const server = createServer(async (request, response) => {
    const { authorization } = request.headers;
    standIn.requests++;
    standIn.keys.add(authorization);
    const asked = await json(request).catch(() => undefined);
    if (!asked) return response.end();
    const { status } = standIn;
    const body = status === 200 ? await reply(asked) : { error: { message: `Refused ${authorization}` } };
    response.writeHead(status, { "content-type": "application/json" }).end(JSON.stringify(body));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  standIn.url = `http://127.0.0.1:${(server.address() as AddressInfo).port}/v1`;
  return standIn;
}
