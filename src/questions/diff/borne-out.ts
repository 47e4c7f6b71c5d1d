/** A pod that runs is a fact, and rules out each plausible node that would have refused it. */

import { Kubelet } from '../../kubelet/kubelet.js';
import { BareNode } from '../../node/bare-node.js';
import type { Candidate, Candidates } from '../../setup/candidates.js';
import { type Setup, withCandidates } from '../../setup/setup.js';

const valuesOf = ({ unknowns }: Candidates, { choices }: Candidate): string =>
  JSON.stringify(unknowns.map(({ fact, values }, at) => [fact, values[choices[at] ?? 0]?.value]));

/** Gives the way to take those that `first` rules out from any side. If that is all of them, they all stay. */
export function borneOutBy(first: Setup): (setup: Setup) => Setup {
  const { candidates, pods, objects, nodeObject } = first;
  const running = pods.filter(({ nodeName, status }) => nodeName && status?.phase === 'Running');
  const refuses = ({ spec }: Candidate): boolean =>
    new BareNode(Kubelet.start(spec, { node: nodeObject }), objects)
      .create(running)
      .arrivals.some(({ admission }) => admission.outcome === 'rejected');
  const isTelling =
    candidates.all.length > 1 && running.length > 0 && first.isAsItIs && !first.each && !first.spec.state;
  const refuted = new Set(isTelling ? candidates.all.filter(refuses).map((one) => valuesOf(candidates, one)) : []);
  if (refuted.size === 0) return (setup) => setup;
  return (setup) =>
    withCandidates(
      setup,
      setup.candidates.all.filter((own) => !refuted.has(valuesOf(setup.candidates, own))),
    );
}
