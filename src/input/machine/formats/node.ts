/** A Node object: totals, the kernel and extended resources, but no topology. */

import { MAX_CPUS } from '../../../model/cpuset.js';
import { refuse } from '../../../model/diagnostic.js';
import { INSTANCE_TYPE_LABEL, type InstanceType } from '../../../model/instance-type.js';
import type { Device, Devices } from '../../../model/machine.js';
import type { Quantity } from '../../../model/quantity.js';
import { amountsOf, hugepageBytes, isExtended, isHugepages, type ResourceList } from '../../../model/resources.js';
import { below, type Source } from '../../../model/source.js';
import { instanceTypeNamed } from '../../../platforms/instance-types/catalogue.js';
import { cloudOf } from '../../../platforms/rules.js';
import type { NodeObject } from '../../../pod/node-object.js';
import { range } from '../../../util/numbers.js';
import { NO_LABELS } from '../../manifests/fields.js';
import { metadata } from '../../manifests/metadata.js';
import { readNodeObject } from '../../manifests/node-object.js';
import { decode } from '../../text/decode.js';
import type { Document } from '../../text/documents.js';
import { documentAt } from '../../text/documents.js';
import { optional } from '../../text/schemas.js';
import { type Facts, MAX_BYTES } from '../description.js';
import { kernelOf } from './values.js';

/** More than this are not devices but a count of something else, such as millicores, which `allocatable` carries. */
const MAX_DEVICES = 4096;
const MAX_RESOURCES = 256;

function amountOf(capacity: ResourceList, resource: string, max: number, at: Source): number | undefined {
  const amount = capacity.get(resource);
  if (amount === undefined) return undefined;
  if (amount.isNegative || amount.value > max || (resource === 'cpu' && !(amount.isWhole && amount.isPositive))) {
    const remedy = `It must be a whole number, at most ${max}.`;
    refuse(`a capacity of ${amount} for ${resource} is not supported`, { at: below(at, resource), remedy });
  }
  return Number(amount.value);
}

function hugepagesOf(capacity: ResourceList, at: Source): Map<number, number> {
  const pools = [...capacity.keys()].filter(isHugepages).map((resource): [number, number] => {
    const pageBytes = Number(hugepageBytes(resource));
    const count = (amountOf(capacity, resource, MAX_BYTES, at) ?? 0) / pageBytes;
    if (!Number.isInteger(count) || pageBytes % 1024 !== 0) {
      const remedy = 'Write a multiple of the page size, as in hugepages-2Mi: 256Mi.';
      refuse(`${resource} is not a whole number of pages`, { at: below(at, resource), remedy });
    }
    return [pageBytes, count];
  });
  return new Map(pools);
}

const isCounted = ([resource, amount]: [string, Quantity]): boolean =>
  isExtended(resource) && amount.value > MAX_DEVICES;

function devicesOf(capacity: ResourceList): Devices {
  const devices = new Map<string, Device[]>();
  for (const [resource, amount] of capacity) {
    if (!isExtended(resource) || !amount.isPositive || isCounted([resource, amount])) continue;
    const name = resource.slice(resource.indexOf('/') + 1);
    devices.set(
      resource,
      range(Number(amount.value)).map((i) => ({ id: `${name}${i}`, numa: [] })),
    );
  }
  return devices;
}

/** Distributions put their own names in the label, and other clouds those of types that are not known. */
function instanceTypeOf({ labels }: NodeObject): InstanceType | undefined {
  const name = labels.get(INSTANCE_TYPE_LABEL) ?? labels.get('beta.kubernetes.io/instance-type');
  return name ? instanceTypeNamed(name) : undefined;
}

export function factsOfNode(node: NodeObject): Facts {
  const { capacity, allocatable, info: nodeInfo = {}, source } = node;
  const at = below(source, 'status', 'capacity');
  if (nodeInfo.operatingSystem === 'windows') {
    const where = below(source, 'status', 'nodeInfo', 'operatingSystem');
    refuse('this is a Windows node, which has no cgroups', { at: where, remedy: 'Give a Linux node.' });
  }
  if (capacity.size > MAX_RESOURCES) refuse(`it has more than the ${MAX_RESOURCES} resources supported`, { at });
  const hugepages = hugepagesOf(capacity, at);
  const swap = new Map(nodeInfo.swap?.capacity && [['capacity', nodeInfo.swap.capacity]]);
  const offered = new Map([...[...capacity].filter(isCounted), ...(allocatable ?? [])]);
  return {
    cpuCount: amountOf(capacity, 'cpu', MAX_CPUS, at),
    memory: amountOf(capacity, 'memory', MAX_BYTES, at),
    disk: amountOf(capacity, 'ephemeral-storage', MAX_BYTES, at),
    swap: amountOf(swap, 'capacity', MAX_BYTES, below(source, 'status', 'nodeInfo', 'swap')),
    ...(hugepages.size > 0 && { hugepages, listsPageSizes: true }),
    architecture: nodeInfo.architecture || undefined,
    kernel: kernelOf(nodeInfo.kernelVersion),
    // An unhealthy device is in the capacity alone.
    devices: devicesOf(new Map([...capacity, ...(allocatable ?? [])])),
    allocatable: offered.size > 0 ? amountsOf(offered) : undefined,
    listsDevices: true,
    node,
    instance: instanceTypeOf(node),
    cloud: cloudOf(node),
  };
}

export function readNode(document: Document): Facts {
  const { source } = document;
  const { name = '', labels = NO_LABELS } = decode(optional(metadata), documentAt(document, 'metadata')) ?? {};
  const node = readNodeObject(document, { name, labels, source });
  if (node.capacity.size > 0) return factsOfNode(node);
  return refuse('this Node has no status.capacity', {
    at: below(source, 'status', 'capacity'),
    remedy: 'Give all of `kubectl get node NAME -o yaml`.',
  });
}
