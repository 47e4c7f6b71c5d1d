/** Fetches a cluster before a command's own action runs. Only this bundle loads the Kubernetes client. */
import { captureCluster, type LiveQuestion, withCluster } from '../../cluster/cluster.js';
import { optionsOf } from '../options.js';
import { perform, type Terminal } from '../perform.js';

type Flags = Readonly<Record<string, unknown>>;
export type Arguments = [paths: string[], flags: Flags];

/** Undefined if there is no more to do: the snapshot was all that was asked for, or it could not be fetched. */
export async function liveArguments(command: string, [manifests, flags]: Arguments): Promise<Arguments | undefined> {
  let fetched: Arguments | undefined;
  const fetch = async (terminal: Terminal<string>): Promise<boolean> => {
    const connection = { ...optionsOf('connect', flags), onProgress: (text: string) => terminal.progress(text) };
    if (command === 'capture') {
      terminal.print(await captureCluster(optionsOf('captureCluster', flags), connection));
      return true;
    }
    const question = command as LiveQuestion;
    const options = await withCluster(question, { ...optionsOf(question, flags), manifests }, connection);
    // An action hands its paths to the library, which takes texts as well.
    fetched = [options.manifests as string[], { ...flags, ...('to' in options && { to: options.to.manifests }) }];
    return true;
  };
  await perform({ output: 'json' }, fetch);
  // A credential plugin that still waits would keep the process alive.
  if (process.exitCode) process.exit();
  return fetched;
}
