/** Long timelines: 10,000 steps as text, on a full node and on a nearly empty one. */
import { formatTimeline, InputError, run } from '../src/index.js';
import { medians } from './medians.js';
import { distinctPod } from './pods.js';
import { peakMegabytes, report } from './targets.js';

const STEPS = 10_000;

/** Fills the node, then goes round its pods: resize, restart a container, delete, create again. */
function scenarioOf(pods: number): string {
  const steps: object[] = Array.from({ length: pods }, (_, index) => ({ create: distinctPod(index) }));
  for (let turn = 0; steps.length < STEPS; turn++) {
    const pod = `pod-${turn % pods}`;
    const patch = { spec: { containers: [{ name: 'app', resources: { limits: { cpu: `${500 + (turn % 97)}m` } } }] } };
    steps.push({ resize: { pod, patch } }, { restartContainer: { pod, container: 'proxy' } });
    steps.push({ delete: { pod } }, { create: distinctPod(turn % pods) });
  }
  return JSON.stringify({ steps: steps.slice(0, STEPS) });
}

function playing(pods: number): () => void {
  const scenarios = [{ name: 'scenario.json', text: scenarioOf(pods) }];
  return () => {
    let succeeded = 0;
    for (const timeline of run({ scenarios })) {
      if (timeline instanceof InputError) throw timeline;
      for (const piece of formatTimeline(timeline)) if (/: (admitted|resized|done)/.test(piece)) succeeded++;
    }
    if (succeeded !== STEPS) throw new Error(`only ${succeeded} steps went through`);
  };
}

const [full, sparse] = [playing(110), playing(10)];
full();
const peak = peakMegabytes();
const [fullTime = 0, sparseTime = 0] = medians([full, sparse], 5);

const perStep = (time: number): string => `${((1000 * time) / STEPS).toFixed(0)} µs`;
report([
  {
    name: 'a step with 110 pods over one with 10',
    value: fullTime / sparseTime,
    atMost: 2,
    unit: '×',
    detail: `${perStep(fullTime)} / ${perStep(sparseTime)}`,
  },
  { name: 'peak memory for 10,000 steps as text', value: peak, atMost: 300, unit: ' MB' },
]);
