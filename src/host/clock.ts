/** Nanoseconds of CPU time that this process has used. Unlike wall time, other programs hardly disturb it. */
export function cpuClock(): number {
  const { user, system } = process.cpuUsage();
  return (user + system) * 1000;
}
