import { obtain } from '../util/memo.js';

/** Text that is already in memory. `name` stands for the file in messages. */
export interface TextFile {
  readonly name: string;
  readonly text: string;
  /** Of the objects in it that name none, as in a Helm release. */
  readonly namespace?: string | undefined;
}

/** A Helm chart, with all that its output depends on. `chart` and `values` are paths. */
export interface Chart {
  readonly chart: string;
  readonly release: string;
  readonly namespace: string;
  readonly values: readonly string[];
  /** Each as Helm's `--set` takes it. */
  readonly set: readonly string[];
  readonly kubernetes: string;
  /** What `.Capabilities.APIVersions` has beside the groups that Helm knows. */
  readonly apiVersions: readonly string[];
}

export interface Kustomization {
  /** Its folder. */
  readonly kustomize: string;
}

export type Recipe = Chart | Kustomization;

/** A path (or, where the option allows it, a preset's name or a one-line spec), or the text itself. */
export type Input = string | TextFile;

/** The core's only way to files. The library supplies the host's; a test or a browser can supply others. */
export interface Files {
  /** Undefined if nothing is there. Pipes, and `-` for standard input, are files. */
  kind(path: string): 'file' | 'folder' | undefined;
  /** Throws an InputError if the file cannot be read or has more than `maxBytes`. */
  read(path: string, maxBytes: number): Uint8Array;
  /** The same bytes in parts, each good until the next is asked for. With this, a large List is never held whole. */
  chunks?(path: string, maxBytes: number): Iterable<Uint8Array>;
  /** The names in a folder, sorted. */
  list(path: string): string[];
  /** What helm or kustomize prints; undefined if there is no such program. Throws an InputError if it fails. */
  render?(recipe: Recipe): Uint8Array | undefined;
}

/** For a question that reads its input several times. A pipe can be read only once, and a chart is slow to render. */
export function readingOnce(files: Files): Files {
  const contents = new Map<string, Uint8Array>();
  const outputs = new Map<string, Uint8Array | undefined>();
  return {
    kind: (path) => files.kind(path),
    list: (path) => files.list(path),
    render: (recipe) => obtain(outputs, JSON.stringify(recipe), () => files.render?.(recipe)),
    read(path, maxBytes) {
      const bytes = contents.get(path) ?? files.read(path, maxBytes);
      contents.set(path, bytes);
      return bytes;
    },
  };
}
