import { styleText } from "node:util";
import { createLogUpdate } from "log-update";
import type { RunTree, TreeNode } from "../../core/tree.js";
import { plain, widthOf } from "../output.js";
import { fit, lastRows } from "../views/columns.js";
import { treeLines } from "../views/tree.js";
import { oneLine } from "../views/words.js";
import { type Download, type Progress, received } from "./progress.js";

const FRAME_MS = 100;
const SPINNER = "⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏";
const BAR_WIDTH = 20;

const COLOURS = {
  running: "cyan",
  succeeded: "green",
  failed: "red",
  waiting: "yellow",
  skipped: "gray",
  blocked: "gray",
  interrupted: "yellow",
} as const;

function paint(status: TreeNode["status"], mark: string): string {
  const shown = status === "running" ? SPINNER.charAt((Date.now() / FRAME_MS) % SPINNER.length) : mark;
  return styleText(COLOURS[status], shown, { stream: process.stderr });
}

function bar(download: Download): string {
  const share = download.totalBytes > 0 ? Math.min(1, download.receivedBytes / download.totalBytes) : 0;
  const filled = "█".repeat(Math.floor(share * BAR_WIDTH)).padEnd(BAR_WIDTH, "░");
  return `${filled} ${received(download)}  Downloading ${oneLine(download.name)}`;
}

/** The rows that stay for the tree, however long the answer is. */
const TREE_ROWS = 6;

/** Redraws `tree` in place as events add to it. The answer shows below it until the command prints it for good. */
export function liveProgress(tree: RunTree): Progress {
  const screen = process.stderr;
  const redraw = createLogUpdate(screen, { showCursor: true });
  const footer = { download: "", message: "" };
  let answer = "";

  function draw(): void {
    const width = widthOf(screen) - 1;
    const rows = screen.rows || 24;
    const notes = Object.values(footer)
      .filter(Boolean)
      .map((line) => fit(line, width));
    const written = lastRows(plain(answer), width, rows - notes.length - TREE_ROWS - 3);
    const below = [...(answer ? ["", ...written] : []), ...notes];
    // A line that has scrolled off the screen can no longer be redrawn.
    const height = rows - below.length - 2;
    if (tree.root) redraw([...treeLines(tree.root, { width, height, paint }), ...below].join("\n"));
  }

  const timer = setInterval(draw, FRAME_MS).unref();
  return {
    event: (event) => void tree.add(event),
    delta(delta) {
      answer = delta.type === "answer.delta" ? answer + delta.text : "";
    },
    download(download) {
      footer.download = download.receivedBytes === download.totalBytes ? "" : bar(download);
    },
    say(message) {
      footer.message = message;
    },
    end() {
      clearInterval(timer);
      if (!tree.root) return;
      answer = footer.download = footer.message = "";
      draw();
      redraw.done();
      screen.write("\n");
    },
  };
}
