import { YAMLException } from 'js-yaml';
import { InputError, type Problem, refuse, type Warning, warning } from '../../model/diagnostic.js';
import type { TextFile } from '../../model/files.js';
import { below, type FieldPath, type FieldSource, type Source } from '../../model/source.js';
import { isMap } from '../../util/values.js';
import { isPasted, readPasted } from '../pasted/read.js';
import { type Budget, budgetFor, expand } from './expand.js';
import { unwrapPaste } from './here-documents.js';
import { type JsonSpan, jsonSpans, tryJson } from './json.js';
import { type Excerpt, LineIndex } from './line-index.js';
import type { Span } from './outline.js';
import { DocumentText } from './positions.js';
import { explainSyntaxError, isCommentedJson, JSON_COMMENT } from './syntax-error.js';
import { loadYaml } from './yaml.js';

/** A parsed value and where it stands. Integers that a double cannot hold are bigints. */
export interface Document {
  readonly value: unknown;
  readonly source: FieldSource;
  /** Of a long List, in place of those in its value. Each is parsed when it is asked for, and only once. */
  readonly items?: Iterable<Document>;
}

/** The part of a document below `path`; its value is undefined if nothing is there. */
export function documentAt({ value, source }: Document, ...path: FieldPath): Document {
  let part = value;
  for (let depth = 0; depth < path.length; depth++) {
    const key = path[depth] as string | number;
    const holds = (typeof key === 'number' ? Array.isArray(part) : isMap(part)) && Object.hasOwn(part as object, key);
    part = holds ? (part as Record<string | number, unknown>)[key] : undefined;
  }
  const whole = source.path.length === 0 ? path : [...source.path, ...path];
  return { value: part, source: { kind: 'field', document: source.document, path: whole } };
}

/** A value that has no text of its own, such as a flag's or a library caller's. Messages call it `name`. */
export function documentOf(value: unknown, name: string): Document {
  return { value, source: { kind: 'field', document: { file: name, locate: () => undefined }, path: [] } };
}

/** `%YAML 1.1` stands above the first `---`, and so is split off on its own. */
const ONLY_DIRECTIVES = /^(?:%.*\n)+\s*$/;

/** Reported for one document. */
const MAX_REPEATED_KEYS = 20;

/** Parses stretches of one text, each on its own, so that a fault in one spares the rest. */
export class DocumentParser {
  private readonly lines: LineIndex;
  private readonly budget: Budget;

  constructor(protected readonly file: Excerpt) {
    this.lines = new LineIndex(file.text, file.jumps);
    this.budget = budgetFor(file.text);
  }

  /** Undefined for an empty document. `place` is where it stands, if in a larger one. */
  read(span: Span | JsonSpan, warnings: Warning[], place?: FieldSource): Document | undefined {
    const document = new DocumentText(this.file, this.lines, span);
    const source: FieldSource = place ?? { kind: 'field', document, path: [] };
    const json = 'keys' in span ? tryJson(this.file.text, span) : undefined;
    if (json !== undefined) return { value: json, source };

    const text = this.file.text.slice(span.start, span.end);
    if (ONLY_DIRECTIVES.test(text)) return undefined;
    const onRepeatedKey = (at: Source): void => {
      const repeated = [...document.repeatedKeys()].slice(0, MAX_REPEATED_KEYS).map((path) => below(source, ...path));
      for (const key of repeated.length > 0 ? repeated : [at]) warnings.push(repeatedKey(key));
    };
    const parsed = this.parse(text, span.start, onRepeatedKey);
    if (isCommentedJson(parsed)) refuse(JSON_COMMENT.message, { at: source, remedy: JSON_COMMENT.remedy });
    const value = expand(text, parsed, source, this.budget);
    return value === null || value === undefined ? undefined : { value, source };
  }

  private parse(text: string, start: number, onRepeatedKey?: (at: Source) => void): unknown {
    try {
      return loadYaml(text, onRepeatedKey === undefined);
    } catch (error) {
      if (!(error instanceof YAMLException)) throw error;
      const { message, remedy, offset } = explainSyntaxError(text, error);
      const at: Source = { kind: 'file', file: this.file.name, position: this.lines.positionOf(start + offset) };
      if (!onRepeatedKey || error.reason !== 'duplicated mapping key') refuse(message, { at, remedy });
      const value = this.parse(text, start);
      onRepeatedKey(at);
      return value;
    }
  }
}

/** Finds the documents of one file. */
export class DocumentReader extends DocumentParser {
  private readonly stretches: readonly Span[];

  constructor({ name, text: pasted, jumps }: Excerpt) {
    const { text, stretches } = unwrapPaste(pasted);
    super({ name, text, jumps });
    this.stretches = stretches;
  }

  /** Where each document stands: between `---` lines, or JSON values one after another. */
  spans(): Generator<Span | JsonSpan> {
    // Files that were joined with `cat` may each have kept their byte order mark.
    return this.spansBetween(/^\ufeff?---(?=\s|$)\n?\ufeff?/gm);
  }

  /** Each line as a document, so that a broken one cannot run on into the next. */
  lineSpans(): Generator<Span | JsonSpan> {
    return this.spansBetween(/\n/g);
  }

  private *spansBetween(separators: RegExp): Generator<Span | JsonSpan> {
    const { text } = this.file;
    for (const { start: first, end: last } of this.stretches) {
      const upToLast = text.slice(0, last);
      separators.lastIndex = first;
      for (let start = first; start < last; start = separators.lastIndex || last) {
        const span = { start, end: separators.exec(upToLast)?.index ?? last };
        yield* jsonSpans(text, span) ?? [span];
      }
    }
  }
}

function repeatedKey(at: Source): Warning {
  return warning('duplicate-key', 'this key is given twice, and only its last value counts', {
    at,
    remedy: 'Remove one of the two, or put "---" between two objects.',
  });
}

/** After so many documents that do not parse, the file is not YAML at all. */
const MAX_SYNTAX_ERRORS = 50;

/** The documents that parse, one at a time, so that each can be freed once it is read. Faults go to `problems`. */
export function* eachDocument(file: TextFile, warnings: Warning[], problems: Problem[]): Generator<Document> {
  let rest = file;
  try {
    const pasted = isPasted(file.text) ? readPasted(file) : undefined;
    rest = pasted?.rest ?? file;
    yield* pasted?.objects ?? [];
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    problems.push(...error.problems);
    return;
  }
  const reader = new DocumentReader(rest);
  let faults = 0;
  for (const span of reader.spans()) {
    let document: Document | undefined;
    try {
      document = reader.read(span, warnings);
    } catch (error) {
      if (!(error instanceof InputError)) throw error;
      problems.push(...error.problems);
      if (++faults >= MAX_SYNTAX_ERRORS) return;
    }
    if (document) yield document;
  }
}

/** Every document of a YAML or JSON file, as kubectl reads it, or object of a `kubectl describe`. Empty documents are left out. */
export function parseDocuments(file: TextFile, warnings: Warning[]): Document[] {
  const problems: Problem[] = [];
  const documents = [...eachDocument(file, warnings, problems)];
  if (problems.length > 0) throw new InputError(problems);
  return documents;
}

/** For a file that holds exactly one thing. `what` names it: `a patch`. */
export function parseDocument(file: TextFile, what: string, warnings: Warning[]): Document {
  const [document, extra] = parseDocuments(file, warnings);
  if (!document)
    refuse('there is nothing in it', { at: { kind: 'file', file: file.name }, remedy: `It should hold ${what}.` });
  if (extra) refuse('a second document starts here', { at: extra.source, remedy: `Keep only one, with ${what}.` });
  return document;
}
