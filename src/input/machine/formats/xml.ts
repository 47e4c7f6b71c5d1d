import { parseXml, XmlElement, XmlError } from '@rgrove/parse-xml';
import { refuse } from '../../../model/diagnostic.js';
import type { TextFile } from '../../../model/files.js';
import type { Position, Source } from '../../../model/source.js';
import { MAX_NESTING } from '../../text/limits.js';
import { LineIndex } from '../../text/line-index.js';

export type { XmlElement };

export interface XmlFile {
  readonly root: XmlElement;
  sourceOf(element: XmlElement): Source;
}

export const childrenNamed = (parent: XmlElement, name: string): XmlElement[] =>
  parent.children.filter((child): child is XmlElement => child instanceof XmlElement && child.name === name);

/** The parser recurses, so depth is measured first. */
function offsetPastMaxDepth(text: string): number | undefined {
  let depth = 0;
  for (const { 0: mark, index } of text.matchAll(/<[^!?]|\/>/g)) {
    depth += mark.includes('/') ? -1 : 1;
    if (depth > MAX_NESTING) return index;
  }
  return undefined;
}

/** The element called `name`, whatever stands before and after it. No DTD is read and no entity is defined. */
export function parseElement(file: TextFile, name: string, remedy: string): XmlFile {
  const start = file.text.indexOf(`<${name}`);
  const close = file.text.lastIndexOf(`</${name}>`);
  const text = file.text.slice(start, close < start ? undefined : close + name.length + 3);
  const lines = new LineIndex(file.text);
  const sourceAt = (offset: number): Source => ({
    kind: 'file',
    file: file.name,
    get position(): Position {
      return lines.positionOf(start + offset);
    },
  });
  const tooDeep = offsetPastMaxDepth(text);
  if (tooDeep !== undefined)
    refuse(`elements are nested more than ${MAX_NESTING} deep`, { at: sourceAt(tooDeep), remedy });
  try {
    const root = parseXml(text, { includeOffsets: true }).root ?? refuse('it has no element', { at: sourceAt(0) });
    return { root, sourceOf: (element) => sourceAt(element.start) };
  } catch (error) {
    if (!(error instanceof XmlError)) throw error;
    const cause = error.message.replace(/ \(line \d+.*/s, '').slice(0, 200);
    return refuse(`the XML is not well formed: ${cause}`, { at: sourceAt(error.pos), remedy });
  }
}
