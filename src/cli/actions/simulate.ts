import { signalsHeard } from '../../host/signals.js';
import {
  formatCgroupSimulation,
  formatSimulation,
  type SimulateOptions,
  type Simulation,
  simulate,
  simulateCgroups,
  writeTree,
} from '../../index.js';
import type { FlagsOf } from '../../input/options.js';
import { fetchedUsage } from '../fetch-usage.js';
import { optionsOf } from '../options.js';
import { type OutputFlags, perform, refuseUsage, type Terminal } from '../perform.js';

export type Flags = FlagsOf<'simulate'> & FlagsOf<'simulateCgroups'> & FlagsOf<'fetchUsage'> & OutputFlags<'json'>;

async function writeOut({ fs }: Pick<Simulation, 'fs'>, { out }: Flags): Promise<void> {
  if (out === undefined) return;
  writeTree(fs, out);
  await signalsHeard();
}

export function simulateWith<Result extends Simulation>(
  manifests: string[],
  flags: Flags,
  ask: (options: SimulateOptions) => Result,
  format: (result: Result, style: Terminal<'json'>['style']) => string,
): Promise<void> {
  return perform(flags, async (terminal) => {
    const { cgroups } = flags;
    const options = optionsOf('simulate', flags);
    const onProgress = (done: number): void => terminal.bar('Simulating', done);
    if (cgroups === undefined) {
      const fetched = await fetchedUsage(manifests, flags, terminal);
      const simulation = terminal.collectWarnings(ask({ ...options, ...fetched, onProgress }));
      await writeOut(simulation, flags);
      terminal.print(format(simulation, terminal.style));
      return simulation.ok;
    }
    if (manifests.length > 0 || Object.keys(options).length > 0) {
      refuseUsage(
        'the file of --cgroups states the machine, the tree and the load',
        'Leave out manifests and the flags for those.',
      );
    }
    const simulation = terminal.collectWarnings(simulateCgroups({ cgroups, onProgress }));
    await writeOut(simulation, flags);
    terminal.print(formatCgroupSimulation(simulation, terminal.style));
    return true;
  });
}

export const simulateAction = (manifests: string[], flags: Flags): Promise<void> =>
  simulateWith(manifests, flags, simulate, formatSimulation);
