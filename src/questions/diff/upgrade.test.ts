import { describe, expect, it } from 'vitest';
import { diff, diffReport, formatDiff, formatReport } from '../../index.js';
import { problemsOf } from '../../input/text/testing/files.js';
import { MINORS } from '../../model/releases.js';
import { app, manifestOf, pod, SMALL_MACHINE } from '../testing/ask.js';

const db = pod('db', { limits: { cpu: 4, memory: '2Gi' } });
const budget = pod('budget', {}, { resources: { limits: { memory: '1Gi' } } });
const upgrade = (pods: object[], from: string, to: string, options = {}, changes = {}) =>
  diff({
    machine: [SMALL_MACHINE],
    manifests: [manifestOf(pods)],
    kubernetes: from,
    ...options,
    to: { kubernetes: to, ...changes },
  });
const releasesOf = ({ causes }) => [...new Set(causes.map(({ release }) => release))];

describe('a change of version', () => {
  it('names the release of each change, in order, both ways', () => {
    const up = upgrade([db, budget], '1.30', '1.37', { kubelet: ['static'] });
    expect(releasesOf(up)).toEqual(['1.33', '1.34']);
    expect(up.verdicts).toMatchObject([{ pod: 'default/budget', cause: 'Kubernetes 1.34' }]);
    expect(releasesOf(upgrade([db, budget], '1.37', '1.30', { kubelet: ['static'] }))).toEqual(['1.33', '1.32']);
  });

  it('names a patch, and wants no drain for its being a new minor', () => {
    const ports = [{ containerPort: 80, hostPort: 80 }];
    const meshed = (name) =>
      pod(name, {}, { initContainers: [app({}, { name: 's', restartPolicy: 'Always', ports })] });
    const pods = [meshed('a'), meshed('b')];
    expect(upgrade(pods, '1.32', '1.35').losses).toMatchObject([{ what: 'admission', cause: 'Kubernetes 1.33.6' }]);
    expect(upgrade([db], '1.33.4', '1.33.8').drain.need).toBe('none');
  });

  it('lists nothing that touches no pod, between any two releases', () => {
    for (const to of MINORS) expect(upgrade([db], '1.31', to)).toMatchObject({ same: true, causes: [] });
    expect(formatDiff(upgrade([db], '1.30', '1.37'))).toMatch(
      /^The kubelet still starts on Kubernetes 1.37 with default settings.\nNothing changes for these pods.\n/,
    );
  });

  const OLD = '--pod-infra-container-image=pause --feature-gates=AppArmor=true,NodeSwap=false';

  it('says first what stops the kubelet and from when, and goes on without it', () => {
    const result = upgrade([db], '1.30', '1.37', { kubelet: ['static', OLD] });
    expect(result.start.problems.map(({ release, message }) => [release, message])).toEqual([
      ['1.33', expect.stringContaining('AppArmor')],
      ['1.34', expect.stringContaining('NodeSwap')],
      ['1.35', expect.stringContaining('--pod-infra-container-image')],
    ]);
    expect(releasesOf(result)).toEqual(['1.33']);
    expect(formatDiff(result)).toMatch(/^The kubelet does not start on Kubernetes 1.37: it refuses 3 settings.\n/);
    expect(formatDiff(result, { format: 'markdown' })).toContain('- from 1.35: failed to parse kubelet flag');
    expect(upgrade([db], '1.30', '1.37', { kubelet: [OLD] }).same).toBe(false);
  });

  it('keeps the releases apart when the settings are mended in the same change', () => {
    const result = upgrade([budget], '1.30', '1.37', { kubelet: [OLD] }, { kubelet: ['--max-pods=110'] });
    expect(result.start.problems).toEqual([]);
    expect(releasesOf(result)).toEqual(['1.34']);
  });

  it('leaves an error to a setting that no release takes', () => {
    const [problem] = problemsOf(() => upgrade([db], '1.30', '1.37', {}, { set: ['maxPods=-1'] }));
    expect(problem.message).toMatch(/^after the change, .*maxPods/);
  });
});

it('tells an undecided pod from one that no longer runs, and keeps the lines of its message', () => {
  const options = {
    machine: ['cpus=16,memory=64Gi'],
    manifests: [manifestOf([pod('wide', { limits: { cpu: 10, memory: '2Gi' } })])],
    to: { kubelet: ['static'] },
  };
  const result = diff(options);
  expect(result.verdicts[0].after).toMatchObject({ outcome: 'undecided', message: expect.stringContaining('\n') });
  for (const shown of [formatDiff(result), formatDiff(result, { format: 'markdown' })]) {
    expect(shown).toContain('1 pod is now undecided.');
    expect(shown).not.toMatch(/no longer runs|u000a/);
  }
  expect(formatReport(diffReport(options))).toContain('1 pod is now undecided');
});
