import type { Command } from 'commander';
import { withExamples } from '../help.js';
import { mindingThePipe, repeatable, withOutputOptions } from '../options.js';

export function declareMachine(program: Command): void {
  const command = program
    .command('machine')
    .summary('What hardware is this?')
    .description('Draws a machine, or converts it to cAdvisor MachineInfo. With no source, lists the presets.')
    .argument(
      '[sources...]',
      'presets, specs, local, a copy of /sys, or files (- for standard input): lscpu, numactl -H, hwloc XML, MachineInfo, a Node',
    )
    .option('--machine <file|preset|spec>', 'one more source, as other commands take it; repeatable', repeatable)
    .option('--state <file>', 'a capture, or a memory checkpoint; repeatable', repeatable);
  withExamples(withOutputOptions(mindingThePipe(command), ['json']), [
    'cgplan machine epyc-2s-nps4-256',
    "ssh worker-1 'lscpu -e; numactl -H' | cgplan machine -",
    'cgplan machine lscpu.txt node.yaml hugepages-1Gi=16 -o json > worker-1.json',
    'cgplan machine sockets=2,numa=2,cores=24,threads=2,memory=192Gi',
  ]).action(async (sources, flags) => (await import('../actions/machine.js')).machineAction(sources, flags));
}
