import { onTestFinished } from "vitest";

/** Awaits a stand-in or a client, and closes it when the running test ends. */
export async function closing<T extends { close(): unknown }>(starting: Promise<T>): Promise<T> {
  const started = await starting;
  onTestFinished(async () => void (await started.close()));
  return started;
}
