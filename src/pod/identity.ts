/** UIDs and container ids derive from names, so that the same input always gives the same paths. */

const { imul } = Math;

function mixed(word: number): number {
  const once = imul(word ^ (word >>> 16), 0x85ebca6b);
  const twice = imul(once ^ (once >>> 13), 0xc2b2ae35);
  return twice ^ (twice >>> 16);
}

/** Hexadecimal digits from two independent 32-bit hashes: among a million names, a clash is about 1 in 10⁷. */
function hexDigest(text: string, length: number): string {
  let low = 0x811c9dc5;
  let high = 0x9e3779b9;
  for (let i = 0, end = text.length; i < end; i++) {
    const code = text.charCodeAt(i);
    low = imul(low ^ code, 0x01000193);
    high = imul((high << 5) ^ (high >>> 27) ^ code, 0x27d4eb2f);
  }
  let digest = '';
  for (let word = 0; digest.length < length; word++) {
    const value = mixed(low + word) ^ high;
    high = low;
    low = value;
    // Seven digits at a time, because printing a number of 32 bits is several times slower.
    digest += ((value >>> 4) | 0x10000000).toString(16).slice(1);
  }
  return digest.slice(0, length);
}

/** In the shape of the API server's UUIDs; a static pod's has no dashes, like the kubelet's. */
export function derivedUid(namespace: string, name: string, isStatic = false): string {
  const hex = hexDigest(`${namespace}/${name}`, 32);
  if (isStatic) return hex;
  return `${hex.slice(0, 8)}-${hex.slice(8, 12)}-${hex.slice(12, 16)}-${hex.slice(16, 20)}-${hex.slice(20)}`;
}

/** New at each restart. The sandbox is the container with the empty name. */
export function derivedContainerId(podUid: string, container: string, restarts: number): string {
  return hexDigest(`${podUid}/${container}/${restarts}`, 64);
}
