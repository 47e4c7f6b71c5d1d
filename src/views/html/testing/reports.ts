/** Inputs for the report's tests. */
import { formatReport, InputError, runReports } from '../../../index.js';
import type { Page } from '../data.js';

export const guaranteed = (cpu: number, memory = '256Mi') => ({
  requests: { cpu: `${cpu}`, memory },
  limits: { cpu: `${cpu}`, memory },
});

export const reportsOf = (...scenarios: object[]) =>
  Array.from(
    runReports({
      scenarios: scenarios.map((scenario, index) => ({
        name: `scenario-${index}.json`,
        text: JSON.stringify(scenario),
      })),
    }),
    (report) => {
      if (report instanceof InputError) throw report;
      return report;
    },
  );

export const timelineHtml = (...scenarios: object[]) => formatReport(reportsOf(...scenarios));

/** The data that a document holds. */
export const pagesOf = (html: string): Page[] => JSON.parse(/type="application\/json">(.*)<\/script>/.exec(html)![1]!);
