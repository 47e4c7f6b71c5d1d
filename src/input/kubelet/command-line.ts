/** Finds the kubelet's arguments in a shell command, `ps` output, a systemd unit or an environment file. */
import { refuse } from '../../model/diagnostic.js';
import type { TextFile } from '../../model/files.js';
import type { Source } from '../../model/source.js';
import { MAX_COMMAND_LINE } from '../text/limits.js';
import { LineIndex } from '../text/line-index.js';

export interface Word {
  readonly text: string;
  readonly source: Source;
}

/** A comment, the end of a line, or a word. A quote that is never closed is an ordinary character. */
const TOKEN = /(?<![^\n])[ \t]*;.*|#.*|(\n)|\\[ \t]*\n|((?:"[^"]*"|'[^'\n]*'|\\(?![ \t]*\n)|[^\s\0\\])+)/g;
const ASSIGNMENT = /^([A-Za-z_]\w*)=/;
const VARIABLE = /\$\{(\w+)\}|\$(\w+)/g;

const isFlag = (word: Word | undefined): boolean => /^(--?|[\u2013\u2014])[a-z]/.test(word?.text ?? '');
const isKubelet = ({ text }: Word): boolean => /(^|[/\\])kubelet(\.exe)?$/.test(text);

function unquoted(text: string): string {
  return text.replace(/"([^"]*)"|'([^']*)'|\\([<;"'])/g, (_, double, single, escaped) => double ?? single ?? escaped);
}

/** The words of each line, with continued lines joined. */
function linesOf(text: string, sourceAt: (offset: number) => Source): Word[][] {
  const lines: Word[][] = [[]];
  for (const { 1: newline, 2: word, index } of text.matchAll(TOKEN)) {
    if (newline) lines.push([]);
    else if (word) lines.at(-1)?.push({ text: unquoted(word), source: sourceAt(index) });
  }
  return lines;
}

/** The value of an assignment, which is split into words again. */
function assignedWords(word: Word): Word[] {
  return linesOf(word.text.replace(ASSIGNMENT, ''), () => word.source).flat();
}

class Script {
  private readonly variables = new Map<string, Word[]>();
  /** Undefined until a line runs the kubelet. */
  private command: Word[] | undefined;
  private readonly loose: Word[] = [];

  read(line: readonly Word[]): void {
    const [first, ...rest] = /^(export|-)$/.test(line[0]?.text ?? '') ? line.slice(1) : line;
    if (!first) return;
    const name = ASSIGNMENT.exec(first.text)?.[1];
    if (name === 'Environment') {
      for (const word of [{ ...first, text: first.text.replace(ASSIGNMENT, '') }, ...rest]) this.assign(word, []);
    } else if (name === 'ExecStart') {
      this.command = undefined;
      this.run([...assignedWords(first), ...rest]);
    } else if (name !== undefined) {
      if (!name.startsWith('Exec')) this.assign(first, rest);
    } else if (isFlag(first)) {
      for (const word of [first, ...rest]) this.loose.push(word);
    } else this.run([first, ...rest]);
  }

  /** With no command, as in an environment file, every variable that holds flags counts. */
  arguments(): Word[] {
    const stated = this.command ?? [...this.variables.values()].filter(([first]) => isFlag(first)).flat();
    let length = 0;
    return [...stated, ...this.loose].flatMap((word) => {
      const words = this.expand(word, MAX_COMMAND_LINE - length);
      for (const { text } of words) length += text.length + 1;
      return words;
    });
  }

  private assign(word: Word, rest: readonly Word[]): void {
    const name = ASSIGNMENT.exec(word.text)?.[1];
    if (name !== undefined) this.variables.set(name, [...assignedWords(word), ...rest]);
  }

  /** Other programs' flags are not the kubelet's: `ps | grep kubelet` also shows the API server. */
  private run(words: readonly Word[]): void {
    const start = words.findIndex((word) => isFlag(word) || /^\$[{\w]/.test(word.text));
    const program = words[start - 1];
    if (program && isKubelet(program)) this.command = words.slice(start);
  }

  private expand(word: Word, room: number): Word[] {
    const named = (braced?: string, bare?: string): Word[] | undefined => this.variables.get(braced ?? bare ?? '');
    const uses = [...word.text.matchAll(VARIABLE)];
    let left = room;
    for (const [, braced, bare] of uses) {
      for (const { text } of named(braced, bare) ?? []) left -= text.length + 1;
      if (left < 0) refuse(TOO_LONG, { at: word.source, remedy: "Give only the kubelet's own command line." });
    }
    const [only] = uses;
    if (only?.[0] === word.text) return named(only[1], only[2]) ?? [word];
    const text = word.text.replace(
      VARIABLE,
      (use, braced, bare) =>
        named(braced, bare)
          ?.map((part) => part.text)
          .join(' ') ?? use,
    );
    return [{ ...word, text }];
  }
}

const TOO_LONG = `a command line of more than ${MAX_COMMAND_LINE} characters is not supported`;

export function kubeletArguments({ name, text }: TextFile): Word[] {
  if (text.length > MAX_COMMAND_LINE) {
    refuse(TOO_LONG, { at: { kind: 'file', file: name }, remedy: "Give only the kubelet's own command line." });
  }
  const index = new LineIndex(text);
  const script = new Script();
  for (const line of linesOf(text, (offset) => ({ kind: 'file', file: name, position: index.positionOf(offset) }))) {
    script.read(line);
  }
  return script.arguments();
}
