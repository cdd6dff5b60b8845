import { existsSync } from "node:fs";
import { join, sep } from "node:path";
import { type McpServer, ResourceTemplate } from "@modelcontextprotocol/sdk/server/mcp.js";
import { type CreateServer, newServer } from "../server.js";
import { Fence } from "./fence.js";
import { addList, addRead, addSearch, find } from "./reads.js";
import { addRun } from "./run.js";
import { readText, withoutBom } from "./text.js";
import { addEdit, addWrite } from "./writes.js";

export const createServer: CreateServer = (workspace) => {
  const server = newServer("files");
  for (const add of [addRead, addWrite, addEdit, addList, addSearch, addDocs]) add(server, workspace.dir);
  addRun(server, workspace);
  return server;
};

/** `docs/guides/a.md` is the resource `docs:///guides/a.md`. */
function addDocs(server: McpServer, dir: string): void {
  const mimeType = (name: string) => (/\.mdx?$/i.test(name) ? "text/markdown" : "text/plain");
  const list = () => {
    if (!existsSync(join(dir, "docs"))) return { resources: [] };
    const home = new Fence(dir).readable("docs");
    const files = [...find(dir, "docs", "*.{md,mdx,txt,rst}")].filter(({ kind }) => kind === "file");
    const resources = files.map(({ absolute }) => {
      const names = absolute.slice(home.length + 1).split(sep);
      const name = names.join("/");
      return { uri: `docs:///${names.map(encodeURIComponent).join("/")}`, name, mimeType: mimeType(name) };
    });
    return { resources };
  };
  const about = { description: "The text files in the workspace's docs folder." };
  server.registerResource("docs", new ResourceTemplate("docs:///{+path}", { list }), about, (uri) => {
    const path = `docs${decodeURIComponent(uri.pathname)}`;
    const text = withoutBom(readText(new Fence(dir).readable(path), path));
    return { contents: [{ uri: uri.href, mimeType: mimeType(path), text }] };
  });
}
