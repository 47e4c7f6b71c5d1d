/** All that is said of one node, by whoever said it. Flags, sections, pools, captures and Nodes each give a layer. */

import type { Warning } from '../../model/diagnostic.js';
import type { Origin, Source } from '../../model/source.js';
import { ORIGINS } from '../../model/source.js';
import type { NodeObject } from '../../pod/node-object.js';
import type { StatedDevices } from '../devices.js';
import type { SettingEdit } from '../kubelet/edits.js';
import type { KubeletLayer } from '../kubelet/merge.js';
import type { Description } from '../machine/description.js';
import type { LiveState } from '../state/read.js';

/** A text that is read only if no stronger layer has another. */
export interface Named {
  readonly name: string | number;
  readonly at: Source;
}

export interface PossibleSettings {
  readonly name: string;
  readonly layers: readonly KubeletLayer[];
}

export interface NodeLayer {
  readonly origin: Origin;
  readonly machine?: readonly Description[] | undefined;
  readonly kubelet?: readonly KubeletLayer[] | undefined;
  /** Single settings, which come after every layer's `kubelet`. */
  readonly settings?: readonly SettingEdit[] | undefined;
  readonly devices?: readonly StatedDevices[] | undefined;
  /** Extended resources that the node is known not to offer. */
  readonly lacks?: readonly string[] | undefined;
  /** Labels that an agent on the node gives it. */
  readonly labels?: ReadonlyMap<string, string> | undefined;
  /** What the layer takes for granted, as a phrase. */
  readonly assumption?: string | undefined;
  /** It has at least so many, by its kubelet's metrics. */
  readonly leastNumaNodes?: number | undefined;
  /** The question is how many such nodes to buy, so upstream's defaults do not stand in for a provider's. */
  readonly isToBuy?: boolean | undefined;
  /** The question is how its pods run, on which the OCI runtime bears. */
  readonly isRun?: boolean | undefined;
  /** It is of a live cluster, whose kubelets have settings whether or not they could be read. */
  readonly isLive?: boolean | undefined;
  /** Settings in the input that do not say whose they are. */
  readonly mayHave?: readonly PossibleSettings[] | undefined;
  /** There is a management pod, and nothing says whether workload partitioning is on. */
  readonly mayBePartitioned?: boolean | undefined;
  readonly kubernetes?: Named | undefined;
  readonly runtime?: Named | undefined;
  readonly state?: LiveState | undefined;
  /** What reading it turned up. */
  readonly warnings?: readonly Warning[] | undefined;
}

/** The stronger origin wins, and among equals the later layer. */
export type NodeDescription = readonly NodeLayer[];

/** What each layer says of one aspect, weakest first. */
export function statedIn<Aspect extends keyof NodeLayer>(
  description: NodeDescription,
  aspect: Aspect,
): NonNullable<NodeLayer[Aspect]>[] {
  return ORIGINS.flatMap((origin) =>
    description.flatMap((layer) => {
      const stated = layer[aspect];
      return layer.origin === origin && stated ? [stated] : [];
    }),
  );
}

/**
 * The same node, changed. A machine, kubelet or list of devices takes the place of the one that was given, and a state
 * that of the state and all that it told of the node. The rest adds.
 */
export function vary(description: NodeDescription, changes: NodeDescription): NodeDescription {
  const replaced = (['machine', 'kubelet', 'devices'] as const).filter((aspect) =>
    changes.some((layer) => layer.origin === 'given' && layer[aspect]),
  );
  const blank = Object.fromEntries(replaced.map((aspect) => [aspect, undefined]));
  const kept = description.filter(({ state }) => !(state && changes.some((layer) => layer.state)));
  return [...kept.map((layer) => (layer.origin === 'given' ? { ...layer, ...blank } : layer)), ...changes];
}

/** The version that is stated, or else the one that a file of settings is for. */
export const statedVersionIn = (description: NodeDescription): Named | undefined =>
  statedIn(description, 'kubernetes').at(-1) ??
  kubeletLayersIn(description).findLast(({ kubernetes }) => kubernetes)?.kubernetes;

/** The Node object that a machine was read from, if any. */
export const nodeObjectIn = (machines: readonly Description[]): NodeObject | undefined =>
  machines.findLast(({ facts }) => facts.node)?.facts.node;

/** Whether anything is said of the hardware or the kubelet, as against only the versions. */
export const describesNode = (description: NodeDescription): boolean =>
  description.some(({ machine, kubelet, settings, devices, state }) =>
    [machine, kubelet, settings, devices].some((list) => list?.length || state),
  );

/** It is a live Node, and neither its kubelet nor the user has told its settings. */
export const lacksSettings = (description: NodeDescription): boolean =>
  description.some(({ isLive }) => isLive) &&
  nodeObjectIn(statedIn(description, 'machine').flat()) !== undefined &&
  !description.some(({ origin, kubelet, state }) => state || (origin !== 'platform' && kubelet?.length));

export const kubeletLayersIn = (description: NodeDescription): KubeletLayer[] =>
  statedIn(description, 'kubelet').flat();
