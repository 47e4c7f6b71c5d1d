/** The API's rules for names. Each function lists what is wrong with one, in upstream's words. */
import type { Rules } from '../model/releases.js';

const LABEL = '[a-z0-9]([-a-z0-9]*[a-z0-9])?';
const SUBDOMAIN = `${LABEL}(\\.${LABEL})*`;
const KEY_NAME = '([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9]';
const IS_LABEL = new RegExp(`^${LABEL}$`);
const IS_SUBDOMAIN = new RegExp(`^${SUBDOMAIN}$`);
const IS_KEY_NAME = new RegExp(`^${KEY_NAME}$`);

const MAX_LABEL = 63;
const MAX_SUBDOMAIN = 253;

function shapeFault(allowed: string, examples: readonly string[], pattern: string): string {
  const listed = examples.map((example) => `'${example}', `).join(' or ');
  return `must consist of ${allowed}, and must start and end with an alphanumeric character (e.g. ${listed}regex used for validation is '${pattern}')`;
}

const keyNameFault = (): string =>
  shapeFault("alphanumeric characters, '-', '_' or '.'", ['MyName', 'my.name', '123-abc'], KEY_NAME);

const lengthFaults = (name: string, most: number, unit: string = 'characters'): string[] =>
  name.length > most ? [`must be no more than ${most} ${unit}`] : [];

/** Namespaces, containers and volumes. */
export function labelFaults(name: string): string[] {
  const faults = lengthFaults(name, MAX_LABEL);
  if (IS_LABEL.test(name)) return faults;
  if (IS_SUBDOMAIN.test(name)) return [...faults, 'must not contain dots'];
  const shape = shapeFault("lower case alphanumeric characters or '-'", ['my-name', '123-abc'], LABEL);
  return [...faults, `a lowercase RFC 1123 label ${shape}`];
}

/** Pods, and the domain of a resource. */
export function subdomainFaults(name: string): string[] {
  const faults = lengthFaults(name, MAX_SUBDOMAIN);
  if (IS_SUBDOMAIN.test(name)) return faults;
  const shape = shapeFault("lower case alphanumeric characters, '-' or '.'", ['example.com'], SUBDOMAIN);
  return [...faults, `a lowercase RFC 1123 subdomain ${shape}`];
}

/** `NAME` or `DOMAIN/NAME`, as resources are named. */
export function qualifiedNameFaults(qualified: string, { rewordedValidation }: Rules): string[] {
  const parts = qualified.split('/');
  if (parts.length > 2) {
    const noun = rewordedValidation ? 'a valid label key' : 'a qualified name';
    return [`${noun} ${keyNameFault()} with an optional DNS subdomain prefix and '/' (e.g. 'example.com/MyName')`];
  }
  const [name = '', domain] = parts.reverse();
  const domainFaults = domain === undefined ? [] : domain === '' ? ['must be non-empty'] : subdomainFaults(domain);
  const nameFaults = [
    ...(name === '' ? ['must be non-empty'] : lengthFaults(name, MAX_LABEL, rewordedValidation ? 'bytes' : undefined)),
    ...(IS_KEY_NAME.test(name) ? [] : [keyNameFault()]),
  ];
  return [...domainFaults.map((fault) => `prefix part ${fault}`), ...nameFaults.map((fault) => `name part ${fault}`)];
}
