/** Keeps the manual true: its commands and those of `--help` run, and its links lead somewhere. */
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { availableParallelism } from 'node:os';
import { dirname, join } from 'node:path';
import pLimit from 'p-limit';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { COMMANDS } from './commands.js';
import { startStandIns } from './testing/stand-ins.js';
import { MISSING, play, stepsOf } from './testing/transcript.js';

const read = (path) => readFileSync(path, 'utf8');
const found = (text, pattern) => [...text.matchAll(pattern)].map((match) => match[1]);
const pagesIn = (folder) =>
  readdirSync(folder)
    .filter((name) => name.endsWith('.md'))
    .map((name) => `${folder}/${name}`);
const PAGES = ['README.md', ...pagesIn('docs'), ...pagesIn('docs/guides')];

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

test.concurrent.for(PAGES)('the commands of %s run, and print what it shows', async (page, context) => {
  const { steps, unrun } = stepsOf(read(page));
  context.expect(unrun, 'blocks that show a command, and are neither `console` nor `sh`').toEqual([]);
  if (steps.length > 0) await expectToPlay(page, steps, context);
});

/** The files that the examples of `--help` name. */
const HELP_FILES = `mkdir -p chart/templates old new deploy
  for path in app.yaml chart/templates old new deploy/web.yaml; do cp examples/shop.yaml $path; done
  cp examples/{resize,shop}.yaml examples/gpu/{pods.yaml,lscpu.txt} .
  cp examples/kubelet.yaml config.yaml
  echo '{apiVersion: v1, kind: Node, metadata: {name: a}, status: {capacity: {cpu: 32, memory: 128Gi}}}' > node.yaml
  echo '{version: 1, containers: {web/app: {threads: 2, cpu: {perRequest: 10ms, rate: 5/s}}}}' > load.yaml
  ssh worker-1 sh -s > worker-1.tar.gz
  echo '{apiVersion: v2, name: shop, version: 1.0.0}' > chart/Chart.yaml
  echo 'replicas: 2' > prod.yaml
  echo --topology-manager-policy=single-numa-node > flags.txt
  echo '{"steps": []}' > scenarios.jsonl`;

const USAGE_FILES = `cp examples/usage/app.yaml .
  cgplan tune app.yaml --usage http://localhost:9090 --save-usage saved.json
  for measure in cpu memory; do grep '"measure":"'$measure saved.json > $measure.json; done`;

/** These need a node to run on, a client or a server that has no stand-in. */
const CANNOT_RUN = /kubectl (debug|wait|exec)|^grpcurl|https:/;

test.concurrent.for(COMMANDS)('the examples of $name --help run', async ({ name, examples }, context) => {
  const commands = examples
    .filter((example) => !CANNOT_RUN.test(example))
    .map((example) => (example.endsWith('| source') ? `fish -c '${example}'` : example));
  context.expect(commands.join()).toContain(`cgplan ${name}`);
  const files = name === 'tune' ? [HELP_FILES, USAGE_FILES] : [HELP_FILES];
  const steps = [...files, ...commands].map((command) => ({ command }));
  await expectToPlay(`${name} --help`, [{ context: name === 'verify' ? 'captured' : 'prod' }, ...steps], context);
});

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
