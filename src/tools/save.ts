import { createHash } from "node:crypto";
import { mkdir, writeFile } from "node:fs/promises";
import { extname, resolve } from "node:path";

/** Saves bytes that a tool gave. They are named by their content, so no tool chooses the path, and a repeat adds no file. */
export async function save(
  folder: string,
  base64: string,
  mimeType = "application/octet-stream",
  uri = "",
): Promise<{ file: string; text: string }> {
  const bytes = Buffer.from(base64, "base64");
  const fromType = /^\w+\/(?:x-)?([a-z0-9]{2,4})(?:$|[+;])/.exec(
    mimeType.replace("audio/mpeg", "audio/mp3"),
  )?.[1];
  const extension = /^\.([a-z0-9]{2,5})$/i.exec(extname(uri))?.[1] ?? fromType ?? "bin";
  const file = resolve(
    folder,
    `${createHash("sha256").update(bytes).digest("hex").slice(0, 24)}.${extension}`,
  );
  await mkdir(folder, { recursive: true });
  await writeFile(file, bytes);
  return { file, text: `[${mimeType}, ${bytes.length} bytes, saved as ${file}]` };
}
