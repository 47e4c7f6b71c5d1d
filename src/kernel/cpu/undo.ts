/** Puts back what was there when it was made. */
export type Undo = () => void;

/**
 * For the objects' own fields, and not for what those refer to. It keeps only the values, since a copy of an instance
 * costs several times as much and is seldom needed. A field that was added since becomes undefined.
 */
export function undoFor(...objects: readonly object[]): Undo {
  const saved = objects.map((object) => Object.values(object));
  return () => {
    for (const [index, object] of objects.entries())
      for (const [place, key] of Object.keys(object).entries()) Reflect.set(object, key, saved[index]?.[place]);
  };
}

export const undoAll =
  (undos: readonly Undo[]): Undo =>
  () => {
    for (const undo of undos) undo();
  };
