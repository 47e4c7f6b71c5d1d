import { describe, expect, it } from 'vitest';
import { type DiffOptions, diff, formatDiff, render } from '../../index.js';
import { filesOf, problemsOf } from '../../input/text/testing/files.js';
import { compareFacts, renderedFacts } from '../compare.js';
import { app, manifestOf, pod, SMALL_MACHINE } from '../testing/ask.js';

const BURSTABLE = { requests: { cpu: '500m', memory: '512Mi' }, limits: { cpu: '1', memory: '768Mi' } };
const web = (resources: object = BURSTABLE, replicas = 2) => ({
  kind: 'Deployment',
  metadata: { name: 'web' },
  spec: { replicas, template: { spec: { containers: [app(resources)] } } },
});
const db = (cpu = 4) => pod('db', { limits: { cpu, memory: '2Gi' } });
const BASE = { machine: [SMALL_MACHINE], manifests: [manifestOf([web(), db()])] };

const diffOf = (to: DiffOptions['to'], from: Omit<DiffOptions, 'to'> = {}) => diff({ ...BASE, ...from, to });
const summaries = (...inputs: Parameters<typeof diffOf>) => diffOf(...inputs).causes.map(({ summary }) => summary);
const other = (...objects: object[]) => ({ manifests: [manifestOf(objects)] });

describe('causes', () => {
  it('names the weight formula, with the containers that it reaches', () => {
    const result = diffOf({ runtime: 'runc@1.4' }, { runtime: 'runc@1.2' });
    expect(result.causes).toMatchObject([
      { aspects: ['runtime'], notes: [expect.stringContaining('quadratic formula of runc 1.4')] },
    ]);
    expect(result.causes[0]?.changes).toContainEqual({
      owner: 'container:default/web-0/app',
      field: 'cpu.weight',
      before: '20',
      after: '59',
    });
    expect(formatDiff(result)).toContain('runc 1.3.2 changes the weight formula: 3 containers');
  });

  it('tells apart the settings that change together', () => {
    expect(
      summaries({ set: ['kubeReserved.memory=1Gi', 'singleProcessOOMKill=true', 'failSwapOn=false'] }).sort(),
    ).toEqual(['kubeReserved.memory unset → 1Gi', 'singleProcessOOMKill false → true']);
  });

  it("names a version's new default", () => {
    expect(summaries({ kubernetes: '1.37' }, { featureGates: ['MemoryQoS=true'] })).toEqual([
      'Kubernetes 1.37 brings memoryThrottlingFactor 0.9 → unset',
    ]);
  });

  it('names the edit to a workload once for all its replicas', () => {
    const [cause, ...rest] = diffOf(other(web({ ...BURSTABLE, limits: { cpu: 1, memory: '1Gi' } }), db())).causes;
    expect([cause?.summary, cause?.changes.length, rest]).toEqual([
      'Deployment web: memory limit of app 768Mi → 1Gi',
      4,
      [],
    ]);
  });

  it("blames the shared pool on the other pods, not on a pod's own edit", () => {
    const edited = other(web({ ...BURSTABLE, limits: { cpu: 1, memory: '1Gi' } }), db(6));
    const cause = diffOf(edited, { kubelet: ['static'] }).causes.find(({ changes }) =>
      changes.some(({ owner, field }) => owner === 'container:default/web-0/app' && field === 'cpuset.cpus'),
    );
    expect(cause?.summary).toBe('the change to the pods moves what they share');
  });

  it('lists a value that two changes move under both, with its two ends', () => {
    const heavier = other(web({ ...BURSTABLE, requests: { cpu: 1, memory: '512Mi' } }), db());
    const { causes } = diffOf({ ...heavier, runtime: 'runc@1.4' }, { runtime: 'runc@1.2' });
    const weight = {
      owner: 'container:default/web-0/app',
      field: 'cpu.weight',
      before: '20',
      after: '100',
      shared: true,
    };
    expect(
      causes.filter(({ changes }) => changes.some((change) => JSON.stringify(change) === JSON.stringify(weight))),
    ).toHaveLength(2);
  });

  it('joins two changes when the node would not start with only the first', () => {
    const { causes } = diffOf({ machine: ['vm-4'], set: ['reservedSystemCPUs=0'] }, { set: ['reservedSystemCPUs=15'] });
    expect(new Set(causes.map(({ aspects }) => aspects.join()))).toEqual(new Set(['machine,kubelet']));
  });

  it.each([
    { kubelet: ['static', 'memory-qos'] },
    { set: ['cgroupDriver=cgroupfs'] },
    { kubernetes: '1.37', runtime: 'runc@1.1', kubelet: ['memory-qos'] },
  ])('accounts for every value that two renderings differ in, with %j', (to) => {
    const line = ({ owner, field, before, after }: { owner: string; field: string; before?: string; after?: string }) =>
      `${owner} ${field} ${before} ${after}`;
    const expected = compareFacts(renderedFacts(render(BASE)), renderedFacts(render({ ...BASE, ...to }))).map(line);
    const listed = diffOf(to).causes.flatMap(({ changes }) =>
      changes.filter(({ owner }) => owner !== 'node').map(line),
    );
    expect(expected.length).toBeGreaterThan(5);
    expect(new Set(listed)).toEqual(new Set(expected));
  });

  it('works on fresh nodes with `each`', () => {
    const from = { ...other(db(12), web({ requests: { cpu: 12 } })), each: true, runtime: 'runc@1.2' };
    const result = diffOf({ runtime: 'runc' }, from);
    expect(result.causes[0]?.changes.map(({ owner }) => owner)).toEqual([
      'container:default/db/app',
      'container:default/web-0/app',
    ]);
  });
});

describe('verdicts', () => {
  it('put refusals first, and stand for the values of their pods', () => {
    const { verdicts, causes } = diffOf(other(web(BURSTABLE, 3), db(15)));
    expect(verdicts).toMatchObject([
      {
        pod: 'default/db',
        before: { outcome: 'admitted' },
        after: { outcome: 'rejected', reason: 'OutOfcpu' },
        cause: expect.stringContaining('cpu limit of app 4 → 15'),
      },
      { pod: 'default/web-2', before: undefined, after: { outcome: 'admitted' }, cause: 'the change to the manifests' },
    ]);
    expect(causes.flatMap(({ changes }) => changes.map(({ owner }) => owner))).toEqual(['kubepods/burstable']);
  });

  it('include a change of class, and a pod that others crowd out', () => {
    expect(diffOf(other(web({}), db())).verdicts[0]).toMatchObject({
      before: { qosClass: 'Burstable' },
      after: { qosClass: 'BestEffort' },
    });
    expect(
      diffOf(other(web(BURSTABLE, 26), db()), { machine: ['sockets=1,cores=16,memory=64Gi'] }).verdicts[0],
    ).toMatchObject({
      pod: 'default/db',
      cause: 'the change to other pods or objects',
    });
  });
});

describe('a drain', () => {
  it.each([
    [{ kubelet: ['static'] }, {}, 'required', 'please drain this node and delete the CPU manager checkpoint'],
    [{ set: ['cgroupDriver=cgroupfs'] }, {}, 'required', 'moves every cgroup'],
    [{ set: ['maxPods=2'] }, {}, 'required', 'would end 1 pod (default/db): OutOfpods'],
    [{ kubernetes: '1.36' }, { kubernetes: '1.35' }, 'required', 'only on a drained node'],
    [{ runtime: 'cri-o/crun' }, {}, 'required', 'cannot take over'],
    [{ machine: ['vm-2s-16'] }, {}, 'required', 'the machine changes'],
    [{ set: ['cpuCFSQuota=false'] }, {}, 'to-take-effect', 'leaves old values in 3 pods'],
    [{ runtime: 'runc@1.2' }, {}, 'to-take-effect', 'leaves old values in 3 pods'],
    [{ set: ['kubeReserved.memory=1Gi'] }, {}, 'none', 'every pod keeps running'],
    [{ set: ['topologyManagerPolicy=best-effort'] }, { kubelet: ['static'] }, 'none', 'every pod keeps running'],
  ])('for %j from %j is %s', (to, from, need, reason) => {
    expect(diffOf(to, from).drain).toEqual({ need, reasons: [expect.stringContaining(reason)] });
  });

  it('is judged on a starting state, also when the new kubelet refuses it', () => {
    const live = { ...db(), metadata: { name: 'db', uid: 'u1' }, status: { phase: 'Running' } };
    const stateWith = (held: string, shared: string) => [
      {
        name: 'cpu_manager_state',
        text: JSON.stringify({
          policyName: 'static',
          defaultCpuSet: shared,
          entries: { u1: { app: held } },
          checksum: 0,
        }),
      },
      manifestOf([live]),
    ];
    const from = {
      manifests: [],
      set: ['cpuManagerPolicy=static', 'reservedSystemCPUs=0'],
      state: stateWith('6-7,14-15', '0-5,8-13'),
    };
    const cpusOf = ({ causes }: ReturnType<typeof diff>) =>
      causes
        .flatMap(({ changes }) => changes)
        .find(({ owner, field }) => owner === 'container:default/db/app' && field === 'cpuset.cpus');
    const unpinned = diffOf({ set: ['cpuManagerPolicy=none'] }, from);
    expect(unpinned.drain).toEqual({ need: 'required', reasons: [expect.stringContaining('please drain')] });
    expect(cpusOf(unpinned)).toMatchObject({ before: '6-7,14-15', after: '' });
    // A running kubelet could live with these checkpoints, but one that restarts refuses them.
    const strict = diffOf({ set: ['cpuManagerPolicyOptions.strict-cpu-reservation=true'] }, from);
    expect(strict).toMatchObject({ same: false, drain: { need: 'required' } });
    expect(cpusOf(strict)).toMatchObject({ before: '6-7,14-15', after: '1-2,9-10' });
    expect(diffOf({ set: ['reservedSystemCPUs=1'] }, from).drain?.need).toBe('none');
    expect(diffOf({ set: ['reservedSystemCPUs=7'] }, from).drain?.need).toBe('required');
    expect(cpusOf(diffOf({ state: stateWith('4-5,12-13', '0-3,6-11,14-15') }, from))).toMatchObject({
      after: '4-5,12-13',
    });
  });

  it('is no question for manifests or devices', () => {
    expect(diffOf({ replicas: 1, device: ['example.com/gpu=2'] }).drain).toBeUndefined();
  });
});

describe('input', () => {
  it('finds nothing between two spellings of the same', () => {
    const result = diffOf(
      other(web({ requests: { cpu: 0.5, memory: '0.5Gi' }, limits: { cpu: '1000m', memory: '768Mi' } }), db()),
    );
    expect(result).toMatchObject({ same: true, verdicts: [], causes: [] });
  });

  it('reads standard input once', () => {
    const files = filesOf({ '-': manifestOf([db()]).text });
    expect(diff({ manifests: ['-'], to: { runtime: 'runc@1.2', kubernetes: '1.35' } }, files).same).toBe(false);
    expect(files.reads).toEqual(['-']);
  });

  it('needs a change, and says which side is at fault', () => {
    expect(problemsOf(() => diffOf({}))[0]?.message).toBe('there is nothing to compare with');
    expect(problemsOf(() => diffOf({ set: ['cpuManagerPolicy=static'] }))[0]?.message).toMatch(/^after the change, /);
  });
});

describe('views', () => {
  const many = Array.from({ length: 12 }, (_, index) =>
    pod(`p${index}`, { requests: { cpu: `${100 * (index + 1)}m` } }),
  );
  const result = diffOf({ runtime: 'runc' }, { ...other(...many), runtime: 'runc@1.2' });

  it('count the rows that they leave out, unless all are wanted', () => {
    expect(formatDiff(result)).toContain('and 4 more; --all lists them');
    expect(formatDiff(result, { all: true }).match(/^ {2}container /gm)).toHaveLength(12);
  });

  it("keep users' text inert in Markdown", () => {
    const machine = { name: '<img src=x>|[a](b)', text: 'CPU NODE SOCKET CORE\n0 0 0 0\n1 0 0 1\n' };
    const markdown = formatDiff(diffOf({ machine: [machine] }), { format: 'markdown' });
    expect(markdown).toContain('&#60;img src=x&#62;&#124;&#91;a&#93;(b)');
    expect(markdown).not.toContain('<img');
    expect(markdown.indexOf('| Pod | Before | After | Cause |')).toBeLessThan(markdown.indexOf('<details>'));
  });
});

it('warns when presets alone take the place of a kubelet file', () => {
  const file = { name: 'config.yaml', text: 'maxPods: 50' };
  const ids = (before, after) => diffOf({ kubelet: after }, { kubelet: before }).warnings.map(({ id }) => id);
  expect(ids([file], ['memory-qos'])).toEqual(['kubelet-files-replaced']);
  expect(ids([file], [file, 'memory-qos'])).toEqual([]);
  expect(ids(['static'], ['memory-qos'])).toEqual([]);
});
