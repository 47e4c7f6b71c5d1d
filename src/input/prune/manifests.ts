/** A file of manifests as YAML that gives the same answers, and holds nothing that cgplan does not read. */

import type { TextFile } from '../../model/files.js';
import { isMap, scalarText } from '../../util/values.js';
import { settingsAmong } from '../kubelet/documents.js';
import { objectsOf } from '../manifests/lists.js';
import type { Row } from '../operators/row.js';
import { isClusterSnapshot, readClusterSnapshot } from '../own/cluster-snapshot.js';
import { isNodePool, poolSchema } from '../own/node-pool.js';
import { isOperatorRule, readOperatorRule } from '../own/operator-rule.js';
import { isScenario } from '../own/scenario.js';
import { documentOfScrape, isReport } from '../reports/read.js';
import { isScrape } from '../reports/samples.js';
import { type Document, documentOf, parseDocuments } from '../text/documents.js';
import { dumpYaml } from '../text/yaml.js';
import { prunedCommandLine, prunedDocument, prunedSettings } from './kubelet.js';
import { prunedMachineDocument } from './machine.js';
import { prunedObjects } from './objects.js';
import { prunedReport } from './reports.js';
import { fieldsOf, kept } from './shape.js';

function inlineKubelet(part: unknown): unknown[] {
  if (isMap(part)) return settingsAmong([documentOf(part, 'kubelet')], []).map(prunedDocument);
  return [typeof part === 'string' && part.startsWith('--') ? prunedCommandLine(part) : part].filter(Boolean);
}

const prunedPool = ({ value }: Document): unknown =>
  kept(value, {
    ...fieldsOf(poolSchema),
    spec: {
      ...fieldsOf(poolSchema.shape.spec),
      machine: (machine) => (isMap(machine) ? prunedMachineDocument(documentOf(machine, 'machine')) : machine),
      set: (set) => prunedSettings([set ?? []].flat().map(scalarText)),
      kubelet: (kubelet) => [kubelet].flat().flatMap(inlineKubelet),
    },
  });

const rulesIn = (file: TextFile): Row[] =>
  (file.text.includes('OperatorRule') ? parseDocuments(file, []) : [])
    .flatMap((document) => [...objectsOf(document)])
    .flatMap((object) =>
      'document' in object && isOperatorRule(object.document) ? readOperatorRule(object.document) : [],
    );

/** `all` are the files that are read together with it, whose rules apply to it. */
export function prunedManifests(file: TextFile, all: readonly TextFile[] = [file]): string {
  if (isScrape(file)) return dumpYaml([prunedReport(documentOfScrape(file))]);
  const rows = all.filter((one) => !isScrape(one)).flatMap(rulesIn);
  const documents = parseDocuments(file, []).filter((document) => !isScenario(document));
  const objects = documents.flatMap((document) =>
    isClusterSnapshot(document)
      ? [readClusterSnapshot(document)]
      : isNodePool(document)
        ? [prunedPool(document)]
        : isReport(document)
          ? [prunedReport(document)]
          : prunedObjects(document, rows),
  );
  return dumpYaml(objects.length > 0 ? objects : [{ apiVersion: 'v1', kind: 'List', items: [] }]);
}
