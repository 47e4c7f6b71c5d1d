/** What the suites share: a table of measured figures against their targets. */

export interface Measured {
  readonly name: string;
  readonly value: number;
  readonly atMost: number;
  readonly unit: string;
  readonly detail?: string;
}

/** Prints Markdown, and fails the run if a target is missed. */
export function report(rows: readonly Measured[]): void {
  console.log('| Measure | Result | Target | |\n| --- | --- | --- | --- |');
  for (const { name, value, atMost, unit, detail } of rows) {
    const result = `${Number(value.toPrecision(3))}${unit}${detail ? ` (${detail})` : ''}`;
    console.log(`| ${name} | ${result} | at most ${atMost}${unit} | ${value <= atMost ? 'met' : 'MISSED'} |`);
    if (!(value <= atMost)) process.exitCode = 1;
  }
}

export const peakMegabytes = (): number => process.resourceUsage().maxRSS / 1024;
