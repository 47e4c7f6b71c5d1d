import type { Command } from 'commander';
import { withExamples } from '../help.js';
import { withNodeOptions, withOutputOptions, withPodFilter, withPodOptions } from '../options.js';

export function declareCheck(program: Command): void {
  const command = program
    .command('check')
    .summary('Do my manifests still give what I recorded and asserted?')
    .description(
      'Renders each fixture, a folder with a cgplan.yaml, and holds it against its golden and assertions.\nThe options for the node and the pods go with --init only; after that, cgplan.yaml holds them.',
    )
    .argument(
      '[folders...]',
      'fixtures, or folders with fixtures below (default: .); with --init, the new fixture and then its manifests',
    )
    .option('--init', 'make a fixture and its golden')
    .option('--update', 'rewrite the goldens that are missing or differ');
  withPodFilter(withPodOptions(withNodeOptions(command)));
  withOutputOptions(command, ['json', 'junit']);
  withExamples(
    command,
    [
      'cgplan check --init tests/cgplan/web deploy/web.yaml --kubelet static',
      'cgplan check tests/cgplan',
      'cgplan check tests/cgplan --update',
      'cgplan check -o junit > cgplan.xml',
    ],
    'a golden differs or is missing, or an assertion fails',
  ).action(async (paths, flags) => (await import('../actions/check.js')).checkAction(paths, flags));
}
