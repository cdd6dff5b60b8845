import { z } from "zod";
import { type HttpResponse, mediaType, readText, send } from "../remote/http.js";
import { literal } from "../remote/markdown.js";
import { httpUrl } from "../remote/settings.js";
import { addTool, type CreateServer, newServer } from "../server.js";
import { withScheme } from "./address.js";
import { guardConnection } from "./guard.js";

const MAX_BYTES = 5_000_000;

export const createServer: CreateServer = ({ env }) => {
  const server = newServer("web");
  addTool(server, "fetch", {
    description:
      "Fetches a web page and returns its text. A long page comes in parts: pass nextOffset as offset.",
    input: z.object({
      url: z.string().trim().min(1).max(8000),
      offset: z.int().min(0).default(0),
      maxChars: z.int().min(100).max(500_000).default(20_000),
    }),
    output: z.object({
      url: z.string().describe("Where the redirects led"),
      title: z.string(),
      text: z.string(),
      totalChars: z.int(),
      nextOffset: z.int().nullable(),
    }),
    annotations: { readOnlyHint: true, openWorldHint: true },
    async run({ url: address, offset, maxChars }, { signal }) {
      const url = httpUrl(withScheme(address), "The url");
      const response = await send({
        service: url.host,
        url,
        headers: { accept: "text/html, text/*;q=0.9, */*;q=0.5" },
        signal,
        maxBytes: MAX_BYTES,
        guard: (host, port) => guardConnection(env.WEB_ALLOW_PRIVATE ?? "", host, port),
      });
      if (!response.ok) throw new Error(`${url.host} answered HTTP ${response.status} for ${url.pathname}.`);
      const { title, text: whole } = await readPage(response);
      const part = partOf(whole, offset, maxChars);
      const more = part.nextOffset && `[The page goes on: fetch it again with offset ${part.nextOffset}.]`;
      const body = whole ? part.text : "[The page has no text. It may need JavaScript, which is not run.]";
      return {
        output: { url: response.url, title, ...part },
        text: [title && `# ${literal(title)}`, body, more].filter(Boolean).join("\n\n"),
      };
    },
  });
  return server;
};

async function readPage(response: HttpResponse): Promise<{ title: string; text: string }> {
  const type = mediaType(response)?.essence ?? "text/html";
  if (!/^text\/|[/+](json|xml)$/.test(type)) throw new Error(`The page is ${type}, which is not text.`);
  const text = await readText(response);
  if (!type.includes("html")) return { title: "", text };
  const { readHtml } = await import("../remote/html.js");
  return readHtml(text);
}

function partOf(whole: string, offset: number, length: number) {
  if (offset > whole.length) throw new Error(`The offset is past the page's ${whole.length} characters.`);
  // Half of a surrogate pair is left for the next part.
  const text = whole.slice(offset, offset + length).replace(/[\ud800-\udbff]$/, "");
  const end = offset + text.length;
  return { text, totalChars: whole.length, nextOffset: end < whole.length ? end : null };
}
