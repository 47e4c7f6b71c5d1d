/** Finds a context as kubectl does. The client's own loader merges otherwise, and quotes lines that hold tokens. */
import { existsSync, readFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { delimiter, dirname, join, resolve } from 'node:path';
import { KubeConfig } from '@kubernetes/client-node';
import * as z from 'zod';
import { explainingErrors } from '../host/errors.js';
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
  /** Has this context alone. */
  readonly config: KubeConfig;
  /** Groups to impersonate, which the client does not send. */
  readonly groups: readonly string[];
  /** The credential plugin, if there is one. */
  readonly command?: string | undefined;
  /** What no message may hold. */
  readonly secrets: readonly string[];
}

const text = z.string().nullish();
const listOf = <Item extends z.ZodType>(item: Item) => z.array(item).nullish();

const exec = z.looseObject({
  apiVersion: text,
  command: z.string(),
  args: listOf(z.string()),
  env: listOf(z.object({ name: z.string(), value: z.string() })),
  provideClusterInfo: z.boolean().nullish(),
});
const cluster = z.looseObject({ server: text, 'proxy-url': text });
const user = z.looseObject({
  token: text,
  tokenFile: text,
  password: text,
  'as-groups': listOf(z.string()),
  exec: exec.nullish(),
});
const schema = z.object({
  'current-context': text,
  clusters: listOf(z.object({ name: z.string(), cluster })),
  users: listOf(z.object({ name: z.string(), user: user.nullish() })),
  contexts: listOf(z.object({ name: z.string(), context: z.object({ cluster: text, user: text, namespace: text }) })),
});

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

function inCluster(): Context {
  if (!process.env.KUBERNETES_SERVICE_HOST)
    refuse('there is no kubeconfig', { remedy: 'Name one with --kubeconfig or in KUBECONFIG.' });
  const config = new KubeConfig();
  config.loadFromCluster();
  const namespace = config.getContexts()[0]?.namespace?.trim() || 'default';
  return { server: new URL(config.getCurrentCluster()?.server ?? ''), namespace, config, groups: [], secrets: [] };
}

const FILE_FIELDS = ['certificate-authority', 'client-certificate', 'client-key', 'tokenFile'];

/** Paths are relative to the file that states them. */
function located<Entry extends Record<string, unknown>>(entry: Entry, path: string): Entry {
  const paths = FILE_FIELDS.flatMap((key) =>
    entry[key] ? [[key, resolve(dirname(path), scalarText(entry[key]))]] : [],
  );
  return { ...entry, ...Object.fromEntries(paths) };
}

/** A plugin learns from this variable which version of a credential is wanted, and for which cluster. */
function pluginOf(stated: z.output<typeof exec>, path: string, target: z.output<typeof cluster>): object {
  const { apiVersion, command, args, env, provideClusterInfo } = stated;
  const extensions = z.array(z.looseObject({})).safeParse(target.extensions).data;
  const config = extensions?.find(({ name }) => name === 'client.authentication.k8s.io/exec')?.extension;
  const spec = { interactive: false, ...(provideClusterInfo && { cluster: { ...target, config } }) };
  const value = JSON.stringify({ kind: 'ExecCredential', apiVersion, spec });
  return {
    command: /[\\/]/.test(command) ? resolve(dirname(path), command) : command,
    args: args ?? [],
    env: [...(env ?? []), { name: 'KUBERNETES_EXEC_INFO', value }],
  };
}

/** Of several files, the first to state a thing wins. */
export function contextOf(options: { context?: string | undefined; kubeconfig?: string | undefined }): Context {
  const files = pathsOf(options.kubeconfig).map(readFile);
  if (files.length === 0 && options.context === undefined) return inCluster();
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
  const server =
    URL.parse(/^https?:\/\//.test(address) ? address : `https://${address}`) ??
    refuse(`the server of the cluster ${quote(place.name)} is not a URL`, { remedy: `Mend it in "${place.path}".` });
  const isPlain = server.protocol === 'http:';
  // As in kubectl, no credential is sent in the clear.
  const person = context.user && !isPlain ? named('user', context.user, (file) => file.users) : undefined;
  const own = located(person?.user ?? {}, person?.path ?? '');
  const { tokenFile, password, exec: plugin } = own;
  const token = tokenFile ? explainingErrors('read', tokenFile, () => readFileSync(tokenFile, 'utf8')) : own.token;
  const target = located(place.cluster, place.path);
  const reached = {
    ...target,
    server: server.href,
    'proxy-url': target['proxy-url'] || proxyFromEnvironment(server, process.env),
    // The client's condition for plain HTTP.
    ...(isPlain && { 'insecure-skip-tls-verify': true }),
  };
  const credentials = { ...own, token: token?.trim(), exec: plugin && pluginOf(plugin, person?.path ?? '', target) };
  const config = new KubeConfig();
  config.loadFromString(
    JSON.stringify({
      clusters: [{ name: 'own', cluster: reached }],
      users: [{ name: 'own', user: credentials }],
      contexts: [{ name: 'own', context: { cluster: 'own', user: 'own' } }],
      'current-context': 'own',
    }),
  );
  const stated = [token?.trim(), password, server.password, URL.parse(reached['proxy-url'] ?? '')?.password];
  return {
    server,
    namespace: context.namespace || 'default',
    config,
    groups: own['as-groups'] ?? [],
    command: plugin?.command,
    secrets: [
      ...stated,
      ...(plugin?.env ?? []).map(({ name, value }) => /TOKEN|SECRET|KEY|PASS/i.test(name) && value),
    ].flatMap((secret) => secret || []),
  };
}
