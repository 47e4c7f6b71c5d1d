/** A value together with how it came about. `explain`, `diff` and the report are views of this data. */
import type { Quantity } from './quantity.js';
import { isHugepages } from './resources.js';
import type { Source } from './source.js';

export type Unit = 'bytes' | 'millicores' | 'microseconds' | 'plain';

/** `undefined` is a file that nobody writes. */
export type Scalar = bigint | number | string | Quantity | undefined;

export interface Rule {
  readonly id: string;
  /** How the value follows from the operands, each named in braces. A list of operands prints as a sum. */
  readonly formula: string;
  /** The formula is a cause in words, not arithmetic. */
  readonly isCause?: boolean;
}

export interface Reason {
  readonly rule: Rule;
  readonly operands: Operands;
}

/** Either somebody gave the value (`source`), or a rule computed it (`reason`), or it is a constant. */
export interface Traced<Value extends Scalar = Scalar> {
  readonly value: Value;
  readonly unit: Unit;
  /** What the value is: `memory request of app`. */
  readonly label?: string;
  readonly source?: Source;
  readonly reason?: Reason;
}

export type Operands = Readonly<Record<string, Traced | readonly Traced[]>>;

type TracedInputs<Inputs> = { readonly [Name in keyof Inputs]: Traced<Inputs[Name] & Scalar> };

export function given<Value extends Scalar>(value: Value, unit: Unit, label?: string, source?: Source): Traced<Value> {
  return { value, unit, label, source };
}

export const unitOf = (resource: string): Unit =>
  resource === 'cpu'
    ? 'millicores'
    : resource === 'memory' || resource === 'ephemeral-storage' || isHugepages(resource)
      ? 'bytes'
      : 'plain';

/** Joins a computation to its formula, so that the two cannot be used apart. */
export function defineRule<Inputs extends Record<string, Scalar>, Value extends Scalar>(
  rule: Rule & { readonly unit: Unit; readonly label?: string },
  compute: (inputs: Inputs) => Value,
): (operands: TracedInputs<Inputs>) => Traced<Value> {
  return (operands) => {
    const inputs: Record<string, Scalar> = {};
    for (const name in operands) inputs[name] = operands[name].value;
    return { value: compute(inputs as Inputs), unit: rule.unit, label: rule.label, reason: { rule, operands } };
  };
}

/** A value that a circumstance settles, with nothing to compute. */
export function because<Value extends Scalar>(
  value: Value,
  id: string,
  formula: string,
  operands: Operands = {},
): Traced<Value> {
  return { value, unit: 'plain', reason: { rule: { id, formula, isCause: true }, operands } };
}
