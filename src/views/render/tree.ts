/** The cgroup tree for a person: only what differs from the kernel's defaults, with units. */
import { podOfOwner } from '../../model/owner.js';
import type { CgroupView } from '../../node/tree.js';
import type { PodVerdict } from '../../questions/pod-verdicts.js';
import type { Rendering } from '../../questions/render.js';
import { foldHugetlb, meaningOf } from '../file-values.js';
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
  for (const [owner, cgroup] of Object.entries(cgroups)) {
    const branch = { owner, cgroup, children: [] };
    (byPath.get(cgroup.path.slice(0, cgroup.path.lastIndexOf('/')))?.children ?? roots).push(branch);
    byPath.set(cgroup.path, branch);
  }
  return roots;
}

/** `container:default/web/app` is `container app`, since its pod is right above it. */
export function ownerTitle(owner: string): string {
  const kinds = owner.split(':');
  const [, , container] = (kinds.pop() ?? '').split('/');
  if (kinds.length === 0) return owner.split('/').at(-1) ?? owner;
  return [kinds.join(' of '), kinds[0] === 'pod' ? podOfOwner(owner) : container].filter(Boolean).join(' ');
}

export function treeLines({ cgroups, kernelDefaults, pods }: Rendering, paint: Palette): string[] {
  const verdicts = new Map(pods.map((pod) => [`pod:${pod.name}`, pod]));
  const controlFiles = Object.keys(kernelDefaults);
  const lines: string[] = [];

  const valuesOf = ({ files, oomScoreAdj }: CgroupView, pod: PodVerdict | undefined): (readonly [string, string])[] => [
    ...foldHugetlb(
      controlFiles.filter((file) => files[file] !== kernelDefaults[file]).map((file) => [file, files[file] ?? '']),
    ),
    ...Object.entries(pod?.emptyDirs ?? {}).map(([name, bytes]) => [`emptyDir.${oneLine(name)}`, `${bytes}`] as const),
    ...(oomScoreAdj === undefined ? [] : [['oom_score_adj', `${oomScoreAdj}`] as const]),
  ];

  const draw = ({ owner, cgroup, children }: Branch, lead: string, stem: string): void => {
    const pod = verdicts.get(owner);
    const values = valuesOf(cgroup, pod);
    const title = oneLine(ownerTitle(owner));
    if (/sandbox:|conmon:/.test(owner)) {
      lines.push(lead + paint.dim(`${title}  ${values.map((value) => value.join(' ')).join(', ')}`.trimEnd()));
    } else {
      const finished = pod?.finished ? `; finished init: ${pod.finished.join(', ')}` : '';
      const note = pod ? `${pod.qosClass}${finished}` : lead === '' ? cgroup.path : '';
      lines.push(`${lead}${paint.bold(title)}${note && `  ${paint.dim(oneLine(note))}`}`);
      for (const [file, text] of values) {
        const meaning = meaningOf(file, text);
        const value = meaning ? `${text.padEnd(VALUE_WIDTH)} ${paint.cyan(meaning)}` : text;
        lines.push(`${stem}${children.length > 0 ? '│' : ' '}  ${file.padEnd(FILE_WIDTH)} ${value}`);
      }
    }
    for (const [index, child] of children.entries()) {
      const last = index === children.length - 1;
      draw(child, `${stem}${last ? '└─ ' : '├─ '}`, `${stem}${last ? '   ' : '│  '}`);
    }
  };

  for (const root of branchesOf(cgroups)) draw(root, '', '');
  return lines;
}
