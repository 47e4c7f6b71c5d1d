import type { Command } from 'commander';
import { withExamples } from '../help.js';

export function declareCapture(program: Command): void {
  const command = program
    .command('capture')
    .summary('How do I take a copy of a real node?')
    .description(
      'Prints a read-only POSIX shell script. Run as root on a node, it writes an archive of the topology, kubelet ' +
        'settings, versions, checkpoints and kubepods tree, for `cgplan verify` and --state. It packs no secrets.',
    );
  withExamples(command, [
    'cgplan capture | ssh worker-1 sudo sh -s > worker-1.tar.gz',
    'cgplan capture | kubectl debug node/worker-1 -qi --profile=sysadmin --image=busybox -- sh -s /host > worker-1.tar.gz',
  ]).action(async () => (await import('../actions/capture.js')).captureAction());
}
