// biome-ignore-all lint/suspicious/noTemplateCurlyInString: the inputs have variables of their own
import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { render } from '../../index.js';
import type { Warning } from '../../model/diagnostic.js';
import { problemsOf } from '../text/testing/files.js';
import { kubeletArguments } from './command-line.js';
import { editsOfFlags, flagsOfWords } from './flags.js';

function read(text: string) {
  const warnings: Warning[] = [];
  const flags = flagsOfWords(kubeletArguments({ name: 'f', text }, warnings).words);
  editsOfFlags(flags);
  return { flags: flags.map(({ name, value }) => `${name}=${value}`), warnings: warnings.map(({ id }) => id) };
}

describe('variables and scripts', () => {
  it.each([
    'A="--max-pods=50"\nA="$A --pod-max-pids=99"',
    'A="$A --max-pods=50"\nexport A="${A} --pod-max-pids=99"',
    'A="${A:-} --max-pods=50"; A+=" --pod-max-pids=99"',
    'A="--pod-max-pids=99"\nA="--max-pods=50 $A"',
    'A="--max-pods=50 "\nA="${A}--pod-max-pids=99"',
    'A="--max-pods=50"\nB="$A --pod-max-pids=99"',
    'B="$A --pod-max-pids=99"\nA="--max-pods=50"',
    'N=50 P=99\nA="--max-pods=$N --pod-max-pids=${P:-1}"\nN=1',
    'A="--max-pods=${N:-50} --pod-max-pids=99"\nKUBE_PROXY_ARGS="--feature-gates=A=true"',
    'a=(\n  --max-pods=50 # many\n)\na+=(--pod-max-pids=99)\nexec $BIN/kubelet "${a[@]}"',
    'A="--max-pods=50 --pod-max-pids=99"\nsystemctl enable kubelet --now\nkubelet --version',
    'GOGC=50 sudo -E kubelet --max-pods=50 --pod-max-pids=99 > log 2>&1 &',
    "ExecStart=/bin/sh -c '/usr/bin/kubelet --max-pods=50 --pod-max-pids=99'",
    'Environment="A=--max-pods=50"\nEnvironment="A=$A --pod-max-pids=99"\nExecStart=/usr/bin/kubelet $A $UNSET',
    'EnvironmentFile=/etc/a\nExecStart=/usr/bin/kubelet $A\nA="--max-pods=50"\nA="$A --pod-max-pids=99"',
    'kubelet\n--max-pods\n50\n--pod-max-pids\n99',
    'kubelet --max-\npods=50 --pod-max-pids=99\nsystemctl daemon-reload',
  ])('%j', (text) => {
    expect(read(text)).toEqual({ flags: ['max-pods=50', 'pod-max-pids=99'], warnings: [] });
  });

  it.each([
    ['EnvironmentFile=/etc/a\nExecStart=/usr/bin/kubelet --v=2 $KUBELET_EXTRA_ARGS', 'kubelet-settings-partial'],
    ['kubelet --v=2 $(cat flags)', 'kubelet-settings-partial'],
    ['A="$B --v=2"', 'kubelet-settings-partial'],
    ['Environment="A=--max-pods=5"\nExecStart=/usr/bin/kubelet --v=2', 'kubelet-setting-ignored'],
  ])('warns of flags that are missing or unused in %j', (text, id) => {
    expect(read(text).warnings).toEqual([id]);
  });

  it.each([
    ['A=--v=2\nif [ -n "$BIG" ]; then\n  A="$A --max-pods=250"\nfi', 3, /--max-pods is set under a condition/],
    ['A=--v=2\n[ -n "$BIG" ] && A="$A --max-pods=250"', 2, /--max-pods is on a line that neither/],
    ['kubelet --v=2\nsock --max-pods=5', 2, /--max-pods is on a line that neither/],
    ['kubelet --max-pods=5\nkubelet --max-pods=6', 2, /a second time/],
    ['maxPods: 5\n--v=2', 1, /maxPods is a field/],
    ['kubelet -max-pods=5', 1, /"-max-pods" is not a flag/],
    ['kubelet --kube-reserved=cpu=1, memory=1Gi', 1, /--kube-reserved is followed by a word/],
    ['kubelet --fail-swap-on false', 1, /--fail-swap-on is followed by a word/],
    ['kubelet --v=2 --kube-res', 1, /cut off in --kube-res/],
    ['kubelet --config=/var/li…', 1, /cut off/],
    ['kubelet --config=/var/li>', 1, /cut off/],
    [`A=--v=2\n${'A="$A $A"\n'.repeat(40)}`, 18, /command line of more than/],
  ])('refuses %j', (text, line, message) => {
    expect(problemsOf(() => read(text))).toMatchObject([
      { message: expect.stringMatching(message), location: { line } },
    ]);
  });
});

describe('a wrapped line', () => {
  const ARGUMENTS = [
    '--max-pods=250',
    '--pod-max-pids 4096',
    '--config=/var/lib/kubelet/config.yaml',
    '--container-runtime-endpoint=unix:///run/containerd/containerd.sock',
    '--feature-gates=MemoryQoS=true,QOSReserved=false',
    '--eviction-hard=memory.available<100Mi,nodefs.available<10%',
    '--reserved-memory=0:memory=1Gi;1:memory=2Gi',
    '--kube-reserved cpu=1,memory=1Gi',
    '--kube-reserved-cgroup=/kube.slice',
    '--cgroup-driver systemd',
    '--cpu-cfs-quota',
    '--cpu-cfs-quota-period=25ms',
  ];
  const PS = 'root        1234  2.1  0.6 2233104 98304 ?       Ssl  Jan01 120:03';
  const FORMS = [
    (flags: string) => `/usr/bin/kubelet ${flags}\n$ `,
    (flags: string) => `KUBELET_KUBEADM_ARGS="${flags}"\nNODE=a`,
    (flags: string) =>
      `${PS} kube-apiserver --secure-port=6443 --feature-gates=A=true\n${PS} /usr/bin/kubelet ${flags}\n${PS} grep kubelet`,
  ];

  it('gives the flags of the whole line, wherever it breaks', () => {
    const property = fc.property(
      fc.shuffledSubarray(ARGUMENTS, { minLength: 1 }),
      fc.constantFrom(...FORMS),
      fc.integer({ min: 70, max: 160 }),
      fc.constantFrom(undefined, '', '   '),
      (some, form, width, padding) => {
        const whole = form(some.join(' '));
        const lines = whole.match(new RegExp(`.{1,${width}}`, 'g')) ?? [];
        const wrapped = lines.map((line) => (padding === undefined ? line : line.trimEnd() + padding)).join('\n');
        expect(read(wrapped).flags, wrapped).toEqual(read(some.join(' ')).flags);
      },
    );
    fc.assert(property, { seed: 11, numRuns: 1500 });
  });
});

it('does not keep what is glued to the name of a flag', () => {
  const text = JSON.stringify(render({ kubelet: ['--max-pods=5 --token:hunter2'] }));
  expect([text.includes('token…'), text.includes('hunter2')]).toEqual([true, false]);
});
