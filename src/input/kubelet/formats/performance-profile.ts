/** OpenShift's PerformanceProfile, which sets the kubelet up, tunes the machine and makes a RuntimeClass. */
import * as z from 'zod';
import { CpuSet } from '../../../model/cpuset.js';
import { InputError, refuse, type Warning, warning } from '../../../model/diagnostic.js';
import type { Machine } from '../../../model/machine.js';
import { below, type Source } from '../../../model/source.js';
import type { Pages, PerformanceProfile } from '../../../platforms/openshift/options.js';
import { settingsOfProfile } from '../../../platforms/openshift/profile.js';
import { tunedBy } from '../../../platforms/openshift/tuning.js';
import { OPENSHIFT } from '../../../platforms/openshift/worker.js';
import { MIXED_CPUS } from '../../../pod/openshift.js';
import { isMap, jsonOf, scalarText } from '../../../util/values.js';
import { guessFields } from '../../machine/guesses.js';
import { labels, listOf, maybeFlag, orElse, texts } from '../../manifests/fields.js';
import { fieldsNamed, kept, whole } from '../../prune/shape.js';
import { decode } from '../../text/decode.js';
import { type Document, documentAt, parseDocuments } from '../../text/documents.js';
import { cpuList, optional, text } from '../../text/schemas.js';
import { valueAt } from '../configuration.js';
import { Draft, type SettingEdit, statedEdit } from '../edits.js';
import type { Field } from '../fields.js';
import type { KubeletLayer } from '../merge.js';
import type { SettingsFormat } from './format.js';
import { editsOverWorker } from './openshift-config.js';
import { CONFIGURATION } from './parts.js';

const SNIPPET = 'kubeletconfig.experimental';
const DRA = 'performance.openshift.io/dra-resource-management';
const EXEC_AFFINITY = 'performance.openshift.io/exec-cpu-affinity';

const PAGE_BYTES = { '64k': 2 ** 16, '2M': 2 ** 21, '32M': 2 ** 25, '512M': 2 ** 29, '1G': 2 ** 30, '16G': 2 ** 34 };
const CPU_LISTS = ['reserved', 'isolated', 'offlined', 'shared', 'ovsDpdk'] as const;
/** They change no file of a pod. */
const UNREAD = [
  'globallyDisableIrqLoadBalancing',
  'hardwareTuning',
  'machineConfigLabel',
  'machineConfigPoolSelector',
  'net',
  'realTimeKernel',
];

const schema = z.lazy(() => {
  const cpus = orElse(cpuList, CpuSet.EMPTY);
  const size = z.enum(Object.keys(PAGE_BYTES) as (keyof typeof PAGE_BYTES)[]);
  const natural = z.int32().min(0);
  return z.object({
    metadata: z.object({ name: text, annotations: labels }),
    spec: z.strictObject({
      ...(Object.fromEntries(UNREAD.map((name) => [name, z.unknown().optional()])) as object),
      cpu: z.strictObject({
        reserved: cpus,
        isolated: cpus,
        offlined: cpus,
        shared: cpus,
        ovsDpdk: cpus,
        balanceIsolated: maybeFlag,
      }),
      hugepages: optional(
        z.strictObject({
          defaultHugepagesSize: optional(size),
          pages: listOf(z.strictObject({ size, count: orElse(natural, 0), node: optional(natural) })),
        }),
      ),
      numa: optional(
        z.strictObject({ topologyPolicy: optional(z.enum(['none', 'best-effort', 'restricted', 'single-numa-node'])) }),
      ),
      kernelPageSize: optional(z.enum(['4k', '64k'])),
      additionalKernelArgs: texts,
      workloadHints: optional(z.object({ mixedCpus: maybeFlag })),
      nodeSelector: labels,
    }),
  });
});

type Spec = z.output<typeof schema>['spec'];

function checkCpus({ cpu, workloadHints }: Spec, spec: Source): void {
  for (const [index, list] of CPU_LISTS.entries()) {
    const at = below(spec, 'cpu', list);
    if (index < 2 && cpu[list].isEmpty)
      refuse(`${list} CPUs can not be empty`, { at, remedy: 'List them, as in "0-1,32-33".' });
    const other = CPU_LISTS.slice(0, index).find((earlier) => cpu[earlier].intersects(cpu[list]));
    if (!other) continue;
    const both = cpu[other].intersection(cpu[list]).list().join(' ');
    refuse(`${other} and ${list} cpus overlap: [${both}]`, { at, remedy: 'Name each CPU in one list only.' });
  }
  if (!workloadHints?.mixedCpus) return;
  const at = below(spec, 'workloadHints', 'mixedCpus');
  if (cpu.shared.isEmpty) refuse('mixedCpus needs CPUs in cpu.shared', { at, remedy: 'Remove the hint.' });
  refuse(MIXED_CPUS, {
    at,
    remedy:
      'Remove the hint, and move cpu.shared into cpu.reserved: pods that ask for no shared CPUs are then placed alike.',
  });
}

function pagesOf({ hugepages }: Spec, spec: Source): Pages[] {
  const { defaultHugepagesSize, pages = [] } = hugepages ?? {};
  if (pages.length > 0 && !defaultHugepagesSize) {
    refuse('there are pages, but no defaultHugepagesSize', {
      at: below(spec, 'hugepages'),
      remedy: `Add "defaultHugepagesSize: ${pages[0]?.size}".`,
    });
  }
  return pages.map(({ size, count, node }, index) => {
    const source = below(spec, 'hugepages', 'pages', index);
    if (pages.findIndex((other) => other.size === size && other.node === node) < index) {
      const where = node === undefined ? 'without a node' : `for NUMA node ${node}`;
      refuse(`pages of ${size} are given twice ${where}`, { at: source, remedy: 'Join the two entries.' });
    }
    return { pageBytes: PAGE_BYTES[size], count, node, source };
  });
}

function warnOfKernelArguments({ additionalKernelArgs }: Spec, spec: Source, warnings: Warning[]): void {
  for (const [index, argument] of additionalKernelArgs.entries()) {
    if (!/(^|[\s,])(nosmt|hugepages=0*[1-9])/.test(argument)) continue;
    warnings.push(
      warning('kernel-argument-ignored', `the kernel argument "${argument}" changes the machine, and is not applied`, {
        at: below(spec, 'additionalKernelArgs', index),
        remedy: 'Describe a node that has booted with it, as with the output of `lscpu -e` and `cat /proc/meminfo`.',
      }),
    );
  }
}

/** The settings in the annotation. All that they say stands at the annotation's line. */
function snippetOf(profile: Document): Document | undefined {
  const { value, source } = documentAt(profile, 'metadata', 'annotations', SNIPPET);
  if (!value) return undefined;
  let parsed: unknown;
  try {
    parsed = parseDocuments({ name: SNIPPET, text: scalarText(value) }, [])[0]?.value;
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
  }
  if (isMap(parsed)) return { value: parsed, source };
  return refuse(`the annotation ${SNIPPET} is not a JSON object`, {
    at: source,
    remedy: `Write it like '{"maxPods": 300}'.`,
  });
}

function editsOf(profile: PerformanceProfile, snippet: Document | undefined, warnings: Warning[]): SettingEdit[] {
  const own = snippet ? editsOverWorker(snippet, warnings) : [];
  const draft = new Draft();
  for (const edit of own) draft.apply(edit);
  const spec = below(profile.source, 'spec');
  const byPolicy: Source = { kind: 'default', by: `the PerformanceProfile ${profile.name}`, from: spec };
  const stated: Partial<Record<string, Source>> = {
    reservedSystemCPUs: below(spec, 'cpu', 'reserved'),
    topologyManagerPolicy: below(spec, 'numa', 'topologyPolicy'),
  };
  const settings = Object.entries(settingsOfProfile(profile, draft.fields, snippet?.source ?? spec));
  return [
    ...own,
    ...settings.map(([field, value]) => statedEdit(field as Field, value, true, stated[field] ?? byPolicy)),
  ];
}

/** The profile says which huge pages there are, so that is no longer a guess. */
function withPagesKnown(machine: Machine): Machine {
  return { ...machine, ...guessFields(machine.guesses.filter(({ topic }) => !topic.startsWith('hugepages'))) };
}

export function readProfile(document: Document, warnings: Warning[]): KubeletLayer {
  const { metadata, spec } = decode(schema, document);
  const { source } = document;
  const at = below(source, 'spec');
  checkCpus(spec, at);
  warnOfKernelArguments(spec, at, warnings);
  const profile: PerformanceProfile = {
    ...spec.cpu,
    name: metadata.name,
    balancesIsolated: spec.cpu.balanceIsolated !== false,
    topologyPolicy: spec.numa?.topologyPolicy ?? 'best-effort',
    pages: pagesOf(spec, at),
    nodeSelector: spec.nodeSelector,
    pinsExec: metadata.annotations.get(EXEC_AFFINITY) !== 'disable',
    leavesToDra: metadata.annotations.get(DRA) === 'true',
    source,
  };
  const pageSize = { name: '', source: below(at, 'kernelPageSize'), facts: { pageBytes: 2 ** 16 }, deliberate: true };
  return {
    kind: 'file',
    edits: editsOf(profile, snippetOf(document), warnings),
    platform: OPENSHIFT,
    options: { profile },
    machine: spec.kernelPageSize === '64k' ? [pageSize] : [],
    tune: (machine, raised) => {
      const tuned = tunedBy(profile, machine, raised);
      return profile.pages.length > 0 ? withPagesKnown(tuned) : tuned;
    },
  };
}

export const PERFORMANCE_PROFILE: SettingsFormat = {
  name: 'a PerformanceProfile',
  matches: (document) => valueAt(document, 'kind') === 'PerformanceProfile',
  read: (document, warnings) => [readProfile(document, warnings)],
  prune(document) {
    const snippet = (): string => jsonOf(kept(snippetOf(document)?.value ?? {}, CONFIGURATION));
    return kept(document.value, {
      ...fieldsNamed(['apiVersion', 'kind']),
      metadata: { name: whole, annotations: { ...fieldsNamed([DRA, EXEC_AFFINITY]), [SNIPPET]: snippet } },
      spec: {
        ...fieldsNamed(['cpu', 'hugepages', 'numa', 'kernelPageSize', 'additionalKernelArgs', 'nodeSelector']),
        workloadHints: { mixedCpus: whole },
      },
    });
  },
};
