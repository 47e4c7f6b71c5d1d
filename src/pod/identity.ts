/** UIDs and container ids derive from names, so that the same input always gives the same paths. */

const { imul } = Math;

function mixed(word: number): number {
  const once = imul(word ^ (word >>> 16), 0x85ebca6b);
  const twice = imul(once ^ (once >>> 13), 0xc2b2ae35);
  return twice ^ (twice >>> 16);
}

const HEX = Array.from('0123456789abcdef', (digit) => digit.charCodeAt(0));
const DASH = 0x2d;

/**
 * The character codes of so many hexadecimal digits. They come from two independent 32-bit hashes: among a million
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
  const codes: number[] = [];
  for (let word = 0; codes.length < length; word++) {
    const value = mixed(low + word) ^ high;
    high = low;
    low = value;
    // Seven digits of each word.
    codes.push(
      HEX[value >>> 28] as number,
      HEX[(value >> 24) & 0xf] as number,
      HEX[(value >> 20) & 0xf] as number,
      HEX[(value >> 16) & 0xf] as number,
      HEX[(value >> 12) & 0xf] as number,
      HEX[(value >> 8) & 0xf] as number,
      HEX[(value >> 4) & 0xf] as number,
    );
  }
  return codes.slice(0, length);
}

/** One flat string, where joined parts would each be kept. */
const textOf = (codes: number[]): string => String.fromCharCode.apply(null, codes);

/** In the shape of the API server's UUIDs; a static pod's has no dashes, like the kubelet's. */
export function derivedUid(namespace: string, name: string, isStatic = false): string {
  const codes = hexDigest(`${namespace}/${name}`, 32);
  if (!isStatic) for (let at = 20; at >= 8; at -= 4) codes.splice(at, 0, DASH);
  return textOf(codes);
}

/** New at each restart. The sandbox is the container with the empty name. */
export function derivedContainerId(podUid: string, container: string, restarts: number): string {
  return textOf(hexDigest(`${podUid}/${container}/${restarts}`, 64));
}
