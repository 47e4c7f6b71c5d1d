import { percent } from '../../model/phrases.js';
import { plural, printMillicores } from '../../model/units.js';
import type { ContainerReport, CpuReport, QuotaReport } from '../../node/simulation/report.js';
import { type Finding, limitPhrase, nameOf, printMs } from './words.js';

/** Below this share of its time, waiting for a CPU is not worth a sentence. */
const NOTABLE_CONTENTION = 0.1;
/** Nor is a limit that stops a container this seldom, next to the one that stops it most. */
const NOTABLE_BESIDE_WORST = 0.05;

function effectOnRequests({ requests }: CpuReport): string | undefined {
  if (!requests) return undefined;
  const { workMs, responseMs, arrived, served } = requests;
  if (!responseMs) return `None of its ${plural(arrived, 'request')} is finished.`;
  const times = `A request of ${printMs(workMs)} takes ${printMs(responseMs.p50)} at the median and ${printMs(responseMs.p99)} at p99.`;
  return served < 0.95 * arrived ? `${times} Only ${served} of ${arrived} are finished.` : times;
}

function causeOfThrottling({ threads, requests, averageMillicores }: CpuReport, quota: QuotaReport): string {
  const { scope, limitMillicores, periodMs, longestStopMs } = quota;
  const allowance = `${printMs((limitMillicores * periodMs) / 1000)} of CPU time in each ${printMs(periodMs)}`;
  const stop = `for up to ${printMs(longestStopMs)} at a time`;
  if (scope !== 'container') return `The containers share ${allowance}; once that is spent all of them stop, ${stop}.`;
  const rule = `limit allows ${allowance}; once that is spent it stops, ${stop}.`;
  if (!requests) return `It has ${plural(threads, 'busy thread')}, and the ${rule}`;
  if (requests.neededMillicores > limitMillicores) {
    return `Its requests need ${printMillicores(requests.neededMillicores)} CPU, so they queue without end. The ${rule}`;
  }
  const average = `${printMillicores(averageMillicores)} (${percent(averageMillicores, limitMillicores)} of the limit)`;
  return `It averages ${2 * averageMillicores < limitMillicores ? 'only ' : ''}${average}, but its work comes in bursts. The ${rule}`;
}

export function cpuFindings(report: ContainerReport): Finding[] {
  const { cpu, workload, container } = report;
  if (!cpu) return [];
  const findings = cpu.quotas
    .filter(({ throttledPeriods, periods }) => throttledPeriods / periods > NOTABLE_BESIDE_WORST * cpu.throttledShare)
    .map((quota): Finding => {
      const limit = limitPhrase(quota.scope, 'CPU limit', printMillicores(quota.limitMillicores));
      const periods = `${percent(quota.throttledPeriods, quota.periods)} of its periods`;
      return {
        headline: `${nameOf(report)} is throttled by ${limit}, in ${periods}.`,
        details: [causeOfThrottling(cpu, quota), effectOnRequests(cpu)],
        fatal: false,
        key: `throttled ${quota.scope} ${workload} ${container}`,
      };
    });
  if (cpu.contendedShare >= NOTABLE_CONTENTION) {
    findings.push({
      headline: `${nameOf(report)} waits for a CPU ${percent(cpu.contendedShare)} of the time that it is ready to run.`,
      details: [
        'The CPUs that it may use are busy with other containers, and CPU requests decide the shares.',
        `It gets ${printMillicores(Math.round(cpu.averageMillicores))}.`,
        effectOnRequests(cpu),
      ],
      fatal: false,
      key: `contended ${workload} ${container}`,
    });
  }
  const needed = cpu.requests?.neededMillicores ?? 0;
  if (cpu.requests?.shortOf === 'threads') {
    findings.push({
      headline: `${nameOf(report)} has too few threads: its requests would keep ${Math.ceil(needed / 1000)} busy, and it has ${cpu.threads}.`,
      details: [effectOnRequests(cpu)],
      fatal: false,
      key: `threads ${workload} ${container}`,
    });
  }
  if (cpu.requests?.shortOf && findings.length === 0) {
    findings.push({
      headline: `${nameOf(report)} falls behind: its requests need ${printMillicores(needed)} CPU, and it gets ${printMillicores(Math.round(cpu.averageMillicores))}.`,
      details: [effectOnRequests(cpu)],
      fatal: false,
      key: `behind ${workload} ${container}`,
    });
  }
  return findings;
}
