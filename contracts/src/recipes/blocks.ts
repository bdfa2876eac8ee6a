import type { Block, Contract, Directive } from './block.ts';
import {
  AGENT_DIRECTIVES,
  type DirectiveName,
  HEADER_DIRECTIVES,
  REVISE_BODY_DIRECTIVES,
  RUN_DIRECTIVES,
} from './directives/index.ts';
import { PARADIGMS } from './paradigms.ts';

const HOMES = {
  run: RUN_DIRECTIVES,
  agent: AGENT_DIRECTIVES,
  recipe: HEADER_DIRECTIVES,
  revise: REVISE_BODY_DIRECTIVES,
};
const TOP_LEVEL = ['recipe', 'agent', 'run'];

function homeOf(name: string): string | undefined {
  if (TOP_LEVEL.includes(name)) return 'Start it at the left margin.';
  const home = Object.entries(HOMES).find(([, directives]) => Object.hasOwn(directives, name));
  return home && `Indent it one level under the "${home[0]}" line.`;
}

/** A block that is the same under every paradigm. */
export const fixedBlock = <Target>(
  owner: string,
  directives: Record<string, Directive<Target>>,
  contract: Contract,
): Block<Target> => ({ owner, directives, contract, homeOf });

/** An `agent` or `run` block. Under an unknown paradigm it takes everything, so that its lines are still checked. */
export function paradigmBlock<Target>(
  kind: 'agent' | 'run',
  directives: Record<string, Directive<Target>>,
  paradigm: string,
): Block<Target> {
  const contract = PARADIGMS[paradigm];
  return {
    owner: contract ? `this ${paradigm} ${kind}` : `this ${kind}`,
    directives,
    contract,
    homeOf(name) {
      if (!Object.hasOwn(directives, name)) return homeOf(name);
      const others = Object.keys(PARADIGMS).filter((other) => PARADIGMS[other]?.takes[name as DirectiveName]);
      return `Remove it, or have the agent use ${others.join(' or ')}.`;
    },
  };
}
