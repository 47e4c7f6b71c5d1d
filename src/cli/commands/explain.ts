import type { Command } from 'commander';
import { withExamples } from '../help.js';
import { withManifests, withNodeOptions, withOutputOptions, withPodOptions } from '../options.js';

export function declareExplain(program: Command): void {
  const command = program
    .command('explain')
    .summary('Why this value, placement or rejection, and what fixes it?')
    .description(
      "Says why a pod is placed as it is, or why it is rejected and which changes were tried and admit it. Traces each of its values to its rule and its manifest line. Without --pod, explains the node's own.",
    );
  withManifests(command)
    .optionsGroup('The question:')
    .option('--pod <name>', 'the pod or workload to explain')
    .option('--file <glob>', 'only these cgroup files, such as cpu.max or "memory.*"');
  withOutputOptions(withPodOptions(withNodeOptions(command)), ['json']);
  withExamples(
    command,
    [
      'cgplan explain app.yaml --pod web --file cpu.max',
      'cgplan explain pods.yaml --pod trainer --machine lscpu.txt --kubelet flags.txt --device nvidia.com/gpu=2@0,2@1',
      'cgplan explain --kubelet config.yaml',
    ],
    'the pod does not run (without --pod: any pod), or the kubelet does not start',
  ).action(async (paths, flags) => (await import('../actions/explain.js')).explainAction(paths, flags));
}
