/** Finds the commands that a page shows, and runs them as its reader would. */
import { spawn } from 'node:child_process';
import { cpSync, mkdirSync, mkdtempSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { delimiter, dirname, join, resolve } from 'node:path';
import { freePort } from '../../cluster/testing/api-server.js';
import { pathOf } from '../../testing/programs.js';
import { COMMANDS } from '../commands.js';
import { BIN, ENV } from './cgplan.js';

const CALL = new RegExp(
  `(^|[|&;$(:]|npx|kubectl) *cgplan +(${COMMANDS.map(({ name }) => name).join('|')}|--\\w+)\\b`,
  'm',
);

const linesOf = (text) =>
  text
    .replace(/\\\n */g, '')
    .trimEnd()
    .split('\n');

/**
 * A page's steps, in order, and the blocks that show a command which none of them runs.
 * - In a `console` block, `$ ` starts a command. The lines below are some of its output, and `…` stands for others.
 * - In an `sh` block that calls cgplan, each line is a command.
 * - A `js` block is run as a module. What follows `console.log(…); //` is printed.
 * - A block whose first line is `# NAME.yaml` is saved as that file.
 * - `<!-- context: NAME -->` chooses among the clusters of stand-ins.ts.
 */
export function stepsOf(markdown) {
  const [steps, unrun] = [[], []];
  const parts = markdown.matchAll(/^<!-- context: (\w+) -->|^( *)```(\w*)\n(.*?)^ *```/gms);
  for (const [, context, indent, language, indented = ''] of parts) {
    const block = indented.replace(new RegExp(`^${indent}`, 'gm'), '');
    const [, file] = /^# ([\w/-][\w./-]*\.(?:yaml|txt))\n/.exec(block) ?? [];
    if (context) steps.push({ context });
    else if (language === 'console')
      for (const [command, ...shown] of block.split(/^\$ /m).slice(1).map(linesOf))
        steps.push({ command, shown: shown.filter((line) => line.trim() !== '…') });
    else if (CALL.test(block) && language === 'sh')
      for (const command of linesOf(block).filter((line) => /^[^#]/.test(line))) steps.push({ command });
    else if (language === 'js')
      steps.push(
        { file: 'block.mjs', text: block },
        { command: 'node block.mjs', shown: block.match(/(?<=console\.log\(.*\); \/\/ ).*/g) ?? [] },
      );
    else if (CALL.test(block)) unrun.push(block);
    else if (file) steps.push({ file, text: block });
  }
  return { steps, unrun };
}

/** The node behind `ssh` is a recorded one, and what `npm` does is left to scripts/try-package.mjs. */
const PROGRAMS = {
  npx: '[ "$1" = cgplan ] && exec "$@"; exit 127',
  npm: '',
  ssh: `case "$*" in
    *'sh -s'*) sh -n && cat '${resolve('fixtures/captures/pinned.tar.gz')}' ;;
    *lscpu*) cat '${resolve('examples/gpu/lscpu.txt')}' ;;
    *) exit 127 ;;
  esac`,
};

export const MISSING = ['helm', 'kustomize', 'kubectl', 'fish'].filter((name) => !pathOf(name));

/** Resolves when the command ends, or when it says that it serves until it is stopped. */
function run(command, options, serving) {
  const child = spawn('bash', ['-c', `exec 2>&1; ${command}`], { ...options, detached: true });
  const closed = new Promise((done) => child.on('close', done));
  let output = '';
  return new Promise((done) => {
    child.stdout.setEncoding('utf8').on('data', (chunk) => {
      output += chunk;
      if (!/^Serving .* Ctrl-C stops\.$/m.test(chunk)) return;
      serving.push(() => process.kill(-child.pid, 'SIGTERM') && closed);
      done({ status: 0, output });
    });
    closed.then((status) => done({ status, output }));
  });
}

/** What is wrong with a command's result, if anything. Status 1 is the answer no. */
function faultIn({ shown }, { status, output }) {
  const lines = output.split('\n');
  const unshown = lines.find((line) => /^error\b|command not found/i.test(line) && !shown?.includes(line));
  if (unshown) return `an error that the page does not show: ${unshown}`;
  const most = shown?.some((line) => line.startsWith('error')) ? 2 : shown?.length === 0 ? 0 : 1;
  if (status === null || status > most) return `exit status ${status}`;
  let next = 0;
  const absent = shown?.find((line) => {
    next = lines.indexOf(line, next) + 1;
    return next === 0;
  });
  return absent === undefined ? undefined : `a line that is not printed, or not in this order: ${absent}`;
}

/** Runs the steps in a fresh folder that has examples/. Returns the first fault, with the transcript of its command. */
export async function play(steps, standIns) {
  const home = mkdtempSync(join(tmpdir(), 'cgplan-'));
  const [cwd, bin, kubeconfig] = ['work', 'bin', 'kubeconfig'].map((name) => join(home, name));
  cpSync('examples', join(cwd, 'examples'), { recursive: true });
  for (const folder of [bin, join(home, 'node_modules')]) mkdirSync(folder);
  symlinkSync(resolve('.'), join(home, 'node_modules/cgplan'));
  const links = { node: process.execPath, cgplan: BIN, 'kubectl-cgplan': resolve('bin/kubectl-cgplan.cjs') };
  for (const [name, target] of Object.entries(links)) symlinkSync(target, join(bin, name));
  for (const [name, script] of Object.entries(PROGRAMS))
    writeFileSync(join(bin, name), `#!/bin/sh\n${script}\n`, { mode: 0o755 });
  writeFileSync(kubeconfig, standIns.kubeconfig());
  const env = { PATH: `${bin}${delimiter}${ENV.PATH}`, HOME: home, KUBECONFIG: kubeconfig };
  // What the manual shows, and what stands for it.
  const swaps = [
    ['localhost:9090', standIns.address],
    ['10255', `${await freePort()}`],
  ];
  const serving = [];
  try {
    for (const step of steps) {
      if (step.context) writeFileSync(kubeconfig, standIns.kubeconfig(step.context));
      if (step.file) {
        mkdirSync(dirname(join(cwd, step.file)), { recursive: true });
        writeFileSync(join(cwd, step.file), step.text);
      }
      if (!step.command) continue;
      const command = swaps.reduce((text, [shown, real]) => text.replaceAll(shown, real), step.command);
      const hosts = [...command.matchAll(/https?:\/\/([^/\s'"]*)/g)].map(([, host]) => host);
      if (
        hosts.some((host) => !swaps.some(([, real]) => host.endsWith(real) && /^(127\.0\.0\.1|localhost):/.test(host)))
      )
        return { fault: 'a server that has no stand-in', transcript: `$ ${step.command}` };
      const { status, output } = await run(command, { cwd, env, stdio: ['ignore', 'pipe', 'ignore'] }, serving);
      const printed = swaps
        .filter(([shown]) => steps.some((one) => one.command?.includes(shown)))
        .reduce((text, [shown, real]) => text.replaceAll(real, shown), output.replaceAll(cwd, '/work'));
      const fault = faultIn(step, { status, output: printed });
      if (fault) return { fault, transcript: `$ ${step.command}\n${printed}` };
    }
    return undefined;
  } finally {
    await Promise.all(serving.map((stop) => stop()));
    rmSync(home, { recursive: true });
  }
}
