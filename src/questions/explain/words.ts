/** The phrases that explanations are built from. */

import { inProse } from '../../model/phrases.js';
import { isExtended } from '../../model/resources.js';
import { plural, printAmount } from '../../model/units.js';

/** `5 CPUs`, `9Gi of memory` or `4 nvidia.com/gpu`, from an amount as `amountOf` counts it. */
export function amountText(resource: string, amount: number): string {
  const figure = printAmount(resource, amount);
  if (resource === 'cpu') return amount % 1000 === 0 ? plural(amount / 1000, 'CPU') : `${figure} of CPU`;
  if (resource === 'pods') return plural(amount, 'pod');
  return isExtended(resource) ? `${figure} ${resource}` : `${figure} of ${resource}`;
}

const MAX_LISTED = 6;

/** `a, b and c`. A long list ends with how many more there are. */
export function listText(items: readonly string[]): string {
  const shown =
    items.length > MAX_LISTED ? [...items.slice(0, MAX_LISTED - 1), `${items.length - MAX_LISTED + 1} more`] : items;
  return inProse(shown, 'and');
}
