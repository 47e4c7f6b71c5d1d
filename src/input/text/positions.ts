import type { TextFile } from '../../model/files.js';
import type { FieldPath, Position, SourceDocument } from '../../model/source.js';
import type { LineIndex } from './line-index.js';
import { type Entry, entriesOf, type Span, skipGap } from './outline.js';

/** Maps and lists of fewer characters are scanned again at each question, so that little is kept. */
const WORTH_KEEPING = 16_384;
/** A document that is asked more often has a fault in many entries, and keeps all that it scans. */
const FEW_QUESTIONS = 50;

type Entries = ReadonlyMap<string | number, Entry>;

/** One document's stretch of a file. It holds no positions until one is asked for. */
export class DocumentText implements SourceDocument {
  readonly file: string;
  private readonly text: string;
  private kept: Map<number, Entries> | undefined;
  private questions = 0;

  constructor(
    { name, text }: TextFile,
    private readonly lines: LineIndex,
    private readonly span: Span,
  ) {
    this.file = name;
    this.text = text;
  }

  locate(path: FieldPath): Position {
    this.questions++;
    let found: Entry | undefined;
    for (const key of path) {
      const entry = this.entriesIn(found ?? this.span).get(key);
      if (!entry) break;
      found = entry;
    }
    return this.lines.positionOf(found?.at ?? skipGap(this.text, this.span.start));
  }

  /** The paths of the keys that one map has more than once. */
  *repeatedKeys(span: Span = this.span, path: FieldPath = []): Generator<FieldPath> {
    const counts = new Map<string | number, number>();
    for (const entry of entriesOf(this.text, span)) {
      const count = (counts.get(entry.key) ?? 0) + 1;
      counts.set(entry.key, count);
      if (count === 2 && entry.key !== '<<') yield [...path, entry.key];
      if (count === 1) yield* this.repeatedKeys(entry, [...path, entry.key]);
    }
  }

  private entriesIn(span: Span): Entries {
    const entries: Entries =
      this.kept?.get(span.start) ?? new Map(entriesOf(this.text, span).map((entry) => [entry.key, entry]));
    if (span.end - span.start >= WORTH_KEEPING || this.questions > FEW_QUESTIONS) {
      this.kept ??= new Map();
      this.kept.set(span.start, entries);
    }
    return entries;
  }
}
