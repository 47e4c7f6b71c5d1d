/** The forms in which `node:fs` takes paths, data and encodings, and gives text back. */

export type PathLike = string | Uint8Array | URL;
export type Data = string | ArrayBufferView;
export type EncodingOption =
  | BufferEncoding
  | { readonly encoding?: BufferEncoding | null | undefined; readonly flag?: string | number | undefined }
  | null
  | undefined;

function badArgument(code: string, message: string): never {
  throw Object.assign(new TypeError(message), { code });
}

const bufferOf = (view: ArrayBufferView): Buffer => Buffer.from(view.buffer, view.byteOffset, view.byteLength);

function spell(path: PathLike): string {
  if (typeof path === 'string') return path;
  if (path instanceof Uint8Array) return bufferOf(path).toString();
  if (!(path instanceof URL)) {
    badArgument('ERR_INVALID_ARG_TYPE', 'The "path" argument must be of type string or an instance of Buffer or URL');
  }
  if (path.protocol !== 'file:') badArgument('ERR_INVALID_URL_SCHEME', 'The URL must be of scheme file');
  return decodeURIComponent(path.pathname);
}

export function pathText(path: PathLike): string {
  const text = spell(path);
  if (text.includes('\0')) badArgument('ERR_INVALID_ARG_VALUE', "The argument 'path' must be without null bytes");
  return text;
}

function encodingOf(option: EncodingOption): BufferEncoding | undefined {
  const encoding = (typeof option === 'string' ? option : option?.encoding) ?? undefined;
  if (encoding === undefined || encoding === 'utf8' || Buffer.isEncoding(encoding)) return encoding;
  return badArgument('ERR_INVALID_ARG_VALUE', `The argument 'encoding' is invalid encoding. Received '${encoding}'`);
}

/** What reaches the kernel when `data` is written. */
export function dataText(data: Data, option: EncodingOption): string {
  const encoding = encodingOf(option) ?? 'utf8';
  if (typeof data === 'string') return encoding === 'utf8' ? data : Buffer.from(data, encoding).toString();
  if (ArrayBuffer.isView(data)) return bufferOf(data).toString();
  return badArgument(
    'ERR_INVALID_ARG_TYPE',
    `The "data" argument must be of type string or an instance of Buffer, TypedArray, or DataView. Received type ${typeof data}`,
  );
}

/** A Buffer, unless an encoding is asked for. */
export function encoded(text: string, option: EncodingOption): string | Buffer {
  const encoding = encodingOf(option);
  if (encoding === 'utf8') return text;
  return encoding === undefined ? Buffer.from(text) : Buffer.from(text).toString(encoding);
}
