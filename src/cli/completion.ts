/** Completion scripts, from the tables of commands and options. They hold every word, so a Tab starts no cgplan. */
import type { Question } from '../input/options.js';
import { WARNINGS } from '../model/warnings.js';
import { KNOWN } from '../questions/known.evaluate.js';
import { shellWord } from '../util/shell.js';
import { flagRowsOf, flagsOf } from './flags.js';

/** What completion reads of a row in the table of commands. */
export interface Declaration {
  readonly name: string;
  readonly summary: string;
  readonly arguments?: object;
  readonly asks: readonly Question[];
  readonly formats?: readonly string[];
}

/** What may be typed in one place. */
interface Offer {
  readonly words: readonly string[];
  readonly files: boolean;
}

interface Flag {
  /** The long one comes last. */
  readonly names: readonly string[];
  readonly help: string;
  readonly value?: Offer | undefined;
}

interface Command extends Pick<Declaration, 'name' | 'summary'> {
  readonly flags: readonly Flag[];
  readonly operands: Offer;
}

/** For flags that take these words among others, or too many for the help to list. */
const SUGGESTIONS: Readonly<Record<string, readonly string[] | undefined>> = {
  ignore: Object.keys(WARNINGS),
  kubelet: KNOWN.kubelets?.split(', '),
  toKubelet: KNOWN.kubelets?.split(', '),
  mix: KNOWN.mixes?.split(', '),
};

function commandOf({ name, summary, asks, formats = [], arguments: operands }: Declaration): Command {
  const rows = flagRowsOf(asks);
  const flags = flagsOf(asks, formats).map((option, index): Flag => {
    const words = option.argChoices ?? SUGGESTIONS[option.attributeName()] ?? [];
    const files = /^(file|path|folder)($|\|)/.test(rows[index]?.row.value ?? '');
    const names = [option.short, option.long].filter((flag) => flag !== undefined);
    return { names, help: option.description, value: option.required ? { words, files } : undefined };
  });
  return {
    name,
    summary,
    flags: [...flags, { names: ['--help'], help: 'the options and examples' }],
    operands: name === 'completion' ? { words: SHELLS, files: false } : { words: [], files: operands !== undefined },
  };
}

function bash(commands: readonly Command[]): string {
  const offer = ({ words, files }: Offer): string => `words='${words.join(' ')}'${files ? ' files=1' : ''}`;
  const cases = commands.flatMap(({ name, flags, operands }) => [
    ...flags.flatMap(({ names, value }) =>
      value ? `${names.map((flag) => `${name}:${flag}:*`).join('|')}) ${offer(value)} ;;` : [],
    ),
    `${name}:*:-) words='${flags.map(({ names }) => names.at(-1)).join(' ')}' ;;`,
    `${name}:*) ${offer(operands)} ;;`,
  ]);
  return `_cgplan() {
  local word=$2 before=$3 command= words= files= match
  ((COMP_CWORD > 1)) && command=\${COMP_WORDS[1]}
  # Bash splits --flag=value into three words.
  [[ $before == = ]] && before=\${COMP_WORDS[COMP_CWORD-2]}
  case $command:$before:\${word:0:1} in
    :*:-) words='--help --version' ;;
    :*) words='${commands.map(({ name }) => name).join(' ')}' ;;
    ${cases.join('\n    ')}
  esac
  COMPREPLY=()
  for match in $words; do [[ $match == "$word"* ]] && COMPREPLY+=("$match"); done
  [[ $files ]] || return 0
  compopt -o filenames 2>/dev/null
  while IFS= read -r match; do COMPREPLY+=("$match"); done < <(compgen -f -- "$word")
}
complete -F _cgplan cgplan
`;
}

function zsh(commands: readonly Command[]): string {
  const offer = ({ words, files }: Offer): string => {
    if (words.length === 0) return files ? '_files' : ' ';
    return files ? `{compadd ${words.join(' ')}; _files}` : `(${words.join(' ')})`;
  };
  const specs = ({ names, help, value }: Flag): string[] =>
    names.map((flag) => {
      const described = `[${help.replace(/[[\]:\\]/g, '\\$&')}]`;
      return value
        ? `*${flag}${flag.startsWith('--') ? '=' : '+'}${described}:value:${offer(value)}`
        : flag + described;
    });
  const cases = commands.map(({ name, flags, operands }) => {
    const all = [...flags.flatMap(specs), `*:argument:${offer(operands)}`];
    return `${name}) _arguments ${all.map(shellWord).join(' \\\n      ')} ;;`;
  });
  return `_cgplan() {
  if ((CURRENT == 2)); then
    local -a questions=(${commands.map(({ name, summary }) => shellWord(`${name}:${summary}`)).join(' ')})
    _describe command questions
    return
  fi
  shift words
  ((CURRENT--))
  case $words[1] in
    ${cases.join('\n    ')}
  esac
}
compdef _cgplan cgplan
`;
}

function fish(commands: readonly Command[]): string {
  const quoted = (text: string): string => `'${text.replace(/['\\]/g, '\\$&')}'`;
  const offer = ({ words, files }: Offer): string =>
    `${files ? '-F' : '-f'}${words.length > 0 ? ` -a '${words.join(' ')}'` : ''}`;
  const lines = commands.flatMap(({ name, summary, flags, operands }) => [
    `-n '__cgplan_in ""' -f -a ${name} -d ${quoted(summary)}`,
    // -F here would offer files as the value of every flag too.
    ...(operands.files ? [] : [`-n '__cgplan_in ${name}' ${offer(operands)}`]),
    ...flags.map(({ names, help, value }) => {
      const spelt = names.map((flag) => flag.replace(/^--?/, (dashes) => (dashes === '-' ? '-s ' : '-l ')));
      return `-n '__cgplan_in ${name}' ${spelt.join(' ')}${value ? ` -r ${offer(value)}` : ''} -d ${quoted(help)}`;
    }),
  ]);
  return `function __cgplan_in
  set -l words (commandline -opc)
  test "$words[2]" = "$argv[1]"
end
${lines.map((line) => `complete -c cgplan ${line}\n`).join('')}`;
}

const SCRIPTS = new Map(Object.entries({ bash, zsh, fish }));

export const SHELLS: readonly string[] = [...SCRIPTS.keys()];

/** Undefined for any other shell. */
export const completionFor = (shell: string, commands: readonly Declaration[]): string | undefined =>
  SCRIPTS.get(shell)?.(commands.map(commandOf));
