import type { Command } from 'commander';
import { withExamples } from '../help.js';
import { withNodeOptions, withOutputOptions } from '../options.js';

export function declareVerify(program: Command): void {
  const command = program
    .command('verify')
    .summary('Does a real node match the prediction?')
    .description(
      "Compares a captured node's cgroups with the prediction, file by file, and tells drift from what history " +
        'explains. The options below override what the capture says.',
    )
    .argument('<capture>', 'the archive that the script from `cgplan capture` wrote, or its unpacked folder')
    .argument('[pods...]', "the node's pods: files, folders, or - for standard input");
  withOutputOptions(withNodeOptions(command), ['json']).option('--all', 'also list the files that match');
  withExamples(
    command,
    [
      'kubectl get pods -A -o json --field-selector spec.nodeName=worker-1 > pods.json',
      'cgplan verify worker-1.tar.gz pods.json',
    ],
    'the node has drifted from the prediction',
  ).action(async (capture, pods, flags) => (await import('../actions/verify.js')).verifyAction(capture, pods, flags));
}
