/** Finds the kubelet's arguments in a shell command, `ps` output, a systemd unit or an environment file. */
import { refuse, type Warning, warning } from '../../model/diagnostic.js';
import type { TextFile } from '../../model/files.js';
import { quote } from '../../util/values.js';
import { MAX_COMMAND_LINE } from '../text/limits.js';
import { LineIndex } from '../text/line-index.js';
import { isField } from './fields.js';
import { GIVE_COMMAND_LINE, isModelled, type Word } from './flags.js';
import { ASSIGNMENT, commandsOf, refuseLength, Variables, wordsIn } from './shell-words.js';
import { withLinesJoined } from './wrapped-lines.js';

/** What may stand before a command or an assignment. */
const PREFIX = /^(export|local|readonly|declare|-[xar]?|then|else|do)$/;
/** Programs that name the kubelet without running it, or have flags of the same names. */
const OTHER_PROGRAM =
  /(^|\/)(kube-(apiserver|proxy|scheduler|controller-manager)|kubeadm|kubectl|systemctl|journalctl|[ep]?grep|ps|ls|apt(-get|-mark)?|yum|dnf)$/;
const OTHER_VARIABLE = /^(?!.*KUBELET).*(PROXY|API_?SERVER|SCHEDULER|CONTROLLER|DOCKER|CONTAINERD|CRIO)/i;

const isFlag = (word: Word | undefined): boolean => /^(--?|[\u2013\u2014])[a-z]/.test(word?.text ?? '');
const isVariable = (word: Word | undefined): boolean => /^\$[{(@*\w]/.test(word?.text ?? '');
const isKubelet = ({ text }: Word): boolean => /^(?!-)(.*[/\\])?kubelet(\.exe)?$/.test(text);
const awaitsValue = (word: Word | undefined): boolean => /^--[^=]+$/.test(word?.text ?? '');
const textOf = (words: readonly Word[]): string => words.map(({ text }) => text).join(' ');

/** The first flag that would change the answer, also from inside a quoted word. */
function modelledAmong(words: readonly Word[]): Word | undefined {
  return words
    .flatMap(({ text, source }) => (text.match(/--[\w-]+/g) ?? []).map((flag) => ({ text: flag, source })))
    .find(({ text }) => isModelled(text));
}

interface Arguments {
  readonly words: readonly Word[];
  /** They are those of a line that runs the kubelet, with no variable left that could hold more. */
  readonly isCommand: boolean;
}

class Script {
  private readonly variables = new Variables();
  /** Undefined until a line runs the kubelet. */
  private command: Word[] | undefined;
  private readonly loose: Word[] = [];
  private openConditions = 0;
  private isUnit = false;
  private namesEnvironmentFile = false;

  constructor(private readonly warnings: Warning[]) {}

  read(line: readonly Word[]): void {
    const words = line.slice(
      Math.max(
        0,
        line.findIndex(({ text }) => !PREFIX.test(text)),
      ),
    );
    const [first, ...rest] = words;
    if (!first) return;
    if (/^(if|case)$/.test(first.text)) this.openConditions++;
    if (/^(fi|esac)$/.test(first.text)) this.openConditions--;
    const name = ASSIGNMENT.exec(first.text)?.[1];
    if (name === 'Environment') {
      this.assignEach([{ ...first, text: first.text.replace(ASSIGNMENT, '') }, ...rest]);
    } else if (name === 'EnvironmentFile') this.namesEnvironmentFile = true;
    else if (name === 'ExecStart') {
      [this.command, this.isUnit] = [undefined, true];
      this.run([...wordsIn(first), ...rest]);
    } else if (name !== undefined) {
      if (!name.startsWith('Exec')) this.run(this.assignEach(words));
    } else if (isFlag(first) || (isVariable(first) && isFlag(rest[0]) && this.loose.length > 0)) {
      for (const word of words) this.loose.push(word);
    } else this.run(words);
  }

  /** With no command, as in an environment file, every variable that holds flags counts. */
  arguments(): Arguments {
    const stated = this.variables.expand([...(this.command ?? []), ...this.loose]);
    // A variable may name one that is set further down.
    for (const [, value] of this.command ? [] : this.variables.unused()) this.variables.expand(value);
    const spare = this.variables.unused().filter(([name, value]) => value.some(isFlag) && !OTHER_VARIABLE.test(name));
    const words = this.variables.expand(this.command ? stated : [...spare.flatMap(([, value]) => value), ...stated]);
    if (this.command) this.warnOfUnused();
    if (!this.isUnit || this.namesEnvironmentFile) this.warnOfUnset(words);
    return { words, isCommand: this.command !== undefined && !words.some(isVariable) };
  }

  /** Takes the assignments at the start of a line, and gives back the command that follows them. */
  private assignEach(words: readonly Word[]): readonly Word[] {
    const conditional = this.openConditions > 0 && modelledAmong(words);
    if (conditional) {
      const { text, source } = conditional;
      refuse(`${text} is set under a condition, which may not hold`, { at: source, remedy: GIVE_COMMAND_LINE });
    }
    for (const [i, word] of words.entries()) {
      if (!ASSIGNMENT.test(word.text)) return words.slice(i);
      const next = words[i + 1];
      const runsOn = next && !/^[A-Z]\w*\+?=/.test(next.text) && (isFlag(next) || wordsIn(word).some(isFlag));
      this.variables.assign(word, runsOn ? words.slice(i + 1) : []);
      if (runsOn) break;
    }
    return [];
  }

  /** Other programs' flags are not the kubelet's: `ps | grep kubelet` also shows the API server. */
  private run(line: readonly Word[]): void {
    const words = line.flatMap((word, i) => (/^-[a-z]*c$/.test(line[i - 1]?.text ?? '') ? wordsIn(word) : word));
    const runsKubelet = (word: Word, i: number): boolean =>
      isKubelet(word) && !awaitsValue(words[i - 1]) && (isFlag(words[i + 1]) || isVariable(words[i + 1]));
    const start = words.findIndex((word, i) => runsKubelet(word, i) || OTHER_PROGRAM.test(word.text));
    const program = words[start];
    if (!program) refuseStraySettings(words);
    else if (isKubelet(program)) this.setCommand(words.slice(start + 1), program);
  }

  private setCommand(words: Word[], program: Word): void {
    const matters = (some: readonly Word[]): boolean => some.some(isVariable) || modelledAmong(some) !== undefined;
    if (words[0]?.text === '--version' || (this.command && !matters(words))) return;
    if (this.command && textOf(this.command) !== textOf(words) && matters(this.command)) {
      refuse('the kubelet is run a second time here, with other flags', {
        at: program.source,
        remedy: 'Keep one command line, of one node.',
      });
    }
    this.command = words;
  }

  private warnOfUnused(): void {
    for (const [name, value] of this.variables.unused()) {
      const flag = OTHER_VARIABLE.test(name) ? undefined : modelledAmong(value);
      if (!flag) continue;
      const message = `${flag.text} has no effect: the kubelet's command does not use ${name}`;
      const remedy = `Add $${name} to the command, or remove the variable.`;
      this.warnings.push(warning('kubelet-setting-ignored', message, { at: flag.source, remedy }));
    }
  }

  private warnOfUnset(words: readonly Word[]): void {
    const unset = words.filter(
      (word, i) => isVariable(word) && (!awaitsValue(words[i - 1]) || /ARGS|OPT|FLAGS/i.test(word.text)),
    );
    if (!unset[0]) return;
    const names = unset.slice(0, 5).map(({ text }) => quote(/^\$[{(]?[@*\w]*\}?/.exec(text)?.[0] ?? ''));
    this.warnings.push(
      warning('kubelet-settings-partial', `this file does not say which flags are in ${names.join(', ')}`, {
        at: unset[0].source,
        remedy: `Append the file that sets them to this one. ${GIVE_COMMAND_LINE}`,
      }),
    );
  }
}

/** A line that is passed over must not hold a setting. Many programs have feature gates, and `ps` shows whose they are. */
function refuseStraySettings(words: readonly Word[]): void {
  const [first] = words;
  if (first?.text.endsWith(':') && isField(first.text.slice(0, -1))) {
    refuse(`${first.text.slice(0, -1)} is a field of a configuration file, but this file holds flags`, {
      at: first.source,
      remedy: 'Put fields and flags in two files, and give each with its own --kubelet.',
    });
  }
  const isProcess = /^\/|^(\S+ )?\d+ [^-]/.test(textOf(words.slice(0, 3)));
  const flag = modelledAmong(words.filter(({ text }) => !(isProcess && text.startsWith('--feature-gates'))));
  if (!flag) return;
  refuse(`${flag.text} is on a line that neither runs the kubelet nor sets a variable`, {
    at: flag.source,
    remedy: `If the line was wrapped, join it to the one above. ${GIVE_COMMAND_LINE}`,
  });
}

export function kubeletArguments({ name, text }: TextFile, warnings: Warning[]): Arguments {
  if (text.length > MAX_COMMAND_LINE) refuseLength({ kind: 'file', file: name });
  const index = new LineIndex(text);
  const script = new Script(warnings);
  const joined = withLinesJoined(text);
  for (const words of commandsOf(joined, (at) => ({ kind: 'file', file: name, position: index.positionOf(at) }))) {
    script.read(words);
  }
  return script.arguments();
}
