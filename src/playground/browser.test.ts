import { spawnSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { afterAll, afterEach, beforeAll, describe, expect, test } from 'vitest';
import { BIN, ENV } from '../cli/testing/cgplan.js';
import { lacks } from '../testing/programs.js';
import { scratchFolder } from '../testing/scratch.js';
import { launch, retype } from '../views/html/testing/browser.js';
import { linkOf } from './engine/link.js';
import { GALLERY } from './gallery.js';
import { BLANK, MAX_TEXT } from './state.js';

const shell = (command: string, cwd: string) =>
  spawnSync('sh', ['-c', `cgplan() { "${process.execPath}" "${BIN}" "$@"; }; ${command}`], {
    cwd,
    env: ENV,
    encoding: 'utf8',
  });

const HTML = readFileSync('dist/playground.html', 'utf8');

test('cgplan playground writes the page, which is small enough to send', () => {
  const folder = scratchFolder();
  expect(shell('cgplan playground && cgplan playground --out site/index.html', folder).status).toBe(0);
  for (const file of ['playground.html', 'site/index.html'])
    expect(readFileSync(join(folder, file), 'utf8') === HTML).toBe(true);
  expect(gzipSync(HTML).length).toBeLessThan(1e6);
});

describe.skipIf(lacks('chromium'))('the playground in Chromium', () => {
  let browser: Awaited<ReturnType<typeof launch>>;
  beforeAll(async () => {
    browser = await launch();
  }, 120_000);
  afterEach(() => expect(browser.faults.splice(0)).toEqual([]));
  afterAll(() => browser?.close(), 60_000);

  const shows = (selector: string, text: string | RegExp) =>
    browser.page.locator(selector, { hasText: text }).first().waitFor();
  const click = (name: string) => browser.page.getByRole('button', { name, exact: true }).first().click();
  const editor = (label: string) => browser.page.getByRole('textbox', { name: label, exact: true });
  const choose = (label: string) => browser.page.selectOption('[aria-label="Examples"]', { label });
  const settled = () => browser.page.locator('.result[aria-busy="false"]').waitFor();
  async function open(options = {}) {
    const page = await browser.open(HTML, options);
    await shows('h1', 'admitted');
    return page;
  }
  async function follow(link: string) {
    await browser.page.evaluate((hash) => Object.assign(location, { hash }) && undefined, link);
  }
  async function saved(name: string) {
    const [download] = await Promise.all([browser.page.waitForEvent('download'), click(name)]);
    return download;
  }
  const pod = (cpu: string, more = '') =>
    `apiVersion: v1\nkind: Pod\nmetadata: {name: solo}\nspec:\n  containers:\n  - name: app\n    image: x\n${more}    resources: {limits: {cpu: ${cpu}, memory: 1Gi}}`;

  test('answers as one types, and keeps the value that was opened', async () => {
    const page = await open();
    await retype(editor('Manifests'), pod('2'));
    await shows('h1', 'default/solo is admitted');
    await page.click('[data-field="cpuset.cpus"] summary');
    await editor('Manifests').press('Control+End');
    for (const _ of ', memory: 1Gi}}') await page.keyboard.press('ArrowLeft');
    await page.keyboard.press('Backspace');
    await page.keyboard.type('4');
    await shows('[data-field="cpuset.cpus"] .why', 'the CPU manager gave it');
    await shows('[data-field="cpuset.cpus"] summary', '4 CPUs');
    expect(await page.locator('.cpu.exclusive').count()).toBe(4);
    await page.getByRole('combobox', { name: 'Machine', exact: true }).fill('m6i.2xlarge');
    await page.getByLabel('Platform').selectOption('eks');
    await shows('.command', 'cgplan render app.yaml --machine m6i.2xlarge --kubelet eks --kubelet static');
    expect(await page.locator('#machines option[value="Standard_D8s_v5"]').textContent()).toContain('8 vCPUs');
  });

  test('shows an error at its line, over the last answer', async () => {
    const page = await open();
    await retype(editor('Manifests'), pod('lots'));
    await shows('.problems', /"lots".*app\.yaml:8/s);
    await shows('.cm-line:has(.cm-lintRange-error)', 'lots');
    expect(await page.locator('main[inert] h1').count()).toBe(1);
    await click('Copy link');
    await shows('.notice', 'no link to input that has a fault');
    await page.locator('.problems .link').click();
    expect(await page.locator('.cm-content:focus').count()).toBe(1);
    await retype(editor('Manifests'), pod('1'));
    await page.locator('.problems').waitFor({ state: 'hidden' });
    expect(await page.locator('.cm-lintRange-error').count()).toBe(0);
  });

  test('applies a fix by keyboard, and takes it back', async () => {
    const page = await open();
    await choose('A rejected GPU pod');
    await shows('.diagnosis', 'free in different places');
    await page.locator('.fix', { hasText: 'topologyManagerPolicy' }).getByRole('button').press('Enter');
    await shows('h1', 'All 2 pods are admitted');
    await shows('.assignments', '--set topologyManagerPolicy=');
    await page.keyboard.press('Enter');
    await page.locator('.fix', { hasText: 'Delete pod default/cache' }).getByRole('button').click();
    await shows('h1', 'default/trainer is admitted');
    expect(await editor('Manifests').innerText()).not.toContain('redis');
  });

  test('resizes, adds and deletes pods, and compares versions', async () => {
    const page = await open();
    await click('Over time');
    await shows('h1', 'All 3 steps go through');
    await page.getByLabel('Pod or container').selectOption('web/app');
    await page.getByLabel('cpu limit').fill('3');
    await click('Resize');
    await shows('.step', '300000 100000');
    await click('Add a Guaranteed pod');
    await shows('.stepper', 'create default/pod-1');
    expect(await page.locator('.cpu.exclusive').count()).toBe(8);
    await page.getByLabel('Pod or container').selectOption('db/postgres');
    await click('Delete pod');
    await shows('.stepper', 'delete default/db');
    expect(await page.locator('.cpu.exclusive').count()).toBe(4);
    await click('Compare');
    await page.getByLabel('Preset after').selectOption('memory-qos');
    await shows('h1', 'loses its exclusive CPUs');
  });

  test('takes a dropped machine, and refuses too much without taking it', async () => {
    const page = await open();
    const drop = (target: string, text: string, times = 1) =>
      page.$eval(
        target,
        (element, [text, times]) => {
          const dataTransfer = new DataTransfer();
          dataTransfer.items.add(new File([text.repeat(times)], 'dropped'));
          element.dispatchEvent(new DragEvent('drop', { dataTransfer, bubbles: true, cancelable: true }));
        },
        [text, times] as const,
      );
    await drop('[list="machines"]', readFileSync('examples/gpu/lscpu.txt', 'utf8'));
    await shows('.command', '--machine machine.txt --kubelet');
    expect(await page.locator('.cpu').count()).toBe(32);
    await drop('.manifests .cm-content', '#', 50 * MAX_TEXT);
    await shows('.notice', 'app.yaml is too large');
    expect(await editor('Manifests').innerText()).toContain('postgres');
  });

  test('shares a link without secrets, and loses nothing in a reload', async () => {
    const page = await open();
    await retype(editor('Manifests'), pod('3', '    env: [{name: KEY, value: hunter2}]\n'));
    await shows('h1', 'default/solo');
    await click('Copy link');
    await shows('.notice', 'no Secrets');
    const link = await page.evaluate(() => location.hash);
    await page.reload();
    await shows('.cm-content', 'hunter2');
    await page.evaluate(() => sessionStorage.clear());
    await page.reload();
    await shows('.pods', /default\/solo.*3 \/ 3/s);
    expect([await page.evaluate(() => location.hash.slice(0, 4)), link.slice(0, 4)]).toEqual(['#v1.', '#v1.']);
    expect(await editor('Manifests').innerText()).not.toContain('hunter2');
    await follow(link.slice(0, 40));
    await shows('.notice', 'damaged');
    await page.reload();
    await shows('.notice', 'damaged');
    await shows('h1', 'admitted');
    await page.waitForTimeout(1000);
    expect(await page.evaluate(() => location.hash)).toBe(link.slice(0, 40));
  });

  test('starts with a hint, and gives back the text that a link replaced', async () => {
    await open();
    await shows('.notice', GALLERY[0].hint);
    await follow(linkOf(GALLERY[5].state)!);
    await shows('h1', 'does not go through');
    await click('Apply');
    await shows('h1', 'steps go through');
    await retype(editor('Manifests'), `# mine\n${pod('3')}`);
    await follow(linkOf(GALLERY[1].state)!);
    await shows('.notice', 'The link is open');
    await click('Undo');
    await shows('.cm-content', '# mine');
  });

  test("keeps a link's text as text", async () => {
    const page = await open();
    const markup = '<img src=x onerror=alert(1)>';
    const steps = [{ verb: 'delete', pod: markup }] as const;
    await follow(linkOf({ ...BLANK, question: 'run', machine: markup, platform: markup, steps })!);
    await shows('.problems', '<img');
    await shows('.steps', markup);
    expect(await page.locator('img[src="x"]').count()).toBe(0);
  });

  test("gives the command line's JSON for every example, from the files that it saves", async () => {
    const page = await open();
    for (const { title } of GALLERY) {
      await choose(title);
      await settled();
      const folder = scratchFolder();
      for (const name of await page.locator('.downloads button').allInnerTexts())
        await (await saved(name)).saveAs(join(folder, name));
      const command = await page.locator('.command code').innerText();
      const { stdout, stderr } = shell(`${command} -o json`, folder);
      expect(stdout, `${title}: ${stderr}`).toBe(readFileSync(join(folder, 'answer.json'), 'utf8'));
      expect(JSON.parse(stdout)).toHaveProperty('warnings');
      // Chromium drops downloads beyond ten in a second.
      await page.waitForTimeout(300);
    }
  });

  test('fits a phone in the dark, with the verdict in sight', async () => {
    const page = await open({ colorScheme: 'dark', viewport: { width: 360, height: 700 } });
    for (const { title } of GALLERY) {
      await choose(title);
      await settled();
      expect(await page.evaluate(() => document.documentElement.scrollWidth), title).toBe(360);
    }
    const { y, height } = (await page.locator('.brief').boundingBox())!;
    expect([y + height, await page.locator('.brief').innerText()]).toEqual([700, expect.stringContaining('Changed')]);
  });
});
