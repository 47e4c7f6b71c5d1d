/** Results name each cgroup by its owner: `kubepods/burstable`, `pod:default/web`, `container:default/web/app`. */

/** `pod` is `NAMESPACE/NAME`. */
export const podOwner = (pod: string): string => `pod:${pod}`;

export const containerOwner = (pod: string, container: string): string => `container:${pod}/${container}`;

/** `NAMESPACE/NAME` of the pod that a cgroup belongs to, if it belongs to one. */
export const podOfOwner = (owner: string): string | undefined => /:([^:/]+\/[^/]+)/.exec(owner)?.[1];

/** `container default/web/app`. */
export const ownerTitle = (owner: string): string => owner.replaceAll(':', ' ');
