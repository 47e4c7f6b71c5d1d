import { appendFileSync, mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { check, formatCheck, initFixture } from '../../index.js';
import { scratchFolder } from '../../testing/scratch.js';
import { app, manifestOf, pod, podWith, SMALL_MACHINE } from '../testing/ask.js';

const sized = (name, cpu) => pod(name, { limits: { cpu, memory: '1Gi' } });

function gate(pods, options = {}) {
  const root = scratchFolder();
  const [file, folder] = [join(root, 'pods.yaml'), join(root, 'gate')];
  const write = (objects) => writeFileSync(file, manifestOf(objects).text);
  write(pods);
  const made = initFixture({ folder, manifests: [file], machine: [SMALL_MACHINE], kubelet: ['static'], ...options });
  const edited = (objects, update = false) => {
    write(objects);
    return check({ folders: [folder], update });
  };
  return { folder, edited, text: formatCheck(made), recorded: made.fixtures[0].recorded };
}

describe('a new fixture', () => {
  it('says what is pinned, and prints a rule that holds now and outlasts --update', () => {
    const db = (cpu) =>
      podWith('db', {
        containers: [
          app({ limits: { cpu, memory: '1Gi' } }),
          app({ limits: { cpu: '100m', memory: '1Gi' } }, { name: 'log' }),
        ],
      });
    const { folder, edited, text } = gate([db(4), pod('web')]);
    expect(text).toContain('Pod default/db, Guaranteed: app has 4 exclusive CPUs\n      1 other workload');
    appendFileSync(join(folder, 'cgplan.yaml'), text.slice(text.indexOf('assert:')));
    expect(edited([db(4), pod('web')]).fixtures[0]).toMatchObject({ ok: true, assertions: [{ failures: [] }] });
    const [, first, second, ...rest] = formatCheck(edited([db('3500m'), pod('web')])).split('\n');
    expect(first).toContain('expected default/db/app exclusiveCpus: true');
    expect(second).toContain('has no exclusive CPUs: its request of 3500m CPU is not a whole number');
    expect(rest.join()).not.toMatch(/--update|loses/);
    expect(edited([db('3500m'), pod('web')], true).ok).toBe(false);
  });

  it('says that nothing is pinned, or that pods do not run', () => {
    expect(gate([sized('db', 4)], { kubelet: [] }).text).toMatch(
      /not pinned, since cpuManagerPolicy is none.*--kubelet/s,
    );
    expect(gate([sized('a', 6), sized('b', 6), sized('c', 6)]).text).toMatch(
      /default\/c.*1 of 1 pod not running.*--each/s,
    );
  });

  it('puts manifests without a namespace into the one that is named', () => {
    expect(gate([sized('db', 4)], { namespace: 'prod' }).recorded).toMatchObject([{ name: 'prod/db' }]);
  });

  it('refuses a folder above a kustomization with patches', () => {
    const root = scratchFolder();
    mkdirSync(join(root, 'prod'));
    writeFileSync(join(root, 'db.yaml'), manifestOf([sized('db', 4)]).text);
    writeFileSync(join(root, 'prod/kustomization.yaml'), 'kind: Kustomization\npatches: [{patch: x}]');
    expect(() => initFixture({ folder: join(root, 'gate'), manifests: [root] })).toThrow('would not be built');
  });
});

it('a golden names exactly the containers that lose exclusive CPUs', () => {
  const cpus = fc.array(fc.constantFrom(0.5, 1, 1.5, 2), { minLength: 3, maxLength: 3 });
  const pods = (some) => some.map((cpu, at) => sized(`p${at}`, cpu));
  fc.assert(
    fc.property(cpus, cpus, fc.constantFrom('1.31', '1.36'), fc.boolean(), (before, now, kubernetes, each) => {
      const { golden } = gate(pods(before), { kubernetes, each }).edited(pods(now)).fixtures[0];
      const lost = before.flatMap((cpu, at) => (cpu % 1 === 0 && now[at] % 1 !== 0 ? `default/p${at}/app` : []));
      expect((golden.unpinned ?? []).map(({ message }) => message.split(' loses')[0])).toEqual(lost);
    }),
    { seed: 1, numRuns: 25 },
  );
});

it('annotates the container that a golden shows to be unpinned', () => {
  const result = gate([sized('db', 4)]).edited([sized('db', '3500m')]);
  expect(formatCheck(result, { format: 'github' })).toMatch(
    /^::error file=\S*pods.yaml,line=\d+,.*loses its 4 exclusive/m,
  );
});
