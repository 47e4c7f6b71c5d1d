/** Traces a place in what helm or kustomize printed to the user's own file. A line is given only where it is sure. */
import { dirname, join } from 'pathe';
import { InputError } from '../../model/diagnostic.js';
import type { Files, Input, TextFile } from '../../model/files.js';
import { type Location, locate, printLocation } from '../../model/source.js';
import { obtain } from '../../util/memo.js';
import { scalarText } from '../../util/values.js';
import { type Document, documentAt, eachDocument } from './documents.js';
import { CHART_FILE, loadText } from './load.js';
import { isKustomizationFile, RENDERED } from './rendered.js';
import { lineInTemplate, type Wanted } from './template-lines.js';

type Origin = NonNullable<Location['origin']>;
type Path = readonly (string | number)[];

const textAt = (document: Document, ...path: Path): string => scalarText(documentAt(document, ...path).value);

function itemsAt(document: Document, ...path: Path): Document[] {
  const list = documentAt(document, ...path);
  return Array.isArray(list.value) ? list.value.map((_, index) => documentAt(list, index)) : [];
}

/** Whatever is wrong with the text is for helm, kustomize or the reader of manifests to say. */
const objectsIn = (file: TextFile): Document[] =>
  [...eachDocument(file, [], [])].flatMap((one) => (/List$/.test(textAt(one, 'kind')) ? itemsAt(one, 'items') : one));

/** An object that a kustomization lists, with the name and namespace that it gives it. */
interface Listed {
  readonly document: Document;
  readonly name: string;
  readonly namespace: string;
  /** Innermost first. */
  readonly patches: readonly Document[];
}

/** Kustomize refuses a circle, but the files may have changed since it ran. */
const MAX_KUSTOMIZATION_DEPTH = 32;

export class Origins {
  private readonly outputs = new Map<string, TextFile>();
  private readonly repeated = new Set<string>();
  private readonly starts = new Map<string, { object: Document; line: number }[]>();
  private readonly found = new Map<string, Origin | undefined>();
  private readonly parsed = new Map<string, Document[]>();
  private readonly listings = new Map<string, Listed[]>();

  constructor(private readonly files: Files) {}

  /** The parts of one template's output number their lines through. */
  learn(inputs: readonly Input[]): void {
    for (const part of inputs.filter((one) => typeof one !== 'string')) {
      const earlier = this.outputs.get(part.name)?.text ?? '';
      const lines = earlier.split('\n').length - 1;
      // A second release of a chart starts again, so a line no longer tells which object it is of.
      if (part.text.search(/[^\n]/) < lines) this.repeated.add(part.name);
      this.outputs.set(part.name, { name: part.name, text: earlier + part.text.slice(lines) });
    }
  }

  /** The same, with an `origin` for each place that is in rendered output. */
  traced<Item extends { readonly location?: Location | undefined }>(items: readonly Item[]): Item[] {
    return items.map((item) => (item.location ? { ...item, location: this.withOrigin(item.location) } : item));
  }

  private withOrigin(location: Location): Location {
    if (!location.file.endsWith(RENDERED)) return location;
    const path = location.file.slice(0, -RENDERED.length);
    const output = this.repeated.has(location.file) ? undefined : this.outputs.get(location.file);
    const starts = obtain(this.starts, location.file, () =>
      (output ? objectsIn(output) : []).map((object) => ({ object, line: locate(object.source)?.line ?? 0 })),
    );
    const { object, line } = starts.findLast((one) => one.line <= (location.line ?? 0)) ?? {};
    // With no field the place may be in a document that did not parse.
    const known = location.field || line === location.line ? object : undefined;
    // Replicas share a place.
    const origin = obtain(
      this.found,
      printLocation(location),
      () => this.ofKustomization(path, known, location.field) ?? this.ofTemplate(path, known, location.field),
    );
    return origin ? { ...location, origin } : location;
  }

  private namesIn(folder: string): string[] {
    return this.files.kind(folder) === 'folder' ? this.files.list(folder) : [];
  }

  private textOf(path: string): TextFile | undefined {
    try {
      return this.files.kind(path) === 'file' ? loadText(path, this.files) : undefined;
    } catch (error) {
      if (error instanceof InputError) return undefined;
      throw error;
    }
  }

  private objectsAt(path: string): Document[] {
    return obtain(this.parsed, path, () => objectsIn(this.textOf(path) ?? { name: path, text: '' }));
  }

  /** Of a subchart in an archive, that archive; failing that, the Chart.yaml that asks for it. */
  private nearestFile(path: string): string | undefined {
    const folder = dirname(path);
    if (this.files.kind(path) === 'file') return path;
    if (this.namesIn(path).includes(CHART_FILE)) return join(path, CHART_FILE);
    const stem = `${path.slice(folder.length + 1)}-`;
    const isArchive = (name: string): boolean => name.startsWith(stem) && /^v?\d.*\.tgz$/.test(name.slice(stem.length));
    const [archive, another] = this.namesIn(folder).filter(isArchive);
    if (archive && !another) return join(folder, archive);
    return folder === path ? undefined : this.nearestFile(folder);
  }

  private ofTemplate(path: string, object: Document | undefined, field = ''): Origin | undefined {
    const file = this.nearestFile(path);
    const template = file === path && object && this.textOf(path);
    const line = template ? lineInTemplate(template.text, wantedOf(object, field)) : undefined;
    return file === undefined ? undefined : { file, ...(line && { line }) };
  }

  private kustomizationIn(folder: string): string | undefined {
    const name = this.namesIn(folder).find(isKustomizationFile);
    return name && join(folder, name);
  }

  /** `given` is what a component is applied to. */
  private listedBy(folder: string, depth = 0, given: readonly Listed[] = []): Listed[] {
    const [own] = depth < MAX_KUSTOMIZATION_DEPTH ? this.objectsAt(this.kustomizationIn(folder) ?? folder) : [];
    if (!own) return [...given];
    const pathsIn = (list: string, ...field: Path): string[] =>
      itemsAt(own, list)
        .map((item) => textAt(item, ...field))
        .filter((typed) => /^[^\n]+$/.test(typed))
        .map((typed) => join(folder, typed));
    const resources = [...pathsIn('resources'), ...pathsIn('bases')].flatMap((path): Listed[] =>
      this.files.kind(path) === 'folder'
        ? obtain(this.listings, path, () => this.listedBy(path, depth + 1))
        : this.objectsAt(path).map((document) => ({ document, patches: [], ...identityOf(document) })),
    );
    const all = pathsIn('components').reduce(
      (before, path) => this.listedBy(path, depth + 1, before),
      [...given, ...resources],
    );
    // A patch with a target of its own need not be of the object that it names.
    const untargeted = itemsAt(own, 'patches').filter(
      (item) => !documentAt(item, 'target').value && textAt(item, 'path'),
    );
    const patches = [
      ...pathsIn('patchesStrategicMerge'),
      ...untargeted.map((item) => join(folder, textAt(item, 'path'))),
    ].flatMap((path) => this.objectsAt(path));
    return all.map((one) => {
      const original = identityOf(one.document);
      const applies = (patch: Document): boolean => {
        const { name, namespace } = identityOf(patch);
        const isThere = ['', one.namespace, original.namespace].includes(namespace);
        return (
          textAt(patch, 'kind') === textAt(one.document, 'kind') && [one.name, original.name].includes(name) && isThere
        );
      };
      return {
        document: one.document,
        name: textAt(own, 'namePrefix') + one.name + textAt(own, 'nameSuffix'),
        namespace: textAt(own, 'namespace') || one.namespace,
        patches: [...one.patches, ...patches.filter(applies)],
      };
    });
  }

  /** A container is in the last patch that gives it resources, or else where it is first listed. */
  private ofKustomization(folder: string, object: Document | undefined, field = ''): Origin | undefined {
    const file = this.kustomizationIn(folder);
    if (!file || !object) return file ? { file } : undefined;
    const [{ kind, name, container }, { namespace }] = [wantedOf(object, field), identityOf(object)];
    const [found, rival] = obtain(this.listings, folder, () => this.listedBy(folder)).filter(
      (one) => textAt(one.document, 'kind') === kind && one.name === name && one.namespace === namespace,
    );
    if (!found || rival) return { file };
    const stated = [found.document, ...found.patches].flatMap((document) =>
      itemsAt(document, ...containerListIn(field)).filter((item) => textAt(item, 'name') === container?.name),
    );
    const best =
      stated.findLast((item) => documentAt(item, 'resources').value) ?? stated[0] ?? documentAt(found.document, 'kind');
    const place = locate(best.source);
    return place?.line ? { file: place.file, line: place.line } : { file };
  }
}

const identityOf = (object: Document): { name: string; namespace: string } => ({
  name: textAt(object, 'metadata', 'name'),
  namespace: textAt(object, 'metadata', 'namespace'),
});

const IN_CONTAINER = /^([\w.]*\b(containers|initContainers))\[(\d+)\]/;

const containerListIn = (field: string): Path => IN_CONTAINER.exec(field)?.[1]?.split('.') ?? [];

function wantedOf(object: Document, field: string): Wanted {
  const [, , list, index] = IN_CONTAINER.exec(field) ?? [];
  const name = textAt(object, ...containerListIn(field), Number(index), 'name');
  const container = list ? { list, index: Number(index), name } : undefined;
  return { kind: textAt(object, 'kind'), name: identityOf(object).name, container };
}
