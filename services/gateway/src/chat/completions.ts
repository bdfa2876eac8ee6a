import { newTaskId } from '@assay/client';
import { checkTask, type Result, type Task } from '@assay/contracts';
import { refusalFrom } from '../errors.ts';
import { EventStream, HEARTBEAT_MS } from '../event-stream.ts';
import type { Call, Gateway, Handler } from '../gateway.ts';
import { objectIn, parsed } from '../request.ts';
import { admissible } from '../submit.ts';
import { type Chat, closingChunks, completionOf, headersOf, openingChunk } from './answers.ts';
import { runAttended } from './attended-run.ts';
import { chatRefusal } from './errors.ts';
import { recipeFor } from './models.ts';
import { ignoredIn } from './parameters.ts';
import { ChatRequest } from './schemas.ts';
import { taskFor } from './task.ts';

function setHeaders(call: Call, result: Result): void {
  for (const [name, value] of Object.entries(headersOf(result))) call.header(name, value);
}

async function streamAnswer(
  task: Task & { id: string },
  chat: Chat,
  call: Call,
  gateway: Gateway,
): Promise<Response> {
  let begin = (): void => {};
  const begun = new Promise<null>((resolve) => {
    begin = () => resolve(null);
  });
  const outcome = runAttended(task, call, gateway, begin);
  // The status line waits for the run to start, so that a full queue is a 429, which the SDKs retry.
  const patience = setTimeout(begin, HEARTBEAT_MS);
  const early = await Promise.race([outcome, begun]).finally(() => clearTimeout(patience));
  if (early) setHeaders(call, early);
  const ready = early && closingChunks(early, chat);

  const stream = new EventStream(call);
  stream.send(openingChunk(chat));
  outcome
    .then((result) => stream.end(...(ready ?? closingChunks(result, chat)), '[DONE]'))
    .catch((error: unknown) => stream.end(chatRefusal(refusalFrom(error, gateway.log))));
  return stream.response;
}

export const completeChat: Handler = async (call, gateway) => {
  const { catalog } = gateway;
  const request = parsed(ChatRequest, await objectIn(call));
  const ignored = ignoredIn(request);
  const { recipe, bestEffort } = recipeFor(request.model, gateway);
  const read = checkTask(taskFor(request, recipe), catalog.customChecks);
  const task = { ...(await admissible(call, read, catalog)), id: newTaskId() };
  const chat: Chat = {
    runId: task.id,
    model: request.model,
    created: Math.floor(Date.now() / 1000),
    bestEffort,
    wantsJson: task.schema !== undefined,
    includeUsage: request.stream_options?.include_usage === true,
    ignored,
  };
  call.header('Assay-Run-Id', task.id);
  // The SDKs show this one on every answer and error.
  call.header('X-Request-Id', task.id);
  if (request.stream) return streamAnswer(task, chat, call, gateway);
  const result = await runAttended(task, call, gateway);
  setHeaders(call, result);
  return call.json(completionOf(result, chat));
};
