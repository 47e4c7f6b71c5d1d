/** For the log of GitHub Actions: a workflow command that annotates each finding's line, and then the text report. */
import type { CheckResult } from '../../questions/check/check.js';
import { groupBy } from '../../util/group.js';
import { withoutCommands } from '../../util/workflow-log.js';
import { type FindingOptions, findingsOf } from './findings.js';
import { checkText } from './text.js';

/** Of each level, the runner keeps so many annotations for a step, and drops the rest without a word. */
const MAX_ANNOTATIONS = 10;

const data = (text: string): string => text.replace(/[%\r\n]/g, encodeURIComponent);

const property = (text: string): string => data(text).replace(/[:,]/g, encodeURIComponent);

export function checkGithub(result: CheckResult, options: FindingOptions): string {
  const findings = findingsOf(result, options);
  const shown = [...groupBy(findings, ({ level }) => level).values()].flatMap((own) => own.slice(0, MAX_ANNOTATIONS));
  const commands = shown.map(
    ({ level, path, line, rule, message }) =>
      `::${level} file=${property(path)},line=${line},title=cgplan ${rule}::${data(message)}\n`,
  );
  if (shown.length < findings.length)
    commands.push(
      `::notice title=cgplan::${shown.length} of ${findings.length} findings are annotated. The log has the rest.\n`,
    );
  return commands.join('') + withoutCommands(checkText(result, {}));
}
