// A LangGraph app with the Postgres checkpointer. It is a library, so tasks come from its parent by IPC.
import { Annotation, END, START, StateGraph } from '@langchain/langgraph';
import { PostgresSaver } from '@langchain/langgraph-checkpoint-postgres';
import { GOAL, STEPS } from '../task.mjs';

const State = Annotation.Root({
  goal: Annotation(),
  work: Annotation(),
  passed: Annotation(),
  findings: Annotation(),
  upheld: Annotation(),
});

const checkpointer = PostgresSaver.fromConnString(process.env.POSTGRES_URL);
await checkpointer.setup();

const graph = new StateGraph(State)
  .addNode(STEPS)
  .addEdge(START, 'draft')
  .addEdge('draft', 'check')
  .addEdge('check', 'critique')
  .addConditionalEdges('critique', ({ findings }) => (findings.length > 0 ? 'audit' : END))
  .addEdge('audit', 'revise')
  .addEdge('revise', 'check')
  .compile({ checkpointer });

process.on('message', async (id) => {
  // "sync" stores each step before the next begins, as the other systems do.
  const { work } = await graph.invoke(
    { goal: GOAL },
    { configurable: { thread_id: id }, durability: 'sync' },
  );
  process.send({ id, output: work });
});
console.log('ready');
