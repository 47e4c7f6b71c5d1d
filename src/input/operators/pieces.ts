/** Pod templates that are put together from parts of objects. Each part remembers where it stands. */
import { belowPath, type FieldPath, type FieldSource, type Source } from '../../model/source.js';
import { definedFields, isMap } from '../../util/values.js';
import { type Document, documentAt } from '../text/documents.js';

/** A part of an object. It may stand anywhere in a plain value, which is then a piece. */
export class Field {
  constructor(readonly document: Document) {}

  get isSet(): boolean {
    return this.document.value !== undefined && this.document.value !== null;
  }

  at(...path: FieldPath): Field {
    return new Field(documentAt(this.document, ...path));
  }

  items(): Field[] {
    const { value } = this.document;
    return Array.isArray(value) ? value.map((_, index) => this.at(index)) : [];
  }

  /** The named fields, to spread into a piece. */
  pick(keys: readonly string[]): Record<string, Field> {
    return Object.fromEntries(keys.map((key) => [key, this.at(key)]));
  }

  /** A value that was computed from this field. */
  giving(value: unknown, restate?: FieldSource['restate']): Field {
    const { source } = this.document;
    return new Field({ value, source: source.kind === 'field' ? { ...source, restate } : source });
  }
}

/** Where the maps and lists that `merged` makes began. */
const origins = new WeakMap<object, Source>();

const sourceOf = (piece: unknown): Source | undefined =>
  piece instanceof Field ? piece.document.source : origins.get(piece as object);

/** One level of a piece as a plain value. */
function opened(piece: unknown): unknown {
  if (!(piece instanceof Field)) return piece;
  const { value } = piece.document;
  return Array.isArray(value) ? piece.items() : isMap(value) ? piece.pick(Object.keys(value)) : value;
}

export function nameOfPiece(piece: unknown): unknown {
  const map = opened(piece);
  return isMap(map) ? opened(map.name) : undefined;
}

function mergedLists(base: readonly unknown[], patch: readonly unknown[]): unknown[] {
  const all = [...base];
  const places = new Map(base.map((item, index) => [nameOfPiece(item), index]));
  for (const item of patch) {
    const index = (nameOfPiece(item) === undefined ? undefined : places.get(nameOfPiece(item))) ?? all.length;
    all[index] = mergedPair(all[index], item);
  }
  return all;
}

function mergedPair(base: unknown, patch: unknown): unknown {
  const [old, now] = [opened(base), opened(patch)];
  if (now === undefined || now === null) return base;
  let result: object;
  if (Array.isArray(old) && Array.isArray(now)) result = mergedLists(old, now);
  else if (isMap(old) && isMap(now)) {
    const own = new Map(Object.entries(old));
    for (const [key, piece] of Object.entries(now)) own.set(key, mergedPair(own.get(key), piece));
    result = Object.fromEntries(own);
  } else return base instanceof Field && base.isSet && typeof now === 'object' ? base : patch;
  const origin = sourceOf(base) ?? sourceOf(patch);
  if (origin) origins.set(result, origin);
  return result;
}

/** Later pieces amend earlier ones: maps key by key, and lists item by name. An item without a twin is appended. */
export const merged = (...pieces: readonly unknown[]): unknown => pieces.reduce(mergedPair);

function plain(piece: unknown): unknown {
  if (piece instanceof Field) return piece.document.value;
  if (Array.isArray(piece)) return piece.map(plain);
  if (!isMap(piece)) return piece;
  return definedFields(Object.entries(piece).map(([key, inner]) => [key, plain(inner)]));
}

function originOf(piece: unknown, path: FieldPath, around: Source): Source {
  if (piece instanceof Field) {
    const isWhole = typeof piece.document.value !== 'object' && piece.isSet;
    return isWhole ? piece.document.source : belowPath(piece.document.source, path);
  }
  const [key, ...rest] = path;
  const own = sourceOf(piece) ?? around;
  return key === undefined || typeof piece !== 'object' || piece === null
    ? own
    : originOf((piece as Record<string | number, unknown>)[key], rest, own);
}

/** What the operator itself supplies is put down to `object`. */
export function composed(piece: unknown, { source }: Document): Document {
  const origin = (path: FieldPath): Source => originOf(piece, path, source);
  return {
    value: plain(piece),
    source: { kind: 'field', document: { file: source.document.file, locate: () => undefined, origin }, path: [] },
  };
}
