/**
 * Why helm or kustomize failed, in our own words. Theirs can quote any value, patch or URL, so only this is taken from
 * them: the names of files and of keys, line numbers, and a message that stands whole in a template.
 */
import { existsSync, readFileSync, statSync } from 'node:fs';
import { join, resolve } from 'pathe';
import type { Chart, Kustomization, Recipe } from '../model/files.js';

/** `$1` stands for what the pattern captures. The first that matches tells the cause. */
type Causes = readonly (readonly [RegExp, string])[];

const HELM: Causes = [
  [/^execution error at/, 'the chart refuses its values'],
  [/^parse error at/, 'a template is not valid'],
  [/^YAML parse error on/, "a template's output is not YAML"],
  [/^\S* ?\S+\s+executing \S+ at <(\$?\.Values[\w.]*)>:\s+nil pointer/, '$1 lies below a value that is not set'],
  [/^\S* ?\S+\s+executing /, 'a template fails'],
  [/^[^\n]*missing in charts\/ directory/, 'its dependencies are not fetched: run `helm dependency build` on it'],
  [/^chart requires kubeVersion/, "the kubeVersion in its Chart.yaml rules out the question's Kubernetes version"],
  [/^library charts/, 'it is a library, which makes no manifests'],
  [/^values don't meet.*\n.*\n- at '([\w/.-]+)':/, 'the value at $1 does not meet its values.schema.json'],
  [/^values don't meet/, 'the values do not meet its values.schema.json'],
  [/^(validation: chart\.|cannot load Chart\.yaml)/, 'its Chart.yaml is not valid'],
  [/^(cannot load values\.yaml|failed to parse )/, 'a file of values is not valid'],
  [/^failed parsing --set/, 'a "set" is not KEY=VALUE; a comma in a value needs a backslash'],
  [/^release name/, 'the release name is not valid'],
];

const KUSTOMIZE: Causes = [
  [/must specify --enable-helm/, 'it has helmCharts, which need --enable-helm: pipe in the output of your own command'],
  [/external plugins disabled/, 'it needs a plugin: pipe in the output of your own command'],
  [/failed to run '[^']*git |no 'git' program|hit \S+ timeout running/, 'a remote base cannot be fetched'],
  [/resources from '([\w./-]+)': evalsymlink failure/, 'there is no resource "$1"'],
  [/lstat [^\n:]*\/([\w.-]*\.(?:ya?ml|json|env)): no such file/, 'there is no file "$1"'],
  [/no such file or directory/, 'a file that it names is missing'],
  [/security; file/, "it names a file outside its kustomization's folder"],
  [/unable to find one of 'kustomization/, 'a folder that it names has no kustomization'],
  [/cycle detected/, 'it includes itself'],
  [/already registered id/, 'an object is given twice'],
  [/no matches for Id|no resource matches/, 'a patch matches no object'],
  [/missing (metadata\.name|kind)/, 'an object has no $1'],
  [/invalid Kustomization|kustomization\.yaml is empty/, 'a kustomization is not valid'],
  [/MalformedYAMLError/, 'a file is not YAML'],
  [/builtin Patch/, 'a patch is not valid'],
  [/loading KV pairs/, "a generator's literal or file is not valid"],
];

function causeAmong(causes: Causes, said: string): string | undefined {
  const [pattern, words] = causes.find(([one]) => one.test(said)) ?? [];
  return words?.replace('$1', () => pattern?.exec(said)?.[1] ?? '');
}

const isFile = (path: string): boolean => existsSync(path) && statSync(path).isFile();
const yamlLine = (said: string): string => /yaml: line (\d+):/.exec(said)?.[1] ?? '';
const placeOf = (file: string | undefined, line: string): string => (file ? ` (${file}${line && `:${line}`})` : '');

/** A template's path begins with the chart's name, which need not be its folder's. */
const TEMPLATE = /^(?:\w+ error at \(|YAML parse error on |template: )?[\w.-]+\/([\w./-]+)(?::(\d+))?(?::\d+\): (.+))?/;

function ofChart({ chart, values }: Chart, said: string): string | undefined {
  const cause = causeAmong(HELM, said);
  if (!cause) return undefined;
  const [, template, line, message] = TEMPLATE.exec(said) ?? [];
  if (template === undefined) {
    const own = said.startsWith('cannot load values') ? join(chart, 'values.yaml') : undefined;
    return cause + placeOf(values.find((path) => said.includes(`parse ${resolve(path)}:`)) ?? own, yamlLine(said));
  }
  const file = join(chart, template);
  // That of `required` or `fail`, unless it was put together from values.
  const isStated = message !== undefined && isFile(file) && readFileSync(file, 'utf8').includes(`"${message}"`);
  const place = line ? placeOf(file, line) : placeOf(`${file} (rendered)`, yamlLine(said));
  return `${cause}${isStated ? `: ${message}` : ''}${place}`;
}

function ofKustomization({ kustomize }: Kustomization, said: string): string | undefined {
  const cause = causeAmong(KUSTOMIZE, said);
  // Each is relative to the one before.
  const steps = [...said.matchAll(/ resources from '([\w./-]+)'/g)].map(([, step = '']) => step);
  const file = join(kustomize, ...steps);
  return cause && cause + placeOf(isFile(file) ? file : undefined, yamlLine(said));
}

/** Undefined for a cause that is not known here. */
export function causeOf(recipe: Recipe, stderr: string): string | undefined {
  const said = stderr.slice(Math.max(stderr.search(/^error: /im), 0)).replace(/^error: /i, '');
  return 'chart' in recipe ? ofChart(recipe, said) : ofKustomization(recipe, said);
}
