/** Linux's numbers, with the descriptions that Node.js prints. */
const ERRNOS = {
  EPERM: [1, 'operation not permitted'],
  ENOENT: [2, 'no such file or directory'],
  ESRCH: [3, 'no such process'],
  E2BIG: [7, 'argument list too long'],
  EAGAIN: [11, 'resource temporarily unavailable'],
  EACCES: [13, 'permission denied'],
  EBUSY: [16, 'resource busy or locked'],
  EEXIST: [17, 'file already exists'],
  ENOTDIR: [20, 'not a directory'],
  EISDIR: [21, 'illegal operation on a directory'],
  EINVAL: [22, 'invalid argument'],
  ENOSPC: [28, 'no space left on device'],
  ERANGE: [34, 'result too large'],
  EOVERFLOW: [75, 'value too large for defined data type'],
  EOPNOTSUPP: [95, 'operation not supported'],
} as const;

type ErrnoCode = keyof typeof ERRNOS;

/** The kernel's "no", before it is tied to a call and a path. */
export class Errno {
  constructor(readonly code: ErrnoCode) {}
}

export function fail(code: ErrnoCode): never {
  throw new Errno(code);
}

/** Runs one system call. A refusal leaves it as the error that `node:fs` would throw. */
export function systemCall<Result>(syscall: string, path: string, call: () => Result): Result {
  try {
    return call();
  } catch (thrown) {
    if (!(thrown instanceof Errno)) throw thrown;
    const { code } = thrown;
    const [number, description] = ERRNOS[code];
    const error = new Error(`${code}: ${description}, ${syscall} '${path}'`);
    throw Object.assign(error, { errno: -number, code, syscall, path });
  }
}
