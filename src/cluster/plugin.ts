/** Runs a kubeconfig's credential plugin. The client's own runner keeps a token that the server has turned down. */
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { text } from 'node:stream/consumers';
import * as z from 'zod';
import { errorCode } from '../host/errors.js';
import { objectIn } from '../host/replies.js';
import { refuse } from '../model/diagnostic.js';

/** It may wait for a person at a browser. */
const LOGIN_MS = 120_000;

export interface Plugin {
  readonly command: string;
  readonly args: readonly string[];
  readonly env: Readonly<Record<string, string>>;
  readonly installHint: string | undefined;
}

const field = z.string().nullish();
const credential = z.object({ status: z.object({ token: field, clientCertificateData: field, clientKeyData: field }) });

/** As the fields of a kubeconfig's user. Nothing that the plugin prints is quoted, since any of it can be a credential. */
export async function credentialFrom(
  { command, args, env, installHint }: Plugin,
  signal: AbortSignal,
): Promise<Record<string, string | undefined>> {
  const fail = (why: string, remedy?: string): never =>
    refuse(`the credential plugin "${command}" ${why}`, {
      remedy: remedy ?? 'Run `kubectl get pods` first: it shows what the plugin says or asks, and cgplan does not.',
    });
  const run = async (): Promise<[string, unknown[]]> => {
    const child = spawn(command, args, {
      env: { ...process.env, ...env },
      stdio: ['ignore', 'pipe', 'ignore'],
      signal,
    });
    const late = setTimeout(() => child.stdout.destroy(Object.assign(new Error(), { code: 'ETIMEDOUT' })), LOGIN_MS);
    return Promise.all([text(child.stdout), once(child, 'exit')]).finally(() => {
      clearTimeout(late);
      child.kill('SIGKILL');
    });
  };
  const [output, [status, killer]] = await run().catch((error) =>
    errorCode(error) === 'ENOENT'
      ? fail('is not installed', installHint || 'Put it on PATH.')
      : fail(errorCode(error) === 'ETIMEDOUT' ? 'has not finished' : `cannot be run: ${errorCode(error)}`),
  );
  if (status !== 0) fail(`ended with ${killer ?? `status ${status}`}`);
  const given = credential.safeParse(objectIn(output)).data?.status;
  if (!given?.token && !(given?.clientCertificateData && given.clientKeyData)) fail('gives no token or certificate');
  const encoded = (pem: string | null | undefined): string | undefined =>
    pem ? Buffer.from(pem).toString('base64') : undefined;
  return {
    token: given?.token || undefined,
    'client-certificate-data': encoded(given?.clientCertificateData),
    'client-key-data': encoded(given?.clientKeyData),
  };
}
