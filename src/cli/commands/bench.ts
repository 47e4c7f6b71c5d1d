import type { Command } from 'commander';
import { withExamples } from '../help.js';
import {
  mindingThePipe,
  repeatable,
  wholePercent,
  withNodeOptions,
  withOutputOptions,
  withPodFilter,
  withPodOptions,
} from '../options.js';

export function declareBench(program: Command): void {
  const command = program
    .command('bench')
    .summary('How fast and how well do these policies place pods?')
    .description(
      'Times hint merges, CPU selections and whole admissions, and counts the pods admitted and aligned and the CPUs stranded. The default --kubelet is static.',
    )
    .argument('[paths...]', 'manifests: files, folders, or - for standard input (default: the built-in mixes)');
  withNodeOptions(mindingThePipe(command)).option(
    '--vary <path=a,b>',
    'compare these values of a KubeletConfiguration field; repeatable',
    repeatable,
  );
  withPodFilter(withPodOptions(command, { each: false }))
    .option('--mix <name>', 'built-in pods: small, mixed or wide; repeatable', repeatable)
    .option('--workloads <file>', "instead, run workloads with the kubelet's recorded answers and times")
    .optionsGroup('Regressions:')
    .option('--baseline <file>', 'compare with this earlier -o json output')
    .option('--tolerance <percent>', 'how much slower still passes (default: 50%)', wholePercent);
  withOutputOptions(command, ['json']);
  withExamples(
    command,
    [
      'cgplan bench --machine epyc-2s-nps4-256 --vary topologyManagerPolicy=none,single-numa-node',
      'cgplan bench app.yaml --replicas 20 --machine lscpu.txt --kubelet config.yaml',
      'cgplan bench -o json > before.json && cgplan bench --baseline before.json',
    ],
    'anything is worse than in --baseline',
  ).action(async (paths, flags) => (await import('../actions/bench.js')).benchAction(paths, flags));
}
