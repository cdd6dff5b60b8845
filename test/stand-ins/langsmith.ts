import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { text } from "node:stream/consumers";

/** LangSmith's ingest API on loopback. It asks for plain JSON batches, and keeps each run with its updates. */
export async function startLangSmith() {
  const runs = new Map<string, any>();
  const bodies: string[] = [];
  const server = createServer(async (request, response) => {
    const body = await text(request);
    bodies.push(body);
    if (request.url === "/runs/batch") {
      const { post = [], patch = [] } = JSON.parse(body);
      for (const run of [...post, ...patch]) runs.set(run.id, { ...runs.get(run.id), ...run });
    }
    response.setHeader("Content-Type", "application/json");
    response.end(JSON.stringify({ batch_ingest_config: { use_multipart_endpoint: false } }));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const env = {
    LANGSMITH_TRACING: "true",
    LANGSMITH_ENDPOINT: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    LANGSMITH_API_KEY: "stand-in",
  };
  const pathOf = (run): string =>
    run.parent_run_id ? `${pathOf(runs.get(run.parent_run_id))}/${run.name}` : run.name;
  return {
    env,
    runs,
    bodies,
    /** The runs of one type in the order that they began, each as the names from its root down. */
    paths: (type: string) =>
      [...runs.values()]
        .filter((run) => run.run_type === type)
        .sort((a, b) => (a.dotted_order < b.dotted_order ? -1 : 1))
        .map(pathOf),
    close() {
      server.closeAllConnections();
      server.close();
    },
  };
}
