/** Makes a fixture of what `render` would be given. */

import { dump } from 'js-yaml';
import { dirname, join, relative } from 'pathe';
import { devicesAsStated } from '../../input/devices.js';
import { fileAndGroup } from '../../input/kubelet/groups.js';
import { isPreset } from '../../input/kubelet/presets.js';
import { DEFAULT_PRESET } from '../../input/machine/presets.js';
import { statedIn } from '../../input/node/description.js';
import type { OptionsOf } from '../../input/options.js';
import { FIXTURE_VERSION } from '../../input/own/fixture/fixture.js';
import { prunedCommandLine, prunedKubelet, prunedSettings } from '../../input/prune/kubelet.js';
import { prunedMachine } from '../../input/prune/machine.js';
import { prunedManifests } from '../../input/prune/manifests.js';
import { prunedState } from '../../input/prune/state.js';
import { FIXTURE_FILE, loadAll, loadText } from '../../input/text/load.js';
import {
  DEFAULT_RELEASE,
  namespaceOf,
  type Renderable,
  renderablesOf,
  renderFolders,
  type Target,
  unbuiltAmong,
} from '../../input/text/rendered.js';
import { refuse, type Warning, warning } from '../../model/diagnostic.js';
import type { Kustomization } from '../../model/files.js';
import { type Files, type Input, type Recipe, readingOnce, type TextFile } from '../../model/files.js';
import { printRuntime } from '../../model/runtimes.js';
import { type Setup, setupOf } from '../../setup/setup.js';
import { readSnapshot } from '../../setup/snapshot.js';
import { quote } from '../../util/values.js';
import type { Fact } from '../compare.js';
import { type CheckResult, checkNewFixture, type SaveGolden } from './check.js';

export type InitFixtureOptions = OptionsOf<'initFixture'>;

/** Pipes, which will not be there at the next check. */
const FLEETING = /^(-|\/dev\/.*|\/proc\/.*)$/;

/** Only manifests are named `.yaml`, since the fixture's own folder may be read for more of them. */
const SAVED = {
  manifests: { prune: prunedManifests, extension: 'yaml' },
  state: { prune: prunedState, extension: 'txt' },
  machine: { prune: prunedMachine, extension: 'txt' },
  kubelet: { prune: prunedKubelet, extension: 'txt' },
};

/** The files of the new fixture. They stay in memory, over the real ones, until it is known to render. */
class NewFiles implements Files {
  readonly texts = new Map<string, string>();

  constructor(
    private readonly folder: string,
    private readonly real: Files,
    private readonly target: Target,
  ) {}

  kind = (path: string): ReturnType<Files['kind']> => (this.texts.has(path) ? 'file' : this.real.kind(path));
  list = (path: string): string[] => this.real.list(path);
  render = (recipe: Recipe): Uint8Array | undefined => this.real.render?.(recipe);

  read(path: string, maxBytes: number): Uint8Array {
    const text = this.texts.get(path);
    return text === undefined ? this.real.read(path, maxBytes) : new TextEncoder().encode(text);
  }

  add(name: string, text: string): void {
    const path = join(this.folder, name);
    if (this.real.kind(path) !== undefined) {
      refuse(`"${path}" exists already`, { remedy: 'Choose another folder, or refresh a golden with --update.' });
    }
    this.texts.set(path, text);
  }

  /** Gives every input a path that lasts. Of what came from a pipe or as text, the part that is read is saved. */
  keep(inputs: readonly Input[] | undefined, stem: keyof typeof SAVED): string[] {
    return (inputs ?? []).map((input, index) => {
      if (typeof input === 'string' && !FLEETING.test(input)) return input;
      const [file, { prune, extension }] = [loadText(input, this.real), SAVED[stem]];
      const name = `${stem}${index > 0 ? `-${index + 1}` : ''}.${extension}`;
      this.add(name, stem === 'manifests' ? prunedManifests(file, this.plain(inputs ?? [])) : prune(file));
      return join(this.folder, name);
    });
  }

  private plain(inputs: readonly Input[]): TextFile[] {
    return loadAll(renderFolders(inputs, this.real, this.target), this.real);
  }

  /** A path as cgplan.yaml names it. Presets and specs stay as they are. */
  named(input: string): string {
    if (this.kind(input) === undefined) return input;
    const path = relative(this.folder, input) || '.';
    return isPreset(path) ? `./${path}` : path;
  }
}

/** Leaves out what is empty, and the whole if all is. */
function stated(fields: Record<string, unknown>): Record<string, unknown> | undefined {
  const entries = Object.entries(fields).filter(
    ([, value]) => value !== undefined && !(Array.isArray(value) && value.length === 0),
  );
  return entries.length > 0 ? Object.fromEntries(entries) : undefined;
}

/** The inputs as they were given, so that a fault is reported at its own line, even in a part that is not saved. */
function setupAsGiven(options: InitFixtureOptions, files: Files): Setup {
  if (options.state?.some((input) => typeof input === 'string' && FLEETING.test(input))) {
    refuse("a fixture's state cannot come from a pipe", { remedy: 'Save it to a file first.' });
  }
  if (options.machine?.includes('local')) {
    refuse('a fixture cannot depend on the computer that checks it', {
      remedy: 'Save the machine first: cgplan machine local -o json > machine.json',
    });
  }
  const remedy = 'Name the manifests: cgplan check --init FOLDER MANIFEST…';
  for (const path of options.manifests ?? []) {
    if (typeof path === 'string' && files.kind(path) === undefined)
      refuse(`there is no file or folder "${path}"`, { remedy });
  }
  const [unbuilt] = unbuiltAmong(renderablesOf(options.manifests ?? [], files), files);
  if (unbuilt !== undefined) {
    refuse('this kustomization changes its pods, and would not be built', {
      at: { kind: 'file', file: unbuilt },
      remedy: `Name the one that you deploy, as in: cgplan check --init FOLDER ${dirname(unbuilt)}`,
    });
  }
  const setup = setupOf(readSnapshot(options, files), options);
  const [skipped] = setup.pods.length === 0 ? [...setup.unknownPods, ...setup.skipped] : [];
  if (skipped)
    refuse(`the manifests make no pod: ${skipped.kind} ${quote(skipped.name)} is skipped, as ${skipped.why}`, {
      remedy,
    });
  return setup;
}

function nodeSectionOf(
  options: InitFixtureOptions,
  { spec, candidates }: Setup,
  files: NewFiles,
): Record<string, unknown> | undefined {
  const [{ description }] = candidates.all;
  const state = files.keep(options.state, 'state');
  const machine = files.keep(options.machine, 'machine');
  const kubelet = files.keep(options.kubelet, 'kubelet').flatMap((input) => {
    if (input.startsWith('--')) return prunedCommandLine(input) || [];
    const [file, group] = fileAndGroup(input, files);
    return isPreset(input) ? input : `${files.named(file)}${group === undefined ? '' : `#${group}`}`;
  });
  const { kubelet: settings, release, runtime } = spec;
  const version = statedIn(description, 'kubernetes').at(-1)?.name;
  // Gates are written as they were understood, since --set takes no `1` for true.
  const gates = [...(settings.fields.featureGates ?? [])].filter(([gate]) => {
    const source = settings.sources.get(`featureGates.${gate}`);
    return source?.kind === 'flag' && source.flag.startsWith('--feature-gates');
  });
  return stated({
    kubernetes: version ?? release.version,
    runtime: printRuntime(runtime),
    machine:
      statedIn(description, 'machine').flat().length === 0
        ? [DEFAULT_PRESET]
        : machine.map((input) => files.named(input)),
    kubelet,
    set: [
      ...prunedSettings(options.set ?? []),
      ...gates.map(([gate, on]) => `featureGates.${gate}=${on}`),
      ...(settings.fields.cgroupDriver ? [] : ['cgroupDriver=systemd']),
    ],
    devices: stated(devicesAsStated(options.device ?? [])),
    state: state.map((input) => files.named(input)),
  });
}

/** A chart or a kustomization is named as such, so that each check renders it anew. */
function entryFor(found: Renderable, target: Target, files: NewFiles): unknown {
  if (typeof found === 'string') return files.named(found);
  if (!('chart' in found)) return { kustomize: files.named((found as Kustomization).kustomize) };
  const values = (found.values ?? []).map((path) => files.named(path));
  return { chart: files.named(found.chart), release: DEFAULT_RELEASE, namespace: namespaceOf(target), values, set: [] };
}

const frozenCopy = (file: string): Warning =>
  warning('manifests-frozen', 'the piped manifests are kept as a frozen copy, so no later change to them is checked', {
    at: { kind: 'file', file },
    remedy: 'To follow a chart or a kustomization, name its folder: cgplan check --init FOLDER CHART',
  });

function fixtureText(options: InitFixtureOptions, setup: Setup, files: NewFiles): string {
  const { replicas, atMax, pod, namespace, node, each, resize, patch } = options;
  const manifests = files.keep(options.manifests, 'manifests');
  const fixture = stated({
    version: FIXTURE_VERSION,
    manifests: renderablesOf(manifests, files).map((found) => entryFor(found, options, files)),
    node: nodeSectionOf(options, setup, files),
    select: stated({ replicas, atMax, pod, namespace, node, each }),
    resize: stated({ pod: resize, patch }),
  });
  return dump(fixture, { flowLevel: 2, lineWidth: -1, quotingType: '"' });
}

/** Nothing is written unless the fixture renders. */
export function initFixture(
  options: InitFixtureOptions,
  real: Files,
  write: (path: string, text: string) => void,
  save: SaveGolden,
): CheckResult {
  const folder = join(options.folder, '.').replace(/(?<=.)\/$/, '');
  const given = {
    ...options,
    manifests: options.manifests?.length || options.state?.length ? options.manifests : [folder],
  };
  const once = readingOnce(real);
  const files = new NewFiles(folder, once, options);
  const setup = setupAsGiven(given, once);
  files.add(FIXTURE_FILE, fixtureText(given, setup, files));
  const warnings: Warning[] = [];
  const goldens = new Map<string, readonly Fact[]>();
  const result = checkNewFixture(join(folder, FIXTURE_FILE), files, warnings, (path, facts) =>
    goldens.set(path, facts),
  );
  // cgplan.yaml comes last, so that the fixture does not exist until it is whole.
  for (const [path, facts] of goldens) save(path, facts);
  for (const [path, text] of files.texts) write(path, text);
  const ofUnsaved = setup.warnings.filter(({ id }) => !warnings.some((raised) => raised.id === id));
  const isPiped = options.manifests?.some((input) => typeof input === 'string' && FLEETING.test(input));
  const frozen = isPiped ? [frozenCopy(join(folder, FIXTURE_FILE))] : [];
  return { ok: result.ok, fixtures: [result], warnings: [...frozen, ...ofUnsaved, ...warnings] };
}
