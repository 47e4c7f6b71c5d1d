import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout } from 'node:timers/promises';

const varint = (value) => (value < 128 ? [value] : [128 + (value % 128), ...varint(Math.floor(value / 128))]);
const field = (number, bytes) => Buffer.concat([Buffer.from([8 * number + 2, ...varint(bytes.length)]), bytes]);

/** A remote write: protobuf, in a Snappy block of one literal. */
function writeRequest({ metric, values }) {
  const labels = Object.entries(metric)
    .sort()
    .map(([name, value]) => field(1, Buffer.concat([field(1, Buffer.from(name)), field(2, Buffer.from(value))])));
  const samples = values.map(([time, value]) =>
    field(2, Buffer.from([9, ...new Uint8Array(Float64Array.of(Number(value)).buffer), 16, ...varint(1000 * time)])),
  );
  const message = field(1, Buffer.concat([...labels, ...samples]));
  return Buffer.concat([
    Buffer.from([...varint(message.length), 63 << 2, ...new Uint8Array(Uint32Array.of(message.length - 1).buffer)]),
    message,
  ]);
}

/** A real Prometheus on a free port of loopback, which holds these series. */
export async function startPrometheus(series, flags = [], config = '{}') {
  const cwd = mkdtempSync(join(tmpdir(), 'cgplan-'));
  writeFileSync(join(cwd, 'config.yaml'), config);
  const probe = createServer().listen(0, '127.0.0.1');
  await once(probe, 'listening');
  const address = `127.0.0.1:${probe.address().port}`;
  await once(probe.close(), 'close');
  // With blocks this long, it takes samples of any age.
  const own = [
    '--config.file=config.yaml',
    '--storage.tsdb.path=data',
    '--storage.tsdb.retention.time=100d',
    '--storage.tsdb.min-block-duration=100d',
  ];
  const child = spawn(
    'prometheus',
    [...own, `--web.listen-address=${address}`, '--web.enable-remote-write-receiver', ...flags],
    { cwd },
  );
  const exited = once(child, 'exit');
  const stop = async () => {
    child.kill('SIGKILL');
    await exited;
    rmSync(cwd, { recursive: true });
  };
  let log = '';
  child.stderr.on('data', (chunk) => (log += chunk));
  try {
    while (!log.includes('Server is ready')) {
      if (child.exitCode !== null) throw new Error(log);
      await setTimeout(50);
    }
    const url = `http://${address}`;
    for (const one of series) {
      const headers = { 'Content-Type': 'application/x-protobuf', 'Content-Encoding': 'snappy' };
      const response = await fetch(`${url}/api/v1/write`, { method: 'POST', headers, body: writeRequest(one) });
      if (!response.ok) throw new Error(await response.text());
    }
    return { url, stop };
  } catch (error) {
    await stop();
    throw error;
  }
}
