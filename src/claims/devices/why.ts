/** Which request a node cannot serve, why not, and a change with which the same search succeeds. */

import type { Diagnosis, Unmet } from '../../model/diagnosis.js';
import { firstFew } from '../../model/phrases.js';
import { plural } from '../../model/units.js';
import type { Alternative, Attribute, DeviceConstraint, DeviceRequest } from '../../pod/devices.js';
import { tolerates } from '../../pod/taints.js';
import { groupBy } from '../../util/group.js';
import { cutShort } from '../../util/values.js';
import { accepts, type Ground, isHeld, type Wanted } from './candidates.js';
import {
  claimsOn,
  type Edit,
  eased,
  editsOf,
  holderEdits,
  holdersOf,
  type Trial,
  type UsersOf,
  withoutConstraints,
} from './edits.js';
import { attributeOf, type Device } from './inventory.js';
import { MAX_SEARCH_STEPS, type Searched, search } from './search.js';

type Cause = Pick<Unmet, 'cause' | 'text'>;

const MAX_LISTED = 4;
const MAX_QUOTED = 160;

const DEFECTS = [
  ['leaksCounters', 'a device that a taint or constraint turns away keeps its counters', '1.36'],
  ['rechecksWrongDevice', "capacity is checked on the slice's first devices, not on the chosen ones", '1.35'],
] as const;

const some = (items: readonly string[]): string => firstFew([...new Set(items)], MAX_LISTED);
const printed = (value: Attribute): string => (typeof value === 'object' ? value.version : `${value}`);

function quoted(expression: string): string {
  const text = expression.replace(/\s+/g, ' ').trim();
  return `\`${cutShort(text, MAX_QUOTED)}\``;
}

/** What the devices have in the attributes and capacities that the expression names. */
function valuesRead(expression: string, devices: readonly Device[]): string {
  const words = new Set(expression.match(/\w+/g));
  const values = devices.flatMap(({ spec, slice }) => [
    ...(words.has('driver') ? [['driver', slice.driver]] : []),
    ...[...spec.attributes].map(([name, value]) => [name, printed(value)]),
    ...[...spec.capacity].map(([name, { value }]) => [name, `${value}`]),
  ]);
  const read = [...groupBy(values, ([name = '']) => name.slice(name.indexOf('/') + 1))].filter(([name]) =>
    words.has(name),
  );
  return read.map(([name, pairs]) => `; ${name} is ${some(pairs.map(([, value = '']) => value))}`).join('');
}

const holdersText = (ground: Ground, devices: readonly Device[], usersOf: UsersOf): string =>
  some(holdersOf(claimsOn(ground, devices), usersOf));

function noDevices({ offer }: Ground): Cause {
  const unsound = offer.pools.find(({ isIncomplete, duplicate }) => isIncomplete || duplicate);
  if (!unsound) return { cause: 'no-devices', text: 'no ResourceSlice offers this node a device' };
  const why = unsound.duplicate ? `it lists ${unsound.duplicate} twice` : 'its slices do not number resourceSliceCount';
  return { cause: 'no-devices', text: `the pool ${unsound.id} is not used, because ${why}` };
}

/** Follows the node's devices through one alternative's tests, to the first that leaves too few. */
function funnel(ground: Ground, claim: Wanted, asked: Alternative, usersOf: UsersOf): Cause {
  const { deviceClassName: name, count, selectors, capacity } = asked;
  const needed = count === 'all' ? 1 : count;
  const passing = (tests: number): Device[] =>
    ground.offer.devices.filter(
      (device) => accepts(ground, claim, { ...asked, selectors: selectors.slice(0, tests) }, device) === true,
    );
  const { devices, pools } = ground.offer;
  let left = passing(0);
  if (left.length === 0) {
    if (devices.length === 0 || pools.some((pool) => pool.devices[0] && !devices.includes(pool.devices[0])))
      return noDevices(ground);
    const expression =
      ground.classes
        .get(name)
        ?.selectors.map((one) => one.expression)
        .join(' ') ?? '';
    const text = `the class ${name} matches 0 of ${plural(devices.length, 'device')}${valuesRead(expression, devices)}`;
    return { cause: 'selector', text };
  }
  if (left.length < needed)
    return { cause: 'too-few', text: `it needs ${needed} of the class ${name}, and the node has ${left.length}` };
  for (const [index, { expression }] of selectors.entries()) {
    const kept = passing(index + 1);
    const share = `${kept.length} of ${plural(left.length, 'device')}${needed > 1 ? `, and ${needed} are needed` : ''}`;
    if (kept.length < needed)
      return { cause: 'selector', text: `${quoted(expression)} matches ${share}${valuesRead(expression, left)}` };
    left = kept;
  }
  const held = asked.adminAccess ? [] : left.filter((device) => isHeld(ground, device));
  const free = left.filter((device) => !held.includes(device));
  const start = `it needs ${count} of ${plural(left.length, 'matching device')}`;
  const ofHeld = `${plural(held.length, 'is', 'are')} held by ${holdersText(ground, held, usersOf)}`;
  if (free.length < (count === 'all' ? left.length : count)) return { cause: 'held', text: `${start}, and ${ofHeld}` };
  const barring = (device: Device): string[] =>
    device.taints.filter((taint) => !tolerates(asked.tolerations, taint)).map(({ key, effect }) => `${key}:${effect}`);
  const tainted = free.filter((device) => barring(device).length > 0);
  const amounts = [...capacity].map(([what, amount]) => `${amount} ${what}`).join(', ');
  const drawers = holdersText(
    ground,
    free.flatMap((device) => ground.offer.poolOf.get(device)?.members ?? []).concat(free),
    usersOf,
  );
  const beside = drawers && ` beside ${drawers}`;
  const why =
    tainted.length > 0
      ? `${plural(tainted.length, 'has', 'have')} the taint ${some(tainted.flatMap(barring))}, which the request does not tolerate`
      : amounts || free.some(({ isShared }) => isShared)
        ? `too few can give ${amounts || 'their default share'}${beside}`
        : `too few have the shared counters that they need${beside}`;
  return { cause: 'unsuitable', text: `${start}, and ${held.length > 0 ? `${ofHeld}; ` : ''}${why}` };
}

/** For each request that a constraint binds, the values that its free devices have. */
function constraintText(ground: Ground, claim: Wanted, { kind, attribute, requests }: DeviceConstraint): string {
  const bound = claim.spec.requests.flatMap(({ name, alternatives }) =>
    alternatives.filter((one) => requests.length === 0 || requests.includes(name) || requests.includes(one.name)),
  );
  const values = bound.map((asked) => {
    const own = ground.offer.devices
      .filter((device) => !isHeld(ground, device) && accepts(ground, claim, asked, device) === true)
      .flatMap((device) => attributeOf(device, attribute) ?? []);
    const counts = [...groupBy(own, printed)].map(([value, { length }]) =>
      length > 1 ? `${value} ×${length}` : value,
    );
    return `${asked.name} ${counts.length > 0 ? `has ${some(counts)}` : 'lacks it'}`;
  });
  const what = bound.map(({ name, count }) => (count === 1 ? name : `${count} × ${name}`)).join(' and ');
  return `no free ${what} ${kind === 'matchAttribute' ? 'share one' : 'differ in'} ${attribute}: ${values.join('; ')}`;
}

class Diagnoser {
  private stepsLeft = 2 * MAX_SEARCH_STEPS;
  private readonly unmet: Unmet[] = [];
  private readonly changes: string[] = [];

  constructor(
    private trial: Trial,
    private readonly usersOf: UsersOf,
  ) {}

  run(): Diagnosis {
    const { fault } = this.search(this.trial);
    if (fault) this.explainFault(fault.text);
    else if (!this.explainDefect()) {
      for (const [index, claim] of this.trial.claims.entries())
        for (const request of claim.spec.requests) this.explainRequest(index, request);
      if (!this.works(this.trial)) this.explainWhole();
    }
    const devices = this.search(this.trial).choices?.map(({ device }) => device.id);
    return { unmet: this.unmet, fix: devices && { changes: this.changes, devices } };
  }

  private search({ ground, claims }: Trial): Searched {
    const searched = search(ground, claims, Math.min(MAX_SEARCH_STEPS, this.stepsLeft));
    this.stepsLeft -= searched.steps;
    return searched;
  }

  private works(trial: Trial): boolean {
    return this.search(trial).choices !== undefined;
  }

  /** Makes the first edit after which `part` of the claims can be served. */
  private mend(edits: Iterable<Edit>, part: (trial: Trial) => Trial = (trial) => trial): Edit | undefined {
    for (const edit of edits) {
      if (!this.works(part(edit.trial))) continue;
      this.trial = edit.trial;
      this.changes.push(edit.text);
      return edit;
    }
    return undefined;
  }

  private explainFault(text: string): void {
    const { ground, claims } = this.trial;
    for (const claim of claims) {
      for (const asked of claim.spec.requests.flatMap(({ alternatives }) => alternatives)) {
        const failing = ground.offer.devices.filter((device) => {
          const match = accepts(ground, claim, asked, device);
          return typeof match === 'object' && match.text === text;
        });
        if (failing.length === 0) continue;
        const guard = text.includes('no such key') ? '; test for the attribute with has() first' : '';
        const where = `a selector cannot be evaluated on ${some(failing.map(({ id }) => id))}${guard}`;
        this.unmet.push({ cause: 'fault', claim: claim.entry, request: asked.name, text: where });
      }
    }
    if (this.unmet.length === 0) this.unmet.push({ cause: 'fault', text });
    this.mend([...withoutConstraints(this.trial), ...eased(this.trial)]);
  }

  private explainDefect(): boolean {
    const { ground, claims } = this.trial;
    return DEFECTS.some(([rule, what, fixedIn]) => {
      const trial = { claims, ground: { ...ground, rules: { ...ground.rules, [rule]: false } } };
      if (!ground.rules[rule] || !this.mend([{ text: `upgrade to Kubernetes ${fixedIn}`, trial }])) return false;
      return this.unmet.push({ cause: 'defect', text: `a defect of this release hides the answer: ${what}` });
    });
  }

  private explainRequest(index: number, request: DeviceRequest): void {
    const alone = ({ ground, claims }: Trial): Trial => {
      const claim = claims[index] as Wanted;
      const requests = claim.spec.requests.filter(({ name }) => name === request.name);
      return { ground, claims: [{ ...claim, spec: { requests, constraints: [] } }] };
    };
    if (this.works(alone(this.trial))) return;
    const { ground, claims } = this.trial;
    const claim = claims[index] as Wanted;
    for (const asked of request.alternatives)
      this.unmet.push({ claim: claim.entry, request: asked.name, ...funnel(ground, claim, asked, this.usersOf) });
    const edits = request.alternatives.flatMap((asked) => [...editsOf(this.trial, claim, asked)]);
    if (!this.mend(edits, alone))
      this.mend(
        holderEdits(this.trial, this.usersOf, (one) => this.works(alone(one))),
        alone,
      );
  }

  /** Each request can be served alone. */
  private explainWhole(): void {
    const { ground, claims } = this.trial;
    const isExplained = this.unmet.length > 0;
    const loosened = [...withoutConstraints(this.trial)].find(({ trial }) => this.works(trial));
    for (const { claim, constraint } of loosened?.dropped ?? [])
      this.unmet.push({ cause: 'constraint', claim: claim.entry, text: constraintText(ground, claim, constraint) });
    if (!loosened && !isExplained) {
      const names = claims.flatMap(({ spec }) => spec.requests.map(({ name }) => name));
      const held = holdersText(ground, ground.offer.devices, this.usersOf);
      const text = `each of the requests ${some(names)} can be served, but not all at once${held && `; devices are held by ${held}`}`;
      this.unmet.push({ cause: 'together', text });
    }
    if (!this.mend(loosened ? [loosened] : eased(this.trial)))
      this.mend(holderEdits(this.trial, this.usersOf, (one) => this.works(one)));
  }
}

/** For claims that the search finds no answer for. */
export const diagnoseClaims = (ground: Ground, claims: readonly Wanted[], usersOf: UsersOf): Diagnosis =>
  new Diagnoser({ ground, claims }, usersOf).run();
