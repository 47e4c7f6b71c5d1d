import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import type { BrowserContextOptions, Locator } from 'playwright-core';
import { pathOf } from '../../../testing/programs.js';

/** Without these, Chromium looks up its makers' hosts at every start. */
const QUIET = [
  '--disable-gpu',
  '--disable-quic',
  '--no-first-run',
  '--disable-background-networking',
  '--disable-component-update',
  '--disable-sync',
];

/** Opens documents from files, and notes every error, policy violation and request of theirs. */
export async function launch() {
  const { chromium } = await import('playwright-core');
  const browser = await chromium.launch({ executablePath: pathOf('chromium'), args: QUIET });
  const folder = mkdtempSync(join(tmpdir(), 'cgplan-report-'));
  const page = await browser.newPage();
  const faults: string[] = [];
  let [count, url] = [0, ''];
  page.on('console', (message) => faults.push(message.text()));
  page.on('pageerror', (error) => faults.push(error.message));
  page.on(
    'request',
    (request) =>
      request.url().split('#')[0] !== url && !/^(blob|data):/.test(request.url()) && faults.push(request.url()),
  );
  return {
    page,
    faults,
    async open(html: string, { colorScheme = 'light', viewport }: BrowserContextOptions = {}) {
      const file = join(folder, `${count++}.html`);
      writeFileSync(file, html);
      url = pathToFileURL(file).href;
      await page.emulateMedia({ colorScheme });
      await page.setViewportSize(viewport ?? { width: 1280, height: 900 });
      await page.evaluate(() => location.protocol === 'file:' && sessionStorage.clear());
      await page.goto(url);
      return page;
    },
    async close() {
      await browser.close();
      rmSync(folder, { recursive: true });
    },
  };
}

/** Playwright's `fill` selects through the DOM, which an editor that has just got the focus may undo. */
export async function retype(editor: Locator, text: string): Promise<void> {
  await editor.press('ControlOrMeta+a');
  await editor.page().keyboard.insertText(text);
}
