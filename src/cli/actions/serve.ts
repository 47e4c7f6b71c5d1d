import { endpoints, printable } from '../../index.js';
import { serve } from '../../serve/serve.js';
import { optionsOf } from '../options.js';
import { type OutputFlags, perform } from '../perform.js';

function signalled(): Promise<unknown> {
  return new Promise((resolve) => {
    for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.once(signal, resolve);
  });
}

export function serveAction(manifests: string[], flags: OutputFlags<'json'>): Promise<void> {
  return perform(flags, async (terminal) => {
    const node = terminal.collectWarnings(endpoints({ ...optionsOf('endpoints', flags), manifests }));
    if (terminal.reportWarnings()) return false;
    const stop = signalled();
    const { close, ...where } = await serve(node, optionsOf('serve', flags));
    const { length } = node.listed;
    const lines = [
      `Serving ${length} ${length === 1 ? 'pod' : 'pods'} on ${printable(node.node.machine).replaceAll('\n', ' ')}, as Kubernetes ${node.node.kubernetes}. Ctrl-C stops.`,
      `PodResources  unix://${where.socket}`,
      `Metrics       ${where.metricsUrl}`,
    ];
    terminal.print(`${flags.output === 'json' ? JSON.stringify(where) : lines.join('\n')}\n`);
    await stop;
    await close();
    return true;
  });
}
