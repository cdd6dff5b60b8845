import type { BoundFile } from "../../core/run.js";
import { path } from "../api.js";
import { fileName, fileSize } from "../format.js";
import { FileButtons, type OpenableFile } from "../parts/files.js";
import { isMail, listed, Mail } from "../parts/mail.js";
import { Arguments } from "../parts/value.js";
import type { Row } from "./rows.js";

/** The files of a call or a question, in the very content that is decided on. The server counts each once. */
export function openable(id: string, files: BoundFile[] = []): (OpenableFile & { path: string })[] {
  const once = new Map(files.map((file) => [`${file.id} ${file.path}`, file]));
  return [...once.values()].map((file, index) => ({
    path: file.path,
    name: fileName(file.path),
    at: file.copy && path`pending/${id}/files/${index}`,
    note: file.copy ? fileSize(file.bytes) : "private or too large to show",
  }));
}

/** What a call would do, with its files. */
export function Call({ tool, row: { id, args, files } }: { tool?: string; row: Row }) {
  const bound = openable(id, files);
  if (!isMail(tool, args)) {
    return (
      <>
        <Arguments args={args} />
        <FileButtons files={bound} />
      </>
    );
  }
  const attachments = listed(args.attachments).map(
    (file) =>
      bound.find((each) => each.path === file) ?? { name: fileName(file), note: files && "not found" },
  );
  return <Mail args={args} attachments={attachments} />;
}
