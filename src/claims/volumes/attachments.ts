/** The volumes that the pods of each node have, for attachment limits and access modes. */
import { obtain } from '../../util/memo.js';

export interface Attachment {
  /** `NAMESPACE/NAME` of the claim. */
  readonly claim: string;
  readonly driver?: string | undefined;
  /** The volume's handle, or the claim until it has a volume. */
  readonly id: string;
  /** It is ReadWriteOnce, and may be a disk that only one node can attach. */
  readonly isForOneNode?: boolean | undefined;
}

function add<Key>(sets: Map<Key, Set<string>>, key: Key, member: string, isPresent: boolean): void {
  const members = obtain(sets, key, () => new Set());
  if (isPresent) members.add(member);
  else members.delete(member);
  if (members.size === 0) sets.delete(key);
}

export class Attachments {
  private readonly podsByClaim = new Map<string, Set<string>>();
  /** By claim for one node, then by node: its users. */
  private readonly holders = new Map<string, Map<number, Set<string>>>();
  /** By node and driver, then by volume: its users. */
  private readonly attached = new Map<string, Map<string, Set<string>>>();
  private readonly usersByVolume = new Map<string, Set<string>>();

  set(user: string, node: number, { claim, driver, id, isForOneNode }: Attachment, isPresent: boolean): void {
    if (isForOneNode)
      add(
        obtain(this.holders, claim, () => new Map()),
        node,
        user,
        isPresent,
      );
    if (claim) add(this.podsByClaim, claim, user, isPresent);
    if (driver === undefined) return;
    const volumes = obtain(this.attached, `${node} ${driver}`, () => new Map());
    add(volumes, id, user, isPresent);
    add(this.usersByVolume, id, user, isPresent);
  }

  userOf(claim: string): string | undefined {
    return this.podsByClaim.get(claim)?.values().next().value;
  }

  /** The first pod that took a claim for one node, if that is on another. */
  holderAwayFrom(node: number, claim: string): { user: string; node: number } | undefined {
    const [[first, users] = []] = this.holders.get(claim) ?? [];
    const [user] = users ?? [];
    return user && first !== undefined && first !== node ? { user, node: first } : undefined;
  }

  isAnywhere(id: string): boolean {
    return this.usersByVolume.has(id);
  }

  on(node: number, driver: string): ReadonlyMap<string, unknown> | undefined {
    return this.attached.get(`${node} ${driver}`);
  }
}
