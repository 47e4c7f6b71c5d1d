/** Prometheus' text format, as a kubelet's `/metrics`, `/metrics/cadvisor` and `/metrics/resource` serve it. */
import { refuse } from '../../model/diagnostic.js';
import type { TextFile } from '../../model/files.js';
import { quote } from '../../util/values.js';

export type MetricLabels = Readonly<Record<string, string>>;

interface MetricLine {
  readonly name: string;
  /** An empty label is left out, as Prometheus leaves it out. */
  readonly labels: MetricLabels;
  readonly value: number;
  /** Unix seconds, if the line has a time. */
  readonly time: number | undefined;
}

/** A spreadsheet or a chat can put marks before it. */
const NAME = /^([^\w#:]*)([A-Za-z_:][\w:]*)/;
const LABEL = /\s*([A-Za-z_][\w.]*)\s*=\s*"([^"\\]*(?:\\.[^"\\]*)*)"\s*,?/y;
const FIGURES = /^\s+([-+]?(?:[\d.]+(?:e[-+]?\d+)?|Inf)|NaN)(?:\s+(-?\d+))?\s*$/i;

export const isExposition = (text: string): boolean =>
  /^[ \t]*(?:# (?:HELP|TYPE) \w|[a-z]+_[\w:]+\{\w+=")/m.test(text.slice(0, 4096));

/** The `{a="b",…}` at `from`, and where it ends. Undefined if it is malformed. */
export function labelsAt(text: string, from: number): { labels: MetricLabels; end: number } | undefined {
  const labels: Record<string, string> = Object.create(null);
  if (text[from] !== '{') return { labels, end: from };
  let end = from + 1;
  for (;;) {
    LABEL.lastIndex = end;
    const [whole, name = '', value] = LABEL.exec(text) ?? [];
    if (whole === undefined) return text[end] === '}' ? { labels, end: end + 1 } : undefined;
    if (value) labels[name] = value.replace(/\\(.)/g, (_, escaped) => (escaped === 'n' ? '\n' : escaped));
    end += whole.length;
  }
}

/** The samples of the metrics that are wanted. No other line is parsed. */
export function* metricLines(
  { name: file, text }: TextFile,
  isWanted: (name: string) => boolean,
): Generator<MetricLine> {
  for (let start = 0, line = 1; start < text.length; line++) {
    const next = text.indexOf('\n', start) + 1 || text.length;
    const row = text.slice(start, next).trim();
    start = next;
    const [, lead, name] = NAME.exec(row) ?? [];
    if (name === undefined || !isWanted(name)) continue;
    const found = lead ? undefined : labelsAt(row, name.length);
    const [, value, time] = (found && FIGURES.exec(row.slice(found.end))) ?? [];
    if (!found || value === undefined) {
      refuse(`this sample of ${quote(name)} is not whole`, {
        at: { kind: 'file', file, position: { line } },
        remedy:
          'Each is one line: NAME{LABELS} VALUE [TIME]. Save the scrape again, with no line cut, wrapped or quoted.',
      });
    }
    yield {
      name,
      labels: found.labels,
      value: Number(value.replace(/inf$/i, 'Infinity')),
      time: time === undefined ? undefined : Number(time) / 1000,
    };
  }
}
