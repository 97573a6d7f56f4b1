import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { type Browser, type BrowserContextOptions, chromium, type Locator, type Page } from 'playwright-core';
import { afterAll, expect, onTestFinished } from 'vitest';

/** A name for loopback that the browser does not treat as a secure origin. No other name resolves. */
export const PLAIN_HOST = 'console.test';

let launched: Promise<Browser> | undefined;
afterAll(async () => (await launched)?.close());

function launch() {
  const onPath = (process.env.PATH ?? '')
    .split(delimiter)
    .flatMap((dir) => ['chromium', 'chromium-browser', 'google-chrome'].map((name) => join(dir, name)));
  const executablePath = process.env.CHROMIUM_PATH ?? onPath.find((path) => existsSync(path));
  if (!executablePath) throw new Error('No Chromium is on PATH. Install it, or set CHROMIUM_PATH.');
  return chromium.launch({
    executablePath,
    args: [
      '--disable-gpu',
      '--disable-quic',
      '--no-first-run',
      '--disable-background-networking',
      '--disable-component-update',
      '--disable-sync',
      '--no-proxy-server',
      `--host-resolver-rules=MAP ${PLAIN_HOST} 127.0.0.1, MAP * ~NOTFOUND, EXCLUDE 127.0.0.1`,
    ],
  });
}

interface VisitOptions extends BrowserContextOptions {
  /** The browser logs each failed request as an error. This matches those that the test causes on purpose. */
  failures?: RegExp;
  /** A second origin that the page may go to. */
  otherOrigin?: string;
}

/** Opens a page. Its test fails on an error in the console, a breach of the policy, a dialog or an outside request. */
export async function visit(url: string, { failures, otherOrigin, ...options }: VisitOptions = {}) {
  const browser = await (launched ??= launch());
  const context = await browser.newContext({ viewport: { width: 1280, height: 800 }, ...options });
  const page = await context.newPage();
  context.setDefaultTimeout(90_000);
  const problems: string[] = [];
  page.on('pageerror', (error) => problems.push(String(error)));
  page.on('dialog', (dialog) => problems.push(`Dialog: ${dialog.message()}`));
  page.on('console', (message) => {
    const text = message.text();
    const isExpected = text.startsWith('Failed to load resource') && failures?.test(text);
    if (message.type() === 'error' && !isExpected) problems.push(`${text} (${message.location().url})`);
  });
  context.on('request', (request) => {
    const { origin, protocol } = new URL(request.url());
    if (protocol !== 'data:' && origin !== new URL(url).origin && origin !== otherOrigin)
      problems.push(`Outside request: ${request.url()}`);
  });
  await page.addInitScript(() => {
    addEventListener('securitypolicyviolation', (event) => console.error(`Policy: ${event.violatedDirective}`));
    const announced = new Set<Element>();
    Object.assign(window, { announced });
    new MutationObserver(() => {
      for (const line of document.querySelectorAll('[aria-live] > p')) announced.add(line);
    }).observe(document, { childList: true, subtree: true });
  });
  onTestFinished(async () => {
    await context.close();
    expect(problems).toEqual([]);
  });
  await page.goto(url);
  return page;
}

/** Waits until the visible text contains this. */
export async function shows(where: Page | Locator, text: string | RegExp) {
  const locator = 'goto' in where ? where.locator('body') : where;
  await expect.poll(() => locator.innerText()).toMatch(text);
}

/** Waits for a toast or an announcement. Those last only seconds, so `visit` keeps a record, which this empties. */
export async function announces(page: Page, text: string | RegExp) {
  const read = () => page.evaluate<string>("[...announced].map((line) => line.textContent).join('\\n')");
  await expect.poll(read).toMatch(text);
  await page.evaluate('announced.clear()');
}

export const button = (where: Page | Locator, name: string | RegExp) =>
  where.getByRole('button', { name, exact: true });
export const link = (where: Page | Locator, name: string | RegExp) => where.getByRole('link', { name, exact: true });
export const field = (where: Page | Locator, name: string) => where.getByLabel(name, { exact: true });
export const card = (page: Page, name: string) =>
  page.getByRole('listitem').filter({ has: page.getByRole('heading', { name, exact: true }) });

export async function hasFocus(locator: Locator) {
  await expect.poll(() => locator.evaluate((element) => element === document.activeElement)).toBe(true);
}

export async function say(page: Page, message: string) {
  await field(page, 'Message').fill(message);
  await page.getByRole('button', { name: /^Send/ }).click();
}

export async function signIn(page: Page, token: string) {
  await field(page, 'Token').fill(token);
  await page.keyboard.press('Enter');
}
