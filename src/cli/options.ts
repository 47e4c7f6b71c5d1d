/** The flags that several commands share, declared once. Their names match the library's options. */
import { type Command, InvalidArgumentError, Option } from 'commander';
import { complain, inputIsPiped } from './streams.js';

export const repeatable = (value: string, earlier: readonly string[] = []): string[] => [...earlier, value];

export function wholeNumber(text: string): number {
  if (!/^\d{1,15}$/.test(text)) throw new InvalidArgumentError('Give a whole number.');
  return Number(text);
}

/** The sign is optional. */
export const wholePercent = (text: string): number => wholeNumber(text.replace(/%$/, ''));

/**
 * For a command that also has an answer without paths. It does not read a pipe unasked, since one that a CI runner
 * leaves open would never end.
 */
export function mindingThePipe(command: Command): Command {
  return command.hook('preAction', () => {
    if (command.args.length > 0 || Object.values(command.opts()).flat().includes('-') || !inputIsPiped()) return;
    complain(`note: standard input is not read. To read it, name it: cgplan ${command.name()} -\n`);
  });
}

export const withManifests = (command: Command, what = 'manifests'): Command =>
  mindingThePipe(command.argument('[paths...]', `${what}: files, folders, or - for standard input`));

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
      'a file of configuration or flags, or a preset: static, memory-qos, pod-scope, container-scope; repeatable',
      repeatable,
    )
    .option('--set <path=value>', 'one KubeletConfiguration field; repeatable', repeatable)
    .option('--feature-gates <A=true,B=false>', 'kubelet feature gates; repeatable', repeatable)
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
