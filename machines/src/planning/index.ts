export type { Catalog } from '@assay/contracts/recipes';
export { describePlan } from './describe.ts';
export { planGraph } from './graph.ts';
export { type Planned, planTask } from './plan-task.ts';
