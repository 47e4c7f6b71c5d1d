/** Every value must follow from its reason's operands alone, by formulas that are written here a second time. */
import { readdirSync } from 'node:fs';
import { expect, test, vi } from 'vitest';
import { hostFiles } from '../host/files.js';
import { readFixture } from '../input/own/fixture/fixture.js';
import { readScenarios } from '../input/own/scenario.js';
import { Quantity } from '../model/quantity.js';
import { renderSetup } from '../questions/render.js';
import { nodeRecordings } from '../questions/testing/ask.js';
import { startScenario } from '../setup/scenario.js';
import { setupOf } from '../setup/setup.js';
import { readDocuments } from '../setup/snapshot.js';

const { floor, ceil, min, max, trunc } = Math;
const clamp = (value, low, high) => min(high, max(low, value));

const FORMULAS = {
  'node.base': (x) => max(0, x.capacity - x.kubeReserved - x.systemReserved),
  'node.allocatable-memory': (x) => max(0, x.base - x.eviction - x.hugepages),
  'node.allocatable-storage': (x) => max(0, x.base - x.eviction),
  'node.pods-per-core': (x) => min(x.maxPods, x.podsPerCore * x.cpus),
  'pod.total': (x) => ceil(x.terms),
  'cpu.shares': (x) => clamp(floor(x.cpu * 1.024 + 1e-9), 2, 262144),
  'cpu.weight-linear': (x) => 1 + floor(((x.shares - 2) * 9999) / 262142),
  'cpu.weight-quadratic': ({ shares }) => {
    const log = Math.log2(shares);
    return clamp(ceil(10 ** (((log - 1) * (log + 126)) / 612) - 1e-9), 1, 10000);
  },
  'cpu.quota': (x) => max(1000, floor((x.limit * x.period) / 1000)),
  'cpu.quota-systemd': (x) => (ceil((100 * x.quota) / x.period) * x.period) / 100,
  'cpu.max': (x) => `${x.quota} ${x.period}`,
  'memory.amount': (x) => x.amount,
  'memory.qos-reserved': (x) => x.ceiling - floor((x.requests * x.percent) / 100),
  'memory.high': (x) => floor((x.request + x.factor * (x.limit - x.request)) / x.page) * x.page,
  'memory.protection': (x) => x.request,
  'memory.low-unbacked': (x) => x.request,
  'memory.both-classes': (x) => x.guaranteed + x.burstable,
  'swap.share': (x) => trunc((x.request / x.capacity) * x.swap),
  'swap.crun-defect': (x) => x.limit,
  'pids.amount': (x) => x.amount,
  'oom.burstable': (x) => clamp(1000 - floor((1000 * x.request) / x.capacity), 3, 999),
  'oom.pod-level-share': (x) => x.request + trunc((x.podLevel - x.stated) / x.containers),
  'tmpfs.size': (x) => x.smallest,
};

/** What each cause leaves in its file. One that is not listed must write nothing. */
const CAUSES = [
  [/^cpu\.weight-(best-effort|sandbox)$|^memory\.oom-group$/, () => /^1$/],
  [/^cpu\.max-(off|exclusive|pod-exclusive)$|^container\.no-limit$/, () => /^max \d+$|^undefined$/],
  [/^cpu\.max-crun-defect$/, () => /^1000 \d+$/],
  [/^cpuset\.(online|shared|exclusive|pod-pool|mems)$/, (x) => new RegExp(`^${x.set}$`)],
  [/^swap\.none-|^hugetlb\.(none|zeroed)$|^memory\.oom-single$/, () => /^0$/],
  [/^memory\.(unprotected|other-protection|no-request|qos-off)$/, () => /^(0|max|undefined)$/],
  [/^hugetlb\.unbounded$/, () => /^4611686018427387904$/],
  [/^oom\.sandbox$/, () => /^-998$/],
  [/^oom\.(node-critical|guaranteed)$/, () => /^-997$/],
  [/^oom\.best-effort$/, () => /^1000$/],
];

/** Works from the leaves up, never from a value that the product computed on the way. */
function recompute(traced) {
  if (Array.isArray(traced)) return traced.reduce((sum, term) => sum + recompute(term), 0);
  const { value, unit, reason } = traced;
  if (value instanceof Quantity) return Number(value.milli) / (unit === 'millicores' ? 1 : 1000);
  if (!reason) return typeof value === 'bigint' ? Number(value) : value;
  const { id, formula, isCause } = reason.rule;
  const inputs = Object.fromEntries(
    Object.entries(reason.operands).map(([name, operand]) => [name, recompute(operand)]),
  );
  for (const [, name] of formula.matchAll(/\{(\w+)\}/g)) expect(inputs, id).toHaveProperty(name);
  if (!isCause) return FORMULAS[id](inputs);
  expect(`${value}`, id).toMatch(CAUSES.find(([pattern]) => pattern.test(id))?.[1](inputs) ?? /^undefined$/);
  return value;
}

function checkNode({ tree, kubelet, runner }) {
  for (const [owner, { files, oomScoreAdj }] of Object.entries(tree.snapshot())) {
    const { reasons, process } = tree.get(owner);
    for (const [file, unwritten] of Object.entries(tree.defaults)) {
      const value = reasons[file] && recompute(reasons[file]);
      const floored = /^memory\.(?!oom)/.test(file) && typeof value === 'number' ? value - (value % 4096) : value;
      expect(`${owner} ${file} ${floored ?? unwritten}`).toBe(`${owner} ${file} ${files[file]}`);
    }
    expect(process && recompute(process.oomScoreAdj)).toBe(oomScoreAdj);
  }
  const sizes = [...runner.pods.values()].flatMap(({ tmpfs }) => [...tmpfs.values()]);
  for (const traced of [...kubelet.setup.resources.allocatable.values(), ...sizes])
    expect(recompute(traced)).toBe(Number(traced.value));
}

test.each(nodeRecordings().map(({ name, scenario }) => [name, scenario]))('recording %s', (name, value) => {
  const [scenario] = readScenarios({ name, text: JSON.stringify(value) }, hostFiles);
  const { node, steps } = startScenario(scenario);
  for (const _ of steps) checkNode(node);
});

test.each(readdirSync('fixtures/cases'))('fixture %s', (name) => {
  const { nodes, manifests, stated } = readFixture(`fixtures/cases/${name}/cgplan.yaml`, hostFiles);
  const [{ description }] = nodes;
  const setup = setupOf({ ...readDocuments(manifests, hostFiles), description }, stated.select ?? {});
  const patch =
    stated.resize &&
    (typeof stated.resize.patch === 'string' ? stated.resize.patch : JSON.stringify(stated.resize.patch));
  const inspect = vi.fn(checkNode);
  renderSetup(setup, { resize: stated.resize?.pod, patch }, inspect);
  expect(inspect).toHaveBeenCalled();
});
