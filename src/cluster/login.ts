/** Makes the options of a request from a kubeconfig's cluster and user, by client-go's rules. */

import { readFileSync } from 'node:fs';
import type { RequestOptions } from 'node:https';
import { KubeConfig } from '@kubernetes/client-node';
import { explainingErrors } from '../host/errors.js';
import { jsonOf } from '../util/values.js';
import type { Cluster, Context, User } from './kubeconfig.js';
import { credentialFrom, type Plugin } from './plugin.js';

const read = (path: string): Buffer => explainingErrors('read', path, () => readFileSync(path));

/** What a plugin that asks for it is told of the cluster. */
function clusterInfo(cluster: Cluster): object {
  const file = cluster['certificate-authority'];
  const told = ['server', 'tls-server-name', 'insecure-skip-tls-verify', 'proxy-url', 'disable-compression'];
  return {
    ...Object.fromEntries(told.map((key) => [key, cluster[key]])),
    'certificate-authority-data': file ? read(file).toString('base64') : cluster['certificate-authority-data'],
    config: cluster.extensions?.find(({ name }) => name === 'client.authentication.k8s.io/exec')?.extension,
  };
}

/** A plugin learns from the last variable which version of a credential is wanted. */
function pluginOf(exec: NonNullable<User['exec']>, cluster: Cluster): Plugin {
  const { apiVersion, command, args, env, installHint, provideClusterInfo } = exec;
  const spec = { interactive: false, ...(provideClusterInfo && { cluster: clusterInfo(cluster) }) };
  return {
    command,
    args: args ?? [],
    env: {
      ...Object.fromEntries((env ?? []).map(({ name, value }) => [name, value])),
      KUBERNETES_EXEC_INFO: jsonOf({ kind: 'ExecCredential', apiVersion, spec }),
    },
    installHint: installHint?.trim(),
  };
}

/** An OIDC token is not refreshed: that can spend the kubeconfig's refresh token, and only kubectl saves the next one. */
async function credentialOf({ cluster, user }: Context, signal: AbortSignal): Promise<object> {
  const { exec, tokenFile, 'auth-provider': provider, ...rest } = user;
  const token = tokenFile ? read(tokenFile).toString() : user.token || provider?.config?.['id-token'];
  const isStated = token || rest.username || rest['client-certificate'] || rest['client-certificate-data'];
  return {
    ...rest,
    ...(exec && !isStated ? await credentialFrom(pluginOf(exec, cluster), signal) : { token: token?.trim() }),
  };
}

/** The client sends only the name of whom to impersonate. */
function impersonation({ 'as-uid': uid, 'as-groups': groups, 'as-user-extra': extra }: User): object {
  const extras = Object.entries(extra ?? {}).map(([key, values]) => [
    `Impersonate-Extra-${encodeURIComponent(key)}`,
    values,
  ]);
  return {
    ...(uid && { 'Impersonate-Uid': uid }),
    ...(groups?.length && { 'Impersonate-Group': groups }),
    ...Object.fromEntries(extras),
  };
}

/** Each call reads a token's file and runs a plugin anew. */
export async function requestOptionsOf(context: Context, signal: AbortSignal): Promise<RequestOptions> {
  const { server, proxy, cluster, user } = context;
  const reached = {
    ...cluster,
    server: server.href,
    // Go leaves the server's name for a SOCKS proxy to look up, and the client does so only under this scheme.
    'proxy-url': proxy?.replace(/^socks5:/, 'socks5h:'),
    // The client's condition for plain HTTP.
    ...(server.protocol === 'http:' && { 'insecure-skip-tls-verify': true }),
  };
  const config = new KubeConfig();
  config.loadFromString(
    jsonOf({
      clusters: [{ name: 'own', cluster: reached }],
      users: [{ name: 'own', user: await credentialOf(context, signal) }],
      contexts: [{ name: 'own', context: { cluster: 'own', user: 'own' } }],
      'current-context': 'own',
    }),
  );
  // Go trusts an authority that is not a root, as a cluster's often is not.
  const options: RequestOptions & { allowPartialTrustChain: boolean } = { allowPartialTrustChain: true };
  await config.applyToHTTPSOptions(options);
  return { ...options, headers: { ...options.headers, ...impersonation(user) } };
}
