/** Which containers a load is for. */
import { readAll, refuse } from '../../model/diagnostic.js';
import type { ContainerLoad, LoadEntry } from '../../model/load.js';
import type { Source } from '../../model/source.js';
import { didYouMean } from '../../model/suggest.js';
import { allContainers, type Container, type Pod, podKey } from '../../pod/pod.js';

export interface Selected {
  readonly pod: Pod;
  readonly container: Container;
}

/** By `NAMESPACE/POD/CONTAINER`. */
export type ContainerLoads = ReadonlyMap<string, ContainerLoad>;

export const containerKey = ({ pod, container }: Selected): string => `${podKey(pod)}/${container.name}`;

const ANY = '*';

/** The ways to name a container, most usual first. A selector is read in the first way that finds any. */
function spellings({ pod, container }: Selected): string[][] {
  const pods = [...new Set([pod.name, pod.owner?.name ?? pod.name, ANY])];
  const qualified = pods.map((name) => `${pod.namespace}/${name}`);
  const containers = container.role === 'init' ? [container.name] : [container.name, ANY];
  const full = [...pods, ...qualified].flatMap((name) => containers.map((inner) => `${name}/${inner}`));
  return [full, container.role === 'app' ? [...pods, ...qualified] : [], [container.name]];
}

export class ContainerIndex {
  private readonly ways: Map<string, Selected[]>[] = [];

  constructor(private readonly pods: readonly Pod[]) {
    for (const selected of pods.flatMap((pod) => allContainers(pod.spec).map((container) => ({ pod, container })))) {
      for (const [i, names] of spellings(selected).entries()) {
        const way = this.ways[i] ?? new Map<string, Selected[]>();
        this.ways[i] = way;
        for (const name of names) if (!way.get(name)?.push(selected)) way.set(name, [selected]);
      }
    }
  }

  select(selector: string, at: Source): Selected[] {
    const found = this.ways.find((way) => way.has(selector))?.get(selector);
    if (!found)
      refuse(`there is no container "${selector}"`, { at, remedy: didYouMean(selector, this.names(selector)) });
    const running = found.filter(({ container }) => container.role !== 'init');
    const [first, second] = running;
    if (!first) {
      const remedy = 'A simulation begins when the pod has started. Name an app container or a sidecar.';
      refuse(`"${selector}" is an init container`, { at, remedy });
    }
    if (first.pod === second?.pod && !selector.endsWith(ANY)) {
      const choices = [...first.pod.spec.containers.map(({ name }) => name), ANY].map((name) => `${selector}/${name}`);
      refuse(`"${selector}" has more than one container`, { at, remedy: `Name one of: ${choices.join(', ')}.` });
    }
    return running;
  }

  /** Names with as many parts as the selector has, to suggest. */
  private names(selector: string): Set<string> {
    const parts = selector.split('/').length;
    return new Set(
      this.pods.flatMap((pod) => {
        const name = pod.owner?.name ?? pod.name;
        const prefix = parts > 2 ? `${pod.namespace}/${name}` : name;
        const full = allContainers(pod.spec).map((container) => `${prefix}/${container.name}`);
        return parts === 1 && pod.spec.containers.length === 1 ? [name] : full;
      }),
    );
  }
}

function checkVolumes({ volumes = new Map() }: ContainerLoad, selected: readonly Selected[]): void {
  readAll(volumes, ([name, { source }]) => {
    for (const { pod } of selected) {
      const known = pod.spec.volumes.filter(({ emptyDir }) => emptyDir).map((volume) => volume.name);
      if (!known.includes(name))
        refuse(`${podKey(pod)} has no emptyDir "${name}"`, { at: source, remedy: didYouMean(name, known) });
    }
  });
}

export function assignLoads(entries: readonly LoadEntry[], index: ContainerIndex): ContainerLoads {
  const loads = new Map<string, ContainerLoad>();
  readAll(entries, ({ selector, load, source }) => {
    const selected = index.select(selector, source);
    checkVolumes(load, selected);
    const stated = Object.fromEntries(Object.entries(load).filter(([, value]) => value !== undefined));
    for (const key of selected.map(containerKey)) loads.set(key, { ...loads.get(key), ...stated });
  });
  return loads;
}
