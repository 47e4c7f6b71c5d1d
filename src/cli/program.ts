/** The command line. It only declares and translates; each command loads its action when it runs. */
import { Command } from 'commander';
import { printable } from '../index.js';
import { declareBench } from './commands/bench.js';
import { declareCapture } from './commands/capture.js';
import { declareCheck } from './commands/check.js';
import { declareDiff } from './commands/diff.js';
import { declareExplain } from './commands/explain.js';
import { declareFit } from './commands/fit.js';
import { declareMachine } from './commands/machine.js';
import { declareRender } from './commands/render.js';
import { declareRun } from './commands/run.js';
import { declareServe } from './commands/serve.js';
import { declareSimulate } from './commands/simulate.js';
import { declareVerify } from './commands/verify.js';
import { EXIT } from './exit.js';
import { COMMAND_HELP, helpWidth, overview } from './help.js';
import { complain, write } from './streams.js';

const GROUPS = [
  ['One node', [declareRender, declareExplain, declareDiff, declareCheck]],
  ['Over time', [declareRun, declareSimulate]],
  ['A cluster', [declareFit]],
  ['Real nodes', [declareMachine, declareCapture, declareVerify]],
  ['Tools and policies', [declareServe, declareBench]],
] as const;

export function createProgram(version: string): Command {
  const program = new Command('cgplan')
    .description('tells you, offline, what a Kubernetes node will do with your pods.')
    .version(version)
    // A usage error quotes the argument at fault.
    .configureOutput({ writeOut: write, writeErr: (text) => complain(printable(text)), getOutHelpWidth: helpWidth })
    .configureHelp(COMMAND_HELP)
    .exitOverride(({ exitCode }) => process.exit(exitCode === 0 ? EXIT.yes : EXIT.badInput))
    .showHelpAfterError('  Add --help for the options and examples.');
  for (const [heading, declarations] of GROUPS) {
    program.commandsGroup(heading);
    for (const declare of declarations) declare(program);
  }
  // Set last, since a command inherits the settings that hold when it is declared.
  return program.configureHelp({ formatHelp: overview });
}
