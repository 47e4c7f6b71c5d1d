import type { Command } from 'commander';
import {
  repeatable,
  wholeNumber,
  withExamples,
  withNodeOptions,
  withOutputOptions,
  withPodFilter,
} from '../options.js';

export function declareBench(program: Command): void {
  const command = program
    .command('bench')
    .summary('How fast and how well do these policies place pods?')
    .description(
      'Times hint merges, CPU selections and whole admissions, and counts the pods admitted and aligned and the CPUs stranded. With no --kubelet, the preset static serves.',
    )
    .argument('[paths...]', 'manifests: files, folders, or - for standard input (default: the built-in mixes)');
  withNodeOptions(command)
    .option('--vary <path=a,b>', 'compare these values of a KubeletConfiguration field; repeatable', repeatable)
    .optionsGroup('The pods:')
    .option('--mix <name>', 'built-in pods: small, mixed or wide; repeatable', repeatable)
    .option('--replicas <n>', 'this many pods of each workload', wholeNumber)
    .option('-n, --namespace <name>', 'only this namespace')
    .option('--node <name>', 'of a live pod list, only the pods on this node');
  withPodFilter(command)
    .option('--workloads <file>', "instead, run workloads with the kubelet's recorded answers and times")
    .optionsGroup('Regressions:')
    .option('--baseline <file>', 'exit with status 1 if anything is worse than in this earlier -o json output')
    .option('--tolerance <percent>', 'how much slower still passes (default: 50)', wholeNumber);
  withOutputOptions(command, ['json']);
  withExamples(command, [
    'cgplan bench --machine epyc-2s-nps4-256 --vary topologyManagerPolicy=none,single-numa-node',
    'cgplan bench app.yaml --replicas 20 --machine lscpu.txt --kubelet config.yaml',
    'cgplan bench -o json > before.json && cgplan bench --baseline before.json',
  ]).action(async (paths, flags) => (await import('../actions/bench.js')).benchAction(paths, flags));
}
