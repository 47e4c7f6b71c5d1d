/** Validation of one `resources` block, and of the pod level against its containers. */
import type { Quantity } from '../model/quantity.js';
import type { Rules } from '../model/releases.js';
import { hugepageBytes, isExtended, isHugepages, isPodLevelResource } from '../model/resources.js';
import { nearest } from '../model/suggest.js';
import type { PodSpec, Resources } from '../pod/pod.js';
import { aggregateLimits, aggregateRequests } from '../pod/totals.js';
import type { Side } from './amounts.js';
import { isCpuOrMemory } from './defaults.js';
import { type Field, type FieldFault, resourceValue } from './faults.js';
import { qualifiedNameFaults } from './names.js';

const CONTAINER_RESOURCES = ['cpu', 'memory', 'ephemeral-storage'];
const COUNTED_OBJECTS =
  /^(pods|resourcequotas|services(\.nodeports|\.loadbalancers)?|replicationcontrollers|secrets|configmaps|persistentvolumeclaims)$/;
const QUOTA_AMOUNTS =
  /^((requests|limits)\.(cpu|memory|ephemeral-storage)|(requests\.)?storage|requests\.hugepages-.*)$/;

interface BlockContext {
  readonly rules: Rules;
  readonly level: 'container' | 'pod';
  /** Names in `spec.resourceClaims`. */
  readonly podClaims: readonly string[];
}

const isNative = (resource: string): boolean => !resource.includes('/') || resource.includes('kubernetes.io/');
const mayOvercommit = (resource: string): boolean => isNative(resource) && !isHugepages(resource);
const isContainerResource = (resource: string): boolean =>
  CONTAINER_RESOURCES.includes(resource) || isHugepages(resource);
const isWellFormedExtended = (resource: string, rules: Rules): boolean =>
  isExtended(resource) && qualifiedNameFaults(`requests.${resource}`, rules).length === 0;

function generalNameFaults(resource: string, rules: Rules): string[] {
  const malformed = qualifiedNameFaults(resource, rules);
  if (malformed.length > 0 || resource.includes('/')) return malformed;
  const isStandard = isContainerResource(resource) || COUNTED_OBJECTS.test(resource) || QUOTA_AMOUNTS.test(resource);
  return isStandard ? [] : ['must be a standard resource type or fully qualified'];
}

function containerNameFaults(resource: string, rules: Rules): string[] {
  if (!resource.includes('/'))
    return isContainerResource(resource) ? [] : ['must be a standard resource for containers'];
  return isNative(resource) || isWellFormedExtended(resource, rules)
    ? []
    : ["doesn't follow extended resource name standard"];
}

function nameRemedy(resource: string): string {
  const shortForm =
    resource.length < 3 ? undefined : CONTAINER_RESOURCES.find((name) => name.includes(resource.toLowerCase()));
  const meant = nearest(resource, [...CONTAINER_RESOURCES, 'hugepages-2Mi', 'hugepages-1Gi']) ?? shortForm;
  // `gpu` is one letter from `cpu`, and is no slip for it.
  if (meant !== undefined && !/^[gt]pus?$/i.test(resource)) return `Did you mean "${meant}"?`;
  return 'Use cpu, memory, ephemeral-storage, hugepages-SIZE, or a name with a domain such as nvidia.com/gpu.';
}

function nameFaults(resource: string, field: Field, { rules, level }: BlockContext): FieldFault[] {
  if (isCpuOrMemory(resource)) return [];
  const details = generalNameFaults(resource, rules);
  if (level === 'container') details.push(...containerNameFaults(resource, rules));
  if (details.length === 0 && level === 'pod' && !isPodLevelResource(resource)) {
    return [
      field.unsupported(resource, ['cpu', 'hugepages-', 'memory'], `Ask for ${resource} in a container instead.`),
    ];
  }
  return details.map((detail) => field.invalid(resourceValue(resource, rules), detail, nameRemedy(resource)));
}

function amountFaults(resource: string, amount: Quantity, field: Field, rules: Rules): FieldFault[] {
  const faults: FieldFault[] = [];
  if (amount.isNegative) {
    faults.push(field.invalid(`${amount}`, 'must be greater than or equal to 0', 'Remove the minus sign.'));
  }
  if (!amount.isWhole && (COUNTED_OBJECTS.test(resource) || isWellFormedExtended(resource, rules))) {
    faults.push(field.invalid(`${amount}`, 'must be an integer', `${resource} is counted in whole units.`));
  }
  return faults;
}

function pageFaults(resource: string, amount: Quantity, field: Field): FieldFault[] {
  if (!isHugepages(resource)) return [];
  const pageBytes = hugepageBytes(resource);
  if (pageBytes !== undefined && amount.value % pageBytes === 0n) return [];
  const remedy = pageBytes
    ? 'Give an amount of memory that is a whole number of pages, not a count of pages.'
    : 'Name the page size, as in hugepages-2Mi or hugepages-1Gi.';
  return [field.invalid(`${amount}`, `${amount} is not positive integer multiple of ${resource}`, remedy)];
}

/** Names the supplier of an amount that the user did not write, since that is what puzzles. */
function suppliedNote(what: string, field: Field): string {
  const { source } = field;
  return source.kind === 'default' ? ` The ${what} is from ${source.by}.` : '';
}

function againstLimit(resource: string, request: Quantity, limit: Quantity | undefined, block: Field): FieldFault[] {
  const isWithin = limit === undefined || request.compare(limit) <= 0;
  if (mayOvercommit(resource) ? isWithin : request.equals(limit)) return [];
  const [requested, limited] = [block.child('requests').key(resource), block.child('limits').key(resource)];
  if (limit === undefined) {
    const remedy = `Add a limit of ${request} for ${resource}.`;
    return [
      block.child('limits').blaming(requested).required('Limit must be set for non overcommitable resources', remedy),
    ];
  }
  const [relation, remedy] = mayOvercommit(resource)
    ? ['less than or equal to', 'Lower the request or raise the limit.']
    : ['equal to', 'Make them equal, or leave the request out.'];
  const notes = suppliedNote('request', requested) + suppliedNote('limit', limited);
  const detail = `must be ${relation} ${resource} limit of ${limit}`;
  return [
    block
      .child('requests')
      .blaming(requested)
      .invalid(`${request}`, detail, remedy + notes),
  ];
}

function claimFaults(claims: readonly string[], field: Field, podClaims: readonly string[]): FieldFault[] {
  const known = podClaims.length === 0 ? ' which is empty' : `: ${[...podClaims].sort().join(', ')}`;
  return claims.flatMap((used, index) => {
    const [claim = ''] = used.split('/');
    if (claim === '') return [field.child(index).required()];
    const detail = `must be one of the names in pod.spec.resourceClaims${known}`;
    return podClaims.includes(claim)
      ? []
      : [field.child(index).notFound(claim, detail, 'Declare it in spec.resourceClaims.')];
  });
}

/** Nearly every block is like this, and none of the rules below can object to it. */
function isOrdinary({ requests, limits, claims }: Resources): boolean {
  let ordinary = claims === undefined;
  const check = (amount: Quantity, resource: string): void => {
    ordinary &&= isCpuOrMemory(resource) && !amount.isNegative && amount.compare(limits.get(resource) ?? amount) <= 0;
  };
  requests.forEach(check);
  limits.forEach(check);
  return ordinary;
}

export function blockFaults(resources: Resources, block: Field, context: BlockContext): FieldFault[] {
  if (isOrdinary(resources)) return [];
  const sideFaults = (side: Side): FieldFault[] =>
    [...resources[side]].flatMap(([resource, amount]) => {
      const field = block.child(side).key(resource);
      return [
        ...nameFaults(resource, field, context),
        ...amountFaults(resource, amount, field, context.rules),
        ...(side === 'requests' ? againstLimit(resource, amount, resources.limits.get(resource), block) : []),
        ...pageFaults(resource, amount, field),
      ];
    });
  const faults = [...sideFaults('limits'), ...sideFaults('requests')];
  const names = [...resources.limits.keys(), ...resources.requests.keys()];
  if (names.some(isHugepages) && !names.some(isCpuOrMemory)) {
    faults.push(
      block.forbidden('HugePages require cpu or memory', 'Add a cpu or memory request beside the huge pages.'),
    );
  }
  return resources.claims
    ? [...faults, ...claimFaults(resources.claims, block.child('claims'), context.podClaims)]
    : faults;
}

/** Requests, and limits of huge pages, must cover the containers' total. */
function coverFaults(spec: PodSpec, resources: Resources, side: Side, block: Field): FieldFault[] {
  const totals = side === 'requests' ? aggregateRequests(spec) : aggregateLimits(spec);
  return [...totals].flatMap(([resource, total]) => {
    const amount = resources[side].get(resource);
    if (!amount || amount.compare(total) >= 0 || (side === 'limits' && !isHugepages(resource))) return [];
    const field = block.child(side).key(resource);
    const remedy = `Raise it to ${total}, or lower the containers' ${side}.${suppliedNote("pod's amount", field)}`;
    return [
      field.invalid(`${amount}`, `must be greater than or equal to aggregate container ${side} of ${total}`, remedy),
    ];
  });
}

/** Only app containers are held to the pod's limits, and each by itself. */
function containerLimitFaults(spec: PodSpec, { limits }: Resources, root: Field): FieldFault[] {
  return spec.containers.flatMap((container, index) =>
    [...container.resources.limits].flatMap(([resource, limit]) => {
      const podLimit = limits.get(resource);
      if (!podLimit || limit.compare(podLimit) <= 0 || isHugepages(resource)) return [];
      const culprit = root.child('containers', index, 'resources', 'limits').key(resource);
      const field = root.child('resources', 'containers', index).key(resource).child('limits').blaming(culprit);
      const remedy = `Lower the container's limit or raise the pod's.${suppliedNote("container's limit", culprit)}`;
      return [field.invalid(`${limit}`, `must be less than or equal to pod limits of ${podLimit}`, remedy)];
    }),
  );
}

export function podLevelFaults(spec: PodSpec, root: Field, rules: Rules): FieldFault[] {
  const { resources } = spec;
  if (!resources) return [];
  const block = root.child('resources');
  if (spec.os === 'windows') {
    return [block.forbidden('may not be set for a windows pod', 'Give the containers their own resources instead.')];
  }
  const noClaims = block
    .child('claims')
    .forbidden('claims may not be set for Resources at pod-level', 'Move them to a container.');
  return [
    ...(resources.claims ? [noClaims] : []),
    ...blockFaults(resources, block, {
      rules,
      level: 'pod',
      podClaims: spec.resourceClaims?.map(({ name }) => name) ?? [],
    }),
    ...coverFaults(spec, resources, 'requests', block),
    ...coverFaults(spec, resources, 'limits', block),
    ...containerLimitFaults(spec, resources, root),
  ];
}
