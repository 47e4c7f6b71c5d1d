/** Changes to claims, or to what is held, that are worth a new search. The smallest come first. */
import { firstFew } from '../../model/phrases.js';
import { NO_RESOURCES } from '../../model/resources.js';
import type { Alternative, ClaimSpec, DeviceConstraint } from '../../pod/devices.js';
import type { Ground, Wanted } from './candidates.js';
import { alternativesOf } from './catalog.js';
import type { Device } from './inventory.js';
import { MAX_DEVICES_OF_CLAIM } from './search.js';

export type UsersOf = (claim: string) => readonly string[];

export interface Trial {
  readonly ground: Ground;
  readonly claims: readonly Wanted[];
}

export interface Edit {
  /** In the imperative. */
  readonly text: string;
  readonly trial: Trial;
}

const withSpec = ({ ground, claims }: Trial, claim: Wanted, spec: ClaimSpec): Trial => ({
  ground,
  claims: claims.map((one) => (one === claim ? { ...claim, spec } : one)),
});

export function* editsOf(trial: Trial, claim: Wanted, asked: Alternative): Generator<Edit> {
  const { name, count, selectors, capacity } = asked;
  const { devices } = trial.ground.offer;
  const edit = (text: string, change: Partial<Alternative>): Edit => {
    const requests = claim.spec.requests.map((request) => ({
      ...request,
      alternatives: request.alternatives.map((one) => (one === asked ? { ...asked, ...change } : one)),
    }));
    return { text, trial: withSpec(trial, claim, { ...claim.spec, requests }) };
  };
  const keys = [...new Set(devices.flatMap(({ taints }) => taints.map(({ key }) => key)))];
  for (const key of claim.entry ? keys : [])
    yield edit(`let request ${name} tolerate ${key}`, {
      tolerations: [...asked.tolerations, { key, operator: 'Exists' }],
    });
  for (const index of selectors.keys())
    yield edit(`remove selector #${index} from request ${name}`, { selectors: selectors.toSpliced(index, 1) });
  for (let fewer = Math.min(count === 'all' ? MAX_DEVICES_OF_CLAIM : count - 1, devices.length); fewer > 0; fewer--)
    yield edit(`ask for ${fewer} in request ${name}`, { count: fewer });
  if (selectors.length > 1) yield edit(`remove the selectors of request ${name}`, { selectors: [] });
  if (capacity.size > 0) yield edit(`remove capacity.requests from request ${name}`, { capacity: NO_RESOURCES });
}

/** The edits of every request. */
export function* eased(trial: Trial): Generator<Edit> {
  for (const claim of trial.claims) for (const asked of alternativesOf(claim.spec)) yield* editsOf(trial, claim, asked);
}

type Dropped = readonly { readonly claim: Wanted; readonly constraint: DeviceConstraint }[];

/** Each constraint in turn, then all. */
export function* withoutConstraints(trial: Trial): Generator<Edit & { readonly dropped: Dropped }> {
  const all = trial.claims.flatMap((claim) => claim.spec.constraints.map((constraint) => ({ claim, constraint })));
  for (const dropped of [...all.map((one) => [one]), ...(all.length > 1 ? [all] : [])]) {
    const claims = trial.claims.map((claim) => {
      const gone = dropped.filter((one) => one.claim === claim).map(({ constraint }) => constraint);
      return {
        ...claim,
        spec: { ...claim.spec, constraints: claim.spec.constraints.filter((one) => !gone.includes(one)) },
      };
    });
    const text = `remove ${dropped.map(({ constraint }) => `${constraint.kind}: ${constraint.attribute}`).join(' and ')}`;
    yield { text, dropped, trial: { ground: trial.ground, claims } };
  }
}

/** Frees every claim that holds a device here, then gives back each that the search can do without. */
export function holderEdits({ ground, claims }: Trial, usersOf: UsersOf, works: (trial: Trial) => boolean): Edit[] {
  const devices = ground.offer.pools.flatMap((pool) => [...pool.devices, ...pool.members]);
  const without = (gone: readonly string[]): Trial => ({
    claims,
    ground: { ...ground, usesOf: (device) => ground.usesOf(device).filter(({ claim }) => !gone.includes(claim)) },
  });
  let gone = [...new Set(claimsOn(ground, devices))];
  if (!works(without(gone))) return [];
  for (const claim of gone) {
    const fewer = gone.filter((other) => other !== claim);
    if (works(without(fewer))) gone = fewer;
  }
  return [{ text: `delete ${firstFew(holdersOf(gone, usersOf), 8)}`, trial: without(gone) }];
}

export const claimsOn = (ground: Ground, devices: readonly Device[]): string[] =>
  devices.flatMap((device) => ground.usesOf(device).map(({ claim }) => claim));

/** The pods that use these claims, and each claim that no pod uses. */
export const holdersOf = (claims: readonly string[], usersOf: UsersOf): string[] => [
  ...new Set(claims.flatMap((claim) => (usersOf(claim).length > 0 ? usersOf(claim) : `ResourceClaim ${claim}`))),
];
