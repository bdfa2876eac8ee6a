export type { Catalog } from '@assay/contracts/recipes';
export { type Planned, planTask } from './plan-task.ts';
