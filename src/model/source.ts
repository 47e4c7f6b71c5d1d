/** Where a value came from. Lines are looked up only when someone asks for them. */
import type { Quantity } from './quantity.js';

export type FieldPath = readonly (string | number)[];

export interface Position {
  /** From 1. */
  readonly line: number;
  /** From 1. */
  readonly column?: number;
}

/** One YAML or JSON document, or one plain-text file. */
export interface SourceDocument {
  readonly file: string;
  /** The position of a field or, if it is absent, of the nearest field around it. */
  locate(path: FieldPath): Position | undefined;
  /** For a document that is put together from others: where a field of it was stated. */
  origin?(path: FieldPath): Source;
}

export interface FieldSource {
  readonly kind: 'field';
  readonly document: SourceDocument;
  readonly path: FieldPath;
  /** For an amount that an operator computes from the field: what to write for another amount, in the imperative. */
  readonly restate?: ((amount: Quantity) => string) | undefined;
}

export type Source =
  | FieldSource
  /** A whole file, or a place in one that has no fields. */
  | { readonly kind: 'file'; readonly file: string; readonly position?: Position }
  /** A command-line flag or library option, as typed: `--set maxPods=250`. */
  | { readonly kind: 'flag'; readonly flag: string; readonly namesPreset?: true }
  /** Nobody stated it. `by` names the supplier, such as `the kubelet's default`; `from` is what that copied. */
  | { readonly kind: 'default'; readonly by: string; readonly from?: Source };

/**
 * How a fact about a node is known, weakest first: it is its platform's default, it was read from the node, or the user
 * gave it. A fact with none of these is unknown, and what stands in for it is a `Guess`.
 */
export const ORIGINS = ['platform', 'node', 'given'] as const;
export type Origin = (typeof ORIGINS)[number];

/** A source with its line looked up, as results and messages show it. */
export interface Location {
  readonly file: string;
  readonly line?: number;
  readonly column?: number;
  readonly field?: string;
  /** From `check`, for a place in the output of helm or kustomize: the user's own file, and the line if that is sure. */
  readonly origin?: { readonly file: string; readonly line?: number };
}

/** The source of a field below `source`. Only documents have fields; other sources stand for all of theirs. */
export const below = (source: Source, ...path: FieldPath): Source => belowPath(source, path);

export function belowPath(source: Source, path: FieldPath): Source {
  return source.kind === 'field'
    ? { kind: 'field', document: source.document, path: source.path.concat(path) }
    : source;
}

/** `spec.containers[0].resources`. */
export function printPath(path: FieldPath): string {
  return path.map((key, i) => (typeof key === 'number' ? `[${key}]` : i === 0 ? key : `.${key}`)).join('');
}

export function locate(source: Source): Location | undefined {
  switch (source.kind) {
    case 'field':
      if (source.document.origin) return locate(source.document.origin(source.path));
      return {
        file: source.document.file,
        ...source.document.locate(source.path),
        ...(source.path.length > 0 && { field: printPath(source.path) }),
      };
    case 'file':
      return { file: source.file, ...source.position };
    case 'flag':
      return { file: source.flag };
    case 'default':
      return source.from && locate(source.from);
  }
}

/** `web.yaml:12:9  spec.containers[0].resources`. */
export function printLocation({ file, line, column, field }: Location): string {
  const place = [file, line, column].filter((part) => part !== undefined).join(':');
  return field === undefined ? place : `${place}  ${field}`;
}

/** What a live cluster's snapshot is called. Nobody can open it at a line. */
export const SNAPSHOT_NAME = '<cluster>';
