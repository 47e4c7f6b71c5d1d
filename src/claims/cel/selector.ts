/** Puts a device to a CEL selector. The evaluator is first loaded here. */
import type { Environment } from '@marcbachmann/cel-js';
import { refuse } from '../../model/diagnostic.js';
import type { Attribute, DeviceSelector, SliceDevice } from '../../pod/devices.js';
import { obtain } from '../../util/memo.js';
import type { Fault } from '../verdicts.js';
import { NO_OVERLOAD, selectorEnvironment } from './environment.js';
import { rewrite } from './rewrite.js';
import { Semver } from './semver.js';

export type Match = boolean | Fault;

/** Upstream's limit on an expression's length. */
const MAX_LENGTH = 10 * 1024;
/** For one device: each item that is built, and each character of a loop's body for each turn. */
const MAX_SELECTOR_COST = 100_000;

const TOO_COSTLY: Fault = {
  kind: 'undecided',
  text: `it costs more than ${MAX_SELECTOR_COST} steps on one device, or a hundred times that on all`,
};

/** What one selector may spend on all devices together, beyond `CHEAP` on each. */
const MAX_TOTAL_COST = 100 * MAX_SELECTOR_COST;
const CHEAP = 1000;

/** No attribute is a time, and the evaluator can take seconds to read one. */
const UNMETERED = ['duration', 'timestamp'];

let spent = 0;

function charge(value: unknown, costOfItem: number): void {
  const items = value instanceof Map ? [...value.values()] : Array.isArray(value) ? value : plainValues(value);
  spent += costOfItem * (typeof value === 'string' || value instanceof Uint8Array ? value.length : items.length);
  if (spent > MAX_SELECTOR_COST) throw new Error(TOO_COSTLY.text);
  for (const item of items) charge(item, 1);
}

const plainValues = (value: unknown): unknown[] =>
  typeof value === 'object' && value !== null && [Object.prototype, null].includes(Object.getPrototypeOf(value))
    ? Object.values(value)
    : [];

let environment: Environment | undefined;

/** Splits `DOMAIN/NAME`. A name without a domain has the driver's. */
function byDomain<Value>(
  named: ReadonlyMap<string, Value>,
  driver: string,
  convert: (value: Value) => unknown,
): Map<string, Map<string, unknown>> {
  const domains = new Map<string, Map<string, unknown>>();
  for (const [name, value] of named) {
    const slash = name.indexOf('/');
    obtain(domains, slash < 0 ? driver : name.slice(0, slash), () => new Map()).set(
      name.slice(slash + 1),
      convert(value),
    );
  }
  return domains;
}

const celValue = (value: Attribute): unknown =>
  typeof value === 'object' ? (Semver.tryParse(value.version) ?? value.version) : value;

const contexts = new WeakMap<SliceDevice, object>();

function contextOf(device: SliceDevice, driver: string): object {
  const context = contexts.get(device) ?? {
    device: new Map<string, unknown>([
      ['driver', driver],
      ['allowMultipleAllocations', device.allowMultipleAllocations === true],
      ['attributes', byDomain(device.attributes, driver, celValue)],
      ['capacity', byDomain(device.capacity, driver, ({ value }) => value)],
    ]),
  };
  contexts.set(device, context);
  return context;
}

type CelError = Error & { readonly code?: string; readonly summary?: string };

/** How the evaluator shows an operand that is of no use where it stands. */
const UNPRINTABLE = /\[object |(?:type '|: -|: !)undefined/;

function causeOf({ code = '', summary, message }: CelError): string {
  const text = summary ?? message;
  if (code === 'index_out_of_bounds') return `index out of bounds: ${/, index (\S+)/.exec(text)?.[1]}`;
  if (code.endsWith('_overload') || UNPRINTABLE.test(text)) return NO_OVERLOAD;
  return code === 'no_such_key' ? text.replace('No such key', 'no such key') : text;
}

function notBool(value: unknown): string {
  const type = typeof value === 'bigint' ? 'int' : typeof value === 'number' ? 'double' : typeof value;
  return `CEL result of type ${type} could not be converted to bool: unsupported native conversion from ${type} to 'bool'`;
}

export interface Program {
  /** Each device is evaluated once. */
  match(device: SliceDevice, driver: string): Match;
}

function evaluatorOf({ expression, source }: DeviceSelector): (context: object) => Match {
  const invalid = (why: string): never =>
    refuse(`this selector is not valid CEL: ${why}`, {
      at: source,
      remedy: `The API server would refuse it. Write it like device.attributes["gpu.nvidia.com"].type == "gpu".`,
    });
  if (expression.length > MAX_LENGTH) invalid(`it is longer than ${MAX_LENGTH} characters`);
  environment ??= selectorEnvironment(charge);
  const cel = environment;
  let rewritten: ReturnType<typeof rewrite>;
  try {
    rewritten = rewrite(cel.parse(expression).ast);
  } catch (error) {
    // The parser overflows the stack at a depth that varies from run to run.
    if (!(error instanceof RangeError)) invalid(causeOf(error as CelError));
  }
  if (!rewritten) return () => ({ kind: 'undecided', text: 'it is nested too deep' });
  const { text, calls } = rewritten;
  const known = new Set(cel.getDefinitions().functions.map(({ name }) => name));
  const lacking = [...calls].find((name) => !known.has(name) || UNMETERED.includes(name));
  if (lacking) return () => ({ kind: 'undecided', text: `it calls ${lacking}(), which is not modelled` });
  const { error } = cel.check(text);
  if (error?.code === 'unknown_variable') invalid(causeOf(error));
  if (error)
    return () => ({
      kind: 'undecided',
      text: `it is not modelled: ${UNPRINTABLE.test(error.summary) ? NO_OVERLOAD : error.summary}`,
    });
  const program = cel.parse(text);
  return (context) => {
    try {
      const value: unknown = program(context);
      return typeof value === 'boolean' ? value : { kind: 'error', text: notBool(value) };
    } catch (error) {
      return { kind: 'error', text: causeOf(error as CelError) };
    }
  };
}

/** Throws an InputError for a selector that the API server would refuse. */
export function compile(selector: DeviceSelector): Program {
  const run = evaluatorOf(selector);
  const known = new Map<SliceDevice, Match>();
  let total = 0;
  const evaluate = (device: SliceDevice, driver: string): Match => {
    if (total > MAX_TOTAL_COST) return TOO_COSTLY;
    spent = 0;
    const match = run(contextOf(device, driver));
    total += Math.max(0, spent - CHEAP);
    // `||` and `&&` can swallow the error that stopped it.
    return spent > MAX_SELECTOR_COST ? TOO_COSTLY : match;
  };
  return { match: (device, driver) => obtain(known, device, () => evaluate(device, driver)) };
}
