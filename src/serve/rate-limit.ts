const CALLS_PER_SECOND = 100;
const BURST = 10;

/** The kubelet's token bucket. The function tells whether a call at that time, in milliseconds, is let through. */
export function rateLimiter(): (now: number) => boolean {
  let [tokens, last] = [BURST, 0];
  return (now) => {
    tokens = Math.min(BURST, tokens + ((now - last) * CALLS_PER_SECOND) / 1000);
    last = now;
    if (tokens < 1) return false;
    tokens--;
    return true;
  };
}
