/** A kubelet's replies with only what cgplan reads: no address, serial number or path. */

import { isMap, jsonOf } from '../../util/values.js';
import { settingsAmong } from '../kubelet/documents.js';
import { resourceTopology } from '../machine/formats/resource-topology.js';
import { CONFIGURES_KUBELET, caveatFor } from '../manifests/unmodelled.js';
import { isTopology, possibleSettingsIn } from '../reports/node-objects.js';
import { partsOfReport, REPORT_KIND } from '../reports/read.js';
import { type Document, documentAt } from '../text/documents.js';
import { prunedConfiguration, prunedDocument } from './kubelet.js';
import { kept, whole } from './shape.js';

/** `node` names the node that it came from, where the reply does not. */
export function prunedReport(document: Document, node?: string): unknown {
  const settings = documentAt(document, 'kubeletconfig');
  const parts = partsOfReport(document);
  const configz = isMap(settings.value) ? prunedConfiguration(settings) : {};
  const { value } = documentAt(document, 'topology');
  const topology = value === undefined ? undefined : kept(value, resourceTopology);
  return JSON.parse(jsonOf({ kind: REPORT_KIND, ...parts, node: node ?? parts.node, ...configz, topology }));
}

/** Undefined unless this object among the manifests is a topology, or settings that can be read. */
export function prunedAboutNodes(document: Document, kind: string, group: string): object | undefined {
  const hasSettings = caveatFor(kind, group) === CONFIGURES_KUBELET && possibleSettingsIn(document).length > 0;
  const [body] = hasSettings
    ? settingsAmong([document], []).map(prunedDocument)
    : isTopology(document)
      ? [kept(document.value, resourceTopology)]
      : [];
  const head = (): unknown =>
    kept(document.value, { apiVersion: whole, kind: whole, metadata: { name: whole, version: whole } });
  return isMap(body) ? { ...body, ...(head() as object) } : undefined;
}
