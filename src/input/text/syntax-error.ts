import type { YAMLException } from 'js-yaml';
import { TOO_DEEP, UNRENDERED } from './expand.js';
import { RENDER_THE_TEMPLATE, remedyForDamage } from './pasted.js';

interface SyntaxFault {
  readonly message: string;
  readonly remedy: string;
  readonly offset: number;
}

const HELM_ACTION =
  /\{\{-? *(?:\$?\.(?:Values|Release|Chart)\b|(?:include|toYaml|tpl) )|^ *\{\{-? *(?:if|range|with|define|\/\*)\W/m;
const CONFLICT_MARKER = /^<{7} /m;
const SLASH_COMMENT = /^[ \t]*\/[/*]/m;
const JSON_START = /^[ \t]*[{[]/m;
const NEARBY = 300;

export const JSON_COMMENT = { message: 'JSON has no comments', remedy: 'Remove the comment.' };

/** With no space after its colons, such a file is valid YAML: one plain text. */
export const isCommentedJson = (value: unknown): boolean =>
  typeof value === 'string' && /^\/[/*].*[{[] ?"/s.test(value);

/** The line of an offset and the one before, which is often where the slip is. */
function linesAround(text: string, offset: number): string {
  const before = text
    .slice(Math.max(0, offset - NEARBY), offset)
    .split('\n')
    .slice(-2)
    .join('\n');
  return before + text.slice(offset, offset + NEARBY).split('\n', 1)[0];
}

function generalRemedy(reason: string, isJson: boolean): string {
  if (reason.includes('unexpected end')) return 'Close the open bracket or quote; the file may have been cut short.';
  if (reason.includes('unidentified alias'))
    return 'Define the anchor above its alias, or quote a value that starts with "*".';
  if (isJson) return 'Check the commas, quotes and brackets here.';
  return 'Check the indentation and colons here and on the line above; quote a value that holds ": ".';
}

/** Names the cause of a failure to parse `text`, where the parser names only the symptom. */
export function explainSyntaxError(text: string, { reason, mark }: YAMLException): SyntaxFault {
  const offset = Math.max(0, Math.min(mark?.position ?? 0, text.trimEnd().length));
  if (reason.includes('maxDepth')) return { message: TOO_DEEP, remedy: 'Flatten the document.', offset };
  if (text.includes('\0')) {
    const remedy = 'Unpack it if it is an archive, or save it as UTF-8. A capture must have no banner before its gzip.';
    return { message: 'this is not text: it holds NUL bytes', remedy, offset: 0 };
  }
  const template = text.search(HELM_ACTION);
  if (template >= 0) return { message: UNRENDERED, remedy: RENDER_THE_TEMPLATE, offset: template };
  const conflict = text.search(CONFLICT_MARKER);
  if (conflict >= 0) return { message: 'the file has a merge conflict', remedy: 'Resolve it.', offset: conflict };
  const comment = text.search(SLASH_COMMENT);
  if (comment >= 0 && comment <= offset && JSON_START.test(text)) return { ...JSON_COMMENT, offset: comment };
  const isJson = /^\s*[{[]/.test(text);
  const nearby = linesAround(text, offset);
  if (!isJson && /^ *\t/m.test(nearby)) {
    return { message: 'a tab is used for indentation', remedy: 'Indent YAML with spaces only.', offset };
  }
  return {
    message: `this is not valid ${isJson ? 'JSON' : 'YAML'}: ${reason}`,
    remedy: remedyForDamage(nearby) ?? generalRemedy(reason, isJson),
    offset,
  };
}
