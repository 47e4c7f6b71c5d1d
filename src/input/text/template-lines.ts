/** The lines of a Helm template that surely made an object or a container. A template is not YAML, so this goes by its lines. */

export interface Wanted {
  readonly kind: string;
  readonly name: string;
  readonly container?: { readonly list: string; readonly index: number; readonly name: string } | undefined;
}

interface Line {
  readonly number: number;
  readonly text: string;
}

const isAction = ({ text }: Line): boolean => /^\s*\{\{/.test(text);
const indentOf = ({ text }: Line): number => text.search(/\S/);

/** An action that could print whole objects, or keep some for another template to print. */
const hidesObjects = (line: Line): boolean =>
  isAction(line) &&
  !/^\s*\{\{-?\s*(?:(?:if|else|end|range|with|fail)\b|\$\w*\s*:?=|\/\*)[^{]*$|\bn?indent [1-9]/.test(line.text);

/** Undefined if the line is not of that key; the text as it stands if an action makes the value. */
function statedFor(key: string, { text }: Line): string | undefined {
  if (!text.startsWith(`${key}:`)) return undefined;
  return text
    .slice(key.length + 1)
    .replace(/\s#.*|["']/g, '')
    .trim();
}

const mayBe = (stated: string | undefined, wanted: string): boolean => stated === wanted || !!stated?.includes('{{');

function nameIn(lines: readonly Line[]): string | undefined {
  const own = lines
    .slice(lines.findIndex(({ text }) => text.startsWith('metadata:')) + 1)
    .filter((one) => !isAction(one));
  const block = own.slice(
    0,
    Math.max(
      0,
      own.findIndex((one) => indentOf(one) === 0),
    ),
  );
  const names = block.flatMap((one) => statedFor(`${' '.repeat(indentOf(block[0] ?? one))}name`, one) ?? []);
  return names.length === 1 ? names[0] : undefined;
}

/** The first of a list if no action stands before it; otherwise the only one that could have its name. */
function containerLine(
  lines: readonly Line[],
  { list, index, name }: NonNullable<Wanted['container']>,
): Line | undefined {
  const [head, another] = lines.filter(({ text }) => text.trim() === `${list}:`);
  if (!head || another) return undefined;
  const rest = lines.slice(lines.indexOf(head) + 1);
  const isItem = ({ text }: Line): boolean => /^\s*- /.test(text);
  const plain = rest.filter((one) => !isAction(one));
  const depth = indentOf(plain[0] ?? head);
  const end = plain.findIndex((one) => indentOf(one) < depth || (indentOf(one) === depth && !isItem(one)));
  const items = plain.slice(0, end < 0 ? undefined : end).filter((one) => indentOf(one) === depth);
  const nameOf = (item: Line): string | undefined => statedFor(`${' '.repeat(depth)}- name`, item);
  const [found, rival] = items.filter((item) => mayBe(nameOf(item) ?? name, name));
  if (index === 0 && found && found === rest[0]) return found;
  return found && !rival && nameOf(found) === name ? found : undefined;
}

export function lineInTemplate(template: string, { kind, name, container }: Wanted): number | undefined {
  const objects: Line[][] = [[]];
  const uncommented = template.replace(/\{\{-?\s*\/\*[\s\S]*?(?:\*\/\s*-?\}\}|$)/g, (all) => all.replace(/.+/g, ''));
  for (const [index, text] of uncommented.split('\n').entries()) {
    if (text.startsWith('---')) objects.push([]);
    else if (!/^\s*(#|$)/.test(text)) objects.at(-1)?.push({ number: index + 1, text });
  }
  if (objects.flat().some(hidesObjects)) return undefined;
  const [found, rival] = objects.flatMap((lines) => {
    const heads = lines.filter((line) => mayBe(statedFor('kind', line), kind));
    return mayBe(nameIn(lines) ?? name, name) ? heads.map((head) => ({ lines, head })) : [];
  });
  if (!found || rival) return undefined;
  return ((container && containerLine(found.lines, container)) ?? found.head).number;
}
