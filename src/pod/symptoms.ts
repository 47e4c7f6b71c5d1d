/**
 * A runtime's message and a container's last words can quote anything, so only these phrases are ever taken from them.
 * Each shows that a failure is about a resource.
 */

const SYMPTOMS = {
  'container init was OOM-killed': 'Its memory limit is too low for the runtime even to start it.',
  'too low; should be at least': 'Its memory limit is below the least that the runtime accepts.',
  'java.lang.OutOfMemoryError':
    "The JVM ran out of memory within its own maximum, which by default follows the container's limit.",
  'JavaScript heap out of memory': "Node.js ran out of heap, whose default size follows the container's memory limit.",
  'cannot allocate memory': 'It was refused memory.',
  'no space left on device': 'A disk or a volume is full.',
  'failed to assign an IP address': 'Its node or its subnet has no free address for a pod.',
  'no IP addresses available': 'Its node has no free address for a pod.',
  'resource temporarily unavailable': 'It may have met a limit on processes, such as podPidsLimit.',
} as const;

export type Symptom = keyof typeof SYMPTOMS;

export function symptomIn(message: unknown): Symptom | undefined {
  const text = typeof message === 'string' ? message.toLowerCase() : '';
  return text ? (Object.keys(SYMPTOMS) as Symptom[]).find((phrase) => text.includes(phrase.toLowerCase())) : undefined;
}

export const symptomText = (symptom: Symptom): string => SYMPTOMS[symptom];
