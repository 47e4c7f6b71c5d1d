import { type handleUnaryCall, Server, type ServiceDefinition, status } from '@grpc/grpc-js';
import { ReflectionService } from '@grpc/reflection';
import type { Endpoints } from '../index.js';
import type { CallCounter } from './metrics.js';
import { podResourcesProtocol, SERVICE, withFieldNames } from './protocol.js';
import { rateLimiter } from './rate-limit.js';

interface Request {
  readonly pod_name?: string;
  readonly pod_namespace?: string;
}

/** No request holds more than two names. */
const MAX_REQUEST_BYTES = 64 * 1024;

/** A gRPC server that is not yet bound. Reflection lets clients such as grpcurl do without a .proto file. */
export function podResourcesServer(node: Endpoints, count: (counter: CallCounter) => void, rateLimit: boolean): Server {
  const admits = rateLimiter();
  /** `answer` returns the reply, or the text of the kubelet's error. */
  const handler =
    (counter: CallCounter, answer: (request: Request) => unknown): handleUnaryCall<Request, unknown> =>
    ({ request }, reply) => {
      if (rateLimit && !admits(performance.now())) {
        return reply({ code: status.RESOURCE_EXHAUSTED, details: 'rejected by rate limit' });
      }
      count('requests_total');
      count(counter);
      const answered = answer(request);
      if (typeof answered !== 'string') return reply(null, answered);
      count('errors_get');
      reply({ code: status.UNKNOWN, details: answered });
    };

  const get = ({ pod_name: name = '', pod_namespace: namespace = '' }: Request): unknown => {
    if (!node.gettable) return 'PodResources API Get method disabled';
    const podResources = node.gettable.find((pod) => pod.name === name && pod.namespace === namespace);
    if (podResources) return withFieldNames({ podResources });
    // The text travels in a header, which has little room and cannot hold half of a surrogate pair.
    const shown = (text: string): string => text.slice(0, 253).replace(/\p{Cs}/gu, '\ufffd');
    return `pod ${shown(name)} in namespace ${shown(namespace)} not found`;
  };
  const [list, allocatable] = [{ podResources: node.listed }, node.allocatable].map(withFieldNames);

  const protocol = podResourcesProtocol(node.podLevelFields);
  const server = new Server({ 'grpc.max_receive_message_length': MAX_REQUEST_BYTES });
  server.addService(protocol[SERVICE] as ServiceDefinition, {
    List: handler('requests_list', () => list),
    GetAllocatableResources: handler('requests_get_allocatable', () => allocatable),
    Get: handler('requests_get', get),
  });
  new ReflectionService(protocol).addToServer(server);
  return server;
}
