/** The documents, other than a KubeletConfiguration, in which people keep their kubelet's settings. */

import type { Document } from '../../text/documents.js';
import { AKS_CONFIG, AKS_POOL } from './aks.js';
import { BOTTLEROCKET_TOML } from './bottlerocket.js';
import { K3S_CONFIG, KIND_CLUSTER, KUBEADM, TALOS_CONFIG } from './distributions.js';
import type { SettingsFormat } from './format.js';
import { GKE_POOL, GKE_SYSTEM_CONFIG } from './gke.js';
import { KARPENTER_POOL } from './karpenter-pool.js';
import { NODE_CONFIG } from './node-config.js';
import { EC2_NODE_CLASS, EKSCTL } from './node-groups.js';
import { KUBELET_CONFIG } from './openshift-config.js';
import { PERFORMANCE_PROFILE } from './performance-profile.js';

/** The first that matches reads the document. */
const FORMATS: readonly SettingsFormat[] = [
  KUBELET_CONFIG,
  PERFORMANCE_PROFILE,
  NODE_CONFIG,
  EC2_NODE_CLASS,
  KARPENTER_POOL,
  EKSCTL,
  BOTTLEROCKET_TOML,
  AKS_POOL,
  AKS_CONFIG,
  GKE_POOL,
  GKE_SYSTEM_CONFIG,
  KUBEADM,
  KIND_CLUSTER,
  K3S_CONFIG,
  TALOS_CONFIG,
];

export const settingsFormatOf = (document: Document): SettingsFormat | undefined =>
  FORMATS.find((format) => format.matches(document));
