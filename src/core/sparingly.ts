/** An outage makes the same fault many times a second. This passes a message on once in `quietMs` for each `topic`. */
export function sparingly(quietMs: number, report?: (message: string) => void) {
  const told = new Set<string>();
  return (message: string, topic = message): void => {
    if (told.has(topic)) return;
    told.add(topic);
    setTimeout(() => told.delete(topic), quietMs).unref();
    report?.(message);
  };
}
