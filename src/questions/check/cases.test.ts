import { expect, it } from 'vitest';
import { check, formatCheck } from '../../index.js';

const report = check({ folders: ['fixtures/cases'] });

it('has at least 20 cases, each with a golden and assertions', () => {
  expect(report.fixtures.filter(({ golden, assertions }) => golden && assertions.length > 0).length).toBe(
    report.fixtures.length,
  );
  expect(report.fixtures.length).toBeGreaterThanOrEqual(20);
});

it.each(report.fixtures)('$folder', (fixture) => {
  expect(fixture.ok, formatCheck({ ...report, fixtures: [fixture] })).toBe(true);
});
