/** What a node has of the memory and the disk that its cloud advertises. Sizes are bytes. */

import type { Cloud, InstanceType } from '../../model/instance-type.js';
import { MIB } from '../../util/numbers.js';

interface Estimate {
  readonly likely: number;
  readonly least: number;
  readonly most: number;
}

/** The worst errors of the estimate, as shares of the real capacity, over 2,200 measured types and 92 Nodes. */
const ERRORS: Readonly<Record<Cloud, readonly [under: number, over: number]>> = {
  aws: [0.056, 0.052],
  gcp: [0.008, 0.04],
  azure: [0.008, 0.04],
};

/** The kernel keeps 64 bytes for each page of 4Ki. */
const AFTER_PAGE_RECORDS = 63 / 64;

export function memoryOf({ name, cloud, memoryMiB: nominal }: InstanceType): Estimate {
  const likely = cloud === 'aws' ? 0.97 * nominal - 130 : nominal * AFTER_PAGE_RECORDS - (nominal <= 3072 ? 40 : 120);
  const [under, over] = ERRORS[cloud];
  const isUnmeasured = nominal < 2048 || (cloud === 'gcp' && name.endsWith('-metal'));
  const most = Math.max(likely / (1 - under), isUnmeasured ? nominal * AFTER_PAGE_RECORDS : 0);
  return {
    likely: Math.floor(likely) * MIB,
    least: Math.floor(likely / (1 + over)) * MIB,
    most: Math.ceil(Math.min(nominal, most)) * MIB,
  };
}

/** The nominal MiB of a machine of no known type. A round size was typed, and is nominal already. */
export function nominalMiB(memory: number): number {
  const step = 256;
  const size = memory / MIB;
  return size % step === 0 ? size : Math.round((size + 120) / AFTER_PAGE_RECORDS / step) * step;
}

/** Each cloud's usual boot disk in GiB, and the capacity in KiB that a node has of it. */
const DISKS: Readonly<Record<Cloud, readonly [size: number, capacity: number]>> = {
  aws: [20, 20 * 2 ** 20],
  gcp: [100, 98_831_908],
  azure: [128, 129_886_128],
};

export function diskCapacityOf(cloud: Cloud, gibibytes: number = DISKS[cloud][0]): number {
  const [size, capacity] = DISKS[cloud];
  return Math.floor((gibibytes * capacity) / size) * 1024;
}

/** The boot disk in GiB that has this capacity. A whole number of GiB was typed, and is the disk's own size. */
export const bootDiskOf = (cloud: Cloud, disk: number): number =>
  disk % 2 ** 30 === 0 ? disk / 2 ** 30 : Math.round(disk / diskCapacityOf(cloud, 1));
