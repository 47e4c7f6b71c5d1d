/** Turns Helm charts and kustomizations into the manifests that they make. `Files` runs the program. */
import { basename, join } from 'pathe';
import { readAll, refuse } from '../../model/diagnostic.js';
import type { Chart, Files, Input, Kustomization, Recipe, TextFile } from '../../model/files.js';
import { DEFAULT_MINOR } from '../../model/releases.js';
import { CHART_FILE, loadText, nameOfFile, pathsBelow, textOfBytes } from './load.js';
import { isValuesFile } from './values.js';

/** As `helm template` names a release that has no name. */
export const DEFAULT_RELEASE = 'release-name';
export const NAMESPACE_NAME = /^[a-z\d]([-a-z\d]{0,61}[a-z\d])?$/;

/** After the path of a template, a chart or a kustomization, it names the output. */
export const RENDERED = ' (rendered)';

const KUSTOMIZATION_FILES = ['kustomization.yaml', 'kustomization.yml', 'Kustomization'];

export const isKustomizationFile = (path: string): boolean => KUSTOMIZATION_FILES.includes(basename(path));

/** Helm puts this above each object. The path begins with the chart's name, which need not be its folder's. */
const HEADER = /^---\n# Source: [^/\n]*\/(.*)\n/gm;

export type StatedChart = Pick<Chart, 'chart'> & { readonly [Field in keyof Chart]?: Chart[Field] | undefined };
export type Renderable = Input | StatedChart | Kustomization;

/** What the question says of the cluster that a chart is for. */
export interface Target {
  readonly namespace?: string | undefined;
  readonly kubernetes?: string | number | undefined;
}

/** By the listing, since some file systems would take a chart.yaml of manifests for a Chart.yaml. */
const namesIn = (path: string, files: Files): string[] => (files.kind(path) === 'folder' ? files.list(path) : []);

export const asChart = (path: string, files: Files): StatedChart | undefined =>
  namesIn(path, files).includes(CHART_FILE) ? { chart: path } : undefined;

/** A chart's folder or a kustomization's stands for its output. */
function asRenderable(input: Input, files: Files): Renderable {
  if (typeof input !== 'string') return input;
  if (namesIn(input, files).some((name) => KUSTOMIZATION_FILES.includes(name))) return { kustomize: input };
  return asChart(input, files) ?? input;
}

const isChart = (one: Renderable): one is StatedChart => typeof one !== 'string' && 'chart' in one;

/** Each file of values goes to the last chart before it. */
export function renderablesOf(inputs: readonly Input[], files: Files): Renderable[] {
  const found: Renderable[] = [];
  let last = -1;
  for (const input of inputs) {
    const [chart, own] = [found[last], asRenderable(input, files)];
    if (chart && isChart(chart) && isValuesFile(input, files))
      found[last] = { ...chart, values: [...(chart.values ?? []), `${input}`] };
    else if (isChart(own)) last = found.push(own) - 1;
    else found.push(own);
  }
  return found;
}

/** For the second side of a diff. Another chart keeps the first side's values, and other values keep its chart. */
export function withChartOf(first: readonly Input[], second: readonly Input[], files: Files): readonly Input[] {
  const [before, after] = [first, second].map((side) => renderablesOf(side, files).filter(isChart));
  if (before?.length !== 1) return second;
  const old: readonly Input[] = before[0]?.values ?? [];
  if (after?.length) return after.length > 1 || after[0]?.values ? second : [...second, ...old];
  const values = second.filter((input) => isValuesFile(input, files));
  const isAll = values.length > 0 && second.every((input) => values.includes(input) || first.includes(input));
  return isAll ? [...first.filter((input) => !old.includes(input)), ...values] : second;
}

const CHANGES_PODS = /^(?:patches\w*|replicas|components|transformers|replacements) *:/m;

/** The kustomizations that would be read as plain files, although they change the pods of those files. */
export function unbuiltAmong(inputs: readonly Renderable[], files: Files): string[] {
  return inputs
    .filter((input) => typeof input === 'string')
    .flatMap((path) => (files.kind(path) === 'folder' ? pathsBelow(path, files, /^kustomization/i) : path))
    .filter((path) => isKustomizationFile(path) && CHANGES_PODS.test(loadText(path, files).text));
}

/** The release's namespace. A pattern selects among namespaces, and names none. */
export const namespaceOf = ({ namespace = '' }: Target): string =>
  NAMESPACE_NAME.test(namespace) ? namespace : 'default';

/** Without a provider's suffix, which a chart's constraint would take for a pre-release. YAML reads 1.30 as 1.3. */
function versionOf({ kubernetes }: Target): string {
  const typed = typeof kubernetes === 'number' ? kubernetes.toFixed(2) : (kubernetes ?? '');
  const [, minor = DEFAULT_MINOR, patch = '.0'] = /(\d+\.\d+)(\.\d+)?/.exec(typed) ?? [];
  return minor + patch;
}

function outputOf(recipe: Recipe, files: Files): TextFile {
  const [path, what, programs, command] =
    'chart' in recipe
      ? [recipe.chart, 'a Helm chart', 'helm', 'helm template RELEASE CHART']
      : [recipe.kustomize, 'a kustomization', 'kustomize or kubectl', 'kustomize build FOLDER'];
  if (files.kind(path) === undefined) refuse(`there is no folder "${path}"`, { remedy: 'Check the path.' });
  const bytes =
    files.render?.(recipe) ??
    refuse(`"${path}" is ${what}, and there is no ${programs} to render it`, {
      remedy: `Put ${programs} on PATH, or give the output of \`${command}\`.`,
    });
  return textOfBytes(path + RENDERED, bytes);
}

/** A file for each run of one template's objects, in Helm's order. Lines count as in that template's output alone. */
function byTemplate(chart: string, whole: TextFile): TextFile[] {
  const starts = [...whole.text.matchAll(HEADER)].filter((header, index, all) => header[1] !== all[index - 1]?.[1]);
  const linesSoFar = new Map<string, number>();
  const parts = starts.map(({ index, 1: template = '' }, nth) => {
    const text = '\n'.repeat(linesSoFar.get(template) ?? 0) + whole.text.slice(index, starts[nth + 1]?.index);
    linesSoFar.set(template, text.split('\n').length - 1);
    return { name: join(chart, template) + RENDERED, text };
  });
  return starts[0]?.index === 0 ? parts : [whole];
}

function renderChart(stated: StatedChart, files: Files, target: Target): TextFile[] {
  const { chart, release = DEFAULT_RELEASE, namespace = namespaceOf(target), values = [], set = [] } = stated;
  for (const path of values) nameOfFile(path, files);
  const recipe = {
    chart,
    release,
    namespace,
    values,
    set,
    apiVersions: stated.apiVersions ?? [],
    kubernetes: versionOf(target),
  };
  const parts = byTemplate(chart, outputOf(recipe, files));
  // Unless one was named, a cluster's snapshot may have the say.
  return namespace === (stated.namespace ?? target.namespace) ? parts.map((part) => ({ ...part, namespace })) : parts;
}

/** Paths and texts stay as they are. */
export function renderAll(inputs: readonly Renderable[], files: Files, target: Target): Input[] {
  return readAll(inputs, (input): Input[] => {
    if (typeof input === 'string' || 'text' in input) return [input];
    return 'chart' in input ? renderChart(input, files, target) : [outputOf(input, files)];
  }).flat();
}

/** For manifests as a command is given them. */
export const renderFolders = (inputs: readonly Input[], files: Files, target: Target): Input[] =>
  renderAll(renderablesOf(inputs, files), files, target);
