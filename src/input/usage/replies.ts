/** A saved reply of Prometheus' `query_range` or `query`. */
import * as z from 'zod';
import { refuse } from '../../model/diagnostic.js';
import { isMap } from '../../util/values.js';
import { decode } from '../text/decode.js';
import type { Document } from '../text/documents.js';
import { optional } from '../text/schemas.js';
import type { Unlabelled } from './measures.js';
import type { Points } from './points.js';

const figure = z.union([z.number(), z.string()]).transform(Number);

const reply = z.object({
  status: z.enum(['success', 'error']),
  error: optional(z.string()),
  warnings: optional(z.array(z.string())),
  isPartial: optional(z.boolean()),
  data: optional(
    z.object({
      resultType: z.enum(['matrix', 'vector']),
      result: optional(
        z.array(
          z.object({
            metric: z.record(z.string(), z.string()),
            values: optional(z.int()),
            value: optional(z.tuple([figure, figure])),
          }),
        ),
      ),
    }),
  ),
});

/** Remarks on how the query is written, and the count of those left out. Any other warning is a store's. */
const OF_THE_QUERY = /^(PromQL (info|warning): |\d+ more info annotations omitted)/;

export const isReply = ({ value }: Document): boolean =>
  isMap(value) && typeof value.status === 'string' && !('kind' in value);

/** `lists` are the samples that `liftPoints` took out of it. */
export function readReply(document: Document, lists: readonly Points[]): Unlabelled[] {
  const { status, error, data, isPartial, warnings: caveats = [] } = decode(reply, document);
  const at = { kind: 'file', file: document.source.document.file } as const;
  if (status === 'error')
    refuse(`this is the server's error, not its data: ${error ?? 'it gives no reason'}`, {
      at,
      remedy: 'Mend the query, and save the reply again.',
    });
  const loss = caveats.find((caveat) => !OF_THE_QUERY.test(caveat));
  if (isPartial || loss !== undefined)
    refuse(`the server says that its reply is partial, so a peak may be missing: ${loss ?? 'isPartial'}`, {
      at,
      remedy: 'Ask again when the server has all its data.',
    });
  return (data?.result ?? []).flatMap(({ metric: labels, values, value }) => {
    const points = value ? { times: [value[0]], values: [value[1]] } : lists[values ?? -1];
    return points ? { labels, ...points } : [];
  });
}
