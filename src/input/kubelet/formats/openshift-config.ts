/** OpenShift's KubeletConfig, which lies over a worker's own settings. */
import * as z from 'zod';
import { readAll, refuse, type Warning } from '../../../model/diagnostic.js';
import { below } from '../../../model/source.js';
import { OPENSHIFT, RESERVED_BY_DEFAULT } from '../../../platforms/openshift/worker.js';
import { isMap, jsonOf } from '../../../util/values.js';
import { maybeFlag } from '../../manifests/fields.js';
import { kept, whole } from '../../prune/shape.js';
import { decode } from '../../text/decode.js';
import { type Document, documentAt } from '../../text/documents.js';
import { editsIn, valueAt } from '../configuration.js';
import type { SettingEdit } from '../edits.js';
import type { SettingsFormat } from './format.js';
import { CONFIGURATION } from './parts.js';

const spec = z.lazy(() =>
  z.strictObject({
    autoSizingReserved: maybeFlag,
    kubeletConfig: z.unknown().optional(),
    logLevel: z.unknown().optional(),
    machineConfigPoolSelector: z.unknown().optional(),
    tlsSecurityProfile: z.unknown().optional(),
  }),
);

const REMOVE = 'OpenShift sets this itself. Remove it.';
const FORBIDDEN = [
  ['cgroupDriver', REMOVE],
  ['clusterDNS', REMOVE],
  ['clusterDomain', REMOVE],
  ['featureGates', "Gates come from the cluster's FeatureGate object. To try one here, use --feature-gates."],
  ['failSwapOn', REMOVE],
  ['memorySwap.swapBehavior', REMOVE],
] as const;

/** The operator cannot tell these from a field that is left out. */
function isEmpty(value: unknown): boolean {
  if (value instanceof Map) return value.size === 0;
  return typeof value === 'object' && value !== null ? Object.keys(value).length === 0 : !value && value !== false;
}

/** What a configuration changes, once the machine-config-operator has checked it. */
export function editsOverWorker(configuration: Document, warnings: Warning[]): SettingEdit[] {
  readAll(FORBIDDEN, ([field, remedy]) => {
    const { value, source } = documentAt(configuration, ...field.split('.'));
    if (isEmpty(value)) return;
    const shown = typeof value === 'object' ? jsonOf(value) : value;
    refuse(`KubeletConfiguration: ${field} is not allowed to be set, but contains: ${shown}`, { at: source, remedy });
  });
  return editsIn({ ...configuration, value: configuration.value ?? {} }, warnings).filter(
    ({ value }) => !isEmpty(value),
  );
}

export const KUBELET_CONFIG: SettingsFormat = {
  name: "OpenShift's KubeletConfig",
  matches: (document) =>
    valueAt(document, 'kind')
      ? valueAt(document, 'kind') === 'KubeletConfig' && isMap(valueAt(document, 'spec'))
      : isMap(valueAt(document, 'spec', 'kubeletConfig')),
  read(document, warnings) {
    const { autoSizingReserved: autoSizing } = decode(spec, documentAt(document, 'spec'));
    const configuration = documentAt(document, 'spec', 'kubeletConfig');
    const edits = editsOverWorker(configuration, warnings);
    if (autoSizing && RESERVED_BY_DEFAULT.some((resource) => valueAt(configuration, 'systemReserved', resource))) {
      refuse('autoSizingReserved and systemReserved cannot be set together', {
        at: below(configuration.source, 'systemReserved'),
        remedy: 'Remove one of the two.',
      });
    }
    return [{ kind: 'file', edits, platform: OPENSHIFT, options: autoSizing === undefined ? {} : { autoSizing } }];
  },
  prune: ({ value }) =>
    kept(value, { apiVersion: whole, kind: whole, spec: { autoSizingReserved: whole, kubeletConfig: CONFIGURATION } }),
};
