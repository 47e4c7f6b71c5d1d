import { expect, test } from 'vitest';
import { nodeRecordings, timelineOf } from '../questions/testing/ask.js';

/** Upstream's order of these lists is random. */
function unordered(value) {
  if (Array.isArray(value)) return value.map((item) => JSON.stringify(unordered(item))).sort();
  if (typeof value !== 'object' || value === null) return value;
  return Object.fromEntries(
    Object.keys(value)
      .sort()
      .map((key) => [key, unordered(value[key])]),
  );
}

const withoutIds = (cgroups) =>
  Object.fromEntries(
    Object.entries(cgroups).map(([owner, cgroup]) => [
      owner,
      { ...cgroup, path: cgroup.path.replace(/[0-9a-f]{64}/, '*') },
    ]),
  );

const sameState = (actual, recorded) =>
  expect(unordered({ ...actual, checksum: recorded.checksum && actual.checksum })).toEqual(unordered(recorded));

test.each(nodeRecordings().map((recording) => [recording.name, recording]))(
  '%s is what a real node did',
  (_, recording) => {
    const timeline = timelineOf(recording.scenario);
    const expected = [...recording.expect];
    for (const step of timeline.steps) {
      const { cgroups, cpuManagerState, memoryManagerState, ...verdict } = expected.shift();
      expect(step).toMatchObject(verdict);
      if (!cgroups) continue;
      const state = timeline.state();
      // Until its first container starts, a real node has not enabled the cpuset files of the tiers.
      expect(withoutIds(state.cgroups)).toMatchObject(cgroups);
      expect(Object.keys(state.cgroups).sort()).toEqual(Object.keys(cgroups).sort());
      sameState(state.cpuManagerState, cpuManagerState);
      sameState(state.memoryManagerState, memoryManagerState);
    }
    expect(expected).toEqual([]);
    if (!recording.atEnd) return;
    const { allocatable, podResources, metrics } = timeline.atEnd();
    expect(allocatable).toMatchObject(recording.atEnd.allocatable);
    expect(unordered(podResources)).toEqual(unordered(recording.atEnd.podResources));
    expect(metrics).toEqual(expect.arrayContaining(recording.atEnd.metrics));
  },
);
