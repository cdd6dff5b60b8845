import { existsSync } from "node:fs";
import type { Browser, BrowserContextOptions, Locator } from "playwright-core";
import { afterAll, beforeAll, beforeEach, expect, onTestFinished, vi } from "vitest";
import type { Script } from "../../src/testing.js";
import { type Office, openOffice } from "../http/office.js";
import { CHROMIUM, launch } from "./chromium.js";

/** A browser is slow on a busy machine. */
const PATIENCE_MS = 60_000;

/** Gives a test file one office and one browser. Without Chromium its tests are skipped, and say why. */
export function withConsole(script: Script = {}, files: Record<string, string> = {}) {
  vi.setConfig({ testTimeout: 3 * PATIENCE_MS, hookTimeout: 2 * PATIENCE_MS });
  const installed = existsSync(CHROMIUM);
  let browser: Browser;
  let office: Office;
  beforeAll(async () => {
    if (installed) [browser, office] = await Promise.all([launch(), openOffice(script, files)]);
  });
  beforeEach(({ skip }) => {
    skip(!installed, `There is no ${CHROMIUM}. Install Chromium, or set CADRE_TEST_CHROMIUM.`);
  });
  afterAll(() => Promise.all([browser?.close(), office?.close()]));

  /** A fresh visitor who follows the printed link. The test fails if the page throws. */
  return async function visit(options: BrowserContextOptions = {}) {
    const context = await browser.newContext(options);
    context.setDefaultTimeout(PATIENCE_MS);
    const page = await context.newPage();
    const thrown: string[] = [];
    page.on("pageerror", (error) => thrown.push(error.message));
    onTestFinished(async () => {
      await context.close();
      office.smtp.messages.length = 0;
      expect([...thrown, ...office.problems]).toEqual([]);
    });
    await page.goto(`${office.server.url}/#token=${office.server.token}`);
    await page.getByRole("navigation", { name: "Pages" }).waitFor();
    return {
      office,
      page,
      open: (at: string) => page.goto(`${office.server.url}/#/${at}`),
      button: (name: string | RegExp) => page.getByRole("button", { name, exact: true }),
      reaches: (status: string) => shows(page.getByRole("status", { name: "Status of the run" }), status),
    };
  };
}

/** Waits until the element has that text in it. */
export const shows = (element: Locator, text: string | RegExp) =>
  element.filter({ hasText: text }).first().waitFor();
