import { chromium } from "playwright-core";

export const CHROMIUM = process.env.CADRE_TEST_CHROMIUM ?? "/usr/bin/chromium";

/** A browser that calls nobody of its own accord, and can look up no name. */
export const launch = () =>
  chromium.launch({
    executablePath: CHROMIUM,
    args: [
      "--disable-background-networking",
      "--disable-component-update",
      "--disable-domain-reliability",
      "--disable-breakpad",
      "--disable-sync",
      "--no-pings",
      "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
    ],
  });
