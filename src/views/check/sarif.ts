/**
 * SARIF 2.1.0, with what GitHub's code scanning requires beyond the schema. Fingerprints are left to its upload action,
 * which hashes each result's line, and warns of any other value.
 */
import type { CheckResult } from '../../questions/check/check.js';
import { json } from '../text.js';
import { type FindingOptions, findingsOf, RULES } from './findings.js';

/** Code scanning refuses a run with more. */
const MAX_RESULTS = 25_000;

/** A lone surrogate has no encoding. */
const uriOf = (path: string): string =>
  path
    .replace(/\p{Cs}/gu, '\ufffd')
    .split('/')
    .map(encodeURIComponent)
    .join('/');

/** In a message, `{0}` is a placeholder and `[text](target)` a link. */
const literal = (text: string): string => text.replace(/[{}]/g, '$&$&').replaceAll('](', '] (');

export function checkSarif(result: CheckResult, options: FindingOptions): string {
  const findings = findingsOf(result, options).slice(0, MAX_RESULTS);
  const ids = [...new Set(findings.map(({ rule }) => rule))];
  const rules = ids.map((id) => {
    const description = { text: literal(RULES[id]) };
    return { id, shortDescription: description, fullDescription: description, help: description };
  });
  const results = findings.map(({ rule, level, message, path, line }) => ({
    ruleId: rule,
    ruleIndex: ids.indexOf(rule),
    level,
    message: { text: literal(message) },
    locations: [{ physicalLocation: { artifactLocation: { uri: uriOf(path) }, region: { startLine: line } } }],
  }));
  return json({
    $schema: 'https://json.schemastore.org/sarif-2.1.0.json',
    version: '2.1.0',
    runs: [{ tool: { driver: { name: 'cgplan', rules } }, results }],
  });
}
