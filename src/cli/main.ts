/** The command line. It only declares and translates; each command loads its action when it runs. */

import { Command } from 'commander';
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
import { complain, write } from './streams.js';

/** Supplied by the bundler. */
declare const CGPLAN_VERSION: string;

const program = new Command('cgplan')
  .description('Tells you, offline, what a Kubernetes node will do with your pods.')
  .version(CGPLAN_VERSION)
  .configureOutput({ writeOut: write, writeErr: complain })
  .exitOverride(({ exitCode }) => process.exit(exitCode === 0 ? EXIT.yes : EXIT.badInput))
  .showHelpAfterError('Add --help for the options and examples.')
  .addHelpText(
    'after',
    '\nExit status: 0 yes; 1 the answer is no; 2 bad input or usage.\nFor options and examples: cgplan COMMAND --help',
  );

declareRender(program);
declareExplain(program);
declareDiff(program);
declareRun(program);
declareSimulate(program);
declareFit(program);
declareBench(program);
declareCheck(program);
declareServe(program);
declareCapture(program);
declareVerify(program);
declareMachine(program);

void program.parseAsync();
