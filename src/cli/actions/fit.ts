import { existsSync, lstatSync, readFileSync, statSync } from 'node:fs';
import { explainingErrors } from '../../host/errors.js';
import { writeFileAtomically } from '../../host/write.js';
import { type FitResult, fit, formatFit } from '../../index.js';
import type { FlagsOf } from '../../input/options.js';
import { optionsOf } from '../options.js';
import { type OutputFlags, perform, refuseUsage } from '../perform.js';
import { favourManyPods } from '../short-run.js';

type Flags = FlagsOf<'fit'> & OutputFlags<'json'>;

const SAVED_MARK = '# Saved by cgplan fit --orders, which may replace it.\n';

const isFree = (path: string): boolean => lstatSync(path, { throwIfNoEntry: false }) === undefined;

const isOurs = (path: string): boolean =>
  existsSync(path) && statSync(path).isFile() && readFileSync(path, 'utf8').startsWith(SAVED_MARK);

/** An empty file, a pipe or a device has nothing to lose. */
const isBlank = (path: string): boolean =>
  existsSync(path) && !statSync(path).isDirectory() && statSync(path).size === 0;

function namedPath(path: string): string {
  if (explainingErrors('write', path, () => isFree(path) || isBlank(path) || isOurs(path))) return path;
  return refuseUsage(`cgplan did not write "${path}", so it will not replace it`, 'Name another file with --save.');
}

/** A file that the user did not name is never one of theirs. */
function defaultPath(): string {
  const paths = ['', '-2', '-3', '-4'].map((suffix) => `failing-order${suffix}.yaml`);
  return (
    paths.find((path) => explainingErrors('write', path, () => isFree(path) || isOurs(path))) ??
    refuseUsage(`${paths[0]} cannot be written`, 'Name another file with --save.')
  );
}

function shortestScenario({ orders = [] }: FitResult): string | undefined {
  const found = orders.flatMap(({ failing }) => (failing?.scenario ? failing : []));
  return found.sort((a, b) => a.steps.length - b.steps.length)[0]?.scenario;
}

export function fitAction(manifests: string[], flags: Flags): Promise<void> {
  return perform(flags, (terminal) => {
    const { save, orders } = flags;
    if (save !== undefined && orders === undefined)
      refuseUsage('--save is for --orders', 'Add --orders 100, or remove it.');
    // Refused before the long search, and again after it.
    if (save !== undefined) namedPath(save);
    favourManyPods();
    const result = terminal.collectWarnings(
      fit({
        ...optionsOf('fit', flags),
        manifests,
        onProgress: ({ task, done, total }) => terminal.progress(`${task}: ${done}${total ? ` of ${total}` : ''}`),
      }),
    );
    terminal.print(formatFit(result, terminal.style));
    const scenario = shortestScenario(result);
    if (scenario !== undefined) {
      const path = save === undefined ? defaultPath() : namedPath(save);
      writeFileAtomically(path, SAVED_MARK + scenario);
      terminal.note(`The shortest failing order is saved. To play it: cgplan run ${path}`);
    }
    return result.fits;
  });
}
