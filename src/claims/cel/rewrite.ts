/**
 * Prints a selector again, in the terms that the evaluator has. Its built-ins cannot be replaced, so this is where
 * `has`, unknown domains and `matches` get upstream's meaning, and where all that can grow or loop is metered.
 */
import type { ASTNode } from '@marcbachmann/cel-js';

const LOOPS = ['all', 'exists', 'exists_one', 'map', 'filter'];
/** Their results can be longer than what they are given. */
const GROWING = ['join', 'hex', 'base64'];
/** The evaluator's own limit, which its parser does not hold for `!!…` or `a + b + …`. */
const MAX_DEPTH = 250;

interface Rewritten {
  readonly text: string;
  /** The functions and methods that the selector calls, but for macros. */
  readonly calls: ReadonlySet<string>;
}

/** `device.attributes` or `device.capacity`, in which an unknown domain reads as an empty map. */
const isDomainMap = (node: ASTNode): boolean =>
  node.op === '.' && node.args[0].op === 'id' && node.args[0].args === 'device' && node.args[1] !== 'driver';

/** Of a chain such as `a || b || c`, which is printed flat so that it stays within the parser's depth. */
const operandsOf = (node: ASTNode, op: '||' | '&&'): ASTNode[] =>
  node.op === op ? [...operandsOf(node.args[0], op), node.args[1]] : [node];

/** Undefined if it is nested too deep. */
export function rewrite(root: ASTNode): Rewritten | undefined {
  const calls = new Set<string>();
  const list = (nodes: readonly ASTNode[]): string => nodes.map(print).join(', ');

  function call(name: string, target: ASTNode | undefined, args: readonly ASTNode[]): string {
    const [first] = args;
    if (name === 'matches') return `matchesRe2(${list(target ? [target, ...args] : args)})`;
    if (name === 'has' && first?.op === '.') return `${print(first.args[0])}[?'${first.args[1]}'].hasValue()`;
    const inner = list(args);
    if (target && LOOPS.includes(name)) return `metered(${print(target)}, ${inner.length}).${name}(${inner})`;
    if (name !== 'bind') calls.add(name);
    const text = `${target ? `${print(target)}.` : ''}${name}(${inner})`;
    return GROWING.includes(name) ? `metered(${text}, 1)` : text;
  }

  let [depth, isTooDeep] = [0, false];
  function print(node: ASTNode): string {
    isTooDeep ||= depth === MAX_DEPTH;
    if (isTooDeep) return '';
    depth++;
    const text = printed(node);
    depth--;
    return text;
  }

  function printed(node: ASTNode): string {
    switch (node.op) {
      case 'value':
        return `(${node.input.slice(node.start, node.end)})`;
      case 'id':
        return node.args;
      case '.':
      case '.?':
        return node.op === '.' && isDomainMap(node.args[0])
          ? `${print(node.args[0])}.?${node.args[1]}.orValue({})`
          : `${print(node.args[0])}${node.op}${node.args[1]}`;
      case '[]':
        return isDomainMap(node.args[0])
          ? `${print(node.args[0])}[?${print(node.args[1])}].orValue({})`
          : `${print(node.args[0])}[${print(node.args[1])}]`;
      case '[?]':
        return `${print(node.args[0])}[?${print(node.args[1])}]`;
      case 'call':
        return call(node.args[0], undefined, node.args[1]);
      case 'rcall':
        return call(...node.args);
      case 'list':
        return `metered([${list(node.args)}], 1)`;
      case 'map':
        return `metered({${node.args.map(([key, value]) => `${print(key)}: ${print(value)}`).join(', ')}}, 1)`;
      case '?:':
        return `(${print(node.args[0])} ? ${print(node.args[1])} : ${print(node.args[2])})`;
      case '!_':
      case '-_':
        return `(${node.op[0]}${print(node.args)})`;
      case '+':
        return `metered(${print(node.args[0])} + ${print(node.args[1])}, 1)`;
      case '||':
      case '&&':
        return `(${operandsOf(node, node.op).map(print).join(` ${node.op} `)})`;
      default:
        return `(${print(node.args[0])} ${node.op} ${print(node.args[1])})`;
    }
  }

  const text = print(root);
  return isTooDeep ? undefined : { text, calls };
}
