/** `--vary PATH=A,B`: the settings to compare. */
import { refuse } from '../../model/diagnostic.js';
import { combinations } from '../../setup/settings.js';

const MAX_VARIANTS = 32;

/** Splits at commas that are outside brackets and quotes. */
function splitValues(text: string): string[] {
  const values = [''];
  let depth = 0;
  for (const [token] of text.matchAll(/"[^"]*"|'[^']*'|./gs)) {
    if (token === '[' || token === '{') depth++;
    if (token === ']' || token === '}') depth--;
    if (token === ',' && depth === 0) values.push('');
    else values[values.length - 1] += token;
  }
  return values.map((value) => value.trim());
}

function settingsOf(flag: string): { path: string; settings: string[] } {
  const [, path = '', rest = ''] = /^\s*([^=]*?)\s*=(.*)$/s.exec(flag) ?? [];
  const values = [...new Set(splitValues(rest))];
  if (path === '' || values.includes('')) {
    refuse(`"${flag}" is not a field with a list of values`, {
      at: { kind: 'flag', flag: '--vary' },
      remedy: 'For example: --vary topologyManagerPolicy=none,single-numa-node',
    });
  }
  return { path, settings: values.map((value) => `${path}=${value}`) };
}

/** Every combination, each as the texts that `--set` takes. With nothing to vary there is one, which is empty. */
export function variedSettings(flags: readonly string[]): string[][] {
  const at = { kind: 'flag', flag: '--vary' } as const;
  const varied = flags.map(settingsOf);
  const twice = varied.find(({ path }, index) => varied.findIndex((other) => other.path === path) < index);
  if (twice) refuse(`${twice.path} is varied twice`, { at, remedy: 'Give all its values in one --vary.' });
  if (varied.reduce((count, { settings }) => count * settings.length, 1) > MAX_VARIANTS)
    refuse(`there are more than ${MAX_VARIANTS} combinations to compare`, { at, remedy: 'Vary fewer values at once.' });
  return combinations(varied.map(({ settings }) => settings.map((one) => [one])));
}
