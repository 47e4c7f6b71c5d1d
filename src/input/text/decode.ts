/** Holds a document against a zod schema, and says in plain words what does not fit. */
import * as z from 'zod';
import { InputError, type Problem, problem, refuse } from '../../model/diagnostic.js';
import type { FieldPath } from '../../model/source.js';
import { didYouMean } from '../../model/suggest.js';
import { describeValue, isMap, quote } from '../../util/values.js';
import { type Document, documentAt } from './documents.js';
import { remedyForDamage } from './pasted.js';

type Issue = z.core.$ZodIssue;

/** Fails a zod transform with our own message and remedy. `path` leads from the value to the part at fault. */
export function reject(context: z.core.ParsePayload, message: string, remedy?: string, path: FieldPath = []): never {
  context.issues.push({ code: 'custom', input: context.value, message, path: [...path], params: { remedy } });
  return z.NEVER;
}

const TYPE_NAMES = new Map([
  ['string', 'text'],
  ['number', 'a number'],
  ['int', 'a whole number'],
  ['bigint', 'a whole number'],
  ['boolean', 'true or false'],
  ['array', 'a list'],
  ['tuple', 'a list'],
  ['object', 'a map'],
  ['record', 'a map'],
  ['nonoptional', 'a value'],
]);

/** Stands for "zod's own wording", which is replaced; a message that the schema states is kept. */
const UNWORDED = '\0';

/** The fields that each strict object accepts, by its issue's list of unknown keys. */
const acceptedKeys = new WeakMap<readonly string[], string[]>();

function noteIssue(issue: z.core.$ZodRawIssue): string {
  if (issue.code === 'unrecognized_keys') acceptedKeys.set(issue.keys, Object.keys((issue.inst as z.ZodObject).shape));
  return UNWORDED;
}

function remedyForType(expected: string, value: unknown): string {
  if (expected === 'text' && typeof value === 'boolean') {
    return 'Put it in quotes: YAML reads y, n, yes, no, on and off as true or false.';
  }
  if (expected === 'text' && typeof value !== 'object') return 'Put it in quotes.';
  if (typeof value === 'string' && /^(true|false|-?[\d.]+)$/.test(value) && /number|true/.test(expected)) {
    return `Write ${expected}, without quotes.`;
  }
  if (expected === 'a list') return 'Start each item with "- ", or write [a, b].';
  if (expected === 'a map' && Array.isArray(value)) return 'Remove the "- " before its keys.';
  return expected === 'a map'
    ? 'Write "key: value" lines, indented, with a space after each colon.'
    : `Write ${expected}.`;
}

type Wording = readonly [message: string, remedy: string | undefined];

function wrongType(types: readonly string[], value: unknown, field: string): Wording {
  const expected = [...new Set(types.map((type) => TYPE_NAMES.get(type) ?? type))].join(' or ');
  if (value === undefined) return [`${field} is missing`, `Add it, as ${expected}.`];
  return [`expected ${expected}, but found ${describeValue(value)}`, remedyForType(expected, value)];
}

function wrongChoice(choices: readonly unknown[], value: unknown, field: string): Wording {
  const message = value === undefined ? `${field} is missing` : `${describeValue(value)} is not a choice for ${field}`;
  return [message, didYouMean(typeof value === 'string' ? value : '', choices.map(String))];
}

function outOfRange(issue: z.core.$ZodIssueTooBig | z.core.$ZodIssueTooSmall, value: unknown, field: string): Wording {
  const [size, bound] =
    issue.code === 'too_big'
      ? ['large', `${issue.inclusive ? 'at most' : 'less than'} ${issue.maximum}`]
      : ['small', `${issue.inclusive ? 'at least' : 'more than'} ${issue.minimum}`];
  if (typeof value !== 'string' && !Array.isArray(value)) {
    return [`${describeValue(value)} is too ${size} for ${field}`, `It must be ${bound}.`];
  }
  if (value.length === 0) return [`${field} is empty`, 'Fill it in.'];
  return [`${field} is too ${size === 'large' ? 'long' : 'short'}`, `Its length must be ${bound}.`];
}

const isWrongType = (issue: Issue): issue is z.core.$ZodIssueInvalidType =>
  issue.code === 'invalid_type' && issue.path.length === 0;

function wordingOf(issue: Issue, value: unknown, field: string): Wording {
  switch (issue.code) {
    case 'invalid_type':
      return wrongType([issue.expected], value, field);
    case 'invalid_value':
      return wrongChoice(issue.values, value, field);
    case 'too_big':
    case 'too_small':
      return outOfRange(issue, value, field);
    case 'invalid_union': {
      const types = issue.errors.flat().filter(isWrongType);
      if (types.length > 0)
        return wrongType(
          types.map(({ expected }) => expected),
          value,
          field,
        );
      return wrongChoice('options' in issue ? (issue.options ?? []) : [], value, field);
    }
    default:
      return [
        `${describeValue(value)} is not valid for ${field}`,
        issue.code === 'custom' ? issue.params?.remedy : undefined,
      ];
  }
}

function problemsOf(issue: Issue, parent: Document): Problem[] {
  const document = documentAt(parent, ...(issue.path as FieldPath));
  const { value, source } = document;
  if (issue.code === 'unrecognized_keys') {
    return issue.keys.map((key) =>
      problem(`unknown field ${quote(key)}`, {
        at: documentAt(document, key).source,
        remedy: remedyForDamage(key) ?? didYouMean(key, acceptedKeys.get(issue.keys) ?? []),
      }),
    );
  }
  // Of a union's branches, the one for this type of value has the most to say.
  const branch = issue.code === 'invalid_union' && issue.errors.find((issues) => !issues.some(isWrongType));
  if (branch && issue.message === UNWORDED) return branch.flatMap((inner) => problemsOf(inner, document));

  const name = source.path.findLast((key) => typeof key === 'string');
  const [message, remedy] = wordingOf(issue, value, name === undefined ? 'the value' : quote(name));
  const damage = typeof value === 'string' ? remedyForDamage(value) : undefined;
  return [problem(issue.message === UNWORDED ? message : issue.message, { at: source, remedy: damage ?? remedy })];
}

/** Compiling a schema makes it several times faster, and costs about as much as this many uses of it. */
const USES_BEFORE_COMPILING = 300;
/** Even the code that zod generates for each object takes this many uses to repay. */
const USES_BEFORE_GENERATING = 10;

interface Usage {
  uses: number;
  schema: z.ZodType;
}

const usage = new WeakMap<z.ZodType, Usage>();

function warmed(schema: z.ZodType): Usage {
  const entry = usage.get(schema) ?? { uses: 0, schema };
  if (entry.uses === 0) usage.set(schema, entry);
  // zod does not compile through a lazy schema.
  if (++entry.uses === USES_BEFORE_COMPILING)
    entry.schema = z.compile(schema instanceof z.ZodLazy ? (schema.unwrap() as z.ZodType) : schema);
  return entry;
}

/** Past this many in one document, more errors help nobody, and each takes time to locate. */
const MAX_ISSUES = 200;

function parse<T>(schema: z.ZodType<T>, { value, source }: Document): z.ZodSafeParseResult<T> {
  try {
    const { uses, schema: current } = warmed(schema);
    // zod copies these and sets `async`. If the key were new, every copy would get a hidden class of its own.
    const options = { error: noteIssue, async: false, jitless: uses < USES_BEFORE_GENERATING };
    return (current as z.ZodType<T>).safeParse(value, options);
  } catch (error) {
    // zod passes a list's issues as arguments, and some 100,000 of them overflow the stack.
    if (!(error instanceof RangeError && error.message.includes('call stack'))) throw error;
    return refuse('this has too many errors to list', { at: source, remedy: 'Check that it is the right file.' });
  }
}

type Decoded<T> = { readonly value: T; readonly problems?: undefined } | { readonly problems: Problem[] };

/** As `decode`, for callers to whom a misfit is an answer and not an error. */
export function tryDecode<T>(schema: z.ZodType<T>, document: Document): Decoded<T> {
  const result = parse(schema, document);
  if (result.success) return { value: result.data };
  const { issues } = result.error;
  const problems = issues.slice(0, MAX_ISSUES).flatMap((issue) => problemsOf(issue, document));
  if (issues.length > MAX_ISSUES) problems.push(problem(`and ${issues.length - MAX_ISSUES} more errors`));
  return { problems };
}

/** The document's value as the schema reads it. Throws one InputError with every misfit. */
export function decode<T>(schema: z.ZodType<T>, document: Document): T {
  const decoded = tryDecode(schema, document);
  if (decoded.problems) throw new InputError(decoded.problems);
  return decoded.value;
}

type Shape = Readonly<Record<string, z.ZodType>>;
type Present<Fields extends Shape> = { -readonly [Key in keyof Fields]?: z.output<Fields[Key]> };

const anyMap = z.object({});

/**
 * As `tryDecode`, for a map of many optional fields of which a few are stated. Only those are looked at, so the
 * schemas of the others are neither run nor, if they are lazy, built.
 */
export function tryDecodePresent<Fields extends Shape>(fields: Fields, document: Document): Decoded<Present<Fields>> {
  if (!isMap(document.value)) return tryDecode(anyMap, document);
  const value: Record<string, unknown> = {};
  const problems: Problem[] = [];
  for (const key of Object.keys(document.value)) {
    const schema = Object.hasOwn(fields, key) ? fields[key] : undefined;
    const decoded = schema && tryDecode(schema, documentAt(document, key));
    if (decoded?.problems) problems.push(...decoded.problems);
    else if (decoded) value[key] = decoded.value;
  }
  return problems.length > 0 ? { problems } : { value: value as Present<Fields> };
}
