/** A JSON patch, as `kubectl patch --type json` sends it. What it does depends on the pod that it meets. */
import * as z from 'zod';
import { refuse } from '../../model/diagnostic.js';
import { printResources } from '../../model/resources.js';
import { below, type Source } from '../../model/source.js';
import type { Container, PodSpec, Resources } from '../../pod/pod.js';
import { canonical, isMap, quote } from '../../util/values.js';
import { decode } from '../text/decode.js';
import type { Document } from '../text/documents.js';

/** The API server's own limit. */
const MAX_OPERATIONS = 10_000;

const operations = z.lazy(() => {
  const pointer = z.string().regex(/^\/.*$/, 'expected a path such as "/spec/containers/0/resources/limits/cpu"');
  const op = z.enum(['add', 'remove', 'replace', 'copy', 'move', 'test']);
  return z
    .array(z.object({ op, path: pointer, from: pointer.optional(), value: z.unknown().optional() }))
    .max(MAX_OPERATIONS);
});

type Operation = z.output<typeof operations>[number];
type Tree = Record<string, unknown>;

/** What the `resize` subresource keeps. It discards any other change. */
const KEPT =
  /^\/spec\/(?:resources(?:\/|$)|(?:initC|c)ontainers(?:\/[^/]+)?(?:$|\/(?:name|resources|resizePolicy)(?:\/|$)))/;

const resourcesTree = ({ requests, limits, claims }: Resources): Tree => ({
  ...(requests.size > 0 && { requests: printResources(requests) }),
  ...(limits.size > 0 && { limits: printResources(limits) }),
  ...(claims && { claims: claims.map((name) => ({ name })) }),
});

const containerTree = ({ name, resources, resizePolicy }: Container): Tree => ({
  name,
  resources: resourcesTree(resources),
  ...(resizePolicy.length > 0 && { resizePolicy: structuredClone(resizePolicy) }),
});

const own = (holder: unknown, key: string): unknown =>
  typeof holder === 'object' && holder !== null && Object.hasOwn(holder, key) ? (holder as Tree)[key] : undefined;

function apply(pod: Tree, { op, path, from = '', value }: Operation, at: Source): void {
  const fail = (pointer: string): never =>
    refuse(`the pod has nothing at ${quote(pointer)}`, {
      at: below(at, pointer === path ? 'path' : 'from'),
      remedy: 'Containers count from 0. To give one its first limits, add "…/resources/limits" as a whole.',
    });
  const find = (pointer: string): [holder: object, key: string] => {
    const keys = pointer.split('/').map((key) => key.replaceAll('~1', '/').replaceAll('~0', '~'));
    const holder = keys.slice(1, -1).reduce<unknown>(own, pod);
    return typeof holder === 'object' && holder !== null ? [holder, keys.at(-1) ?? ''] : fail(pointer);
  };
  const remove = (pointer: string): void => {
    const [holder, key] = find(pointer);
    if (own(holder, key) === undefined || key === 'length') fail(pointer);
    if (Array.isArray(holder)) holder.splice(Number(key), 1);
    else Reflect.deleteProperty(holder, key);
  };
  const put = (part: unknown): void => {
    const [holder, key] = find(path);
    // The API server's library lets `replace` add a key to a map.
    if (!Array.isArray(holder))
      Object.defineProperty(holder, key, { value: part, enumerable: true, configurable: true, writable: true });
    else if (op !== 'replace' && key === '-') holder.push(part);
    else if (!/^\d+$/.test(key) || Number(key) + Number(op === 'replace') > holder.length) fail(path);
    else holder.splice(Number(key), Number(op === 'replace'), part);
  };
  if (op === 'remove') remove(path);
  else if (op === 'add' || op === 'replace') put(structuredClone(value));
  else if (op === 'test') {
    if (canonical(own(...find(path))) !== canonical(value))
      refuse(`the test of ${quote(path)} fails`, { at, remedy: 'Correct its value, or remove the test.' });
  } else {
    const part = own(...find(from)) ?? fail(from);
    // A copy into itself would double the pod at each step.
    if (path.startsWith(`${from}/`)) refuse('a part cannot be put inside itself', { at });
    if (op === 'move') remove(from);
    put(structuredClone(part));
  }
}

/** A strategic merge patch that makes these resources whatever they were. */
const replacing = (resources: unknown): unknown =>
  isMap(resources) ? { ...resources, $patch: 'replace' } : (resources ?? null);

/** Throws on a patch of the wrong shape. The function gives the strategic merge patch with the same effect, or throws. */
export function readOperations(document: Document): (spec: PodSpec) => unknown {
  const stated = decode(operations, document);
  for (const [index, { op, path, value }] of stated.entries()) {
    const at = below(document.source, index);
    if (!/^\/(?:spec|metadata|status)\//.test(path) || path.startsWith('/spec/template/')) {
      refuse(`${quote(path)} is not a path in a pod, and only a pod can be resized`, {
        at: below(at, 'path'),
        remedy: 'Write it like "/spec/containers/0/resources/limits/cpu".',
      });
    }
    if (value === undefined && ['add', 'replace', 'test'].includes(op))
      refuse(`this ${op} has no "value"`, { at, remedy: 'Add it.' });
    if (/^\/spec\/(?:initC|c)ontainers\/[^/]+\/(?:resource|limits|requests)(?:\/|$)/.test(path))
      refuse(`a container has no field at ${quote(path)}`, { at, remedy: 'Its amounts are below "resources".' });
  }
  return ({ initContainers, containers, resources }) => {
    const spec: Tree = {
      initContainers: initContainers.map(containerTree),
      containers: containers.map(containerTree),
      ...(resources && { resources: resourcesTree(resources) }),
    };
    const before = canonical(spec.resources);
    for (const [index, operation] of stated.entries())
      if (KEPT.test(operation.path)) apply({ spec }, operation, below(document.source, index));
    const listOf = (list: unknown): unknown =>
      Array.isArray(list)
        ? [
            { $patch: 'replace' },
            ...list.map((one) => (isMap(one) ? { ...one, resources: replacing(one.resources) } : one)),
          ]
        : (list ?? null);
    return {
      spec: {
        initContainers: listOf(spec.initContainers),
        containers: listOf(spec.containers),
        ...(canonical(spec.resources) !== before && { resources: replacing(spec.resources) }),
      },
    };
  };
}
