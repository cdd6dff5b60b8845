/** Cuts a stream of bytes into lines. */
export class Lines {
  /** The size of the line that has not ended yet. */
  pendingBytes = 0;
  #pieces: Buffer[] = [];

  *endedBy(chunk: Buffer): Generator<string> {
    let start = 0;
    for (let end = chunk.indexOf("\n"); end >= 0; end = chunk.indexOf("\n", start)) {
      const line = Buffer.concat([...this.#pieces, chunk.subarray(start, end)]);
      this.#pieces = [];
      this.pendingBytes = 0;
      start = end + 1;
      yield line.toString();
    }
    this.#pieces.push(chunk.subarray(start));
    this.pendingBytes += chunk.length - start;
  }
}

function isEscaped(line: string, at: number): boolean {
  let before = at;
  while (line[before - 1] === "\\") before--;
  return (at - before) % 2 === 1;
}

/**
 * The JSON object that a line ends with. What a server printed with no line end stands in front of its next
 * message, and may hold braces and quotes of its own, so the message's start is found from its end.
 */
export function lastObject(text: string): string | undefined {
  const line = text.trimEnd();
  if (!line.endsWith("}")) return undefined;
  let depth = 0;
  for (let at = line.length - 1; at >= 0; at--) {
    if (line[at] === '"') {
      do at = at > 0 ? line.lastIndexOf('"', at - 1) : -1;
      while (at > 0 && isEscaped(line, at));
    } else if (line[at] === "}") depth++;
    else if (line[at] === "{" && --depth === 0) return line.slice(at);
  }
  return undefined;
}
