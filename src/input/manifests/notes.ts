import { type Details, type Warning, warning } from '../../model/diagnostic.js';
import type { WarningId } from '../../model/warnings.js';

/** A cluster's worth of pods can earn one warning thousands of times, and finding each line takes time. */
const MAX_OF_A_KIND = 20;

/** Collects the warnings of one reading. */
export class Notes {
  private readonly counts = new Map<WarningId, number>();

  constructor(private readonly warnings: Warning[]) {}

  warn(id: WarningId, message: string, details: Details): void {
    const count = (this.counts.get(id) ?? 0) + 1;
    this.counts.set(id, count);
    if (count <= MAX_OF_A_KIND) this.warnings.push(warning(id, message, details));
  }

  /** Says how many were left out. */
  close(): void {
    for (const [id, count] of this.counts) {
      if (count > MAX_OF_A_KIND)
        this.warnings.push(warning(id, `and ${count - MAX_OF_A_KIND} more like the first ${MAX_OF_A_KIND}`));
    }
  }
}
