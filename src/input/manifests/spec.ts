/** A pod's `spec`. Only what cannot be decoded is an error here; what is invalid is for the API server to say. */
import * as z from 'zod';
import { InputError } from '../../model/diagnostic.js';
import { NO_RESOURCES } from '../../model/resources.js';
import type { Source } from '../../model/source.js';
import type { PodClaim } from '../../pod/devices.js';
import type { Container, PodSpec, Resources, Volume } from '../../pod/pod.js';
import { WRITTEN } from '../../pod/pod.js';
import { reject, tryDecodePresent } from '../text/decode.js';
import type { Document } from '../text/documents.js';
import { MAX_CONTAINERS } from '../text/limits.js';
import { fromText, optional, quantity, resourceList } from '../text/schemas.js';
import {
  amounts,
  claimList,
  labels,
  listOf,
  maybeFlag,
  maybeInteger,
  maybeText,
  NO_LABELS,
  NONE,
  nameList,
  orElse,
  textOrEmpty,
} from './fields.js';
import type { Notes } from './notes.js';
import { asValidName, isPlaceholder, withoutPlaceholder } from './placeholders.js';
import { affinity, spreadConstraint, tolerations } from './scheduling.js';
import { warnOfSpec } from './spec-warnings.js';
import { ANY_VOLUME, diskOf, IN_TREE_SOURCES, volumeClaimSpec } from './storage-objects.js';
import { strayKeysOfSpec } from './stray-keys.js';

const NOTHING: Resources = { requests: NO_RESOURCES, limits: NO_RESOURCES };

export const resourcesOf = (list: typeof amounts): z.ZodType<Resources> =>
  z.strictObject({ requests: list, limits: list, claims: optional(claimList) });

const resources: z.ZodType<Resources> = resourcesOf(amounts);

export const resizePolicyEntry = z.strictObject({ resourceName: textOrEmpty, restartPolicy: textOrEmpty });

const port = z.object({
  containerPort: orElse(z.int(), 0),
  hostPort: maybeInteger,
  hostIP: maybeText,
  protocol: maybeText,
});

const container = z.object({
  name: textOrEmpty,
  image: maybeText,
  resources: resources.nullish(),
  restartPolicy: maybeText,
  resizePolicy: z.array(resizePolicyEntry).nullish(),
  ports: z.array(port).nullish(),
});
type StatedContainer = z.output<typeof container>;

const containers = z.array(container).max(MAX_CONTAINERS).nullish();

/** The name of another object. A placeholder becomes what it does in that object's metadata. */
const reference = optional(fromText((name) => (isPlaceholder(name) ? asValidName(name) : name)));

const volume: z.ZodType<Volume> = z
  .looseObject({
    name: textOrEmpty,
    emptyDir: optional(z.object({ medium: maybeText, sizeLimit: optional(quantity) })),
    persistentVolumeClaim: optional(z.object({ claimName: reference })),
    ephemeral: optional(z.object({ volumeClaimTemplate: optional(z.object({ spec: optional(volumeClaimSpec) })) })),
    ...IN_TREE_SOURCES,
  })
  .transform((stated) => {
    const { name, emptyDir, persistentVolumeClaim, ephemeral } = stated;
    if (persistentVolumeClaim)
      return { name, type: 'persistentVolumeClaim', claimName: persistentVolumeClaim.claimName };
    if (ephemeral) return { name, type: 'ephemeral', template: ephemeral.volumeClaimTemplate?.spec ?? ANY_VOLUME };
    // A volume without a source is an emptyDir.
    const type = Object.keys(stated).find((key) => key !== 'name' && stated[key] != null) ?? 'emptyDir';
    const disk = diskOf(stated);
    if (type !== 'emptyDir') return disk ? { name, type, disk } : { name, type };
    return { name, type, emptyDir: { inMemory: emptyDir?.medium === 'Memory', sizeLimit: emptyDir?.sizeLimit } };
  });

/** Up to 1.30 the two names lie in `source`. */
const podClaim: z.ZodType<PodClaim> = z.lazy(() => {
  const names = z.strictObject({ resourceClaimName: reference, resourceClaimTemplateName: reference });
  return names.extend({ name: textOrEmpty, source: optional(names) }).transform(({ source, ...own }, context) => {
    const claim = { ...source, ...own };
    if ((claim.resourceClaimName === undefined) !== (claim.resourceClaimTemplateName === undefined)) return claim;
    const remedy = 'Give exactly one of resourceClaimName and resourceClaimTemplateName.';
    return reject(context, 'this does not name one claim or template', remedy);
  });
});

export const SPEC_FIELDS = {
  initContainers: containers,
  containers,
  resources: optional(resources),
  overhead: optional(resourceList),
  runtimeClassName: maybeText,
  priorityClassName: maybeText,
  priority: maybeInteger,
  preemptionPolicy: maybeText,
  restartPolicy: maybeText,
  terminationGracePeriodSeconds: maybeInteger,
  activeDeadlineSeconds: maybeInteger,
  os: optional(z.object({ name: textOrEmpty })),
  hostNetwork: maybeFlag,
  hostIPC: maybeFlag,
  shareProcessNamespace: maybeFlag,
  securityContext: optional(z.object({ sysctls: optional(nameList) })),
  volumes: z.lazy(() => listOf(volume)),
  nodeSelector: labels,
  affinity: optional(affinity),
  tolerations: z.lazy(() => tolerations),
  topologySpreadConstraints: listOf(spreadConstraint),
  schedulerName: maybeText,
  schedulingGates: optional(nameList),
  resourceClaims: optional(z.array(podClaim)),
};

/** An operator fills in what its template leaves out, such as a container's name or image. */
export type Author = 'user' | 'operator';

function containersOf(
  stated: readonly StatedContainer[],
  list: 'initContainers' | 'containers',
  spec: Source,
  author: Author,
  notes: Notes,
): Container[] {
  return stated.map(({ name, image, resources, restartPolicy, resizePolicy, ports }, index) => {
    const initRole = restartPolicy === 'Always' ? 'sidecar' : 'init';
    const standIn = author === 'operator' ? `${list === 'containers' ? 'container' : 'init'}-${index}` : '';
    return {
      name: withoutPlaceholder(name, notes, spec, list, index, 'name') || standIn,
      role: list === 'containers' ? 'app' : initRole,
      lacksImage: !image && author === 'user' && !isPlaceholder(name),
      resources: resources ?? NOTHING,
      restartPolicy,
      resizePolicy: resizePolicy ?? NONE,
      ports: ports ?? NONE,
    };
  });
}

export function readSpec(document: Document, author: Author, notes: Notes): PodSpec {
  const decoded = tryDecodePresent(SPEC_FIELDS, document);
  const strays = strayKeysOfSpec(document);
  if (decoded.problems || strays.length > 0) throw new InputError([...strays, ...(decoded.problems ?? [])]);
  const { source } = document;
  const stated = decoded.value;
  const spec: PodSpec = {
    initContainers: containersOf(stated.initContainers ?? NONE, 'initContainers', source, author, notes),
    containers: containersOf(stated.containers ?? NONE, 'containers', source, author, notes),
    resources: stated.resources,
    overhead: stated.overhead,
    runtimeClassName: stated.runtimeClassName || undefined,
    priorityClassName: stated.priorityClassName || undefined,
    priority: stated.priority,
    preemptionPolicy: stated.preemptionPolicy,
    restartPolicy: stated.restartPolicy,
    terminationGracePeriodSeconds: stated.terminationGracePeriodSeconds,
    activeDeadlineSeconds: stated.activeDeadlineSeconds,
    os: stated.os?.name,
    hostNetwork: stated.hostNetwork,
    hostIPC: stated.hostIPC,
    shareProcessNamespace: stated.shareProcessNamespace,
    sysctls: stated.securityContext?.sysctls,
    volumes: (stated.volumes ?? NONE).map((entry, index) =>
      isPlaceholder(entry.name)
        ? { ...entry, name: withoutPlaceholder(entry.name, notes, source, 'volumes', index, 'name') }
        : entry,
    ),
    nodeSelector: stated.nodeSelector ?? NO_LABELS,
    affinity: stated.affinity,
    tolerations: stated.tolerations ?? NONE,
    topologySpreadConstraints: stated.topologySpreadConstraints ?? NONE,
    schedulerName: stated.schedulerName,
    schedulingGates: stated.schedulingGates,
    resourceClaims: stated.resourceClaims,
    source,
    [WRITTEN]: document.value,
  };
  warnOfSpec(spec, notes);
  return spec;
}
