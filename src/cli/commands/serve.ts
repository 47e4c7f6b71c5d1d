import type { Command } from 'commander';
import { withExamples } from '../help.js';
import {
  wholeNumber,
  withManifests,
  withNodeOptions,
  withOutputOptions,
  withPodFilter,
  withPodOptions,
} from '../options.js';

export function declareServe(program: Command): void {
  const command = program
    .command('serve')
    .summary('What would this kubelet tell my exporter or scheduler?')
    .description(
      'Plays manifests or one scenario, then serves the PodResources API and /metrics until it gets a signal.',
    );
  withManifests(command, 'manifests or a scenario')
    .option('--socket <path>', 'the Unix socket to make', 'kubelet.sock')
    .option('--metrics-port <port>', 'on 127.0.0.1 (default: any free port)', wholeNumber)
    .option('--no-rate-limit', "lift the kubelet's limit of 100 calls a second");
  withPodFilter(withPodOptions(withNodeOptions(command), { each: false }));
  withOutputOptions(command, ['json']);
  withExamples(command, [
    'cgplan serve app.yaml --kubelet pod-scope --socket /tmp/kubelet.sock --metrics-port 10255',
    'grpcurl -plaintext unix:///tmp/kubelet.sock v1.PodResourcesLister/List',
  ]).action(async (paths, flags) => (await import('../actions/serve.js')).serveAction(paths, flags));
}
