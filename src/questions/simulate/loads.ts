/** Which containers each entry of a load is for. */

import { withOverrides } from '../../input/own/load/overrides.js';
import { readAll, refuse } from '../../model/diagnostic.js';
import type { ContainerLoad, LoadEntry } from '../../model/load.js';
import { didYouMean } from '../../model/suggest.js';
import type { ContainerLoads } from '../../node/simulation/world.js';
import { containerKey } from '../../node/simulation/world.js';
import type { Pod } from '../../pod/pod.js';
import { podKey } from '../../pod/pod.js';
import type { Selected } from '../../setup/select.js';
import { selectContainers } from '../../setup/select.js';
import { definedFields } from '../../util/values.js';

function checkVolumes({ volumes = new Map() }: ContainerLoad, selected: readonly Selected[]): void {
  readAll(volumes, ([name, { source }]) => {
    for (const { pod } of selected) {
      const known = pod.spec.volumes.filter(({ emptyDir }) => emptyDir).map((volume) => volume.name);
      if (!known.includes(name))
        refuse(`${podKey(pod)} has no emptyDir "${name}"`, { at: source, remedy: didYouMean(name, known) });
    }
  });
}

export function assignLoads(entries: readonly LoadEntry[], pods: readonly Pod[]): ContainerLoads {
  const loads = new Map<string, ContainerLoad>();
  readAll(entries, ({ selector, load, source }) => {
    const selected = selectContainers(pods, selector, source);
    checkVolumes(load, selected);
    const stated = definedFields(Object.entries(load));
    for (const key of selected.map(containerKey)) loads.set(key, { ...loads.get(key), ...stated });
  });
  return new Map([...loads].map(([key, load]) => [key, withOverrides(load)]));
}
