/** UIDs and container ids derive from names, so that the same input always gives the same paths. */

const HEX_BYTES = Array.from({ length: 256 }, (_, byte) => byte.toString(16).padStart(2, '0'));

/** `words` × 8 hexadecimal digits: 32-bit FNV-1a from a different start for each word, then mixed. */
function hexDigest(text: string, words: number): string {
  const bytes: (string | undefined)[] = [];
  for (let word = 1; word <= words; word++) {
    let hash = Math.imul(word, 0x9e3779b9);
    for (let i = 0; i < text.length; i++) hash = Math.imul(hash ^ text.charCodeAt(i), 0x01000193);
    hash = Math.imul(hash ^ (hash >>> 16), 0x85ebca6b);
    hash = Math.imul(hash ^ (hash >>> 13), 0xc2b2ae35);
    hash ^= hash >>> 16;
    // By table, because printing a number of 32 bits is several times slower.
    for (let shift = 24; shift >= 0; shift -= 8) bytes.push(HEX_BYTES[(hash >>> shift) & 0xff]);
  }
  return bytes.join('');
}

/** In the shape of the API server's UUIDs; a static pod's has no dashes, like the kubelet's. */
export function derivedUid(namespace: string, name: string, isStatic = false): string {
  const hex = hexDigest(`${namespace}/${name}`, 4);
  if (isStatic) return hex;
  return `${hex.slice(0, 8)}-${hex.slice(8, 12)}-${hex.slice(12, 16)}-${hex.slice(16, 20)}-${hex.slice(20)}`;
}

/** New at each restart. The sandbox is the container with the empty name. */
export function derivedContainerId(podUid: string, container: string, restarts: number): string {
  return hexDigest(`${podUid}/${container}/${restarts}`, 8);
}
