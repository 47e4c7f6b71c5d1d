/**
 * Reads a long List, such as a dump of a cluster, one item at a time. Whatever is left when the items end, or when one
 * does not parse alone, goes to the ordinary reader, which so has the last word on every fault.
 */
import { InputError, refuse, type Warning } from '../../model/diagnostic.js';
import type { TextFile } from '../../model/files.js';
import type { FieldPath, FieldSource, Position, SourceDocument } from '../../model/source.js';
import { printBytes } from '../../model/units.js';
import { obtain } from '../../util/memo.js';
import type { ByteWindow } from './byte-window.js';
import { type Document, DocumentParser, parseDocument } from './documents.js';
import { MAX_FILE_BYTES, MAX_LIST_ITEMS } from './limits.js';
import { withPlainLineEnds } from './line-ends.js';
import { type Excerpt, LineIndex } from './line-index.js';
import { type ListForm, type Opening, openingOf } from './list-forms.js';
import type { Item } from './list-items.js';
import { DocumentText } from './positions.js';

/** A file that starts with a List, and can be read once. Its `text` is only its start. */
export interface LongFile extends TextFile {
  readonly window: ByteWindow;
}

export const isLong = (file: TextFile): file is LongFile => 'window' in file;

/** Bytes in which a List's opening or its tail is looked for, and at first an item. */
export const GLANCE = 2 ** 16;
/** Far more than the API server stores. A longer item most likely lacks a bracket. */
const MAX_ITEM_BYTES = 2 ** 24;

const utf8 = new TextDecoder('utf-8', { ignoreBOM: true });
export const glanceAt = (window: ByteWindow): string => utf8.decode(window.ahead(GLANCE));
const textOf = (bytes: Uint8Array): string => withPlainLineEnds(utf8.decode(bytes));

type Place = Required<Position>;

function placeAfter({ line, column }: Place, text: string, lineEnds: number = text.split('\n').length - 1): Place {
  return {
    line: line + lineEnds,
    column: lineEnds > 0 ? text.length - text.lastIndexOf('\n') : column + text.length,
  };
}

/** Where the fields of a List's items stand. Of items that are laid out alike, as replicas are, one text is kept. */
class ListText implements SourceDocument {
  private readonly layouts = new Map<number, Uint8Array>();
  private readonly items: (Place & { readonly like: Uint8Array })[] = [];

  constructor(
    readonly file: string,
    private readonly form: ListForm,
    private readonly opening: SourceDocument,
  ) {}

  add({ line, column }: Place, layout: number, bytes: Uint8Array): void {
    this.items.push({ line, column, like: obtain(this.layouts, layout, () => bytes.slice()) });
  }

  locate(path: FieldPath): Position | undefined {
    const index = path[this.form.path.length];
    const item = typeof index === 'number' ? this.items[index] : undefined;
    if (!item) return this.opening.locate(path);
    const text = this.form.alone(textOf(item.like)) ?? '';
    const lines = new LineIndex(text, [{ offset: 0, line: item.line, column: item.column }]);
    const span = { start: text.search(/[^\s,]/), end: text.length };
    return new DocumentText({ name: this.file, text }, lines, span).locate(path.slice(this.form.path.length + 1));
  }
}

class ListReader {
  /** Of the window's start. */
  private place: Place = { line: 1, column: 1 };
  /** Items read of the present List. */
  private count = 0;
  /** Layouts of items that repeated no key. */
  private readonly sound = new Set<number>();

  constructor(
    private readonly file: LongFile,
    private readonly warnings: Warning[],
  ) {}

  *parts(): Generator<Document | Excerpt> {
    const { name, window } = this.file;
    for (let opening = openingOf(glanceAt(window)); opening; ) {
      const { form }: Opening = opening;
      const start = { offset: 0, ...this.place };
      const head = this.pass(opening.text);
      const empty: Excerpt = { name, text: head + form.closer, jumps: [start] };
      const { value, source } = parseDocument(empty, 'a List', []);
      const document = new ListText(name, form, source.document);
      this.count = 0;
      yield { value, source: { ...source, document }, items: this.items(form, document) };

      const read = head + form.standIns(this.count);
      const jumps = [start, { offset: read.length, ...this.place }];
      const ahead = glanceAt(window);
      const tail = form.tail.exec(ahead)?.[0];
      opening = tail === undefined || tail.includes('\ufffd') ? undefined : openingOf(ahead.slice(tail.length));
      yield { name, text: read + (opening ? this.pass(tail ?? '') : this.rest()), jumps };
    }
  }

  private pass(stated: string): string {
    const text = withPlainLineEnds(stated);
    this.file.window.pass(new TextEncoder().encode(stated).length);
    this.place = placeAfter(this.place, text);
    return text;
  }

  private rest(): string {
    const bytes = this.file.window.ahead(MAX_FILE_BYTES + 1);
    if (bytes.length <= MAX_FILE_BYTES) return textOf(bytes);
    return this.stop(
      `what follows is not read item by item, and is larger than the limit of ${printBytes(MAX_FILE_BYTES)}`,
      'Check the brackets and quotes of the object that starts here, or split the file here.',
    );
  }

  private stop(message: string, remedy: string): never {
    return refuse(message, { at: { kind: 'file', file: this.file.name, position: this.place }, remedy });
  }

  private find(form: ListForm): Item | undefined {
    for (let reach = GLANCE; reach <= MAX_ITEM_BYTES; reach *= 4) {
      const found = form.next(this.file.window.ahead(reach), this.count === 0);
      if (found !== 'more') return found === 'none' ? undefined : found;
    }
    return undefined;
  }

  private *items(form: ListForm, document: ListText): Generator<Document> {
    const { window } = this.file;
    for (let item = this.find(form); item; item = this.find(form)) {
      if (this.count === MAX_LIST_ITEMS) this.stop(`the List has more than ${MAX_LIST_ITEMS} items`, 'Split it.');
      const bytes = window.ahead(item.length);
      const text = form.alone(textOf(bytes));
      if (text === undefined) return;
      document.add(this.place, item.layout, bytes);
      const parsed = this.parse(text, item, { kind: 'field', document, path: [...form.path, this.count] });
      if (!parsed) return;
      window.pass(item.length);
      this.place = placeAfter(this.place, text, item.lineEnds);
      this.count++;
      yield parsed;
    }
  }

  private parse(text: string, { json, layout }: Item, source: FieldSource): Document | undefined {
    const parser = new DocumentParser({ name: this.file.name, text, jumps: [{ offset: 0, ...this.place }] });
    const [end, warned] = [text.length, this.warnings.length];
    const span = json
      ? {
          start: text.indexOf('{'),
          end,
          keys: this.sound.has(layout) ? undefined : json.keys,
          longNumber: json.longNumber,
        }
      : { start: 0, end };
    try {
      const parsed = parser.read(span, this.warnings, source);
      if (this.warnings.length === warned) this.sound.add(layout);
      return parsed;
    } catch (error) {
      if (error instanceof InputError) return undefined;
      throw error;
    }
  }
}

/** Each List, whose `items` must be gone through before the next part is asked for, and then the text that is left of it. */
export const partsOfLong = (file: LongFile, warnings: Warning[]): Iterable<Document | Excerpt> =>
  new ListReader(file, warnings).parts();
