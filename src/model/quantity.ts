/**
 * Kubernetes quantities such as `500m` and `1.5Gi`, held exactly.
 * Format: https://kubernetes.io/docs/reference/kubernetes-api/common-definitions/quantity/
 */

type QuantityFormat = 'decimal' | 'binary' | 'exponent';

/** Why a text is not a quantity, in the API server's words. */
export interface QuantityError {
  readonly error: string;
}

const NANO = 1_000_000_000n;
const NANO_PER_MILLI = 1_000_000n;
const MAX_INT64 = 2n ** 63n - 1n;
const MAX_BINARY_NANO = MAX_INT64 * NANO;
const POWERS_OF_TEN = Array.from({ length: 19 }, (_, exponent) => 10n ** BigInt(exponent));
/** Decimal suffixes from 10⁻⁹ to 10¹⁸, and binary ones from 1024⁰. */
const DECIMAL_SUFFIXES = ['n', 'u', 'm', '', 'k', 'M', 'G', 'T', 'P', 'E'];
const BINARY_SUFFIXES = ['', 'Ki', 'Mi', 'Gi', 'Ti', 'Pi', 'Ei'];
/** Our own bound on digits and exponents, so that `1e999999999` cannot exhaust memory. */
const MAX_DIGITS = 1000;
/** Also our own: below it, sums and shares of amounts stay finite as floats. */
const MAX_POWER = 100;
const TOO_LARGE_NANO = 10n ** BigInt(MAX_POWER) * NANO;

const SHAPE =
  /^ *(?<text>(?<sign>[+-]?)0*(?<whole>[1-9]\d*)?(?:\.(?<decimals>\d*))?(?<suffix>[eEinumkKMGTP]*[+-]?\d*)) *$/;
const BAD_SHAPE = {
  error: "quantities must match the regular expression '^([+-]?[0-9.]+)([eEinumkKMGTP]*[-+]?[0-9]*)$'",
};
const BAD_SUFFIX = { error: "unable to parse quantity's suffix" };
const TOO_LONG = { error: `quantities of more than ${MAX_DIGITS} digits are not supported` };
const TOO_LARGE = { error: `quantities of 1e${MAX_POWER} or more are not supported` };

const magnitude = (n: bigint): bigint => (n < 0n ? -n : n);

function divideAwayFromZero(n: bigint, divisor: bigint): bigint {
  return (n < 0n ? n - divisor + 1n : n + divisor - 1n) / divisor;
}

/** n × 10^exponent, rounded away from zero. */
function scaled(n: bigint, exponent: number): bigint {
  const factor = POWERS_OF_TEN[Math.abs(exponent)] ?? 10n ** BigInt(Math.abs(exponent));
  return exponent >= 0 ? n * factor : divideAwayFromZero(n, factor);
}

/** The most digits that upstream parses as a machine integer before the suffix 1024^power. */
const binaryDigitLimit = (power: number): number => 14 - 3 * power;

export class Quantity {
  static readonly ZERO: Quantity = new Quantity(0n, 'decimal');

  #value: bigint | undefined;
  #milli: bigint | undefined;

  private constructor(
    /** The amount in units of 10⁻⁹. */
    readonly nano: bigint,
    readonly format: QuantityFormat,
    /** The text as typed, where upstream echoes it instead of printing the canonical form. */
    private readonly typed?: string,
  ) {}

  /** A whole number of bytes, cores or devices. */
  static of(value: bigint | number, format: QuantityFormat = 'decimal'): Quantity {
    return new Quantity(BigInt(value) * NANO, format);
  }

  static ofMilli(milli: bigint | number): Quantity {
    return new Quantity(BigInt(milli) * NANO_PER_MILLI, 'decimal');
  }

  static tryParse(input: string): Quantity | QuantityError {
    if (input.length > MAX_DIGITS) return TOO_LONG;
    const parts = SHAPE.exec(input)?.groups;
    if (!parts?.text) return BAD_SHAPE;
    const { text, sign, whole, decimals = '', suffix = '' } = parts;
    const digits = (whole || '0') + decimals;
    const signed = sign === '-' ? -BigInt(digits) : BigInt(digits);

    const power = BINARY_SUFFIXES.indexOf(suffix);
    if (power > 0) {
      const nano = scaled(signed << BigInt(10 * power), 9 - decimals.length);
      const capped = magnitude(nano) > MAX_BINARY_NANO ? (nano < 0n ? -MAX_BINARY_NANO : MAX_BINARY_NANO) : nano;
      const echoed = decimals === '' && signed % 8n !== 0n && digits.length <= binaryDigitLimit(power);
      const belowOne = capped !== 0n && magnitude(capped) < NANO;
      return new Quantity(capped, belowOne ? 'decimal' : 'binary', echoed ? text : undefined);
    }

    const step = DECIMAL_SUFFIXES.indexOf(suffix);
    if (step < 0 && !/^[eE][+-]?\d+$/.test(suffix)) return BAD_SUFFIX;
    const scale = (step < 0 ? Number(suffix.slice(1)) : 3 * step - 9) - decimals.length;
    if (Math.abs(scale) > MAX_DIGITS) return TOO_LONG;
    const nano = scaled(signed, scale + 9);
    if (magnitude(nano) >= TOO_LARGE_NANO) return TOO_LARGE;
    const echoed =
      digits.length <= 18 && scale >= -9 && scale % 3 === 0 && !digits.startsWith('0') && !digits.endsWith('000');
    return new Quantity(nano, step < 0 ? 'exponent' : 'decimal', echoed ? text : undefined);
  }

  /** For text that is known to be valid. Users' text goes through `tryParse`. */
  static parse(text: string): Quantity {
    const parsed = Quantity.tryParse(text);
    if (parsed instanceof Quantity) return parsed;
    throw new RangeError(`${JSON.stringify(text)}: ${parsed.error}`);
  }

  get isZero(): boolean {
    return this.nano === 0n;
  }

  get isPositive(): boolean {
    return this.nano > 0n;
  }

  get isNegative(): boolean {
    return this.nano < 0n;
  }

  get isWhole(): boolean {
    return this.nano % NANO === 0n;
  }

  /** Whole units, rounded away from zero. */
  get value(): bigint {
    this.#value ??= divideAwayFromZero(this.nano, NANO);
    return this.#value;
  }

  /** Thousandths, rounded away from zero. */
  get milli(): bigint {
    this.#milli ??= divideAwayFromZero(this.nano, NANO_PER_MILLI);
    return this.#milli;
  }

  /**
   * Whether the kubelet holds this amount as a machine integer after reading its printed form. The memory manager
   * refuses the others: fractions, and long or very large binary amounts such as `100Ti`.
   */
  get isPlainInteger(): boolean {
    if (!this.isWhole || magnitude(this.value) > MAX_INT64) return false;
    const [, digits = '', decimals = '', suffix = ''] = /^[+-]?0*(\d*)\.?(\d*)(.*)$/.exec(this.toString()) ?? [];
    const power = BINARY_SUFFIXES.indexOf(suffix);
    return power > 0 ? digits.length <= binaryDigitLimit(power) : digits.length + decimals.length <= 18;
  }

  /** The sum has the format of its first non-zero term. */
  add(other: Quantity): Quantity {
    return new Quantity(this.nano + other.nano, this.isZero ? other.format : this.format);
  }

  subtract(other: Quantity): Quantity {
    return new Quantity(this.nano - other.nano, this.isZero ? other.format : this.format);
  }

  /** Negative, zero or positive as this amount is below, equal to or above the other. */
  compare(other: Quantity): number {
    return this.nano < other.nano ? -1 : this.nano > other.nano ? 1 : 0;
  }

  equals(other: Quantity | undefined): boolean {
    return this.nano === other?.nano;
  }

  /** Rounds away from zero to 0.001, as the API server does in every resource list. */
  roundedToMilli(): Quantity {
    return this.nano % NANO_PER_MILLI === 0n ? this : new Quantity(this.milli * NANO_PER_MILLI, this.format);
  }

  /** The quantity after the API server has printed it and read it back, which can change its format. */
  reread(): Quantity {
    return this.typed === undefined ? Quantity.parse(this.toString()) : this;
  }

  /** What Kubernetes prints. */
  toString(): string {
    if (this.typed !== undefined) return this.typed;
    if (this.isZero) return '0';
    if (this.format === 'binary' && this.isWhole && magnitude(this.value) >= 1024n) {
      let [digits, power] = [this.value, 0];
      for (; digits % 1024n === 0n && power < BINARY_SUFFIXES.length - 1; power++) digits /= 1024n;
      return `${digits}${BINARY_SUFFIXES[power]}`;
    }
    let [digits, step] = [this.nano, 0];
    for (; digits % 1000n === 0n; step++) digits /= 1000n;
    if (this.format === 'exponent') return step === 3 ? `${digits}` : `${digits}e${3 * step - 9}`;
    // Upstream has no suffix above `E` and prints none, so `1000E` becomes `1`.
    return `${digits}${DECIMAL_SUFFIXES[step] ?? ''}`;
  }

  toJSON(): string {
    return this.toString();
  }
}
