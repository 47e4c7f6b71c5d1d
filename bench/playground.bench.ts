/** The playground in Chromium: from a keystroke in 20 pods to the drawn answer, and the page's size. */
import { readFileSync } from 'node:fs';
import { gzipSync } from 'node:zlib';
import { dump } from 'js-yaml';
import { calibrate } from '../src/questions/bench/calibrate.js';
import { launch, retype } from '../src/views/html/testing/browser.js';
import { distinctPod } from './pods.js';
import { report } from './targets.js';

const EDITS = 21;
const html = readFileSync('dist/playground.html', 'utf8');
const pods = Array.from({ length: 20 }, (_, index) => dump(distinctPod(index))).join('---\n');

const browser = await launch();
const page = await browser.open(html);
await page.locator('[list="machines"]').fill('xeon-2s-64');
await retype(page.locator('.manifests .cm-content'), `${pods}  terminationGracePeriodSeconds: 1`);
await page.locator('h1', { hasText: 'All 20 pods are admitted' }).waitFor();

const times: number[] = [];
for (let edit = 0; edit < EDITS; edit++) {
  await page.evaluate(() => {
    const drawn = new Promise((resolve) => {
      let pressed = 0;
      addEventListener('keydown', ({ timeStamp }) => (pressed = timeStamp), { once: true, capture: true });
      const painted = (): unknown =>
        requestAnimationFrame(() => setTimeout(() => resolve(performance.now() - pressed)));
      new MutationObserver(painted).observe(document.querySelector('main') as Node, { childList: true });
    });
    Object.assign(window, { drawn });
  });
  await page.keyboard.press(edit % 2 === 0 ? '0' : 'Backspace');
  times.push(await page.evaluate('drawn'));
  await page.waitForTimeout(150);
}
await browser.close();

const [median = 0, loop] = [times.sort((a, b) => a - b)[EDITS >> 1], calibrate(() => performance.now() * 1e6) / 1e6];
report([
  { name: 'an edit to 20 pods', value: median / loop, atMost: 5, unit: ' loops', detail: `${median.toFixed(0)} ms` },
  { name: 'the page, gzipped', value: gzipSync(html).length / 1e6, atMost: 1, unit: ' MB' },
]);
