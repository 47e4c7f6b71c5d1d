/** The NodeConfig that nodeadm reads on EKS's Amazon Linux. */

import { Environment } from '@marcbachmann/cel-js';
import { refuse } from '../../../model/diagnostic.js';
import { EKS } from '../../../platforms/eks.js';
import type { PlatformOptions } from '../../../platforms/platform.js';
import { scalarText } from '../../../util/values.js';
import { kept, whole } from '../../prune/shape.js';
import { type Document, documentAt } from '../../text/documents.js';
import { valueAt } from '../configuration.js';
import type { SettingsFormat } from './format.js';
import { CONFIGURATION, editsWithin, layerOfArguments, prunedFlags, textIn } from './parts.js';

const MAX_EXPRESSION_LENGTH = 1000;

function podsExpressionIn(stated: Document): PlatformOptions {
  const expression = textIn(stated);
  if (!expression) return {};
  const fail = (fault: string): never =>
    refuse(`maxPodsExpression ${fault}`, {
      at: stated.source,
      remedy: 'Write CEL over default_enis, ips_per_eni and max_pods that gives a positive integer.',
    });
  // Without lists or text there is nothing to loop over, and so no expression is slow.
  if (expression.length > MAX_EXPRESSION_LENGTH || /[[{"']|\.\s*[a-z]/i.test(expression))
    fail('is more than arithmetic');
  const evaluate = (variables: Record<string, bigint>): unknown => {
    try {
      return new Environment({ unlistedVariablesAreDyn: true }).evaluate(expression, variables);
    } catch (error) {
      return fail(`cannot be evaluated: ${(error as Error).message.split('\n')[0]}`);
    }
  };
  return {
    podsExpression({ enis, ipv4PerEni, pods }) {
      const result = evaluate({ default_enis: BigInt(enis), ips_per_eni: BigInt(ipv4PerEni), max_pods: BigInt(pods) });
      return typeof result === 'bigint' && result > 0n && result < 2n ** 31n ? Number(result) : fail(`gives ${result}`);
    },
  };
}

export const NODE_CONFIG: SettingsFormat = {
  name: "EKS's NodeConfig",
  matches: (document) =>
    valueAt(document, 'kind') === 'NodeConfig' &&
    /^node\.eks\.aws\/|^$/.test(scalarText(valueAt(document, 'apiVersion'))),
  read(document, warnings) {
    const kubelet = documentAt(document, 'spec', 'kubelet');
    const options = podsExpressionIn(documentAt(kubelet, 'maxPodsExpression'));
    return [
      { kind: 'drop-in', platform: EKS, options, edits: editsWithin(documentAt(kubelet, 'config'), warnings) },
      layerOfArguments(documentAt(kubelet, 'flags')),
    ];
  },
  prune: ({ value }) =>
    kept(value, {
      apiVersion: whole,
      kind: whole,
      spec: { kubelet: { config: CONFIGURATION, flags: prunedFlags, maxPodsExpression: whole } },
    }),
};
