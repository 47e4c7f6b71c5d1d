/** UIDs and container ids derive from names, so that the same input always gives the same paths. */

const { imul } = Math;

function mixed(word: number): number {
  const once = imul(word ^ (word >>> 16), 0x85ebca6b);
  const twice = imul(once ^ (once >>> 13), 0xc2b2ae35);
  return twice ^ (twice >>> 16);
}

const HEX = Array.from('0123456789abcdef', (digit) => digit.charCodeAt(0));
const DASH = 0x2d;
/** Room for the rest of the last word, and for a UUID's dashes. */
const SPARE = 6;

/**
 * The character codes of at least so many hexadecimal digits. They come from two independent 32-bit hashes: among a million
 * names, a clash is about 1 in 10⁷.
 */
function hexDigest(text: string, length: number): number[] {
  let low = 0x811c9dc5;
  let high = 0x9e3779b9;
  for (let i = 0, end = text.length; i < end; i++) {
    const code = text.charCodeAt(i);
    low = imul(low ^ code, 0x01000193);
    high = imul((high << 5) ^ (high >>> 27) ^ code, 0x27d4eb2f);
  }
  const codes = new Array<number>(length + SPARE);
  for (let at = 0, word = 0; at < length; at += 7, word++) {
    const value = mixed(low + word) ^ high;
    high = low;
    low = value;
    // Seven digits of each word.
    codes[at] = HEX[value >>> 28] as number;
    codes[at + 1] = HEX[(value >> 24) & 0xf] as number;
    codes[at + 2] = HEX[(value >> 20) & 0xf] as number;
    codes[at + 3] = HEX[(value >> 16) & 0xf] as number;
    codes[at + 4] = HEX[(value >> 12) & 0xf] as number;
    codes[at + 5] = HEX[(value >> 8) & 0xf] as number;
    codes[at + 6] = HEX[(value >> 4) & 0xf] as number;
  }
  return codes;
}

/** One flat string, where joined parts would each be kept. */
function textOf(codes: number[], length: number): string {
  codes.length = length;
  return String.fromCharCode.apply(null, codes);
}

/** In the shape of the API server's UUIDs; a static pod's has no dashes, like the kubelet's. */
export function derivedUid(namespace: string, name: string, isStatic = false): string {
  const codes = hexDigest(`${namespace}/${name}`, 32);
  if (isStatic) return textOf(codes, 32);
  for (let to = 35, from = 31; to > from; to--) codes[to] = to <= 23 && to % 5 === 3 ? DASH : (codes[from--] as number);
  return textOf(codes, 36);
}

/** New at each restart. The sandbox is the container with the empty name. */
export function derivedContainerId(podUid: string, container: string, restarts: number): string {
  return textOf(hexDigest(`${podUid}/${container}/${restarts}`, 64), 64);
}
