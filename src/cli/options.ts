/** The flags that several commands share, declared once. Their names match the library's options. */
import { type Command, InvalidArgumentError, Option } from 'commander';

export const repeatable = (value: string, earlier: readonly string[] = []): string[] => [...earlier, value];

export function wholeNumber(text: string): number {
  if (!/^\d{1,15}$/.test(text)) throw new InvalidArgumentError('Give a whole number.');
  return Number(text);
}

/** Which node. */
export function withNodeOptions(command: Command): Command {
  return command
    .optionsGroup('The node:')
    .option(
      '--machine <file|preset|spec>',
      'lscpu output and the like, a preset from `cgplan machine`, or sockets=2,cores=24,…; repeatable (default: xeon-2s-64)',
      repeatable,
    )
    .option(
      '--kubelet <file|preset>',
      'configuration or flags, or static, memory-qos, pod-scope, container-scope; repeatable',
      repeatable,
    )
    .option('--set <path=value>', 'one KubeletConfiguration field; repeatable', repeatable)
    .option('--feature-gates <A=true,B=false>', 'kubelet feature gates', repeatable)
    .option('--device <name=4@0,4@1>', 'devices on NUMA nodes, or name=5 without locality; repeatable', repeatable)
    .option('--state <file>', "start from a real node's checkpoints, pod list or capture; repeatable", repeatable)
    .option('--kubernetes <version>', '1.34 to 1.37 (default: 1.36)')
    .option('--runtime <runtime>', '[containerd/|cri-o/]runc|crun[@VERSION] (default: containerd/runc@1.4)');
}

/** Which of the manifests' pods. `explain` has its own meaning for `--pod`, so it is not here. */
export function withPodOptions(command: Command, { each = true } = {}): Command {
  command
    .optionsGroup('The pods:')
    .option('--replicas <n>', 'this many pods of each workload', wholeNumber)
    .option('-n, --namespace <name>', 'only this namespace')
    .option('--node <name>', 'of a live pod list, only the pods on this node');
  return each ? command.option('--each', 'one pod of each workload, each on a fresh node') : command;
}

export const withPodFilter = (command: Command): Command =>
  command.option('--pod <glob>', 'only the pods or workloads that match; repeatable', repeatable);

/** `text` is always there, and the default. */
export function withOutputOptions(command: Command, formats: readonly string[]): Command {
  return command
    .optionsGroup('Output:')
    .addOption(
      new Option('-o, --output <format>', 'format of the result').choices(['text', ...formats]).default('text'),
    )
    .option('--ignore <id>', 'do not report this warning; repeatable', repeatable)
    .option('--strict', 'exit with status 1 if there is any warning');
}

export const withExamples = (command: Command, examples: readonly string[]): Command =>
  command.addHelpText('after', `\nExamples:\n${examples.map((example) => `  ${example}`).join('\n')}`);
