/** `kubectl describe node` as a Node, a Pod for each row of its table, and its Events. */
import { refuse } from '../../model/diagnostic.js';
import { Quantity } from '../../model/quantity.js';
import { DESCRIBED } from '../../pod/pod.js';
import { describedEvents, eventDocument, secondsOf } from './events.js';
import { child, type Lines, linesIn, type Pasted, pairsIn, rowsIn, type Section, valueIn } from './sections.js';

type Amounts = Record<string, string>;

function taintOf(text: string): object {
  const [, key, value, effect] = /^([^=:]*)(?:=([^:]*))?(?::(\w+))?/.exec(text) ?? [];
  return { key, value, effect };
}

const cellsOf = ({ text }: Section): string[] => text.replace(/\(-?\d+%\)/g, '').split(/\s+/);

const stated = (amounts: Record<string, string | undefined>): Amounts =>
  Object.fromEntries(
    Object.entries(amounts).flatMap(([name, amount = '0']) => (amount === '0' ? [] : [[name, amount]])),
  );

/** A total of limits counts only the containers that have one, so one below the requests is no ceiling. */
function ceiling(request = '0', limit = '0'): string | undefined {
  const [low, high] = [Quantity.tryParse(request), Quantity.tryParse(limit)];
  return low instanceof Quantity && high instanceof Quantity && high.compare(low) < 0 ? undefined : limit;
}

function podOf(namespace: string, name: string, nodeName: string, described: string, resources: object): object {
  return {
    apiVersion: 'v1',
    kind: 'Pod',
    metadata: { name, namespace, annotations: { [DESCRIBED]: described } },
    spec: { nodeName, containers: [{ name: 'total', image: 'unknown', resources }] },
    status: { phase: 'Running' },
  };
}

/** Oldest first. */
function podsOf(node: Section, name: string, lines: Lines): Pasted[] {
  const rows = rowsIn(child(node, 'Non-terminated Pods'))
    .map((row) => ({ row, cells: cellsOf(row) }))
    .filter(({ cells }) => cells.length >= 6 && cells[0] !== 'Namespace')
    .sort((a, b) => secondsOf(b.cells[6] ?? '') - secondsOf(a.cells[6] ?? ''));
  return rows.map(({ row, cells: [namespace = '', pod = '', cpu, cpuLimit, memory, memoryLimit] }) => {
    const limits = stated({ cpu: ceiling(cpu, cpuLimit), memory: ceiling(memory, memoryLimit) });
    // A request that is left out would default to its limit.
    const requests = { ...(limits.cpu && { cpu }), ...(limits.memory && { memory }), ...stated({ cpu, memory }) };
    return lines.document(row, podOf(namespace, pod, name, 'row', { requests, limits }));
  });
}

/** The table has only CPU and memory. Who holds the rest, GPUs above all, shows only in these sums. */
function totalsOf(node: Section, name: string, lines: Lines): Pasted[] {
  const section = child(node, 'Allocated resources');
  const rows = rowsIn(section).map(cellsOf);
  const requests = stated(
    Object.fromEntries(rows.filter(([resource = '', amount = '']) => /^[a-z]/.test(resource) && /^\d/.test(amount))),
  );
  if (!section || Object.keys(requests).length === 0) return [];
  return [lines.document(section, podOf('unlisted', `pods-on-${name}`, name, 'sums', { requests }))];
}

export function describedNode(node: Section, lines: Lines): Pasted[] {
  const name = valueIn(node, 'Name') ?? '';
  const capacity = lines.amounts(child(node, 'Capacity'));
  if (!capacity?.cpu) {
    const fault = child(node, 'cpu') ? 'has lost its indentation' : 'has no Capacity';
    refuse(`this \`kubectl describe node\` ${fault}`, {
      at: { kind: 'file', file: lines.file, position: { line: node.line } },
      remedy: 'Save all of it as it is printed: kubectl describe node NAME > node.txt',
    });
  }
  const info = child(node, 'System Info');
  const object = {
    apiVersion: 'v1',
    kind: 'Node',
    metadata: { name, labels: pairsIn(node, 'Labels'), annotations: { [DESCRIBED]: 'whole' } },
    spec: {
      taints: linesIn(node, 'Taints').map(taintOf),
      unschedulable: valueIn(node, 'Unschedulable') === 'true',
      providerID: valueIn(node, 'ProviderID'),
    },
    status: {
      capacity,
      allocatable: lines.amounts(child(node, 'Allocatable')),
      nodeInfo: lines.at(info ?? node, {
        architecture: valueIn(info, 'Architecture'),
        kernelVersion: valueIn(info, 'Kernel Version'),
        osImage: valueIn(info, 'OS Image'),
        operatingSystem: valueIn(info, 'Operating System'),
        kubeletVersion: valueIn(info, 'Kubelet Version'),
        containerRuntimeVersion: valueIn(info, 'Container Runtime Version'),
      }),
    },
  };
  return [
    lines.document(node, object),
    ...podsOf(node, name, lines),
    ...totalsOf(node, name, lines),
    ...describedEvents(child(node, 'Events')).map((event) => eventDocument(event, { kind: 'Node', name }, lines)),
  ];
}
