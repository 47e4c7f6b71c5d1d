/** `--vary PATH=A,B`: the settings to compare. */
import { refuse } from '../../model/diagnostic.js';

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
export function variantsOf(flags: readonly string[]): string[][] {
  const at = { kind: 'flag', flag: '--vary' } as const;
  const paths = new Set<string>();
  let variants: string[][] = [[]];
  for (const { path, settings } of flags.map(settingsOf)) {
    if (paths.has(path)) refuse(`${path} is varied twice`, { at, remedy: 'Give all its values in one --vary.' });
    if (variants.length * settings.length > MAX_VARIANTS) {
      refuse(`there are more than ${MAX_VARIANTS} combinations to compare`, {
        at,
        remedy: 'Vary fewer values at once.',
      });
    }
    paths.add(path);
    variants = variants.flatMap((earlier) => settings.map((setting) => [...earlier, setting]));
  }
  return variants;
}
