import type { CadreOptions } from "../../cadre.js";
import type { AnswerDelta, RunEvent } from "../../core/events.js";

export type Download = Parameters<NonNullable<CadreOptions["onDownload"]>>[0];

/** Shows on stderr how a run is going, until it ends or waits. */
export interface Progress {
  event(event: RunEvent): void;
  /** Shows the answer as it is written, where it can be taken off the screen again. */
  delta?(delta: AnswerDelta): void;
  download(download: Download): void;
  /** Says what the command itself is doing, such as stopping. */
  say(message: string): void;
  end(): void;
}

const megabytes = (bytes: number) => Math.round(bytes / 1e6);

export function received({ receivedBytes, totalBytes }: Download): string {
  return `${megabytes(receivedBytes)}${totalBytes > 0 ? ` of ${megabytes(totalBytes)}` : ""} MB`;
}
