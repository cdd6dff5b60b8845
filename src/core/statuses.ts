/** Apart from the schema of a run, so that `cadre --help` can list them without loading zod. */
export const RUN_STATUSES = ["queued", "running", "waiting", "succeeded", "failed", "cancelled"] as const;
