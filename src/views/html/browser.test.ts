import { afterAll, afterEach, beforeAll, describe, expect, it } from 'vitest';
import { diffReport, formatReport, renderReport, simulateReport } from '../../index.js';
import { app, manifestOf, pod, resize, SMALL_MACHINE } from '../../questions/testing/ask.js';
import { lacks } from '../../testing/programs.js';
import { launch } from './testing/browser.js';
import { guaranteed, timelineHtml } from './testing/reports.js';

const bubbles = () => formatReport(renderReport({ manifests: ['examples/bubbles.yaml'], kubelet: ['pod-scope'] }));

const TIMELINE = {
  node: { machine: SMALL_MACHINE, kubelet: 'static' },
  steps: [
    { create: pod('web', { requests: { cpu: '1' }, limits: { cpu: '1' } }) },
    { create: pod('db', guaranteed(4)) },
    { create: pod('huge', guaranteed(9)) },
    resize('web', { limits: { cpu: '2' } }),
    { delete: { pod: 'db' } },
  ],
};

describe.skipIf(lacks('chromium'))('the report in Chromium', () => {
  let browser: Awaited<ReturnType<typeof launch>>;
  beforeAll(async () => {
    browser = await launch();
  }, 120_000);
  afterEach(() => expect(browser.faults.splice(0)).toEqual([]));
  afterAll(() => browser?.close(), 60_000);

  const textOf = (selector: string) => browser.page.locator(selector).first().innerText();
  const field = (name: string) => `[data-field="${name}"]`;
  const cpusMarked = (symbol: string) =>
    browser.page.$$eval(
      '.cpu',
      (cells, wanted) =>
        cells
          .filter((cell) => cell.textContent === wanted)
          .map((cell) => Number(cell.getAttribute('data-cpu')))
          .sort((a, b) => a - b),
      symbol,
    );
  const press = async (...keys: string[]) => {
    for (const key of keys) await browser.page.keyboard.press(key);
  };

  it('gives the verdict, tells slices, pools and waste apart without colour, and explains a value', async () => {
    const page = await browser.open(bubbles());
    expect(await textOf('h1')).toContain('1 of 4 pods does not run');
    expect(await textOf('.findings')).toContain('TopologyAffinityError');
    expect(await page.locator('.socket > .boxes > .numa .core > .cpu').count()).toBe(64);
    expect(await cpusMarked('#')).toEqual([0, 32]);
    expect(await cpusMarked('a')).toEqual([7, 8, 39, 40]);
    expect(await cpusMarked('!')).toEqual([19, 20, 21, 51, 52, 53]);
    expect(await page.locator('.numa .bar').last().getAttribute('aria-label')).toBe(
      'default/router: 12Gi; default/router: 12Gi wasted',
    );
    await page.click('[data-cpu="9"]');
    expect(await textOf('.inspector h3')).toBe('container default/db/postgres');
    await page.click(`${field('memory.max')} summary`);
    expect(await textOf(`${field('memory.max')} .why`)).toMatch(/24Gi.*examples\/bubbles\.yaml:\d+/s);
  });

  it('leads from the map to a reason by keyboard alone', async () => {
    const page = await browser.open(bubbles());
    await page.focus('.cpu[tabindex="0"]');
    await press('ArrowRight', 'ArrowDown');
    expect(await textOf('.readout')).toMatch(
      /^CPU 33 is a slice .* default\/trainer\/model\. It shares its core with CPU 1\.$/,
    );
    await press('Enter', 'ArrowDown');
    expect(await textOf('.inspector h3')).toBe('container default/trainer/loader');
    await press('ArrowLeft', 'ArrowLeft');
    expect(await page.locator('[role="treeitem"]:focus').getAttribute('aria-expanded')).toBe('false');
    await press('Tab', 'Enter');
    expect(await textOf('.inspector [open] .why')).toContain('16');
  });

  it('moves through a timeline both ways', async () => {
    const page = await browser.open(timelineHtml(TIMELINE));
    expect(await textOf('.stepper')).toMatch(/Step 3 of 5.*create default\/huge.*rejected/s);
    const pinned = await cpusMarked('A');
    expect(pinned).toHaveLength(4);
    await page.getByRole('button', { name: 'app', exact: true }).click();
    await page.fill('[type="search"]', 'web/app');
    await page.focus('[type="range"]');
    await press('ArrowRight');
    expect(await textOf(field('cpu.max'))).toMatch(/200000 100000.*was 100000 100000 \(1 CPU\)/s);
    await press('End');
    expect(await cpusMarked('A')).toEqual([]);
    await press('ArrowLeft', 'ArrowLeft');
    expect(await cpusMarked('A')).toEqual(pinned);
    expect(await textOf(field('cpu.max'))).toContain('100000 100000');
  });

  it('offers a menu of several scenarios', async () => {
    const page = await browser.open(timelineHtml(TIMELINE, { ...TIMELINE, steps: TIMELINE.steps.slice(0, 2) }));
    await page.selectOption('select', { index: 1 });
    expect(await textOf('h1')).toContain('All 2 steps go through');
  });

  it('switches between the sides of a diff, machines included', async () => {
    const to = { runtime: 'runc@1.4', machine: ['vm-4s-1numa-32'] };
    const options = { manifests: ['examples/shop.yaml'], machine: ['vm-2s-16'], runtime: 'runc@1.2', to };
    const page = await browser.open(formatReport(diffReport(options)));
    expect(await textOf('main')).toContain('changes the weight formula');
    expect(await page.locator('.numa > .boxes > .socket .cpu').count()).toBe(32);
    expect(await textOf(field('cpu.weight'))).toMatch(/303.*was 157/s);
    await page.getByRole('button', { name: 'Before' }).click();
    expect(await page.locator('.cpu').count()).toBe(16);
    expect(await textOf(field('cpu.weight'))).toMatch(/157\s*$/);
  });

  it('plots a simulation, and reads it out by keyboard', async () => {
    const manifests = [manifestOf([pod('leaky', { limits: { cpu: '500m', memory: '100Mi' } })])];
    const load = { busy: true, threads: 1, memory: '10Mi', leak: '10Mi/s', duration: '12s' };
    const page = await browser.open(formatReport(simulateReport({ manifests, ...load })));
    expect(await textOf('h1')).toContain('1 container is killed or evicted in 12s');
    expect(await page.locator('figure.bytes .event').count()).toBe(1);
    expect(await textOf('figure.bytes .key')).toContain('memory.max: 100Mi');
    await page.focus('figure.share .plot');
    await press('PageUp', 'ArrowLeft');
    expect(await textOf('figure.share figcaption')).toContain('100% at 1s');
  });

  it('states the load, and marks every kill and an eviction', async () => {
    const manifests = [manifestOf([pod('leaky', { limits: { memory: '100Mi' } })])];
    const report = simulateReport({ manifests, memory: '10Mi', leak: '50Mi/s', duration: '4h' });
    const page = await browser.open(formatReport(report));
    expect(await textOf('main')).toMatch(/Load.*50Mi/);
    expect(report.containers[0]!.oomKills).toBeGreaterThan(40);
    const marks = await page.$$eval('.event', (all) => all.map((mark) => Number.parseFloat(mark.style.left)));
    expect([marks.length > 40, marks.at(-1)! > 95]).toEqual([true, true]);

    const hog = manifestOf([pod('hog'), pod('calm', {}, { priority: 0 })]);
    const load = {
      name: 'load.yaml',
      text: '{version: 1, containers: {hog: {cpu: busy, disk: {start: 1Gi, growth: 1Gi/s}}}}',
    };
    await browser.open(formatReport(simulateReport({ manifests: [hog], load, duration: '5m' })));
    expect(await page.locator('.plot-row', { hasText: 'hog' }).locator('.event').getAttribute('title')).toMatch(
      /^evicted at/,
    );
  });

  it('gives a rejection its cause and its fixes, and the page its command', async () => {
    await browser.open(bubbles());
    expect(await textOf('.diagnosis')).toMatch(/needs 22 CPUs.*In the way.*default\/trainer.*Fixes/s);
    expect(await textOf('.fix')).toMatch(/--set topologyManagerPolicy=best-effort\s+.\s*The pod is admitted/);
    expect(await textOf('.command code')).toBe('cgplan render examples/bubbles.yaml --kubelet pod-scope');
  });

  it('shows all that a step writes, and keeps the step through a reload', async () => {
    const containers = Array.from({ length: 12 }, (_, index) => ({ ...app(guaranteed(0.1)), name: `c${index}` }));
    const steps = [...TIMELINE.steps, { create: pod('wide', {}, { containers }) }];
    const page = await browser.open(timelineHtml(TIMELINE, { ...TIMELINE, steps }));
    await page.selectOption('select', { index: 1 });
    await page.focus('[type="range"]');
    await press('End');
    await page.reload();
    expect(await textOf('.stepper')).toMatch(/Step 6 of 6.*default\/wide/s);
    expect(await textOf('.step')).toContain('wide/c11');
    expect(await page.$eval('.step', (panel) => panel.scrollHeight - panel.clientHeight)).toBe(0);
  });

  it('opens "and 7 more" in a diff', async () => {
    const options = { manifests: ['examples/shop.yaml'], pod: ['web'], replicas: 8, to: { kubelet: ['memory-qos'] } };
    const page = await browser.open(formatReport(diffReport(options)));
    const folded = page.locator('.folded', { hasText: 'web-0/app and 7 more' }).first();
    expect(await folded.innerText()).not.toContain('web-7');
    await folded.locator('summary').click();
    expect(await folded.innerText()).toContain('container default/web-7/app');
  });

  it('filters from the top, by the text that is shown and by init containers', async () => {
    const initContainers = [{ ...app({}), name: 'migrate' }];
    const manifests = [manifestOf([pod('web', { limits: { memory: '77Mi' } }), pod('db', {}, { initContainers })])];
    const page = await browser.open(formatReport(renderReport({ manifests })));
    expect((await page.locator('[type="search"]').boundingBox())!.y).toBeLessThan(50);
    const found = async (query: string) => {
      await page.fill('[type="search"]', query);
      return [await page.locator('.pods tbody td:first-child').allInnerTexts(), await textOf('.rows')];
    };
    expect(await found('migrate')).toEqual([['default/db'], expect.stringContaining('init migrate: finished')]);
    expect(await found('pod default/web')).toEqual([['default/web'], expect.not.stringContaining('default/db')]);
    expect(await found('77mi')).toEqual([['default/web'], expect.stringContaining('container app')]);
    expect(await found('nowhere')).toEqual([[], 'Nothing here matches the filter.']);
  });

  describe('with long names and many rows', () => {
    const long = (index: number) => `${'payments-reconciliation-'.repeat(2)}${index}`.replaceAll('-', '');
    const manifests = [manifestOf(Array.from({ length: 30 }, (_, index) => pod(long(index), guaranteed(3))))];
    const options = { manifests, kubelet: ['static'] };
    const pages = {
      render: () => formatReport(renderReport(options)),
      diff: () => formatReport(diffReport({ ...options, to: { kubelet: ['memory-qos'] } })),
      run: () => timelineHtml({ ...TIMELINE, steps: [{ create: pod(long(0), guaranteed(2)) }] }),
      simulate: () => formatReport(simulateReport({ ...options, pod: [long(0)], busy: true, duration: '2s' })),
    };
    /** Whatever scrolls sideways, is cut short, or sticks out of the window. */
    const overflowing = () =>
      browser.page.$$eval('main *', (all) =>
        all
          .filter((one) => !one.closest('.bar, .plot, .map, .side') && one.checkVisibility())
          .filter((one) => one.scrollWidth > one.clientWidth + 1 || one.getBoundingClientRect().right > innerWidth)
          .filter((one) => getComputedStyle(one).display !== 'inline')
          .map((one) => `${one.tagName}.${one.className}`),
      );

    it.each(Object.entries(pages))('%s fits a phone', async (_, html) => {
      await browser.open(html(), { viewport: { width: 360, height: 700 } });
      expect(await overflowing()).toEqual([]);
    });

    it('prints every row, and cuts nothing off', async () => {
      const page = await browser.open(pages.render(), { viewport: { width: 720, height: 900 } });
      await page.emulateMedia({ media: 'print' });
      await page.evaluate(() => dispatchEvent(new Event('beforeprint')));
      expect(await page.locator('.pods tbody tr').count()).toBe(30);
      expect(await page.locator('.findings details:not([open])').count()).toBe(0);
      expect(await page.$eval('.rows', (rows) => rows.scrollHeight - rows.clientHeight)).toBe(0);
      expect(await overflowing()).toEqual([]);
      await page.evaluate(() => dispatchEvent(new Event('afterprint')));
      await page.emulateMedia({ media: 'screen' });
      expect(await page.locator('.pods tbody tr').count()).toBe(8);
    });
  });

  it('shows names as text', async () => {
    const name = '</script><img src=x onerror=alert(1)><!--\u202e';
    const manifests = [{ ...manifestOf([pod('web', { limits: { cpu: '1' } })]), name }];
    const page = await browser.open(formatReport(renderReport({ manifests })));
    await page.click(`${field('cpu.max')} summary`);
    expect(await textOf('.why')).toContain('</script><img src=x onerror=alert(1)><!--\\u202e');
    expect(await page.locator('img').count()).toBe(0);
  });

  it('follows the colour scheme, can leave it, and fits a phone', async () => {
    const page = await browser.open(bubbles(), { colorScheme: 'dark', viewport: { width: 360, height: 700 } });
    const red = () => page.evaluate(() => Number(/\d+/.exec(getComputedStyle(document.body).backgroundColor)));
    expect(await red()).toBeLessThan(40);
    await page.getByRole('button', { name: 'Light theme' }).click();
    expect(await red()).toBeGreaterThan(220);
    expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(360);
  });

  it('draws 768 CPUs, and finds one of 250 pods', async () => {
    const manifests = [manifestOf(Array.from({ length: 250 }, (_, index) => pod(`p${index}`, guaranteed(2))))];
    const node = { machine: ['epyc-2s-nps1-768'], kubelet: ['static'], set: ['maxPods=250'] };
    const page = await browser.open(formatReport(renderReport({ manifests, ...node })));
    expect(await page.locator('.cache .cpu').count()).toBe(768);
    expect(await page.locator('.cpu.exclusive').count()).toBe(500);
    await page.fill('[type="search"]', 'P249');
    expect(await textOf('.inspector h3')).toBe('container default/p249/app');
  });
});
