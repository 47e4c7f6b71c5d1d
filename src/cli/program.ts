/** The command line. It only declares and translates; each command loads its action when it runs. */
import { Command } from 'commander';
import { printable } from '../index.js';
import { COMMANDS, type Declaration } from './commands.js';
import { EXIT } from './exit.js';
import { flagsOf } from './flags.js';
import { objectionTo } from './guards.js';
import { COMMAND_HELP, epilogue, helpWidth, overview } from './help.js';
import { podAmong } from './pod-name.js';
import { complain, write } from './streams.js';

function declare(program: Command, declared: Declaration, isPlugin: boolean, words: readonly string[]): void {
  const connects = declared.asks.includes('connect');
  const command = program
    .command(declared.name)
    .helpGroup(declared.group)
    .summary(declared.summary)
    .description(declared.description)
    .addHelpText('after', epilogue(declared));
  // Declaring every command's flags takes longer than parsing does.
  if (!words.includes(declared.name)) return;
  // A cluster can stand in for the paths.
  for (const [syntax, help] of Object.entries(declared.arguments ?? {}))
    command.argument(connects ? '[paths...]' : syntax, help);

  for (const flag of flagsOf(declared.asks, declared.formats ?? [])) command.addOption(flag);
  command.action(async () => {
    const { values = [], ...given } = command.opts();
    const isLive = connects && (isPlugin || (given.live ?? given.context ?? given.kubeconfig) !== undefined);
    // What a file holds tells values from manifests, so kubectl's meaning of -f works as well as helm's.
    const typed = [...command.args, ...values];
    const [paths, pod] = declared.takesPodName && given.pod === undefined ? podAmong(typed, isLive) : [typed];
    const flags = { ...given, ...(given.allNamespaces && { namespace: '*' }), ...(pod && { pod }) };
    if (!isLive && paths.length === 0 && declared.arguments?.['<paths...>'])
      command.error("error: missing required argument 'paths'");
    const objection = await objectionTo(declared, paths, flags, isLive);
    if (objection === undefined) {
      const [inputs, settled] = isLive
        ? ((await (await import('./actions/live.js')).liveArguments(declared.name, [paths, flags])) ?? [])
        : [paths, flags];
      return inputs && (await declared.load(given.output === 'html'))(inputs, settled as never);
    }
    complain(printable(`error: ${objection}\n`));
    process.exitCode = EXIT.badInput;
  });
}

/** For the command line of these `words`. As kubectl's plugin, every command that can read a cluster does. */
export function createProgram(version: string, words: readonly string[], isPlugin = false): Command {
  const program = new Command(isPlugin ? 'kubectl cgplan' : 'cgplan')
    .description(`tells you${isPlugin ? '' : ', offline,'} what a Kubernetes node will do with your pods.`)
    .version(version)
    // A usage error quotes the argument at fault.
    .configureOutput({ writeOut: write, writeErr: (text) => complain(printable(text)), getOutHelpWidth: helpWidth })
    .configureHelp(COMMAND_HELP)
    .exitOverride(({ exitCode }) => process.exit(exitCode === 0 ? EXIT.yes : EXIT.badInput))
    .showHelpAfterError('  Add --help for the options and examples.');
  for (const declared of COMMANDS) declare(program, declared, isPlugin, words);
  // Set last, since a command inherits the settings that hold when it is declared.
  return program.configureHelp({ formatHelp: overview });
}
