/** One node of a fixture with the pods that go to it, and the other views of it that claims need. */

import { Admitter } from '../../api/admitter.js';
import type { FixtureNode } from '../../input/own/fixture/nodes.js';
import type { Origins } from '../../input/text/origins.js';
import { Kubelet } from '../../kubelet/kubelet.js';
import { unknownSelectorKeys } from '../../kubelet/predicates.js';
import type { EmulatedNode } from '../../node/emulated-node.js';
import { type Pod, type PodSpec, podKey } from '../../pod/pod.js';
import type { Labels } from '../../pod/scheduling.js';
import { matchesNode } from '../../pod/selectors.js';
import { tolerates } from '../../pod/taints.js';
import type { Candidate } from '../../setup/candidates.js';
import { podsCalled } from '../../setup/select.js';
import { narrowedTo, type Setup } from '../../setup/setup.js';
import { obtain, oncePer } from '../../util/memo.js';
import { type Guarantees, guaranteesOf } from '../diff/guarantees.js';
import { type Rendering, type RenderOptions, renderSetup } from '../render.js';

type Resize = Pick<RenderOptions, 'resize' | 'patch'>;

/** What the scheduler has against a pod on this node, whatever room there is. */
interface Bar {
  /** Words that follow the pod's name. */
  readonly why: string;
  /** Otherwise it hangs on a label that the node is not known to have or to lack. */
  readonly isSure: boolean;
}

export class Scene {
  /** Those that go to this node. A fixture's only node gets them all. */
  readonly pods: readonly Pod[];
  readonly rendering: Rendering;
  /** What each pod has of its own, and why not. */
  readonly guarantees: Guarantees;
  private readonly others = new Map<Candidate, Scene>();

  constructor(
    readonly node: FixtureNode,
    /** With every pod of the fixture. */
    readonly setup: Setup,
    private readonly resize: Resize,
    /** Of the manifests as they were rendered for this node. */
    readonly origins: Origins,
  ) {
    const pods = node.name === undefined ? setup.pods : setup.pods.filter((pod) => !this.barTo(pod)?.isSure);
    const isAmong = (some: readonly Pod[]): boolean => podsCalled(some, resize.resize ?? '').length > 0;
    this.pods = pods;
    const nodes: EmulatedNode[] = [];
    const asked = isAmong(setup.pods) && !isAmong(pods) ? {} : resize;
    this.rendering = renderSetup({ ...setup, pods }, asked, (one) => nodes.push(one));
    this.guarantees = guaranteesOf(nodes, this.rendering.pods);
  }

  /** The same on one of the nodes that a description in part could be of. */
  on(candidate: Candidate): Scene {
    return obtain(
      this.others,
      candidate,
      () => new Scene(this.node, narrowedTo(this.setup, candidate), this.resize, this.origins),
    );
  }

  /** With what the API server adds, such as a LimitRange's defaults and injected sidecars. */
  readonly specOf = oncePer((pod: Pod): PodSpec => {
    const verdict = new Admitter(this.setup.spec, this.setup.objects).create(pod);
    return verdict.accepted ? verdict.pod.spec : pod.spec;
  });

  private readonly contextOf = oncePer(({ spec, nodeObject }: Setup) => {
    return Kubelet.start({ ...spec, state: undefined }, { node: nodeObject, warnings: [] }).setup;
  });

  /** Unless they are complete, the node may have others. */
  labelling(): { labels: Labels; isComplete: boolean } {
    const { node, standardLabels } = this.contextOf(this.setup);
    const labels = new Map([...standardLabels, ...(node?.labels ?? []), ...(this.node.labels ?? [])]);
    return { labels, isComplete: node !== undefined || this.node.labels !== undefined };
  }

  barTo(pod: Pod): Bar | undefined {
    if (pod.nodeName || pod.isStatic) return undefined;
    const [{ node, taints }, spec] = [this.contextOf(this.setup), this.specOf(pod)];
    const taint = [...(this.node.taints ?? []), ...taints].find(
      (one) => one.effect !== 'PreferNoSchedule' && !tolerates(spec.tolerations, one),
    );
    if (taint) return { why: `does not tolerate the taint ${taint.key}`, isSure: true };
    const { labels, isComplete } = this.labelling();
    const open = isComplete ? [] : unknownSelectorKeys(spec, labels);
    if (open.length > 0) {
      const why = `selects on ${open.join(', ')}, which is undecided until the node has "labels" under "nodes"`;
      return { why, isSure: false };
    }
    const matches = matchesNode(spec, { name: node?.name ?? '', labels });
    return matches ? undefined : { why: "does not select the node's labels", isSure: true };
  }

  private readonly alone = oncePer((pod: Pod) => renderSetup({ ...this.setup, pods: [pod], each: false }, {}));

  /** The whole node that the pod is on, which under `each` is its own. */
  nodeOf(pod: Pod): Rendering {
    return this.setup.each ? this.alone(pod) : this.rendering;
  }

  private readonly daemonsAmong = oncePer((pods: readonly Pod[]) =>
    pods.filter((pod) => pod.owner?.kind === 'DaemonSet' && !this.barTo(pod)?.isSure),
  );

  /** The node's DaemonSets, and then these. */
  withDaemons(pods: readonly Pod[]): Pod[] {
    const keys = new Set(pods.map(podKey));
    return [...this.daemonsAmong(this.pods).filter((one) => !keys.has(podKey(one))), ...pods];
  }

  /** A new node with its DaemonSets, and then the pods. */
  besideDaemons(pods: readonly Pod[]): Rendering {
    return renderSetup({ ...this.setup, pods: this.withDaemons(pods), live: [], each: false }, {});
  }

  /** The same node, with other pods in the fixture. */
  withPods(pods: readonly Pod[]): Scene {
    return new Scene(this.node, { ...this.setup, pods }, this.resize, this.origins);
  }
}
