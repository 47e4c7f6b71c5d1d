import { distance } from 'fastest-levenshtein';
import { firstFew } from './phrases.js';

/** The known word that `typed` is most likely a slip for, if any is close. */
export function nearest(typed: string, known: Iterable<string>): string | undefined {
  const allowed = typed.length < 3 ? 0 : typed.length < 8 ? 2 : 3;
  let best: { word: string; edits: number } | undefined;
  for (const word of known) {
    if (Math.abs(word.length - typed.length) > allowed) continue;
    const edits = distance(typed.toLowerCase(), word.toLowerCase());
    const close = edits <= allowed && 2 * edits <= Math.max(word.length, typed.length);
    if (close && edits < (best?.edits ?? Number.POSITIVE_INFINITY)) best = { word, edits };
  }
  return best?.word;
}

const MAX_LISTED = 24;

/** A remedy for an unknown name: the near miss, or else what is accepted. */
export function didYouMean(typed: string, known: Iterable<string>): string {
  const words = [...known];
  const word = nearest(typed, words);
  if (word !== undefined) return `Did you mean "${word}"?`;
  if (words.length === 0) return 'There are none to choose from.';
  return `Use one of: ${firstFew(words, MAX_LISTED)}.`;
}
