/** A cluster's device claims: whether a node can serve a pod's, and the keeping of what it got. */

import type { Diagnosis } from '../../model/diagnosis.js';
import { type AllocatedDevice, type Allocation, deviceId } from '../../pod/devices.js';
import type { NodeSelector } from '../../pod/listed.js';
import { allContainers, isLive, type Pod, podKey } from '../../pod/pod.js';
import { tolerates } from '../../pod/taints.js';
import { type Sites, selectorText, selectsName } from '../sites.js';
import type { Block, ClaimedDevice, ClaimFailure, Grant } from '../verdicts.js';
import type { Ground, Wanted } from './candidates.js';
import { alternativesOf, type Catalog, GET_DEVICES } from './catalog.js';
import type { ExtendedRequest } from './extended.js';
import { Holdings } from './holdings.js';
import { type Device, Inventory, numaNodeOf } from './inventory.js';
import { type Choice, MAX_SEARCH_STEPS, type Searched, search } from './search.js';
import { diagnoseClaims } from './why.js';

type Allocated = Wanted & { readonly allocation: Allocation };

/** A pod's claims as they stood when this was made. */
export interface DeviceNeeds {
  /** Equal for needs that every node treats alike. */
  readonly key: string;
  readonly pod: Pod;
  readonly block?: Block | undefined;
  readonly doubt?: string | undefined;
  readonly wanted: readonly Wanted[];
  readonly allocated: readonly Allocated[];
  readonly extended: readonly ExtendedRequest[];
  /** Nodes are scored by the alternatives that they can serve. */
  readonly isScored: boolean;
}

/** Any search may take this many steps. Longer ones share `MAX_LONG_STEPS`, so that many nodes cannot add up to a hang. */
const SHORT_SEARCH = 2000;
const MAX_LONG_STEPS = 10 * MAX_SEARCH_STEPS;
const MAX_ALTERNATIVES = 8;

const failure = (reason: string): ClaimFailure => ({ filter: 'devices', reasons: [reason] });
const CANNOT_ALLOCATE = failure('cannot allocate all claims');
const INVALID_POOLS = failure('invalid resource pools were encountered');
export const NOT_AVAILABLE = failure('resourceclaim not available on the node');

const NOTHING_TO_FIND: Searched = { choices: [], steps: 0 };

const poolsOf = (allocation: Allocation | undefined): string[] =>
  allocation?.results.map(({ driver, pool }) => `${driver}/${pool}`) ?? [];

export class DeviceClaims {
  private readonly inventory: Inventory;
  private readonly holdings: Holdings;
  /** By pod, its claims, of which it `found` some allocated. */
  private readonly reserved: Map<string, { readonly keys: readonly string[]; readonly found: number }>;
  /** By node, the running pods whose claims are not in the input. */
  private readonly unknown: Map<number, readonly string[]>;
  /** Why nothing can be searched for, if so. */
  private readonly doubt: string | undefined;
  private longSteps = 0;

  constructor(
    private readonly catalog: Catalog,
    private readonly sites: Sites,
    private readonly assume: (text: string) => void,
    parent?: DeviceClaims,
  ) {
    this.doubt = catalog.doubtWith(sites.list[0]);
    this.inventory = new Inventory(catalog.objects, sites, catalog.features);
    this.holdings = parent?.holdings.fork() ?? Holdings.of(catalog.objects.resourceClaims);
    this.reserved = new Map(parent?.reserved);
    this.unknown = new Map(parent?.unknown);
  }

  needsOf(pod: Pod): DeviceNeeds | undefined {
    const { catalog } = this;
    const { gates, rules } = catalog.features;
    const entries = (gates.DynamicResourceAllocation && pod.spec.resourceClaims) || [];
    const extended = catalog.serving.size > 0 ? catalog.extendedRequestsOf(pod.spec) : [];
    if (entries.length + extended.length === 0) return undefined;
    const [wanted, allocated, blocks]: [Wanted[], Allocated[], Block[]] = [[], [], []];
    for (const claim of entries.map((entry) => catalog.claimOf(pod, entry))) {
      const allocation = 'key' in claim && this.holdings.allocationOf(claim.key);
      if (!('key' in claim)) blocks.push(claim);
      else if (allocation) allocated.push({ ...claim, allocation });
      else if (!wanted.some(({ key }) => key === claim.key)) wanted.push(claim);
    }
    const doubt = blocks.length + wanted.length > 0 ? this.doubt : undefined;
    if (doubt) wanted.length = 0;
    const block = doubt ? undefined : (blocks[0] ?? wanted.map((claim) => catalog.blockOf(pod, claim)).find(Boolean));
    const key = JSON.stringify([
      block?.text,
      wanted.map(({ spec }) => catalog.idOf(spec)),
      allocated.map(({ allocation }) => allocation.nodeSelector),
      extended.map(({ resource, alternatives }) => [resource, alternatives[0]?.count]),
    ]);
    const isScored =
      rules.scoresAlternatives && wanted.some(({ spec }) => spec.requests.some(({ isPrioritized }) => isPrioritized));
    return { key, pod, block, doubt, wanted, allocated, extended, isScored };
  }

  /** Whether a class, and no device plugin, serves the extended resource on this node. */
  serves(resource: string, node: number): boolean {
    const offered = this.sites.at(node).allocatable.get(resource);
    const isLacking = !offered || (offered.isZero && this.catalog.features.rules.claimsServeZeroAllocatable);
    return isLacking && this.catalog.serving.has(resource);
  }

  failure(needs: DeviceNeeds, node: number): ClaimFailure | undefined {
    const { choices, fault } = this.search(needs, node);
    if (fault) return { filter: 'devices', reasons: [fault.text], fault };
    if (choices) return this.elsewhere(needs, node).length > 0 ? NOT_AVAILABLE : undefined;
    return this.inventory.offerOn(node).pools.some(({ duplicate }) => duplicate) &&
      this.catalog.features.rules.skipsUnsoundPools
      ? INVALID_POOLS
      : CANNOT_ALLOCATE;
  }

  /** Higher for earlier alternatives. */
  preference(needs: DeviceNeeds, node: number): number {
    const slots = new Set(this.search(needs, node).choices?.map(({ slot }) => slot));
    return [...slots].reduce(
      (sum, { request, asked }) =>
        sum + (request.isPrioritized ? MAX_ALTERNATIVES - request.alternatives.indexOf(asked) : 0),
      0,
    );
  }

  /** Whether a claim that keeps the pod off this node is reserved for no other pod, so that the scheduler releases it. */
  wouldRelease(needs: DeviceNeeds, node: number): boolean {
    return this.elsewhere(needs, node).some(({ key }) => this.isIdle(key, needs.pod));
  }

  /** Whether the node could serve the claims if no device were held. */
  couldServe(needs: DeviceNeeds, node: number): boolean {
    const busy = this.elsewhere(needs, node).filter(({ key }) => !this.isIdle(key, needs.pod));
    return busy.length === 0 && Boolean(this.search(needs, node, { ...this.groundOf(node), usesOf: () => [] }).choices);
  }

  explain(needs: DeviceNeeds, node: number): Diagnosis {
    const [ground, wanted] = [this.groundOf(node), this.wantedOn(needs, node)];
    const usersOf = (claim: string): string[] => this.holdings.usersOf(claim);
    if (!search(ground, wanted).choices) return diagnoseClaims(ground, wanted, usersOf);
    const elsewhere = this.elsewhere(needs, node);
    const unmet = elsewhere.map(({ key, entry, allocation: { nodeSelector = [] } }) => {
      const users = this.isIdle(key, needs.pod) ? 'no other pod' : (usersOf(key)[0] ?? '');
      const text = `ResourceClaim ${key} is allocated for nodes with ${selectorText(nodeSelector)}, and used by ${users}`;
      return { cause: 'elsewhere' as const, claim: entry, text };
    });
    const { choices } = search(ground, [...wanted, ...elsewhere]);
    const changes = elsewhere.map(({ key }) =>
      this.isIdle(key, needs.pod)
        ? `wait for the scheduler's next attempt, before which it releases ${key}`
        : `give the pod a claim of its own in place of ${key}`,
    );
    return { unmet, fix: choices && { changes, devices: choices.map(({ device }) => device.id) } };
  }

  /** Allocates what can be, and reserves all for the pod. `touched` gains the nodes whose offer has changed. */
  take(needs: DeviceNeeds, node: number, touched: Set<number>): Pick<Grant, 'devices' | 'doubt'> {
    const { pod } = needs;
    const isRunning = isLive(pod) && pod.nodeName !== undefined;
    const ofExtended = pod.status?.extendedClaimName && `${pod.namespace}/${pod.status.extendedClaimName}`;
    const served = ofExtended && this.holdings.allocationOf(ofExtended);
    const wanted = needs.block ? [] : served ? needs.wanted : this.wantedOn(needs, node);
    const { choices } = wanted.length > 0 ? search(this.groundOf(node), wanted) : NOTHING_TO_FIND;
    const fresh = (choices ? wanted : []).map((claim) => {
      const own = choices?.filter(({ slot }) => slot.claim === claim) ?? [];
      return { ...claim, allocation: this.allocationOf(own, node) };
    });
    for (const { key, allocation } of fresh) {
      this.holdings.allocate(key, allocation);
      this.touch(allocation, touched);
    }
    const all = [...needs.allocated, ...fresh];
    if (served) all.push({ key: ofExtended, spec: { requests: needs.extended, constraints: [] }, allocation: served });
    const keys = all.map(({ key }) => key);
    for (const key of keys) this.holdings.reserve(key, podKey(pod));
    this.reserved.set(podKey(pod), { keys, found: needs.allocated.length });
    const [stranger] = fresh.length > 0 ? (this.unknown.get(node) ?? []) : [];
    if (isRunning && (needs.block || !choices))
      this.unknown.set(node, [...(this.unknown.get(node) ?? []), podKey(pod)]);
    const selectors = all.map(({ allocation }) => allocation.nodeSelector);
    const isServed = !served && needs.extended.some(({ resource }) => this.serves(resource, node));
    if (!isRunning) for (const claim of fresh) this.noteTrust(pod, claim, node);
    return {
      devices: all.flatMap((claim) => this.devicesOf(needs, claim, node)),
      doubt:
        needs.doubt ??
        (isServed ? this.doubt : undefined) ??
        needs.allocated.map((claim) => this.evictionBy(claim, node)).find(Boolean) ??
        (stranger && `Which devices ${stranger} holds on its node is not known.\n${GET_DEVICES}`) ??
        this.sites.doubtAbout(selectors, node),
    };
  }

  release(pod: Pod, node: number, touched: Set<number>, undoes: boolean): void {
    const key = podKey(pod);
    const { keys = [], found = 0 } = this.reserved.get(key) ?? {};
    for (const [index, claim] of keys.entries())
      this.touch(this.holdings.release(claim, key, undoes && index < found), touched);
    this.reserved.delete(key);
    const strangers = this.unknown.get(node)?.filter((other) => other !== key);
    if (strangers) this.unknown.set(node, strangers);
  }

  private listed(result: AllocatedDevice, node: number): Device | undefined {
    const id = deviceId(result);
    return this.inventory.offerOn(node).devices.find((one) => one.id === id);
  }

  /** What a new allocation needs, and the input cannot show. */
  private noteTrust({ namespace }: Pod, { allocation }: Allocated, node: number): void {
    for (const result of allocation.results) {
      if (this.listed(result, node)?.spec.bindingConditions.length)
        this.assume(`the devices of ${result.driver} meet their bindingConditions in time`);
      if (result.adminAccess && !this.catalog.objects.namespaces.some(({ name }) => name === namespace))
        this.assume(`the namespace ${namespace} allows adminAccess`);
    }
  }

  /** The scheduler overlooks the taints of a claim that is allocated already, but a controller does not. */
  private evictionBy({ key, spec, allocation }: Allocated, node: number): string | undefined {
    for (const result of allocation.results) {
      const { tolerations = [] } = alternativesOf(spec).find(({ name }) => name === result.request) ?? {};
      const taint = this.listed(result, node)?.taints.find(
        (one) => one.effect === 'NoExecute' && !tolerates(tolerations, one),
      );
      if (taint)
        return `It gets a node, and is then evicted while ${deviceId(result)} has the taint ${taint.key}:NoExecute.\nRemove the taint, or give the pod a claim of its own in place of ${key}.`;
    }
    return undefined;
  }

  private touch(allocation: Allocation | undefined, touched: Set<number>): void {
    for (const pool of new Set(poolsOf(allocation)))
      for (const node of this.inventory.nodesOfPool(pool)) touched.add(node);
  }

  private isIdle(claim: string, pod: Pod): boolean {
    return this.holdings.usersOf(claim).every((user) => user === podKey(pod));
  }

  private elsewhere({ allocated }: DeviceNeeds, node: number): DeviceNeeds['allocated'] {
    return allocated.filter(({ allocation }) => !this.sites.matches(allocation.nodeSelector, node));
  }

  private groundOf(node: number): Ground {
    const { classes, programOf, features } = this.catalog;
    const { gates, rules } = features;
    const offer = this.inventory.offerOn(node);
    return { gates, rules, classes, programOf, offer, usesOf: ({ id }) => this.holdings.usesOf(id) };
  }

  private wantedOn({ pod, wanted, extended }: DeviceNeeds, node: number): readonly Wanted[] {
    const requests = extended.filter(({ resource }) => this.serves(resource, node));
    if (requests.length === 0 || this.doubt) return wanted;
    return [...wanted, { key: `${podKey(pod)}-extended-resources`, spec: { requests, constraints: [] } }];
  }

  private search(needs: DeviceNeeds, node: number, ground?: Ground): Searched {
    const wanted = this.wantedOn(needs, node);
    if (wanted.length === 0) return NOTHING_TO_FIND;
    const maxSteps = this.longSteps < MAX_LONG_STEPS ? MAX_SEARCH_STEPS : SHORT_SEARCH;
    const searched = search(ground ?? this.groundOf(node), wanted, maxSteps);
    if (searched.steps > SHORT_SEARCH) this.longSteps += searched.steps;
    return searched;
  }

  private allocationOf(choices: readonly Choice[], node: number): Allocation {
    const terms = choices.flatMap(({ device }) => device.reach.nodeSelector ?? []);
    const together: NodeSelector = [
      {
        matchExpressions: [...new Set(terms.flatMap((term) => term.matchExpressions))],
        matchFields: [...new Set(terms.flatMap((term) => term.matchFields))],
      },
    ];
    const isLocal = choices.some(({ device }) => device.reach.nodeName || device.spec.bindsToNode);
    return {
      results: choices.map(({ slot: { asked }, device: { slice, spec }, drawn }) => ({
        request: asked.name,
        driver: slice.driver,
        pool: slice.pool.name,
        device: spec.name,
        adminAccess: asked.adminAccess,
        consumedCapacity: drawn,
      })),
      nodeSelector: isLocal ? selectsName(this.sites.at(node).name) : terms.length > 0 ? together : undefined,
    };
  }

  private devicesOf(needs: DeviceNeeds, claim: Allocated, node: number): ClaimedDevice[] {
    const { entry, spec, allocation } = claim;
    const offer = this.inventory.offerOn(node);
    return allocation.results.map((result) => {
      const { request, driver, pool, device } = result;
      const listed = this.listed(result, node);
      const names = entry ? [entry, `${entry}/${request.split('/')[0]}`] : [];
      const users = allContainers(needs.pod.spec).filter(({ resources }) =>
        resources.claims?.some((one) => names.includes(one)),
      );
      const extended = entry ? undefined : needs.extended.find(({ name }) => name === request);
      return {
        claim: entry,
        request,
        driver,
        pool,
        device,
        deviceClass: alternativesOf(spec).find(({ name }) => name === request)?.deviceClassName,
        resource: extended?.resource,
        containers: extended ? [extended.container] : users.map(({ name }) => name),
        numaNode: listed && numaNodeOf(listed, offer),
      };
    });
  }
}
