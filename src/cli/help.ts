/** What `--help` prints. */
import { type Command, Help, type HelpConfiguration } from 'commander';
import type { Declaration } from './commands.js';

const MAX_WIDTH = 120;

export const helpWidth = (): number => Math.min(process.stdout.columns || MAX_WIDTH, MAX_WIDTH);

/** Whoever reads a command's help has found `--help` already. */
export const COMMAND_HELP: HelpConfiguration = {
  visibleOptions: (command) => new Help().visibleOptions(command).filter(({ long }) => long !== '--help'),
};

/** `cgplan --help`: each question, then the command that answers it. */
export function overview(program: Command): string {
  const width = Math.max(...program.commands.map((command) => command.summary().length));
  const questions = program.commands.flatMap((command, index) => [
    ...(command.helpGroup() === program.commands[index - 1]?.helpGroup() ? [] : ['', command.helpGroup()]),
    `  ${command.summary().padEnd(width)}  ${command.name()}`,
  ]);
  return `${program.name()} ${program.description()}
${questions.join('\n')}

Usage: ${program.name()} COMMAND [options] [paths...]
  cgplan render app.yaml
  helm template ./chart | cgplan explain - --pod web --file cpu.max
  cgplan COMMAND --help    its options and examples
  cgplan --version

Exit status: 0 yes; 1 no, or undecided; 2 bad input or usage.
`;
}

/** Ends a command's help with examples and, if its answer can be no, with when that is. */
export function epilogue({ examples, no }: Declaration): string {
  const status = no === undefined ? '' : `\n\nExits with 1 if ${no}.`;
  return `\nExamples:\n${examples.map((example) => `  ${example}`).join('\n')}${status}`;
}
