import type { Command } from 'commander';
import { withExamples, withNodeOptions, withOutputOptions, withPodOptions } from '../options.js';

export function declareExplain(program: Command): void {
  const command = program
    .command('explain')
    .summary('Why this value, placement or rejection?')
    .description(
      "Says why a pod is placed as it is, or why it is rejected and which changes were tried and admit it. Traces each of its values to its rule and its manifest line. Without --pod, explains the node's own.",
    )
    .argument('[paths...]', 'manifests: files, folders, or - for standard input')
    .option('--pod <name>', 'the pod or workload to explain')
    .option('--file <glob>', 'only these cgroup files, such as cpu.max or "memory.*"');
  withOutputOptions(withPodOptions(withNodeOptions(command)), ['json']);
  withExamples(command, [
    'cgplan explain app.yaml --pod web --file cpu.max',
    'cgplan explain --kubelet config.yaml',
  ]).action(async (paths, flags) => (await import('../actions/explain.js')).explainAction(paths, flags));
}
