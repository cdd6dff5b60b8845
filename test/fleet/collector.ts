import { once } from "node:events";
import { createServer, type IncomingHttpHeaders } from "node:http";
import { buffer } from "node:stream/consumers";
import { onTestFinished } from "vitest";

/** A protobuf message's fields by number: a bigint for a number, and bytes for the rest. */
function fields(bytes: Buffer): Record<number, any[]> {
  const found: Record<number, any[]> = {};
  let at = 0;
  function take(length: number): Buffer {
    at += length;
    return bytes.subarray(at - length, at);
  }
  function varint(): bigint {
    const byte = bytes[at++];
    return BigInt(byte & 127) + (byte > 127 ? varint() << 7n : 0n);
  }
  const readers = { 0: varint, 1: () => take(8), 2: () => take(Number(varint())), 5: () => take(4) };
  while (at < bytes.length) {
    const tag = Number(varint());
    found[tag >> 3] = [...(found[tag >> 3] ?? []), readers[tag & 7]()];
  }
  return found;
}

function attributes(pairs: Buffer[] = []): Record<string, any> {
  return Object.fromEntries(
    pairs.map(fields).map((pair) => {
      const value = fields(pair[2][0]);
      return [
        `${pair[1][0]}`,
        value[1]?.[0].toString() ?? value[4]?.[0].readDoubleLE() ?? Number(value[3]?.[0]),
      ];
    }),
  );
}

/** The field numbers are those of OTLP's trace.proto. */
function spansIn(request: Buffer) {
  return fields(request)[1]
    .map(fields)
    .flatMap((group) =>
      group[2]
        .flatMap((scope) => fields(scope)[2].map(fields))
        .map((span) => ({
          traceId: span[1][0].toString("hex"),
          id: span[2][0].toString("hex"),
          parent: span[4]?.[0].toString("hex") || undefined,
          name: `${span[5][0]}`,
          kind: ["", "internal", "server", "client"][Number(span[6][0])],
          attributes: attributes(span[9]),
          failed: fields(span[15][0])[3]?.[0] === 2n,
          resource: attributes(fields(group[1][0])[1]),
        })),
    );
}

/** An OTLP/HTTP collector on loopback. */
export async function collector() {
  const requests: { path?: string; headers: IncomingHttpHeaders; body: Buffer }[] = [];
  const server = createServer(async (request, response) => {
    requests.push({ path: request.url, headers: request.headers, body: await buffer(request) });
    response.end();
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const close = () => void server.close().closeAllConnections();
  onTestFinished(close);
  return {
    url: `http://127.0.0.1:${(server.address() as any).port}`,
    requests,
    spans: () => requests.flatMap(({ body }) => spansIn(body)),
    text: () => requests.map(({ body }) => body).join(),
    close,
  };
}
