import type { Command } from 'commander';
import { withExamples } from '../help.js';
import { withOutputOptions } from '../options.js';

export function declareRun(program: Command): void {
  const command = program
    .command('run')
    .summary('What happens as pods resize and the kubelet restarts?')
    .description('Plays a timeline of one node, and tells what each step changes.')
    .argument('<scenarios...>', 'scenario files, folders, or - for standard input');
  withOutputOptions(command, ['json', 'jsonl', 'html']);
  withExamples(
    command,
    ['cgplan run resize.yaml', 'cgplan run scenarios.jsonl -o jsonl'],
    'a step is refused, waits or fails, or a restart kills a pod',
  ).action(async (paths, flags) =>
    (await (flags.output === 'html' ? import('../actions/report.js') : import('../actions/run.js'))).runAction(
      paths,
      flags,
    ),
  );
}
