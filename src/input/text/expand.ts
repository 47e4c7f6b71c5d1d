/** The second look at a parsed YAML document: merge keys, the cost of aliases, and what parses but cannot be meant. */
import { refuse } from '../../model/diagnostic.js';
import { below, type Source } from '../../model/source.js';
import { MAX_ALIASED_VALUES, MAX_NESTING } from './limits.js';
import { RENDER_THE_TEMPLATE, remedyForDamage } from './pasted.js';
import { isMap } from './values.js';
import { MERGE_KEY } from './yaml.js';

const MARKS = ['{{', '<<', '\u00a0', '\u2018', '\u201c'];
const NOT_FINITE = /\.(?:inf|Inf|INF|nan|NaN|NAN)\b/;

/** Most text has no sign of any of that. An alias needs an anchor. */
export function needsExpanding(text: string): boolean {
  return (
    MARKS.some((mark) => text.includes(mark)) || (text.includes('*') && text.includes('&')) || NOT_FINITE.test(text)
  );
}

/** How many more values the documents of one file may expand to. */
export interface Budget {
  values: number;
}

export const budgetFor = (text: string): Budget => ({ values: MAX_ALIASED_VALUES + text.length });

export const TOO_DEEP = `maps and lists are nested more than ${MAX_NESTING} deep`;
export const UNRENDERED = 'this is a Helm template that has not been rendered';

interface Expanded {
  readonly value: unknown;
  readonly size: number;
  readonly depth: number;
}

/** A long text costs its readers as much as one value for each so many characters. */
const CHARACTERS_PER_VALUE = 64;

class Expander {
  /** Undefined while a map or list is being visited. */
  private readonly seen = new Map<object, Expanded | undefined>();
  private readonly path: (string | number)[] = [];

  constructor(
    private readonly source: Source,
    private readonly budget: Budget,
  ) {}

  visit(value: unknown): Expanded {
    if (Number.isNaN(value)) this.stop('.inf and .nan have no place in a Kubernetes object', 'Write a finite number.');
    if (typeof value === 'string') {
      const size = 1 + Math.floor(value.length / CHARACTERS_PER_VALUE);
      return { value: value.startsWith(MERGE_KEY) ? '<<' : value, size, depth: 0 };
    }
    if (typeof value !== 'object' || value === null) return { value, size: 1, depth: 0 };
    if (this.seen.has(value)) {
      return this.seen.get(value) ?? this.stop('an alias stands inside its own anchor', 'Remove the alias.');
    }
    this.seen.set(value, undefined);
    const expanded = this.collection(value);
    this.seen.set(value, expanded);
    return expanded;
  }

  private collection(value: object): Expanded {
    const entries: [string | number, unknown][] = [];
    let [size, depth] = [1, 1];
    for (const [key, item] of Array.isArray(value) ? value.entries() : Object.entries(value)) {
      const isMerge = typeof key === 'string' && key.startsWith(MERGE_KEY);
      this.path.push(isMerge ? '<<' : key);
      if (typeof key === 'string') this.checkKey(key);
      const child = this.visit(item);
      size += child.size;
      depth = Math.max(depth, child.depth + 1);
      if (depth > MAX_NESTING) this.stop(TOO_DEEP, 'Flatten the document.');
      if (size > this.budget.values) {
        this.stop(`aliases expand to more than ${MAX_ALIASED_VALUES} values`, 'Use fewer aliases inside anchors.');
      }
      if (isMerge) for (const entry of this.merged(child.value)) entries.push(entry);
      else entries.push([key, child.value]);
      this.path.pop();
    }
    return { value: Array.isArray(value) ? entries.map(([, item]) => item) : Object.fromEntries(entries), size, depth };
  }

  /** A merge overwrites the keys above it, as in kubectl; in a list of maps the first wins. */
  private merged(value: unknown): [string, unknown][] {
    return (Array.isArray(value) ? value.toReversed() : [value]).flatMap((map) =>
      isMap(map) ? Object.entries(map) : this.stop('"<<" takes a map or a list of maps', 'Write <<: *ANCHOR.'),
    );
  }

  private checkKey(key: string): void {
    // `{{ x }}` is a map whose key is a map, which js-yaml turns into this text.
    if (key === '[object Object]') {
      this.path.pop();
      this.stop(UNRENDERED, RENDER_THE_TEMPLATE);
    }
    if (/^[\u00a0\u2018\u201c]/.test(key))
      this.stop(`the key "${key}" starts with a stray character`, remedyForDamage(key));
  }

  private stop(message: string, remedy: string | undefined): never {
    return refuse(message, { at: below(this.source, ...this.path), remedy });
  }
}

/** The value with its merge keys applied. What aliases share stays shared. */
export function expand(value: unknown, source: Source, budget: Budget): unknown {
  const expanded = new Expander(source, budget).visit(value);
  budget.values -= expanded.size;
  return expanded.value;
}
