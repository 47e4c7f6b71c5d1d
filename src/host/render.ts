/** Runs the user's own helm or kustomize: with no shell, no plugin and no cluster. */
import { refuse } from '../model/diagnostic.js';
import type { Chart, Recipe } from '../model/files.js';
import { printBytes } from '../model/units.js';
import { shellWord } from '../util/shell.js';
import { errorCode } from './errors.js';
import { causeOf } from './render-failure.js';

const TIME_LIMIT_SECONDS = 120;
const MAX_OUTPUT_BYTES = 256 * 2 ** 20;

type Command = readonly [program: string, ...args: string[]];

/** An absolute path can pass for no flag, URL or repository's chart. Like the other modules, loaded on demand. */
const absolute = (path: string): string => process.getBuiltinModule('node:path').resolve(path);

/** Each text is joined to its flag, or follows `--`. */
function helmCommand({ chart, release, namespace, kubernetes, values, set, apiVersions }: Chart): Command {
  return [
    'helm',
    'template',
    '--skip-tests',
    `--namespace=${namespace}`,
    `--kube-version=${kubernetes}`,
    ...apiVersions.map((version) => `--api-versions=${version}`),
    // Helm reads this flag as a line of CSV.
    ...values.map((path) => `--values="${absolute(path).replaceAll('"', '""')}"`),
    ...set.map((setting) => `--set=${setting}`),
    '--',
    release,
    absolute(chart),
  ];
}

/** Git sets these for a hook. With them, the git that fetches a remote base would write to the user's own repository. */
const OF_REPOSITORY =
  /^GIT_(DIR|COMMON_DIR|WORK_TREE|INDEX_FILE|PREFIX|OBJECT_DIRECTORY|ALTERNATE_\w+|QUARANTINE_PATH)$/;

/** Kustomize's plugins are off unless a flag turns them on, as a kuberc could. Helm's debug mode prints what it rendered. */
function environment(): NodeJS.ProcessEnv {
  const { devNull } = process.getBuiltinModule('node:os');
  const off = { KUBECONFIG: devNull, KUBERC: 'off', HELM_NO_PLUGINS: '1', HELM_DEBUG: 'false' };
  const own = Object.entries(process.env).filter(([name]) => !OF_REPOSITORY.test(name));
  return { ...Object.fromEntries(own), ...off, GIT_TERMINAL_PROMPT: '0' };
}

/** What shows the program's own words. It leaves out the single values, which may be secret. */
function remedyFor([program, verb = '']: Command, recipe: Recipe): string {
  const rest =
    'chart' in recipe ? [recipe.chart, ...recipe.values.flatMap((path) => ['-f', path])] : [recipe.kustomize];
  const version = 'chart' in recipe ? ['--kube-version', recipe.kubernetes] : [];
  const more = 'chart' in recipe && recipe.set.length > 0 ? ', with your --set,' : '';
  const line = [program, verb, ...rest, ...version].map(shellWord).join(' ');
  return `Run \`${line}\`${more} for its own message, which is not shown because it can quote a secret.`;
}

/** Undefined if the program is not installed. */
function outputOf(command: Command, recipe: Recipe, seconds: number): Uint8Array | undefined {
  const [program, ...args] = command;
  const folder = 'chart' in recipe ? recipe.chart : recipe.kustomize;
  const fail = (why: string): never =>
    refuse(`${program} cannot render "${folder}": ${why}`, { remedy: remedyFor(command, recipe) });
  if (args.some((text) => text.includes('\0'))) fail('a setting holds a NUL character');
  const { error, status, signal, stdout, stderr } = process
    .getBuiltinModule('node:child_process')
    .spawnSync(program, args, {
      env: environment(),
      stdio: ['ignore', 'pipe', 'pipe'],
      timeout: seconds * 1000,
      killSignal: 'SIGKILL',
      maxBuffer: MAX_OUTPUT_BYTES,
    });
  if (errorCode(error) === 'ENOENT') return undefined;
  if (errorCode(error) === 'ETIMEDOUT') fail(`it did not finish in ${seconds} s`);
  if (errorCode(error) === 'ENOBUFS') fail(`it printed more than ${printBytes(MAX_OUTPUT_BYTES)}`);
  if (error) fail(error.message);
  return status === 0
    ? stdout
    : fail(causeOf(recipe, stderr.toString()) ?? `it ended with ${signal ?? `status ${status}`}`);
}

export function render(recipe: Recipe, seconds: number = TIME_LIMIT_SECONDS): Uint8Array | undefined {
  if ('chart' in recipe) return outputOf(helmCommand(recipe), recipe, seconds);
  const folder = absolute(recipe.kustomize);
  return (
    outputOf(['kustomize', 'build', folder], recipe, seconds) ??
    outputOf(['kubectl', 'kustomize', folder], recipe, seconds)
  );
}
