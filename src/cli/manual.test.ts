/** Keeps the manual true: its commands run, its links lead somewhere, and its lists match the code. */
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { availableParallelism } from 'node:os';
import { dirname, join } from 'node:path';
import pLimit from 'p-limit';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { WARNINGS } from '../index.js';
import { COMMANDS } from './commands.js';
import { createProgram } from './program.js';
import { startStandIns } from './testing/stand-ins.js';
import { MISSING, play, stepsOf } from './testing/transcript.js';

const read = (path) => readFileSync(path, 'utf8');
const found = (text, pattern) => [...text.matchAll(pattern)].map((match) => match[1]);
const pagesIn = (folder) =>
  readdirSync(folder)
    .filter((name) => name.endsWith('.md'))
    .map((name) => `${folder}/${name}`);
const PAGES = ['README.md', ...pagesIn('docs'), ...pagesIn('docs/guides')];

/** Pages whose commands do not all run yet. Delete a page's line when they do. */
const UNCONVERTED = [
  // Reference
  'docs/kubelet-settings.md',
  'docs/machines.md',
  'docs/openshift.md',
  // Commands
  // Guides, first half
  'docs/guides/eks.md',
  'docs/guides/helm-chart.md',
  // Guides, second half
  'docs/guides/golden-tests.md',
  // End
];

let standIns;
beforeAll(async () => {
  standIns = await startStandIns();
});
afterAll(() => standIns.stop());

const inTurn = pLimit(availableParallelism());

async function expectToPlay(what, steps, { expect, skip }) {
  const { fault, transcript } = (await inTurn(() => play(steps, standIns))) ?? {};
  const lacking = fault && MISSING.find((program) => new RegExp(`\\b${program}\\b`).test(transcript));
  if (lacking) {
    process.stderr.write(
      `The commands of ${what} are skipped from the first that needs ${lacking}: there is none on PATH.\n`,
    );
    skip();
  }
  expect(fault, transcript).toBeUndefined();
}

test.concurrent.for(PAGES.filter((page) => !UNCONVERTED.includes(page)))(
  'the commands of %s run, and print what it shows',
  async (page, context) => {
    const { steps, unrun } = stepsOf(read(page));
    context.expect(unrun, 'blocks that show a command, and are neither `console` nor `sh`').toEqual([]);
    if (steps.length > 0) await expectToPlay(page, steps, context);
  },
);

test.concurrent.for([
  ['```console\n$ cgplan --version\nnone\n```', 'a line that is not printed'],
  ['```sh\ncgplan render absent.yaml | cat\n```', 'an error that the page does not show'],
  ['```console\n$ cgplan diff examples/shop.yaml --to-kubelet static > /dev/null\n```', 'exit status 1'],
  ['```sh\ncgplan --version http://localhost:1\n```', 'a server that has no stand-in'],
])('the runner finds the fault in %j', async ([markdown, fault], { expect }) => {
  expect((await play(stepsOf(markdown).steps, standIns)).fault).toContain(fault);
});

test('the runner finds a command that it does not run', () => {
  expect(stepsOf('```yaml\n- run: npx cgplan check\n```\n```\n$ kubectl cgplan fit\n```').unrun).toHaveLength(2);
});

const proseOf = (page) => read(page).replace(/^```.*?^```/gms, '');

const anchorOf = (heading) =>
  heading
    .toLowerCase()
    .replace(/[^\w -]/g, '')
    .replaceAll(' ', '-');

test.each(PAGES)('the relative links of %s resolve', (page) => {
  const broken = found(proseOf(page), /\]\((?![a-z]+:)([^)\s]+)\)/g).filter((link) => {
    const [path, anchor] = link.split('#');
    const target = path === '' ? page : join(dirname(page), path);
    if (!existsSync(target)) return true;
    return (
      anchor !== undefined &&
      !found(proseOf(target), /^#+ (.*)/gm)
        .map(anchorOf)
        .includes(anchor)
    );
  });
  expect(broken).toEqual([]);
});

test('docs/warnings.md lists each warning once', () => {
  expect(found(read('docs/warnings.md'), /^\| `([^`]+)` \|/gm).sort()).toEqual(Object.keys(WARNINGS).sort());
});

describe.each(
  createProgram(
    '0',
    COMMANDS.map(({ name }) => name),
  ).commands.map((command) => [command.name(), command]),
)('%s', (name, command) => {
  const sections = read('docs/commands.md').split(/^#+ /m);
  const section = (anchor) => sections.find((text) => anchorOf(text.split('\n')[0]) === anchor) ?? '';
  const flagsInTable = (text) => found(text, /^\| `(?:-\w, )?(--[\w-]+)/gm);

  test('has its flags and formats in docs/commands.md', () => {
    // Its line "Also takes" links to whole groups of shared flags, and names single ones.
    const [shared = ''] = found(section(name), /^Also takes (.*)/gm);
    const documented = [
      ...flagsInTable(section(name)),
      ...found(shared, /\]\(#([\w-]+)\)/g).flatMap((anchor) => flagsInTable(section(anchor))),
      ...found(shared, /`(--[\w-]+)`/g),
    ];
    const options = command.options.filter(({ hidden }) => !hidden);
    expect(documented.sort()).toEqual(options.map(({ long }) => long).sort());
    const formats = options.find(({ long }) => long === '--output')?.argChoices ?? [];
    expect(found(shared.split('Formats:')[1] ?? '', /`(\w+)`/g)).toEqual(formats);
  });

  test('has an example in its help', () => {
    let help = '';
    command.configureOutput({ writeOut: (text) => (help += text) }).outputHelp();
    expect(help.split('\nExamples:\n')[1]).toContain(`cgplan ${name}`);
    expect(help).not.toMatch(/\{\w+\}/);
  });
});
