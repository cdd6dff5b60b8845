import type { Run } from "../../core/run.js";
import { path } from "../api.js";
import { fileName } from "../format.js";
import { FileButtons } from "../parts/files.js";

export function Files({ run }: { run: Run }) {
  const files = run.files.map((file, index) => ({
    name: fileName(file),
    at: path`runs/${run.id}/files/${index}`,
  }));
  return <FileButtons files={files} />;
}
