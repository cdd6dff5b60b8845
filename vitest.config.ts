import { defineConfig } from "vitest/config";

/** The core, its guarantees and the docs, which `npm test` runs. `npm run test:slow` runs all the rest. */
const QUICK = "test/{core,journal,memory,org,project,scenarios,store,units,upgrade}/!(*.slow).test.ts";

export default defineConfig({
  test: {
    // Many tests wait for a child process or a lease, so no core is kept free.
    maxWorkers: "100%",
    testTimeout: 60_000,
    hookTimeout: 60_000,
    env: { LANGSMITH_TRACING: "false", LANGCHAIN_TRACING_V2: "false" },
    projects: [
      // Loading LangChain anew for each file would take a third of the time. So a test puts back any clock that it fakes.
      {
        extends: true,
        test: { name: "quick", globalSetup: "test/announce.ts", include: [QUICK], isolate: false },
      },
      { extends: true, test: { name: "slow", include: ["test/**/*.test.ts"], exclude: [QUICK] } },
    ],
  },
});
