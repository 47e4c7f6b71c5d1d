export const Mi = 2 ** 20;
export const START = 1767225600;
const STEP = 1800;
/** A week. */
const SAMPLES = 336;

export const file = (name, value) => ({ name, text: typeof value === 'string' ? value : JSON.stringify(value) });

/** `of` gives the value at each index, or undefined for a gap. */
export function series(metric, of, samples = SAMPLES, step = STEP) {
  const at = typeof of === 'function' ? of : () => of;
  const points = Array.from({ length: samples }, (_, index) => [START + index * step, at(index)]);
  return { metric, values: points.flatMap(([time, value]) => (value === undefined ? [] : [[time, `${value}`]])) };
}

export const reply = (result, more = {}) => ({ status: 'success', data: { resultType: 'matrix', result }, ...more });

/** From `{'POD/CONTAINER': {cpu, memory, …}}`, in cores and bytes. */
export function usage(containers, namespace = 'default') {
  const result = Object.entries(containers).flatMap(([key, measures]) => {
    const [pod, container] = key.split('/');
    return Object.entries(measures).map(([measure, of]) => series({ namespace, pod, container, measure }, of));
  });
  return [file('usage.json', reply(result))];
}

export const container = (name, requests, limits, more = {}) => ({
  name,
  image: 'i',
  resources: { requests, limits },
  ...more,
});

export function deployment(name, spec, replicas = 1) {
  const labels = { app: name };
  const template = { metadata: { labels }, spec: Array.isArray(spec) ? { containers: spec } : spec };
  return {
    apiVersion: 'apps/v1',
    kind: 'Deployment',
    metadata: { name },
    spec: { replicas, selector: { matchLabels: labels }, template },
  };
}

export const manifests = (...items) => [file('app.json', { apiVersion: 'v1', kind: 'List', items })];

/** A pod of the Deployment `web`. */
export const WEB = 'web-7d9f8c6b5-x2k4q';

/** High at night, and low by day; or the other way round. */
export const nightly = (low, high) => (index) => (index % 48 < 16 ? high : low);
export const daily = (low, high) => (index) => (index % 48 >= 24 && index % 48 < 40 ? high : low);
