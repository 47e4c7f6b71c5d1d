/** What is saved in place of an object when the command that should fetch it fails. */
import { InputError, type Problem, problem } from '../model/diagnostic.js';
import type { TextFile } from '../model/files.js';
import type { Source } from '../model/source.js';
import { isMap, scalarText } from '../util/values.js';
import type { Document } from './text/documents.js';
import { type Excerpt, LineIndex } from './text/line-index.js';

/** How kubectl, oc and Helm begin a line that reports a failure. */
const FAILURE =
  /^(?:Error from server\b|No resources found\b|Unable to connect to the server|The connection to the server |[Ee]rror: |Unauthorized$|Forbidden \(user=|E\d{4} \d\d:\d\d:\d\d).*/m;

const MAX_MESSAGE = 300;

function failure(what: string, message: string, at: Source): Problem {
  const shown = message.slice(0, MAX_MESSAGE).replace(/[\p{Cc}\s]+/gu, ' ');
  const remedy = message.startsWith('No resources found')
    ? 'Check the namespace and the selector. With `-o yaml`, kubectl prints an empty list if there really are none.'
    : 'Mend the cause, and run the command that wrote this again.';
  return problem(`this is ${what}: ${shown}${message.length > MAX_MESSAGE ? '…' : ''}`, { at, remedy });
}

const FROM_CLIENT = 'the message of a command that failed';

/** The API server's Status, or a client's message, which YAML reads as a text or as one more key of the object beside it. */
export function failureIn({ value, source }: Document): Problem | undefined {
  if (typeof value === 'string') return FAILURE.test(value) ? failure(FROM_CLIENT, value, source) : undefined;
  if (!isMap(value)) return undefined;
  if (value.kind === 'Status' && /^(meta\.k8s\.io\/)?v1$/.test(scalarText(value.apiVersion ?? 'v1'))) {
    const [code, message] = [value.code, value.message ?? value.reason ?? value.status].map((part) =>
      typeof part === 'object' ? undefined : part,
    );
    return failure(`the API server's reply${code ? ` ${code}` : ''}, not an object`, `${message ?? ''}`, source);
  }
  for (const key in value) {
    if (typeof value[key] === 'string' && FAILURE.test(`${key}: `)) {
      return failure(FROM_CLIENT, `${key}: ${value[key]}`, source);
    }
  }
  return undefined;
}

export function refuseFailure(document: Document): void {
  const found = failureIn(document);
  if (found) throw new InputError([found]);
}

/** For text that is not parsed yet: most of these messages are not YAML. */
export function failureInText({ name, text, jumps }: Excerpt): Problem | undefined {
  const found = FAILURE.exec(text);
  if (!found) return undefined;
  return failure(FROM_CLIENT, found[0], {
    kind: 'file',
    file: name,
    position: new LineIndex(text, jumps).positionOf(found.index),
  });
}

export function refuseFailureText(file: TextFile): void {
  const found = failureInText(file);
  if (found) throw new InputError([found]);
}
