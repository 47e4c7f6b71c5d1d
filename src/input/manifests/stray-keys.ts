/**
 * Fields that cgplan does not read are ignored, so that manifests for newer versions still work. A slip in a field that
 * it does read would then change the answer silently. These checks catch such slips, as kubectl's validation would.
 */
import { type Problem, problem } from '../../model/diagnostic.js';
import { below, type FieldPath } from '../../model/source.js';
import { nearest } from '../../model/suggest.js';
import { isMap, quote } from '../../util/values.js';
import { type Document, documentAt } from '../text/documents.js';

interface Fields {
  /** Those that change the answer. */
  readonly read: readonly string[];
  /** All that are valid here, so that none is taken for a slip. */
  readonly known: ReadonlySet<string>;
}

function fields(read: string, others: string): Fields {
  return { read: read.split(' '), known: new Set(`${read} ${others}`.split(/\s+/)) };
}

const CONTAINER = fields(
  'resources resizePolicy restartPolicy ports',
  `name image command args workingDir env envFrom restartPolicyRules volumeMounts volumeDevices livenessProbe readinessProbe
   startupProbe lifecycle terminationMessagePath terminationMessagePolicy imagePullPolicy securityContext stdin stdinOnce tty`,
);

const POD_SPEC = fields(
  'containers initContainers resources overhead runtimeClassName priorityClassName nodeSelector affinity tolerations topologySpreadConstraints volumes hostNetwork nodeName restartPolicy',
  `ephemeralContainers terminationGracePeriodSeconds activeDeadlineSeconds dnsPolicy dnsConfig serviceAccountName serviceAccount
   automountServiceAccountToken hostPID hostIPC hostUsers shareProcessNamespace securityContext imagePullSecrets hostname
   hostnameOverride subdomain schedulerName hostAliases priority preemptionPolicy readinessGates enableServiceLinks
   setHostnameAsFQDN os schedulingGates resourceClaims`,
);

/** Around a pod's spec: an object, a workload's spec, a template. */
const WRAPPER = fields('replicas parallelism', 'apiVersion kind metadata spec status template selector');

const SIDES = ['requests', 'limits'];

function remedyFor(key: string, { read }: Fields): string | undefined {
  if (key === 'resources')
    return 'Move it into a container, level with "image", or into the pod\'s spec, level with "containers".';
  const side = nearest(key, SIDES);
  if (side !== undefined) return `Did you mean "resources.${side}"? Indent it below "resources:" in a container.`;
  if (key === 'cpu' || key === 'memory')
    return `Did you mean "resources.requests.${key}" or "resources.limits.${key}"?`;
  const meant = nearest(key, [...read, 'resources']);
  return meant === undefined ? undefined : `Did you mean "${meant}"?`;
}

function strayProblem({ source }: Document, path: FieldPath, remedy: string): Problem {
  return problem(`unknown field ${quote(`${path.at(-1)}`)}`, { at: below(source, ...path), remedy });
}

function checkKeys(value: unknown, known: Fields, document: Document, path: FieldPath, problems: Problem[]): void {
  if (!isMap(value)) return;
  for (const key in value) {
    const remedy = known.known.has(key) ? undefined : remedyFor(key, known);
    if (remedy !== undefined) problems.push(strayProblem(document, [...path, key], remedy));
  }
}

/** Indented too far, `resources` joins the field above it: `securityContext`, a probe, or the last port or mount. */
function checkIndentation(
  container: Record<string, unknown>,
  spec: Document,
  path: FieldPath,
  problems: Problem[],
): void {
  for (const key in container) {
    const value = container[key];
    const holder = Array.isArray(value) ? value.at(-1) : value;
    if (!isMap(holder) || !Object.hasOwn(holder, 'resources')) continue;
    const place = Array.isArray(value) ? [key, value.length - 1] : [key];
    const remedy = `Did you mean the container's "resources"? Indent it level with "${key}".`;
    problems.push(strayProblem(spec, [...path, ...place, 'resources'], remedy));
  }
}

function checkContainers(containers: unknown, list: string, spec: Document, problems: Problem[]): void {
  if (!Array.isArray(containers)) return;
  containers.forEach((container, index) => {
    checkKeys(container, CONTAINER, spec, [list, index], problems);
    if (isMap(container) && container.resources === undefined)
      checkIndentation(container, spec, [list, index], problems);
  });
}

export function strayKeysOfSpec(spec: Document): Problem[] {
  const problems: Problem[] = [];
  if (!isMap(spec.value)) return problems;
  checkKeys(spec.value, POD_SPEC, spec, [], problems);
  checkContainers(spec.value.initContainers, 'initContainers', spec, problems);
  checkContainers(spec.value.containers, 'containers', spec, problems);
  return problems;
}

/** Checks an object of a built-in kind, and each map on the way from it to `template`, which holds the pod's spec. */
export function strayKeysAround(object: Document, template: FieldPath): Problem[] {
  const problems: Problem[] = [];
  for (let depth = 0; depth <= template.length; depth++) {
    const path = template.slice(0, depth);
    checkKeys(depth === 0 ? object.value : documentAt(object, ...path).value, WRAPPER, object, path, problems);
  }
  return problems;
}
