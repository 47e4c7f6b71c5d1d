/** Finds a context as kubectl does. The client's own loader merges otherwise, and quotes lines that hold tokens. */
import { existsSync, readFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { delimiter, dirname, join, resolve } from 'node:path';
import * as z from 'zod';
import { hostFiles } from '../host/files.js';
import { parseDocuments } from '../input/text/documents.js';
import { loadText } from '../input/text/load.js';
import { InputError, refuse } from '../model/diagnostic.js';
import { didYouMean } from '../model/suggest.js';
import { quote, scalarText } from '../util/values.js';
import { proxyFromEnvironment } from './proxy.js';

export interface Context {
  readonly server: URL;
  readonly namespace: string;
  /** The cluster's own, or else the environment's. */
  readonly proxy: string | undefined;
  /** Their paths are absolute. */
  readonly cluster: Cluster;
  readonly user: User;
}

const text = z.string().nullish();
const listOf = <Item extends z.ZodType>(item: Item) => z.array(item).nullish();

const exec = z.looseObject({
  apiVersion: text,
  command: z.string(),
  args: listOf(z.string()),
  env: listOf(z.object({ name: z.string(), value: z.string() })),
  installHint: text,
  provideClusterInfo: z.boolean().nullish(),
});
const cluster = z.looseObject({
  server: text,
  'proxy-url': text,
  'certificate-authority': text,
  extensions: listOf(z.looseObject({})),
});
const user = z.looseObject({
  token: text,
  tokenFile: text,
  password: text,
  'as-uid': text,
  'as-groups': listOf(z.string()),
  'as-user-extra': z.record(z.string(), z.array(z.string())).nullish(),
  'auth-provider': z.object({ config: z.object({ 'id-token': text }).nullish() }).nullish(),
  exec: exec.nullish(),
});
const schema = z.object({
  'current-context': text,
  clusters: listOf(z.object({ name: z.string(), cluster })),
  users: listOf(z.object({ name: z.string(), user: user.nullish() })),
  contexts: listOf(z.object({ name: z.string(), context: z.object({ cluster: text, user: text, namespace: text }) })),
});

export type Cluster = z.output<typeof cluster>;
export type User = z.output<typeof user>;
type File = z.output<typeof schema> & { readonly path: string };

function readFile(path: string): File {
  const file = loadText(path, hostFiles);
  const remedy = 'See what `kubectl config view` makes of it.';
  let value: unknown;
  try {
    value = parseDocuments(file, [])[0]?.value ?? {};
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    const line = error.problems[0]?.location?.line;
    refuse(`the kubeconfig "${path}" is not YAML${line ? ` at line ${line}` : ''}`, { remedy });
  }
  const { data, error } = schema.safeParse(value);
  if (data) return { ...data, path };
  const field = error.issues[0]?.path.join('.');
  return refuse(`"${path}" is not a kubeconfig${field ? `: ${field} is missing or of the wrong type` : ''}`, {
    remedy,
  });
}

function pathsOf(named: string | undefined): string[] {
  if (named !== undefined) return [named];
  const listed = process.env.KUBECONFIG?.split(delimiter).filter(Boolean) ?? [];
  return (listed.length > 0 ? listed : [join(homedir(), '.kube', 'config')]).filter((path) => existsSync(path));
}

const SERVICE_ACCOUNT = '/var/run/secrets/kubernetes.io/serviceaccount';

/** In a pod, the kubeconfig that its service account amounts to. */
function inCluster(folder: string): File | undefined {
  const { KUBERNETES_SERVICE_HOST: host, KUBERNETES_SERVICE_PORT: port, POD_NAMESPACE } = process.env;
  const [path, named] = [join(folder, 'token'), join(folder, 'namespace')];
  if (!host || !port || !existsSync(path)) return undefined;
  const server = `https://${host.includes(':') ? `[${host}]` : host}:${port}`;
  const namespace = POD_NAMESPACE || (existsSync(named) ? readFileSync(named, 'utf8').trim() : undefined);
  return {
    path,
    'current-context': 'pod',
    clusters: [{ name: 'pod', cluster: { server, 'certificate-authority': 'ca.crt' } }],
    users: [{ name: 'pod', user: { tokenFile: 'token' } }],
    contexts: [{ name: 'pod', context: { cluster: 'pod', user: 'pod', namespace } }],
  };
}

const FILE_FIELDS = ['certificate-authority', 'client-certificate', 'client-key', 'tokenFile'];

/** Paths are relative to the file that states them. */
function located<Entry extends Record<string, unknown>>(entry: Entry, path: string): Entry {
  const paths = FILE_FIELDS.flatMap((key) =>
    entry[key] ? [[key, resolve(dirname(path), scalarText(entry[key]))]] : [],
  );
  return { ...entry, ...Object.fromEntries(paths) };
}

/** Of several files, the first to state a thing wins. */
export function contextOf(
  options: { context?: string | undefined; kubeconfig?: string | undefined },
  serviceAccount: string = SERVICE_ACCOUNT,
): Context {
  const found = pathsOf(options.kubeconfig).map(readFile);
  const isChosen = options.context !== undefined || found.some((file) => file['current-context']);
  const pod = isChosen || found.some((file) => file.contexts?.length) ? undefined : inCluster(serviceAccount);
  const files = pod ? [pod] : found;
  if (files.length === 0) refuse('there is no kubeconfig', { remedy: 'Name one with --kubeconfig or in KUBECONFIG.' });
  const named = <Entry extends { name: string }>(
    what: string,
    name: string | null | undefined,
    entriesOf: (file: File) => Entry[] | null | undefined,
  ): Entry & { path: string } => {
    const all = files.flatMap((file) => (entriesOf(file) ?? []).map((entry) => ({ ...entry, path: file.path })));
    const names = all.map((entry) => entry.name);
    return (
      all.find((entry) => entry.name === name) ??
      refuse(name ? `the kubeconfig has no ${what} ${quote(name)}` : `the kubeconfig names no ${what} to use`, {
        remedy: `${what === 'context' ? 'Choose one with --context. ' : ''}${names.length > 0 ? didYouMean(name ?? '', names) : 'It has none.'}`,
      })
    );
  };
  const name = options.context ?? files.find((file) => file['current-context'])?.['current-context'];
  const { context } = named('context', name, (file) => file.contexts);
  const place = named('cluster', context.cluster, (file) => file.clusters);
  const address = place.cluster.server ?? '';
  // As in kubectl, a bare address is plain HTTP.
  const server =
    URL.parse(/^https?:\/\//i.test(address) ? address : `http://${address}`) ??
    refuse(`the server of the cluster ${quote(place.name)} is not a URL`, { remedy: `Mend it in "${place.path}".` });
  // Nor does kubectl send a credential in the clear.
  const person =
    context.user && server.protocol === 'https:' ? named('user', context.user, (file) => file.users) : undefined;
  const { user: stated, path = '' } = person ?? {};
  const { exec } = stated ?? {};
  const plugin = exec && /[\\/]/.test(exec.command) ? { ...exec, command: resolve(dirname(path), exec.command) } : exec;
  return {
    server,
    namespace: context.namespace || 'default',
    proxy: place.cluster['proxy-url'] || proxyFromEnvironment(server, process.env),
    cluster: located(place.cluster, place.path),
    user: { ...located(stated ?? {}, path), exec: plugin },
  };
}
