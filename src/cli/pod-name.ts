/** People name a pod as kubectl takes it: `web`, `pod web` or `pod/web`. */
import { existsSync } from 'node:fs';

const KIND = /^(?:po|pods?|deploy|deployments?|sts|statefulsets?|ds|daemonsets?|jobs?)(?:\/|$)/;

/** With a dot, it is more likely a slip for a file. */
const NAME = /^(?:[a-z\d][-a-z\d]*\/)?[a-z\d][-a-z\d]*$/;

/** The paths, and the one name among the words that is no path. It needs a cluster or a file to be found in. */
export function podAmong(words: string[], isLive: boolean): [paths: string[], pod?: string] {
  const strays = words.filter((word) => word !== '-' && !existsSync(word));
  const paths = words.filter((word) => !strays.includes(word));
  const typed = strays.length === 2 && KIND.test(strays[0] ?? '') ? strays.join('/') : strays.join(' ');
  const pod = typed.replace(KIND, '');
  return NAME.test(pod) && (isLive || paths.length > 0) ? [paths, pod] : [words];
}
