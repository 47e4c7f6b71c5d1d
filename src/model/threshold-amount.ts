import { Quantity } from './quantity.js';

/** An amount, or a fraction of capacity that upstream keeps in single precision. */
export type ThresholdAmount = Quantity | number;

/** `500Mi` or `10%`. A text is the kubelet's complaint about it. */
export function readThresholdAmount(text: string): ThresholdAmount | string {
  if (!text.endsWith('%')) {
    const quantity = Quantity.tryParse(text);
    return quantity instanceof Quantity ? quantity : quantity.error;
  }
  const digits = text.replace(/%+$/, '');
  if (!/^[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?$/i.test(digits))
    return `strconv.ParseFloat: parsing "${digits}": invalid syntax`;
  return Math.fround(Math.fround(Number(digits)) / 100);
}

/** 10% of 100Gi is 10737418400, not 10737418240. */
export function resolveThreshold(amount: ThresholdAmount, capacity: bigint): bigint {
  return amount instanceof Quantity ? amount.value : BigInt(Math.trunc(Number(capacity) * amount));
}
