// cgplan fit on the largest supported cluster, from YAML to the printed summary. Times are CPU time of all threads.
import { dump } from 'js-yaml';
import { cpuClock } from '../src/host/clock.js';
import { fit, formatFit } from '../src/index.js';
import { calibrate } from '../src/questions/bench/calibrate.js';
import { clusterOf } from './fit-cluster.js';
import { peakMegabytes, report } from './targets.js';

const NODES = 5000;
const PODS_PER_NODE = 30;
const ROUNDS = 3;

/** A run that checks its result and returns its nanoseconds. */
function runner(nodes: number, roomy: boolean): () => number {
  const text = clusterOf(nodes, roomy)
    .map((object) => dump(object, { noRefs: true }))
    .join('---\n');
  return () => {
    const before = cpuClock();
    const result = fit({ manifests: [{ name: 'cluster.yaml', text }] });
    formatFit(result);
    const spent = cpuClock() - before;
    const placed = result.pods.filter(({ outcome }) => outcome === 'placed').length;
    const share = placed / (PODS_PER_NODE * nodes);
    if (roomy ? share !== 1 : share === 0 || share > 0.9)
      throw new Error(`${placed} pods were placed on ${nodes} nodes`);
    return spent;
  };
}

const median = (values: readonly number[]): number =>
  values.toSorted((a, b) => a - b)[values.length >> 1] ?? Number.NaN;
const seconds = (nanoseconds: number): string => `${(nanoseconds / 1e9).toFixed(2)} s`;

const [runSmall, runLarge] = [runner(NODES / 10, true), runner(NODES, true)];
/** The first runs pay for compiling and for the large run's garbage, which would flatter the ratio. */
function warmSmall(): number {
  runSmall();
  runSmall();
  return runSmall();
}

const rounds = Array.from({ length: ROUNDS }, () => ({ small: warmSmall(), large: runLarge() }));
const small = median(rounds.map((round) => round.small));
const large = median(rounds.map((round) => round.large));
const full = runner(NODES, false)();
const loop = calibrate(cpuClock);

report([
  { name: '5,000 nodes, 150,000 pods', value: large / loop, atMost: 1500, unit: ' loops', detail: seconds(large) },
  {
    name: 'the same, on nodes too small for them all',
    value: full / loop,
    atMost: 1500,
    unit: ' loops',
    detail: seconds(full),
  },
  { name: 'against a tenth of that cluster', value: large / small, atMost: 15, unit: '×', detail: seconds(small) },
  { name: 'peak memory', value: peakMegabytes(), atMost: 2000, unit: ' MB' },
]);
