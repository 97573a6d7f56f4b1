import { join } from 'node:path';
import axe from 'axe-core';
import type { Page } from 'playwright-core';
import { expect } from 'vitest';

const DESKTOP = { width: 1280, height: 800 };

/** The last is how every page starts. */
const LOOKS = [
  ['phone', 'light', { width: 360, height: 740 }],
  ['dark', 'dark', DESKTOP],
  ['light', 'light', DESKTOP],
] as const;

/** Checks that the page as it stands passes axe and fits its width: on a phone, in dark and in light. */
export async function auditLooks(page: Page, view: string) {
  const { SCREENSHOTS_DIR } = process.env;
  // A toast would otherwise go while axe is reading it.
  await page.locator('.toast').waitFor({ state: 'detached' });
  if (!(await page.evaluate('Boolean(window.axe)'))) await page.evaluate(axe.source);
  for (const [look, colorScheme, viewport] of LOOKS) {
    const name = `${look}-${view}`;
    await page.emulateMedia({ colorScheme });
    await page.setViewportSize(viewport);
    if (SCREENSHOTS_DIR) await page.screenshot({ path: join(SCREENSHOTS_DIR, `${name}.png`), fullPage: true });
    // Without `preload`, axe fetches no style sheet itself.
    const { violations } = await page.evaluate<axe.AxeResults>('axe.run({ preload: false })');
    const problems = violations.flatMap(({ id, nodes }) =>
      nodes.map((node) => `${id}: ${node.html} ${node.failureSummary}`),
    );
    expect.soft(problems, name).toEqual([]);
    const overflow = await page.evaluate(() => document.documentElement.scrollWidth - innerWidth);
    expect.soft(overflow, `${name} scrolls sideways`).toBeLessThanOrEqual(0);
  }
}
