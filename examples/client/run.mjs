import { connect } from 'assay';

const assay = await connect();
try {
  const result = await assay.run(
    { goal: 'What is the capital of France?', checks: [{ type: 'words', max: 20 }] },
    { onEvent: (event) => console.error(event.type), signal: AbortSignal.timeout(300_000) },
  );
  console.log(result.status, result.output);
} finally {
  await assay.close();
}
