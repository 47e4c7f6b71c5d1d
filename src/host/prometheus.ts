/** Asks a Prometheus, or a server with its API, and keeps the replies as they could have been saved. */
import { refuse } from '../model/diagnostic.js';
import type { TextFile } from '../model/files.js';
import type { Ask, Server } from '../questions/tune/usage/fetch.js';
import type { RangeQuery } from '../questions/tune/usage/queries.js';
import { isDropped, isPassing, MAX_RETRIES, objectIn, pauseFor, type Reply } from './replies.js';

/** Past the two minutes after which Prometheus gives up by itself. */
const TIMEOUT_MS = 150_000;
const MAX_MESSAGE = 300;
/** A range of fewer points is not halved again. */
const LEAST_POINTS = 100;
/** How Prometheus, Mimir, Thanos and VictoriaMetrics say that a shorter range might do. */
const TOO_MUCH =
  /too many (samples|points)|exceed|timed out|cannot (select|process) more than|not enough memory|limit \d+ violated/i;
/** By default Thanos, and a cluster of VictoriaMetrics, answer from the stores that are up. Others ignore these. */
const WHOLE = { partial_response: 'false', deny_partial_response: '1' };
/** A proxy that allows only reads. Prometheus' own client tries GET after these too. */
const NO_POST = [403, 405, 501];
/** Characters of replies that go in one document. */
const DOCUMENT_LENGTH = 2 ** 26;

interface Endpoint {
  readonly url: URL;
  readonly headers: Headers;
  method: 'POST' | 'GET';
  /** Without credentials or parameters. */
  readonly name: string;
  /** Takes all that was sent in confidence out of what the server says. */
  redact(text: string): string;
}

/** Errors here quote nothing, since what is malformed may still be secret. */
function endpointOf({ url: typed, headers: lines, token }: Server): Endpoint {
  const headers = new Headers();
  const secrets: string[] = [];
  const add = (flag: string, remedy: string, make: () => readonly string[]): void => {
    try {
      const [name = '', value = ''] = make();
      headers.set(name, value);
      secrets.push(value, value.replace(/^\S+ +/, ''));
    } catch {
      refuse('this cannot be sent as a header', { at: { kind: 'flag', flag }, remedy });
    }
  };
  if (!URL.canParse(typed))
    refuse('this is not a URL', {
      at: { kind: 'flag', flag: '--usage' },
      remedy: 'Write it as http://localhost:9090.',
    });
  const url = new URL(typed);
  if (url.username || url.password) {
    add('--usage', 'Percent-encode the user and the password.', () => {
      const [user = '', password = ''] = [url.username, url.password].map(decodeURIComponent);
      secrets.push(password || user);
      return [
        'Authorization',
        `Basic ${btoa(String.fromCharCode(...new TextEncoder().encode(`${user}:${password}`)))}`,
      ];
    });
  }
  if (token !== undefined)
    add('--usage-token', 'The file must hold just the token, on one line.', () => ['Authorization', `Bearer ${token}`]);
  for (const line of lines)
    add('--usage-header', 'Write "Name: value".', () => /^([^:]+):\s*(.*?)\s*$/.exec(line)?.slice(1) ?? []);
  secrets.push(...url.searchParams.values());
  const prefix = url.pathname.replace(/\/(api\/v1(\/query(_range)?)?|graph|query)?\/?$/, '');
  const hidden = secrets.filter(({ length }) => length > 3).sort((a, b) => b.length - a.length);
  return {
    url: new URL(`${url.origin}${prefix}/api/v1/query_range${url.search}`),
    headers,
    method: 'POST',
    name: url.origin + prefix,
    redact: (text) => hidden.reduce((rest, secret) => rest.replaceAll(secret, '***'), text),
  };
}

function remedyFor(status: number, said: string, isTooMuch: boolean): string {
  if (said.includes('no org id')) return 'Name the tenant: --usage-header "X-Scope-OrgID: TENANT".';
  if (status === 401 || status === 403) return 'Give --usage-token FILE, or --usage-header "Authorization: …".';
  if (status === 429) return 'The server is busy, or limits this tenant. Try again later.';
  if (status >= 300 && status < 400)
    return 'Credentials follow no redirect. Give the final URL, or a token if this is a login.';
  if (status === 404 || status === 405 || status === 200)
    return "Give the URL below which /api/v1 is served. Mimir's ends in /prometheus.";
  if (isTooMuch) return 'Try a shorter --since, a longer --step, or fewer workloads with --namespace or --pod.';
  return status === 400 ? 'Check the URL.' : 'The server, or a store behind it, may be down. Try again later.';
}

async function send(endpoint: Endpoint, query: RangeQuery, drops: number = 0): Promise<Reply> {
  const { headers, method, name, redact } = endpoint;
  const url = new URL(endpoint.url);
  const fields = method === 'GET' ? url.searchParams : new URLSearchParams();
  for (const [key, value] of Object.entries({ ...query, ...WHOLE })) fields.set(key, `${value}`);
  try {
    const [body, signal] = [method === 'GET' ? null : fields, AbortSignal.timeout(TIMEOUT_MS)];
    const response = await fetch(url, { method, headers, body, redirect: 'manual', signal });
    const retryAfter = response.headers.get('retry-after') ?? undefined;
    return { status: response.status, retryAfter, text: await response.text() };
  } catch (error) {
    const cause = error instanceof Error && error.cause instanceof Error ? error.cause : error;
    if (isDropped(cause, drops)) return send(endpoint, query, drops + 1);
    const why = cause instanceof Error ? cause.message || ('code' in cause && cause.code) : cause;
    return refuse(`${name} does not answer: ${redact(`${why}`)}`, {
      remedy: 'Check the URL and any port-forward. For a private certificate authority, set NODE_EXTRA_CA_CERTS.',
    });
  }
}

/** One line of JSON for each reply. A range that is too much for the server is asked for in halves. */
async function repliesTo(endpoint: Endpoint, query: RangeQuery, retries: number = 0): Promise<string[]> {
  const reply = await send(endpoint, query);
  const { status, text } = reply;
  if (endpoint.method === 'POST' && NO_POST.includes(status)) {
    endpoint.method = 'GET';
    return repliesTo(endpoint, query);
  }
  const { status: verdict, data, warnings, isPartial, error } = objectIn(text) ?? {};
  if (status === 200 && verdict === 'success') {
    const caveats = Array.isArray(warnings) ? warnings.map((caveat) => endpoint.redact(`${caveat}`)) : undefined;
    return [JSON.stringify({ status: verdict, warnings: caveats, isPartial, data })];
  }
  const said = endpoint.redact(typeof error === 'string' ? error : /^\s*[<{]/.test(text) ? '' : text);
  const { start, end, step } = query;
  const half = step * Math.floor((end - start) / step / 2);
  const isTooMuch = status === 504 || (status !== 429 && TOO_MUCH.test(said));
  const pause = pauseFor(reply, retries);
  if (!isTooMuch && isPassing(reply, retries) && retries < MAX_RETRIES && pause <= TIMEOUT_MS) {
    await new Promise((resolve) => setTimeout(resolve, pause));
    return repliesTo(endpoint, query, retries + 1);
  }
  if (isTooMuch && half >= step * LEAST_POINTS) {
    const first = await repliesTo(endpoint, { ...query, end: start + half });
    return [...first, ...(await repliesTo(endpoint, { ...query, start: start + half + step }))];
  }
  const words = said.replace(/\s+/g, ' ').trim().slice(0, MAX_MESSAGE) || "not as Prometheus' API does";
  return refuse(`${endpoint.name} answers ${status}: ${words}`, { remedy: remedyFor(status, said, isTooMuch) });
}

export const askPrometheus: Ask = async (server, queries, onReply) => {
  const endpoint = endpointOf(server);
  const documents: TextFile[] = [];
  let text = '';
  for (const query of queries) {
    if (text.length > DOCUMENT_LENGTH) [text] = ['', documents.push({ name: endpoint.name, text })];
    for (const reply of await repliesTo(endpoint, query)) text += `${reply}\n`;
    onReply();
  }
  return text ? [...documents, { name: endpoint.name, text }] : documents;
};
