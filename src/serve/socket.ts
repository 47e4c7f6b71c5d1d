/** Getting a path ready for a Unix socket, without taking anything that belongs to another. */
import { accessSync, constants, lstatSync, mkdirSync, rmSync } from 'node:fs';
import { connect } from 'node:net';
import { dirname, resolve } from 'node:path';
import { InputError } from '../index.js';

/** The room in `sun_path`, less its NUL. A longer path would be cut short without a word. */
const MAX_PATH_BYTES = process.platform === 'linux' ? 107 : 103;
const ANOTHER_PATH = 'Choose another path with --socket.';

export function cannotListen(where: string, why: string, remedy: string = ANOTHER_PATH): InputError {
  return new InputError([{ severity: 'error', message: `cannot listen on ${where}: ${why}`, remedy }]);
}

/** Only a refused connection shows that the socket's owner has gone. */
function isAbandoned(path: string): Promise<boolean> {
  return new Promise((settle) => {
    const probe = connect(path);
    probe.once('connect', () => {
      probe.destroy();
      settle(false);
    });
    probe.once('error', ({ code }: NodeJS.ErrnoException) => settle(code === 'ECONNREFUSED'));
  });
}

async function clear(path: string): Promise<void> {
  const existing = lstatSync(path, { throwIfNoEntry: false });
  if (existing && !existing.isSocket()) throw cannotListen(path, 'it exists, and is not a socket');
  if (existing && !(await isAbandoned(path))) {
    throw cannotListen(
      path,
      'another server has this socket',
      'Stop that server, or choose another path with --socket.',
    );
  }
  if (existing) rmSync(path, { force: true });
  mkdirSync(dirname(path), { recursive: true });
  accessSync(dirname(path), constants.W_OK);
}

/** Returns the absolute path, with its folder made and nothing at it. */
export async function freeSocketPath(typed: string): Promise<string> {
  const path = resolve(typed.replace(/^unix:(\/\/)?/, ''));
  if (Buffer.byteLength(path) > MAX_PATH_BYTES) {
    throw cannotListen(
      path,
      `a socket's path can have at most ${MAX_PATH_BYTES} bytes`,
      'Choose a shorter one with --socket.',
    );
  }
  if (/^\/sys(\/|$)/.test(path)) throw cannotListen(path, 'cgplan never writes below /sys');
  try {
    await clear(path);
  } catch (error) {
    throw error instanceof Error && 'errno' in error ? cannotListen(path, error.message) : error;
  }
  return path;
}
