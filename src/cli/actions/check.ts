import { pathInRepository } from '../../host/repository.js';
import { type CheckResult, check, formatCheck, initFixture } from '../../index.js';
import { type FlagsOf, flagOf } from '../../input/options.js';
import { EXIT } from '../exit.js';
import { optionsOf } from '../options.js';
import { type OutputFlags, perform, refuseUsage } from '../perform.js';

type Flags = FlagsOf<'check'> & OutputFlags<'json' | 'junit' | 'sarif' | 'github'>;

function reportOf(paths: string[], flags: Flags): CheckResult {
  const { init, update } = flags;
  const options = optionsOf('initFixture', flags);
  if (init) {
    const [folder = '.', ...manifests] = paths;
    return initFixture({ ...options, folder, manifests });
  }
  const [stray] = Object.keys(options);
  if (stray !== undefined) {
    refuseUsage(
      `${flagOf(stray)} goes with --init only`,
      "A fixture's cgplan.yaml pins its node and its pods: change it there.",
    );
  }
  return check({ folders: paths.length > 0 ? paths : ['.'], update });
}

export function checkAction(paths: string[], flags: Flags): Promise<void> {
  return perform(flags, (terminal) => {
    const report = terminal.collectWarnings(reportOf(paths, flags));
    terminal.print(formatCheck(report, { ...terminal.style, pathOf: pathInRepository }));
    if (!['text', 'github'].includes(flags.output))
      terminal.report(report.fixtures.flatMap(({ problems }) => problems));
    return report.fixtures.some(({ problems }) => problems.length > 0) ? EXIT.badInput : report.ok;
  });
}
