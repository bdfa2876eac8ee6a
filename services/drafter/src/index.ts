import { draft } from '@assay/machines/drafting';
import type { Stoppable } from '@assay/runtime/bus';
import type { Models } from '@assay/runtime/models';
import type { Chassis } from '@assay/runtime/service';
import { modelsFor, startWorker } from '@assay/runtime/worker';

/** Writes and repairs the work. It never judges it. */
export const startDrafter = (chassis: Chassis, models: Models): Stoppable =>
  startWorker(chassis, {
    ...modelsFor('drafter', models, chassis.env),
    async perform(job, meter, workbench) {
      if (job.type !== 'draft') throw new Error(`The drafter does not take ${job.type} jobs`);
      return draft(job, meter, workbench);
    },
  });
