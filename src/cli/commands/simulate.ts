import { type Command, Option } from 'commander';
import { withExamples } from '../help.js';
import {
  repeatable,
  withManifests,
  withNodeOptions,
  withOutputOptions,
  withPodFilter,
  withPodOptions,
} from '../options.js';

function withLoadOptions(command: Command): Command {
  return command
    .optionsGroup('The load:')
    .option('--load <file>', 'the load of each container (docs/simulate.md); the flags below override it')
    .option('--duration <time>', 'how long to simulate (default: 10m)')
    .option(
      '--container <name>',
      'POD or POD/CONTAINER: whom the flags and targets are for (default: every app container)',
    )
    .option('--threads <n>', 'threads that do the CPU work (default: 1)')
    .option('--busy', 'every thread is in a busy loop')
    .option('--cpu-per-request <time>', 'CPU time of one request, such as 20ms')
    .option('--rate <n/time>', 'requests, such as 50/s')
    .option('--every <time>', 'instead of --rate: the time between requests')
    .option('--batch <n>', 'requests that arrive together (default: 1)')
    .option('--arrivals <even|random>', 'evenly spaced, or as from many clients (default: even)')
    .option('--memory <size>', 'memory in use from the start, such as 200Mi')
    .option('--leak <size/time>', 'growth of that memory, such as 1Mi/s')
    .option('--page-cache <size>', 'files that are read once');
}

export function declareSimulate(program: Command): void {
  const command = program
    .command('simulate')
    .summary('Under this load, who is throttled, killed or evicted?')
    .description('Runs a model of the kernel and the kubelet on the cgroup tree that render gives.');
  withManifests(command);
  withLoadOptions(command)
    .optionsGroup('The question:')
    .option(
      '--target <measure=most>',
      'p50, p90, p95, p99, mean or max=50ms; throttled=1%; kills=0; stalled=0s; repeatable',
      repeatable,
    )
    .addOption(
      new Option(
        '--sweep <resource>',
        'find the smallest limit that meets the targets, by default throttled=1% or kills=0',
      ).choices(['cpu', 'memory']),
    )
    .option('--cgroups <file>', 'instead of manifests: a bare cgroup tree with its workloads');
  withPodFilter(withPodOptions(withNodeOptions(command)));
  command.options.find(({ long }) => long === '--each')?.hideHelp();
  withOutputOptions(command, ['json', 'html']).option(
    '--out <folder>',
    'also write the final tree, with its statistics files',
  );
  withExamples(
    command,
    [
      'cgplan simulate app.yaml --threads 4 --cpu-per-request 20ms --rate 10/s --arrivals random',
      'cgplan simulate app.yaml --memory 200Mi --leak 1Mi/s --kubelet memory-qos',
      'cgplan simulate app.yaml --load load.yaml --container web/app --sweep cpu --target p99=50ms',
    ],
    'a pod is refused or anything is killed or evicted; with --target or --sweep, if the targets are not met',
  ).action(async (paths, flags) =>
    (
      await (flags.output === 'html' ? import('../actions/report.js') : import('../actions/simulate.js'))
    ).simulateAction(paths, flags),
  );
}
