import type { Command } from 'commander';
import { withExamples } from '../help.js';
import { repeatable, wholeNumber, withNodeOptions, withOutputOptions } from '../options.js';

export function declareFit(program: Command): void {
  const command = program
    .command('fit')
    .summary('Why is it Pending, and how many more fit?')
    .description(
      "Places pods as the default scheduler does, and hands each to its node's kubelet where that is known. " +
        'The node options describe the Node objects in the input or, with --nodes, new nodes.',
    )
    .argument('<paths...>', 'Nodes, NodePools, bound pods and new workloads: files, folders, or - for standard input');
  withNodeOptions(command)
    .optionsGroup('The cluster:')
    .option('--nodes <n>', 'make this many nodes from the node options', wholeNumber)
    .option('--replicas <n>', 'this many pods of each workload', wholeNumber)
    .option('--ignore-resource <glob>', 'an extended resource that an extender manages; repeatable', repeatable)
    .optionsGroup('Further questions:')
    .option('--feasible', "list each pod's feasible nodes")
    .option('--headroom <glob>', 'how many more pods of these workloads fit; repeatable', repeatable)
    .option('--add-nodes', 'how many nodes each pool would need for the pods that have none')
    .option('--orders <n>', 'try this many arrival orders on each node that pins CPUs, memory or devices', wholeNumber)
    .option('--node <name>', 'try them on this node only; also the node that --state is about')
    .option('--seed <n>', 'seed of the orders (default: 1)', wholeNumber)
    .option('--save <file>', 'where to save the shortest failing order (default: failing-order.yaml)');
  withExamples(
    withOutputOptions(command, ['json']),
    [
      'kubectl get nodes,pods -A -o json | cgplan fit - app.yaml',
      'cgplan fit app.yaml --nodes 3 --machine vm-2s-16 --headroom web --add-nodes',
      'cgplan fit app.yaml --kubelet static --orders 200',
    ],
    'a pod is not placed or must evict another, or an arrival order fails',
  ).action(async (paths, flags) => (await import('../actions/fit.js')).fitAction(paths, flags));
}
