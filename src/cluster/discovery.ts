/** Which kinds a cluster serves, and where. */
import * as z from 'zod';
import { type Client, Refusal } from './client.js';

export interface Resource {
  readonly kind: string;
  readonly group: string;
  readonly version: string;
  readonly plural: string;
  readonly isNamespaced: boolean;
}

const core = (kind: string, isNamespaced: boolean): Resource => ({
  kind,
  group: '',
  version: 'v1',
  plural: `${kind.toLowerCase()}s`,
  isNamespaced,
});
export const [PODS, NODES, EVENTS]: [Resource, Resource, Resource] = [
  core('Pod', true),
  core('Node', false),
  core('Event', true),
];

export const apiVersionOf = ({ group, version }: Resource): string => (group ? `${group}/${version}` : version);

export const pathOf = (resource: Resource, namespace?: string, name?: string): string =>
  [
    resource.group ? '/apis' : '/api',
    apiVersionOf(resource),
    ...(namespace !== undefined && resource.isNamespaced ? ['namespaces', encodeURIComponent(namespace)] : []),
    resource.plural,
    ...(name === undefined ? [] : [encodeURIComponent(name)]),
  ].join('/');

/** Every release from 1.30 on lists all its resources in one reply, each group's preferred version first. */
const AGGREGATED = 'application/json;g=apidiscovery.k8s.io;v=v2;as=APIGroupDiscoveryList,application/json';

const word = z.string().regex(/^[a-z\d][a-z\d.-]*$/);
const resource = z.object({
  resource: word,
  responseKind: z.object({ kind: z.string() }).nullish(),
  scope: z.string(),
  verbs: z.array(z.string()).nullish(),
});
const groupList = z.object({
  items: z.array(
    z.object({
      metadata: z.object({ name: word.optional() }),
      versions: z
        .array(
          z.object({
            version: word,
            freshness: z.string().nullish(),
            resources: z.array(resource.nullable().catch(null)).nullish(),
          }),
        )
        .nullish(),
    }),
  ),
});

/** The one kind that is read and that an aggregated API serves. While that is down, discovery can leave its kinds out. */
const DEPLOYMENT_CONFIGS: Resource = { ...core('DeploymentConfig', true), group: 'apps.openshift.io' };

/** Each kind that can be listed, in the most preferred version that has it. */
export async function discover(client: Client): Promise<Resource[]> {
  const replies = ['/api', '/apis'].map(async (path) => {
    const { data } = groupList.safeParse(await client.object(path, { accept: AGGREGATED }));
    if (!data) throw new Refusal(406, 'the server does not list its resources as Kubernetes 1.30 and later do', path);
    return data.items;
  });
  const found = new Map<string, Resource>();
  for (const {
    metadata: { name: group = '' },
    versions,
  } of (await Promise.all(replies)).flat()) {
    for (const { version, freshness, resources } of versions ?? []) {
      if (freshness === 'Stale' && group === DEPLOYMENT_CONFIGS.group)
        found.set(`${DEPLOYMENT_CONFIGS.kind}.${group}`, DEPLOYMENT_CONFIGS);
      for (const one of resources ?? []) {
        const kind = one?.responseKind?.kind;
        if (!kind || !one.verbs?.includes('list') || found.has(`${kind}.${group}`)) continue;
        found.set(`${kind}.${group}`, {
          kind,
          group,
          version,
          plural: one.resource,
          isNamespaced: one.scope === 'Namespaced',
        });
      }
    }
  }
  return [...found.values()];
}
