import { ascending } from '../../../util/numbers.js';
import { MAX_NODE_ID } from '../description.js';
import { readWhole } from './values.js';
import { childrenNamed, type XmlElement, type XmlFile } from './xml.js';

export interface HwlocObject {
  readonly type: string;
  readonly element: XmlElement;
  /** Outermost first. */
  readonly ancestors: readonly HwlocObject[];
  /** Its own id, if it is a NUMA node. */
  readonly nodeId: number | undefined;
  /** The NUMA node that it belongs to; undefined if it spans several. */
  readonly localNode: number | undefined;
}

export function numberOf(xml: XmlFile, element: XmlElement, attribute: string, max: number): number | undefined {
  const text = element.attributes[attribute];
  return text === undefined ? undefined : readWhole({ text, at: xml.sourceOf(element) }, attribute, max);
}

export const infoOf = (element: XmlElement, name: string): string | undefined =>
  childrenNamed(element, 'info').find(({ attributes }) => attributes.name === name)?.attributes.value;

/**
 * In format 1 a NUMA node is the parent of what belongs to it. From format 2 it is a child with no children, beside
 * them or behind a memory-side cache. Of several, as with HBM or CXL memory, the kernel gives the CPUs to the lowest.
 */
function attachedNodes(xml: XmlFile, element: XmlElement): number[] {
  return childrenNamed(element, 'object').flatMap((child) => {
    if (child.attributes.type === 'MemCache') return attachedNodes(xml, child);
    return child.attributes.type === 'NUMANode' ? (numberOf(xml, child, 'os_index', MAX_NODE_ID) ?? 0) : [];
  });
}

/** Every object, in the order of the file. */
export function hwlocObjectsOf(xml: XmlFile): HwlocObject[] {
  const nodesAreLeaves = xml.root.attributes.version !== undefined;
  const objects: HwlocObject[] = [];
  const visit = (parent: XmlElement, ancestors: readonly HwlocObject[]): void => {
    for (const element of childrenNamed(parent, 'object')) {
      const { type = '' } = element.attributes;
      const nodeId = type === 'NUMANode' ? (numberOf(xml, element, 'os_index', MAX_NODE_ID) ?? 0) : undefined;
      const attached = nodesAreLeaves ? attachedNodes(xml, element).sort(ascending)[0] : undefined;
      const object = { type, element, ancestors, nodeId, localNode: nodeId ?? attached ?? ancestors.at(-1)?.localNode };
      objects.push(object);
      visit(element, [...ancestors, object]);
    }
  };
  visit(xml.root, []);
  return objects;
}
