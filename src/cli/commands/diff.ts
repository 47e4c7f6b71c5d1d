import type { Command } from 'commander';
import { withExamples } from '../help.js';
import {
  repeatable,
  wholeNumber,
  withManifests,
  withNodeOptions,
  withOutputOptions,
  withPodFilter,
  withPodOptions,
} from '../options.js';

export function declareDiff(program: Command): void {
  const command = program
    .command('diff')
    .summary('What changes with another version, setting or manifest?')
    .description(
      'Compares two renderings: verdicts first, then whether to drain, then values by cause. The second is like the first, except for what the --to flags say.',
    );
  withManifests(command);
  command
    .optionsGroup('The change:')
    .option('--to <path>', 'other manifests; repeatable', repeatable)
    .option('--to-replicas <n>', 'instead of --replicas', wholeNumber)
    .option('--to-kubernetes <version>', 'instead of --kubernetes')
    .option('--to-runtime <runtime>', 'instead of --runtime')
    .option('--to-machine <file|preset|spec>', 'instead of every --machine; repeatable', repeatable)
    .option('--to-device <name=4@0,4@1>', 'instead of every --device; repeatable', repeatable)
    .option('--to-kubelet <file|preset>', 'instead of every --kubelet; repeatable', repeatable)
    .option('--to-set <path=value>', 'on top of --set; repeatable', repeatable)
    .option('--to-feature-gates <A=true,B=false>', 'on top of --feature-gates; repeatable', repeatable)
    .option('--to-state <file>', 'instead of every --state; repeatable', repeatable);
  withPodFilter(withPodOptions(withNodeOptions(command)));
  withOutputOptions(command, ['json', 'markdown', 'html']).option('--all', 'list every change');
  withExamples(
    command,
    [
      'cgplan diff app.yaml --runtime runc@1.2 --to-runtime runc@1.4',
      'cgplan diff app.yaml --kubelet memory-qos --to-kubernetes 1.37',
      'cgplan diff app.yaml --kubelet config.yaml --to-feature-gates MemoryQoS=true',
      'cgplan diff old/ --to new/ -o markdown',
    ],
    'a verdict or a value differs',
  ).action(async (paths, flags) =>
    (await (flags.output === 'html' ? import('../actions/report.js') : import('../actions/diff.js'))).diffAction(
      paths,
      flags,
    ),
  );
}
