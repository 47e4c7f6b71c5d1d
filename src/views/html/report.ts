/**
 * One file that needs nothing else: the page's style, its data and the script that draws it. The script and style are
 * in page/, which the build bundles into page.generated.ts.
 */

import type { DiffReport } from '../../questions/report/diff.js';
import type { RenderReport } from '../../questions/report/render.js';
import type { RunReport } from '../../questions/report/run.js';
import type { SimulateReport } from '../../questions/report/simulate.js';
import type { TuneReport } from '../../questions/report/tune.js';
import type { DiffViewOptions } from '../diff/rows.js';
import { oneLine } from '../text.js';
import { usagePage } from '../tune/page.js';
import { policiesPage } from '../tune/policies-page.js';
import type { Page } from './data.js';
import { diffPage } from './diff.js';
import { SCRIPT, STYLE } from './page.generated.js';
import { renderPage } from './render.js';
import { runPage } from './run.js';
import { simulationPage } from './simulate.js';

export type Report = RenderReport | RunReport | DiffReport | SimulateReport | TuneReport;

function pageOf(report: Report, options: DiffViewOptions): Page {
  switch (report.kind) {
    case 'render':
      return renderPage(report);
    case 'run':
      return runPage(report);
    case 'diff':
      return diffPage(report, options);
    case 'tune':
      return report.question === 'usage' ? usagePage(report) : policiesPage(report, report.commandLine);
    case 'simulate':
      return simulationPage(report);
  }
}

const escapeHtml = (text: string): string => oneLine(text).replace(/[&<>"]/g, (found) => `&#${found.charCodeAt(0)};`);

/** Without a `<`, no text can end the element that holds it. */
const embedded = (pages: readonly Page[]): string =>
  JSON.stringify(pages, (_, value) => (typeof value === 'string' ? oneLine(value) : value)).replaceAll('<', '\\u003c');

export function reportHtml(reports: Report | Iterable<Report>, options: DiffViewOptions): string {
  const pages = Array.from('kind' in reports ? [reports] : reports, (report) => pageOf(report, options));
  const title = pages.length === 1 ? `${pages[0]?.headline}` : `${pages.length} reports`;
  const policy = [
    "default-src 'none'",
    `script-src '${SCRIPT.hash}'`,
    `style-src '${STYLE.hash}'`,
    "base-uri 'none'",
    "form-action 'none'",
    "require-trusted-types-for 'script'",
  ];
  return `<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="${policy.join('; ')}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>${escapeHtml(title)} - cgplan</title>
<style>${STYLE.text}</style>
</head>
<body>
<noscript><h1>${escapeHtml(title)}</h1><p>The rest of this report needs JavaScript. It makes no requests.</p></noscript>
<script id="pages" type="application/json">${embedded(pages)}</script>
<script>${SCRIPT.text}</script>
</body>
</html>
`;
}
