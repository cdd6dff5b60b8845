import { defineConfig } from "vitest/config";

/** These start many processes, or a browser. `npm run test:slow` runs them. */
const SLOW = [
  "test/{bench,chaos,console,starter}/*.test.ts",
  "test/cli/{decide,organisation,run,terminal}.test.ts",
  "test/{eval/command,learn/commands,mcp/department,schedule/killed}.test.ts",
];

export default defineConfig({
  test: {
    // Many tests wait for a child process or a lease, so no core is kept free.
    maxWorkers: "100%",
    testTimeout: 60_000,
    hookTimeout: 60_000,
    env: { LANGSMITH_TRACING: "false", LANGCHAIN_TRACING_V2: "false" },
    projects: [
      {
        extends: true,
        test: {
          name: "quick",
          globalSetup: "test/announce.ts",
          include: ["test/**/*.test.ts"],
          exclude: SLOW,
        },
      },
      { extends: true, test: { name: "slow", include: SLOW } },
    ],
  },
});
