/** The cgroup tree for a person: only what differs from the kernel's defaults, with units. */
import { podOwner } from '../../model/owner.js';
import type { CgroupView } from '../../node/tree.js';
import type { PodVerdict } from '../../questions/pod-verdicts.js';
import type { Rendering } from '../../questions/render.js';
import { type FileText, foldHugetlb, meaningOf } from '../file-values.js';
import { oneLine, type Palette } from '../text.js';

interface Branch {
  readonly owner: string;
  readonly cgroup: CgroupView;
  readonly children: Branch[];
}

const FILE_WIDTH = 17;
const VALUE_WIDTH = 14;

function branchesOf(cgroups: Rendering['cgroups']): Branch[] {
  const roots: Branch[] = [];
  const byPath = new Map<string, Branch>();
  for (const owner in cgroups) {
    const cgroup = cgroups[owner] as CgroupView;
    const branch = { owner, cgroup, children: [] };
    (byPath.get(cgroup.path.slice(0, cgroup.path.lastIndexOf('/')))?.children ?? roots).push(branch);
    byPath.set(cgroup.path, branch);
  }
  return roots;
}

/** `container:default/web/app` is `container app`, since its pod is right above it. */
export function branchTitle(owner: string): string {
  const colon = owner.lastIndexOf(':');
  const last = owner.slice(owner.lastIndexOf('/') + 1);
  if (colon < 0) return last;
  const kind = owner.slice(0, colon).replace(':', ' of ');
  if (kind === 'pod') return `pod ${owner.slice(colon + 1)}`;
  return kind.endsWith('sandbox') ? kind : `${kind} ${last}`;
}

/** One text for each cgroup. Joined at once, its lines need not be kept until the end. */
export function treeBlocks({ cgroups, kernelDefaults, pods }: Rendering, paint: Palette): string[] {
  const verdicts = new Map(pods.map((pod) => [podOwner(pod.name), pod]));
  const blocks: string[] = [];

  const valuesOf = ({ files, oomScoreAdj }: CgroupView, pod: PodVerdict | undefined): FileText[] => {
    const changed: FileText[] = [];
    for (const file in files) {
      const text = files[file] ?? '';
      if (text !== (kernelDefaults[file] ?? '') && !file.endsWith('.effective')) changed.push([file, text]);
    }
    const values = foldHugetlb(changed);
    for (const name in pod?.emptyDirs) values.push([`emptyDir.${oneLine(name)}`, `${pod.emptyDirs[name]}`]);
    if (oomScoreAdj !== undefined) values.push(['oom_score_adj', `${oomScoreAdj}`]);
    return values;
  };

  const valueText = (value: FileText): string => {
    const meaning = meaningOf(value[0], value[1]);
    return `${value[0].padEnd(FILE_WIDTH)} ${meaning ? `${value[1].padEnd(VALUE_WIDTH)} ${paint.cyan(meaning)}` : value[1]}`;
  };

  const draw = ({ owner, cgroup, children }: Branch, lead: string, stem: string): void => {
    const pod = verdicts.get(owner);
    const values = valuesOf(cgroup, pod);
    const title = oneLine(branchTitle(owner));
    if (/sandbox:|conmon:/.test(owner)) {
      blocks.push(lead + paint.dim(`${title}  ${values.map((value) => value.join(' ')).join(', ')}`.trimEnd()));
    } else {
      const finished = pod?.finished ? `; finished init: ${pod.finished.join(', ')}` : '';
      const note = pod ? `${pod.qosClass}${finished}` : lead === '' ? cgroup.path : '';
      const lines = [`${lead}${paint.bold(title)}${note && `  ${paint.dim(oneLine(note))}`}`];
      const margin = `${stem}${children.length > 0 ? '│' : ' '}  `;
      for (const value of values) lines.push(margin + valueText(value));
      blocks.push(lines.join('\n'));
    }
    children.forEach((child, index) => {
      const last = index === children.length - 1;
      draw(child, stem + (last ? '└─ ' : '├─ '), stem + (last ? '   ' : '│  '));
    });
  };

  for (const root of branchesOf(cgroups)) draw(root, '', '');
  return blocks;
}
