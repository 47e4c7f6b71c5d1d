import { CAPTURE_SCRIPT } from '../../index.js';
import { write } from '../streams.js';

export const captureAction = (): void => write(CAPTURE_SCRIPT);
