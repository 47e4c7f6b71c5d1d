/** No verdict on a guess: what neither the capture nor the user says of the node, and whether the verdict hangs on it. */
import type { NodeDescription, NodeLayer } from '../../input/node/description.js';
import { statedIn } from '../../input/node/description.js';
import { resolveRuntime } from '../../input/node/resolve.js';
import type { Capture } from '../../input/state/capture.js';
import { GIVE_SETTINGS } from '../../input/state/read.js';
import { InputError } from '../../model/diagnostic.js';
import { MINORS } from '../../model/releases.js';
import { dependenceText } from '../../model/unknowns.js';

interface Gap {
  readonly fact: string;
  /** None if there are too many to try. */
  readonly values: readonly { readonly value: string; readonly layer: NodeLayer }[];
  readonly remedy: string;
}

function plausible(aspect: 'kubernetes' | 'runtime', names: readonly string[]): Gap['values'] {
  const at = { kind: 'default', by: 'a plausible value' } as const;
  return names.map((name) => ({ value: name, layer: { origin: 'given', [aspect]: { name, at } } }));
}

export function gapsIn(capture: Capture, description: NodeDescription): Gap[] {
  const given = description.filter(({ origin }) => origin === 'given');
  const runtime = `${statedIn(description, 'runtime').at(-1)?.name ?? '@'}`;
  const { oci, version, quadraticSince, lacksDecidingPatch } = resolveRuntime(description);
  const layers = statedIn(description, 'kubelet').flat();
  const lacksFile = layers.some(({ config }) => config) && !layers.some(({ kind }) => kind === 'file');
  const gaps: (Gap | false)[] = [
    (capture.withheld !== undefined || layers.length === 0 || lacksFile) &&
      statedIn(given, 'kubelet').flat().length === 0 && {
        fact: "the kubelet's settings",
        values: [],
        remedy: GIVE_SETTINGS,
      },
    statedIn(description, 'kubernetes').length === 0 && {
      fact: "the kubelet's version",
      values: plausible('kubernetes', MINORS),
      remedy: 'Give it with --kubernetes, as `kubectl get nodes` shows it.',
    },
    lacksDecidingPatch && {
      fact: `the patch of ${oci} ${version}`,
      values: plausible('runtime', [`${oci}@${version}.0`, `${oci}@${quadraticSince}`]),
      remedy: `Run \`${oci} --version\` on the node, and give --runtime ${oci}@VERSION.`,
    },
    !runtime.includes('@') &&
      statedIn(given, 'runtime').length === 0 && {
        fact: "the runtime's version",
        values: plausible('runtime', [runtime, `${runtime}@1.0`]),
        remedy: `Run \`${runtime.split('/').at(-1)} --version\` on the node, and give --runtime ${runtime}@VERSION.`,
      },
  ];
  return gaps.flatMap((gap) => gap || []);
}

/** `ask` gives the verdict with further layers of description. */
export function doubtsOf(gaps: readonly Gap[], ask: (layers: NodeDescription) => string): string[] {
  return gaps.flatMap(({ fact, values, remedy }) => {
    if (values.length === 0) return `The capture lacks ${fact}, so defaults stand in.\n${remedy}`;
    const verdicts = values.flatMap(({ value, layer }) => {
      try {
        return { value, verdict: ask([layer]) };
      } catch (error) {
        // No kubelet runs that way with these settings and checkpoints.
        if (error instanceof InputError) return [];
        throw error;
      }
    });
    return new Set(verdicts.map(({ verdict }) => verdict)).size > 1 ? dependenceText([{ fact, verdicts, remedy }]) : [];
  });
}
