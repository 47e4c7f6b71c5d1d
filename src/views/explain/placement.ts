import { cpusText } from '../../model/phrases.js';
import { printAmount } from '../../model/units.js';
import type { ContainerPlacement, PlacementExplanation } from '../../questions/explain/placement.js';
import { indent, oneLine, type Palette, prose, table } from '../text.js';

function statusText({ kind, cpus, role }: ContainerPlacement): string {
  const is = role === 'init' ? 'was' : 'is';
  if (kind === 'exclusive' || kind === 'slice') return `${is} pinned to ${cpusText(cpus)}`;
  if (role === 'init' || cpus.isEmpty) return `${is} not pinned`;
  return `is not pinned and shares ${cpusText(cpus)}`;
}

function containerLines(names: readonly string[], container: ContainerPlacement, paint: Palette): string[] {
  const { why, where, alignment, devices } = container;
  const checks = alignment.map(({ boundary, aligned, detail, assumed }) => [
    `aligned by ${boundary}`,
    assumed ? paint.yellow('unknown') : aligned ? paint.green('yes') : paint.yellow('no'),
    oneLine(assumed ? `as assumed, ${detail}` : detail),
  ]);
  const details = [
    ...devices.flatMap(({ resource, ids }) => prose(`It has ${resource} ${ids.join(', ')}.`)),
    ...(where === undefined ? [] : prose(where)),
    ...table(checks),
  ];
  const subject = names.length === 1 ? names.join('') : `Each of ${names.join(', ')}`;
  return [...prose(`${subject} ${statusText(container)}: ${why}.`), ...indent(details)];
}

/** What someone with a PerformanceProfile asks first. Containers that share CPUs are told only if none is pinned. */
export function isolationLines({ containers }: PlacementExplanation): string[] {
  const judged = containers.filter(({ isolation }) => isolation);
  const pinned = judged.filter(({ kind }) => kind === 'exclusive' || kind === 'slice');
  if (pinned.length === 0)
    return judged[0] ? prose(`It has no isolated CPUs, and is not pinned: ${judged[0].why}.`, 2) : [];
  return pinned.flatMap(({ name, cpus, isolation }) =>
    prose(
      isolation?.isolated
        ? `${name} has the isolated ${cpusText(cpus)}: ${isolation.why}.`
        : `${name} is pinned to ${cpusText(cpus)}, but not isolated: ${isolation?.why}.`,
      2,
    ),
  );
}

function bubbleText({ bubble }: PlacementExplanation): string[] {
  if (!bubble) return [];
  const memory = bubble.memory.map(({ type, bytes }) => `${printAmount(type, bytes)} of ${type}`).join(' and ');
  const parts = [
    ...(bubble.cpus.isEmpty ? [] : [`CPUs ${bubble.cpus}`]),
    ...(memory ? [`${memory} on NUMA node ${bubble.mems}`] : []),
  ];
  return [`The pod has a bubble, set aside for all its containers together: ${parts.join(', and ')}.`];
}

export function placementBlocks(placement: PlacementExplanation, paint: Palette): string[][] {
  // Containers with the same story share it.
  const stories = new Map<string, { names: string[]; container: ContainerPlacement }>();
  for (const container of placement.containers) {
    const isTold = ({ role, why }: ContainerPlacement): boolean => role !== 'init' && why === container.why;
    if (container.role === 'init' && container.kind === 'shared' && placement.containers.some(isTold)) continue;
    const key = containerLines([''], container, paint).join('\n');
    stories.set(key, { names: [...(stories.get(key)?.names ?? []), container.name], container });
  }
  const lines = [
    ...[...bubbleText(placement), placement.where ?? []].flat().flatMap(prose),
    ...[...stories.values()].flatMap(({ names, container }) => containerLines(names, container, paint)),
    ...placement.notes.flatMap(prose),
  ];
  return [[paint.bold('Placement'), ...indent(lines)]];
}
