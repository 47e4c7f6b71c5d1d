/** The second look at a parsed YAML document: merge keys, the cost of aliases, and what parses but cannot be meant. */
import { refuse } from '../../model/diagnostic.js';
import { below, type Source } from '../../model/source.js';
import { isMap, quote } from '../../util/values.js';
import { MAX_ALIASED_VALUES, MAX_NESTING } from './limits.js';
import { RENDER_THE_TEMPLATE, remedyForDamage } from './pasted.js';
import { MERGE_KEY } from './yaml.js';

const TEMPLATE_MARKS = ['{{', '{ {'];
const MARKS = [...TEMPLATE_MARKS, '<<', '\u00a0', '\u2018', '\u201c'];
const NOT_FINITE = /\.(?:inf|Inf|INF|nan|NaN|NAN)\b/;

/** Most text has no sign of any of that. An alias needs an anchor, and JSON that comes here may have lost a key. */
function needsExpanding(text: string): boolean {
  return (
    MARKS.some((mark) => text.includes(mark)) ||
    (text.includes('*') && text.includes('&')) ||
    NOT_FINITE.test(text) ||
    /^\s*[{[]/.test(text)
  );
}

/** How many more values the documents of one file may expand to. */
export interface Budget {
  values: number;
}

export const budgetFor = (text: string): Budget => ({ values: MAX_ALIASED_VALUES + text.length });

export const TOO_DEEP = `maps and lists are nested more than ${MAX_NESTING} deep`;
export const UNRENDERED = 'this is a Helm template that has not been rendered';

interface Extent {
  readonly size: number;
  readonly depth: number;
}

/** A long text costs its readers as much as one value for each so many characters. */
const CHARACTERS_PER_VALUE = 64;

const isMergeKey = (key: unknown): boolean => typeof key === 'string' && key.startsWith(MERGE_KEY);

/** Measures a value as if its aliases were copies, without making any. */
class Inspector {
  /** Undefined while a map or list is being visited. */
  private readonly seen = new Map<object, Extent | undefined>();
  private readonly path: (string | number)[] = [];

  constructor(
    private readonly text: string,
    private readonly source: Source,
    private readonly budget: Budget,
  ) {}

  visit(value: unknown): Extent {
    if (Number.isNaN(value)) this.stop('.inf and .nan have no place in a Kubernetes object', 'Write a finite number.');
    if (typeof value === 'string') return { size: 1 + Math.floor(value.length / CHARACTERS_PER_VALUE), depth: 0 };
    if (typeof value !== 'object' || value === null) return { size: 1, depth: 0 };
    if (this.seen.has(value)) {
      return this.seen.get(value) ?? this.stop('an alias stands inside its own anchor', 'Remove the alias.');
    }
    this.seen.set(value, undefined);
    const extent = this.collection(value);
    this.seen.set(value, extent);
    return extent;
  }

  private collection(value: object): Extent {
    let [size, depth] = [1, 1];
    for (const [key, item] of Array.isArray(value) ? value.entries() : Object.entries(value)) {
      // `{{ x }}` is a map whose key is a map, which js-yaml turns into this text.
      if (key === '[object Object]') this.stopAtMapAsKey();
      this.path.push(isMergeKey(key) ? '<<' : key);
      if (typeof key === 'string') this.checkEntry(key, item);
      const child = this.visit(item);
      size += child.size;
      depth = Math.max(depth, child.depth + 1);
      if (depth > MAX_NESTING) this.stop(TOO_DEEP, 'Flatten the document.');
      if (size > this.budget.values) {
        this.stop(`aliases expand to more than ${MAX_ALIASED_VALUES} values`, 'Use fewer aliases inside anchors.');
      }
      this.path.pop();
    }
    return { size, depth };
  }

  private checkEntry(key: string, item: unknown): void {
    if (isMergeKey(key) && ![item].flat().every(isMap))
      this.stop('"<<" takes a map or a list of maps', 'Write <<: *ANCHOR.');
    if (/^[\u00a0\u2018\u201c]/.test(key))
      this.stop(`the key ${quote(key)} starts with a stray character`, remedyForDamage(key));
  }

  private stopAtMapAsKey(): never {
    return TEMPLATE_MARKS.some((mark) => this.text.includes(mark))
      ? this.stop(UNRENDERED, RENDER_THE_TEMPLATE)
      : this.stop('a map in here has no key', 'Put its key and a colon before the "{".');
  }

  private stop(message: string, remedy: string | undefined): never {
    return refuse(message, { at: below(this.source, ...this.path), remedy });
  }
}

/** A merge overwrites the keys above it, as in kubectl; in a list of maps the first wins. */
function merged(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(merged);
  if (!isMap(value)) return isMergeKey(value) ? '<<' : value;
  return Object.fromEntries(
    Object.entries(value).flatMap(([key, item]): [string, unknown][] =>
      isMergeKey(key)
        ? [item]
            .flat()
            .toReversed()
            .flatMap((map) => Object.entries(merged(map) as object))
        : [[key, merged(item)]],
    ),
  );
}

/** The value of `text` with its merge keys applied, once it is known to be of a sane size. */
export function expand(text: string, value: unknown, source: Source, budget: Budget): unknown {
  if (!needsExpanding(text)) return value;
  budget.values -= new Inspector(text, source, budget).visit(value).size;
  return text.includes('<<') ? merged(value) : value;
}
