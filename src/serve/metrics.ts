import { createServer, type Server } from 'node:http';
import { Counter, Gauge, Registry } from 'prom-client';
import type { Endpoints } from '../index.js';
import { byKey } from '../util/values.js';

const CALL_COUNTERS = {
  requests_total: 'Calls to the PodResources API.',
  requests_list: 'Calls to List.',
  requests_get: 'Calls to Get.',
  requests_get_allocatable: 'Calls to GetAllocatableResources.',
  errors_get: 'Calls to Get that failed.',
} as const;

export type CallCounter = keyof typeof CALL_COUNTERS;

/** The node's metrics as they stood after its last step, and the counts of the calls since. */
export class NodeMetrics {
  private readonly registry = new Registry();

  constructor(samples: Endpoints['metrics']) {
    for (const sample of samples) this.add(sample);
  }

  count(counter: CallCounter): void {
    const name = `kubelet_pod_resources_endpoint_${counter}`;
    this.add({ name, help: CALL_COUNTERS[counter], type: 'counter', labels: { server_api_version: 'v1' }, value: 1 });
  }

  /** An HTTP server for `/metrics` that is not yet listening. */
  server(): Server {
    return createServer(async ({ method, url = '' }, response) => {
      if (url.split('?')[0] !== '/metrics') response.writeHead(404).end('Only /metrics is served here.\n');
      else if (method !== 'GET' && method !== 'HEAD') response.writeHead(405, { allow: 'GET, HEAD' }).end();
      else response.writeHead(200, { 'content-type': this.registry.contentType }).end(await this.registry.metrics());
    });
  }

  /** Labels are sorted by name, as the kubelet prints them. */
  private add({ name, help, type, labels, value }: Endpoints['metrics'][number]): void {
    const sorted = Object.fromEntries(Object.entries(labels).sort(byKey));
    const options = { name, help, labelNames: Object.keys(sorted), registers: [this.registry] };
    const metric =
      this.registry.getSingleMetric(name) ?? (type === 'gauge' ? new Gauge(options) : new Counter(options));
    if (metric instanceof Gauge) metric.set(sorted, value);
    else if (metric instanceof Counter) metric.inc(sorted, value);
  }
}
