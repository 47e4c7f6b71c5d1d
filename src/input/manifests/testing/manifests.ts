import { dump } from 'js-yaml';
import { printLocation } from '../../../model/source.js';
import { problemsOf } from '../../text/testing/files.js';
import { type Manifests, readManifests } from '../read.js';

type Stated = string | object;

/** Reads text as it is, and objects as one YAML document each. */
export function read(...documents: Stated[]): Manifests {
  const text = documents
    .map((document) => (typeof document === 'string' ? document : dump(document, { noRefs: true })))
    .join('---\n');
  return readManifests([{ name: 'in.yaml', text }]);
}

/** Each error on one line: place, message and remedy. */
export const errorsOf = (...documents: Stated[]): string[] =>
  problemsOf(() => read(...documents)).map(({ location, message, remedy }) =>
    [location && printLocation(location), message, remedy].filter(Boolean).join(' | '),
  );

export const warningsOf = (...documents: Stated[]): string[] =>
  read(...documents).warnings.map(({ id, location }) => `${id} ${location?.field ?? ''}`.trim());

export const APP = { containers: [{ name: 'app', image: 'x' }] };

export const object = (apiVersion: string, kind: string, metadata: object, rest: object = {}): object => ({
  apiVersion,
  kind,
  metadata,
  ...rest,
});

export const pod = (metadata: object, spec: object = APP, status?: object): object =>
  object('v1', 'Pod', metadata, { spec, ...(status && { status }) });

export const controller = (kind: string, metadata: object, plan: object = {}, spec: object = APP): object =>
  object(kind === 'Job' ? 'batch/v1' : 'apps/v1', kind, metadata, { spec: { ...plan, template: { spec } } });
