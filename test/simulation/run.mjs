import { parseArgs } from 'node:util';
import { describeFailure, runSeeds, seedsFrom } from './launch.mjs';
import { MUTANTS } from './mutants.mjs';

const USAGE = 'Usage: npm run simulate -- [--seeds N] [--from S] [--history] [--mutants]';
/** With fewer seeds than this, a rare ending may be missed by chance. */
const FULL_RUN_SEEDS = 2000;

function readOptions() {
  try {
    const { values } = parseArgs({
      options: {
        seeds: { type: 'string', default: String(FULL_RUN_SEEDS) },
        from: { type: 'string', default: '1' },
        history: { type: 'boolean' },
        mutants: { type: 'boolean' },
      },
    });
    const wrong = ['seeds', 'from'].find((name) => !/^[1-9]\d{0,8}$/.test(values[name]));
    if (wrong) throw new Error(`--${wrong} must be a whole number from 1 to 999999999.`);
    return { ...values, seeds: seedsFrom(Number(values.from), Number(values.seeds)) };
  } catch (error) {
    console.error(`${error.message}\n${USAGE}`);
    process.exit(2);
  }
}

async function simulate({ seeds, history }) {
  const startMs = performance.now();
  const { ran, goals, counts, unreached, failures, histories } = await runSeeds(seeds, {
    withHistory: history,
  });
  if (history) for (const seed of seeds) console.log([`Seed ${seed}`, ...(histories[seed] ?? [])].join('\n'));
  else {
    for (const [group, names] of Object.entries(goals))
      console.log(
        [group, ...names.map((name) => `${String(counts[name] ?? 0).padStart(9)}  ${name}`)].join('\n'),
      );
  }
  for (const failure of failures) console.log(describeFailure(failure));
  const missed = ran >= FULL_RUN_SEEDS ? unreached : [];
  if (missed.length > 0) console.log(`Never reached: ${missed.join('; ')}`);
  console.log(
    `${ran} seeds, ${failures.length} failed, in ${((performance.now() - startMs) / 1000).toFixed(1)} s`,
  );
  return failures.length === 0 && missed.length === 0;
}

/** A mutant counts as caught only by the oracle that it is aimed at, on a seed that the real code passes. */
async function huntMutants({ seeds }) {
  let caught = 0;
  for (const { name, breaks, edits } of MUTANTS) {
    const [failure] = (await runSeeds(seeds, { edits, mostFailures: 1, only: breaks, processes: 1 }))
      .failures;
    const real = failure && (await runSeeds([failure.seed])).failures[0];
    if (real) console.log(`The real code fails too. ${describeFailure(real)}`);
    else if (!failure) console.log(`MISSED  ${name}`);
    else console.log(`caught  ${name} (seed ${failure.seed})\n          ${failure.breaches[0]}`);
    if (failure && !real) caught++;
  }
  console.log(`${caught} of ${MUTANTS.length} mutants caught`);
  return caught === MUTANTS.length;
}

const options = readOptions();
process.exitCode = (await (options.mutants ? huntMutants : simulate)(options)) ? 0 : 1;
