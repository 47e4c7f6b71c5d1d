/** A snapshot in the making. Each object is pruned as it arrives, and what cannot be read is noted. */

import { readObjects } from '../input/manifests/objects.js';
import { ALL_PODS, type ClusterScope, KUBELETS, printSnapshot, type Unread } from '../input/own/cluster-snapshot.js';
import { prunedObjects } from '../input/prune/objects.js';
import { prunedReport } from '../input/prune/reports.js';
import { documentOfScrape } from '../input/reports/read.js';
import { type Document, documentOf } from '../input/text/documents.js';
import { InputError } from '../model/diagnostic.js';
import { SNAPSHOT_NAME } from '../model/source.js';
import type { Pod } from '../pod/pod.js';
import { obtain } from '../util/memo.js';
import { byKey, isMap } from '../util/values.js';
import { type Client, Refusal } from './client.js';
import { apiVersionOf, discover, EVENTS, NODES, PODS, pathOf, type Resource } from './discovery.js';
import { needOf, type Purpose } from './needs.js';

export interface Item {
  readonly kind: string;
  readonly apiVersion: string;
  readonly metadata?: { readonly namespace?: string; readonly name?: string };
  /** These are an event's. */
  readonly reason?: string;
  readonly lastTimestamp?: string;
  readonly involvedObject?: { readonly namespace?: string; readonly name?: string };
}

const TOPOLOGIES: Resource = {
  kind: 'NodeResourceTopology',
  group: 'topology.node.k8s.io',
  version: 'v1alpha2',
  plural: 'noderesourcetopologies',
  isNamespaced: false,
};

export type KubeletPage = 'configz' | 'metrics' | 'metrics/cadvisor';

const nameOf = ({ plural, group }: Resource): string => (group ? `${plural}.${group}` : plural);
const keyOf = ({ kind, apiVersion, metadata }: Item): string =>
  `${kind} ${apiVersion} ${metadata?.namespace ?? ''}/${metadata?.name}`;
const inOrder = <Value>(map: ReadonlyMap<string, Value>): Value[] => [...map].sort(byKey).map(([, value]) => value);

/** The items of a list have no kind of their own. */
function prunedItem(resource: Resource, item: unknown): Item[] {
  const value = { ...(isMap(item) && item), kind: resource.kind, apiVersion: apiVersionOf(resource) };
  return prunedObjects(documentOf(value, SNAPSHOT_NAME)) as Item[];
}

export const podsOf = (items: readonly Item[]): Pod[] =>
  readObjects([documentOf(items, SNAPSHOT_NAME)], []).workloads.map(({ template }) => template);

export class Gathering {
  private readonly objects = new Map<string, Item>();
  private readonly events = new Map<string, Item>();
  private readonly reports = new Map<string, unknown>();
  private readonly unread = new Map<string, Unread>();
  private readonly lists = new Map<string, Promise<Item[]>>();
  private readonly covers = new Set<string>();
  private served: Promise<Resource[]> | undefined;

  constructor(private readonly client: Client) {}

  /** Each list is fetched once. Throws a Refusal. */
  list(resource: Resource, namespace?: string, selector?: string): Promise<Item[]> {
    const path = pathOf(resource, namespace);
    return obtain(this.lists, `${path}?${selector}`, () =>
      this.client.list(path, selector, (items) => items.flatMap((item) => this.pruned(resource, item))),
    );
  }

  /** Empty if there is none of that name. Throws a Refusal. */
  async get(resource: Resource, namespace: string | undefined, name: string): Promise<Item[]> {
    try {
      return prunedItem(resource, await this.client.object(pathOf(resource, namespace, name)));
    } catch (error) {
      if (error instanceof Refusal && error.code === 404) return [];
      throw error;
    }
  }

  keep(items: readonly Item[] = []): void {
    for (const item of items) {
      if (item.kind === EVENTS.kind) this.events.set(JSON.stringify(item), item);
      else this.objects.set(keyOf(item), item);
    }
  }

  /** Undefined, and noted, if the server refuses it. */
  async tried<Result>(what: string, decides: boolean, read: Promise<Result>): Promise<Result | undefined> {
    try {
      return await read;
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      this.unread.set(what, { what, why: error.why, decides: decides || this.unread.get(what)?.decides === true });
      return undefined;
    }
  }

  /** The Node and all its pods. Returns whether there may be such a node. */
  async node(name: string): Promise<boolean> {
    const [node, pods] = await Promise.all([
      this.tried('nodes', true, this.get(NODES, undefined, name)),
      this.tried(ALL_PODS, true, this.list(PODS, undefined, `spec.nodeName=${name}`)),
    ]);
    this.keep(node);
    this.keep(pods);
    return node?.length !== 0 || Boolean(pods?.length);
  }

  /** What its kubelet says, and its NodeResourceTopology where the cluster has those. */
  async kubelet(node: string, pages: readonly KubeletPage[]): Promise<void> {
    const report = async (part: string, read: () => Promise<Document>): Promise<void> => {
      try {
        this.reports.set(`${node} ${part}`, prunedReport(await read(), node));
      } catch (error) {
        if (!(error instanceof InputError)) throw error;
        // A fault in the reply has a place there, and a failure to log in has none.
        if (!(error instanceof Refusal) && !error.problems[0]?.location) throw error;
        const why = error instanceof Refusal ? error.why : (error.problems[0]?.message ?? '');
        if (part === TOPOLOGIES.plural && why.startsWith('404')) return;
        const what = part === TOPOLOGIES.plural ? nameOf(TOPOLOGIES) : KUBELETS;
        if (why <= (this.unread.get(what)?.why ?? why)) this.unread.set(what, { what, why, decides: false });
      }
    };
    const topologies = (pages.includes('configz') ? await this.resources() : [])?.find(
      (one) => nameOf(one) === nameOf(TOPOLOGIES),
    );
    await Promise.all([
      ...pages.map((page) =>
        report(page, async () => {
          const path = `${pathOf(NODES, undefined, node)}/proxy/${page}`;
          if (page !== 'configz') {
            const text = await this.client.text(path, { accept: 'text/plain,*/*', isProxied: true });
            return documentOfScrape({ name: path, text });
          }
          const { kubeletconfig } = await this.client.object(path, { isProxied: true });
          if (!isMap(kubeletconfig)) throw new Refusal(200, 'the reply has no settings', path);
          return documentOf({ kubeletconfig }, path);
        }),
      ),
      topologies &&
        report(TOPOLOGIES.plural, async () => {
          const path = pathOf(topologies, undefined, node);
          return documentOf({ topology: await this.client.object(path) }, path);
        }),
    ]);
  }

  /** All that bears on pods beside other pods and Nodes. `namespaces` is undefined for all of them. */
  async surroundings(purpose: Purpose, namespaces: readonly (string | undefined)[]): Promise<void> {
    const isOpen = purpose.hasWorkloads || purpose.arriving.length > 0;
    const served = await this.resources(isOpen);
    if (isOpen) for (const namespace of namespaces) this.covers.add(namespace ?? '*');
    const lists = (served ?? []).flatMap((resource) => {
      const need = needOf(resource, purpose);
      if (!need) return [];
      return (need.isLocal && resource.isNamespaced ? namespaces : [undefined]).map((namespace) =>
        this.tried(
          `${nameOf(resource)}${namespace ? ` in ${namespace}` : ''}`,
          need.decides,
          this.list(resource, namespace),
        ),
      );
    });
    for (const items of await Promise.all(lists)) this.keep(items);
  }

  /** A pod of each controller that is kept. */
  templates(): Pod[] {
    return podsOf([...this.objects.values()].filter(({ kind }) => kind !== PODS.kind && kind !== NODES.kind));
  }

  /** Only a kubelet with a resource manager at work turns away a pod for the shape of its machine. */
  pins(node: string): boolean {
    const { kubeletconfig = {} } = (this.reports.get(`${node} configz`) ?? {}) as { kubeletconfig?: object };
    return Object.entries(kubeletconfig).some(
      ([field, value]) => field.endsWith('ManagerPolicy') && !/^none$/i.test(value),
    );
  }

  /** In an order that does not depend on which reply came first. */
  print(scope: ClusterScope): string {
    const items = [...inOrder(this.objects), ...inOrder(this.events)];
    return printSnapshot(
      { ...scope, covers: [...this.covers].sort(), unread: inOrder(this.unread) },
      inOrder(this.reports),
      items,
    );
  }

  private resources(decides: boolean = false): Promise<Resource[] | undefined> {
    this.served ??= discover(this.client);
    return this.tried('the list of resources', decides, this.served);
  }

  /** One object of a list that cannot be read does not spoil the rest. */
  private pruned(resource: Resource, item: unknown): Item[] {
    try {
      return prunedItem(resource, item);
    } catch (error) {
      if (!(error instanceof InputError)) throw error;
      const { namespace, name } = (item as Item | null)?.metadata ?? {};
      const what = `${resource.kind} ${namespace ? `${namespace}/` : ''}${name ?? 'without a name'}`;
      this.unread.set(what, { what, why: error.problems[0]?.message ?? '', decides: resource !== EVENTS });
      return [];
    }
  }
}
