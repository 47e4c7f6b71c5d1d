import { expect, it } from 'vitest';
import { KUBELET_PRESETS } from '../input/kubelet/presets.js';
import { listPresets } from '../input/machine/presets.js';
import { MINORS } from '../model/releases.js';
import { pod, rendered } from './testing/ask.js';

const db = pod('db', { limits: { cpu: 2, memory: '1Gi' } });
const web = pod('web', { requests: { memory: '64Mi' }, limits: { memory: '128Mi' } });

it.each([...listPresets().keys()])('static pins a pod on %s', (machine) => {
  const { cgroups } = rendered([db], {
    machine: [machine],
    kubelet: ['static'],
    set: ['evictionHard.memory.available=3%'],
  });
  expect(cgroups['container:default/db/app']?.files).toMatchObject({ 'cpu.max': 'max 100000', 'cpuset.mems': '0' });
});

it.each(MINORS)('each preset combines with memory-qos on %s', (kubernetes) => {
  for (const { name } of KUBELET_PRESETS) {
    const { cgroups } = rendered([db, web], { kubernetes, kubelet: [name, 'memory-qos'] });
    const files = cgroups['container:default/web/app']?.files;
    const protection = kubernetes < '1.36' ? 'memory.min' : 'memory.low';
    expect(files).toMatchObject({ [protection]: '67108864', 'memory.high': '127504384', 'memory.max': '134217728' });
    expect(cgroups['container:default/db/app']?.files['memory.min']).toBe('1073741824');
  }
});
