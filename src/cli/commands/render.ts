import type { Command } from 'commander';
import { withExamples } from '../help.js';
import { withManifests, withNodeOptions, withOutputOptions, withPodFilter, withPodOptions } from '../options.js';

export function declareRender(program: Command): void {
  const command = program
    .command('render')
    .summary('What will this node do with my pods?')
    .description(
      'Gives a verdict for each pod and the exact cgroup tree. With no manifests, says whether the kubelet starts.',
    );
  withManifests(command);
  withNodeOptions(command);
  withPodFilter(withPodOptions(command))
    .option('--resize <pod>', 'then resize this pod in place, by --patch')
    .option('--patch <json>', 'the patch, as kubectl patch --subresource resize takes it');
  withOutputOptions(command, ['flat', 'json', 'html']).option('--out <folder>', 'also write the tree as real files');
  withExamples(
    command,
    [
      'cgplan render app.yaml --kubelet static --kubelet memory-qos',
      'helm template ./chart | cgplan render - --each',
      'cgplan render app.yaml --machine lscpu.txt --kubelet config.yaml -o flat',
    ],
    'a pod or a resize is refused',
  ).action(async (paths, flags) =>
    (await (flags.output === 'html' ? import('../actions/report.js') : import('../actions/render.js'))).renderAction(
      paths,
      flags,
    ),
  );
}
