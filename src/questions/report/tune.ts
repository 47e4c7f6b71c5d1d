import type { Files } from '../../model/files.js';
import type { Snapshot } from '../../setup/snapshot.js';
import { type TuneOptions, type Tuning, tune } from '../tune/tune.js';
import { commandLineOf } from './command-line.js';

export type TuneReport = Tuning & { readonly kind: 'tune'; readonly commandLine: string };

export function tuneReport(snapshot: Snapshot, options: TuneOptions, files: Files): TuneReport {
  return { ...tune(snapshot, options, files), kind: 'tune', commandLine: commandLineOf('tune', options) };
}
