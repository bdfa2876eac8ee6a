import { z } from 'zod';
import type { Operation } from '../operation.ts';
import { completeChat } from './completions.ts';
import { getModel, listModels } from './models.ts';
import { ChatRefusal, Chunk, Completion, DocumentedChatRequest, Model, ModelList } from './schemas.ts';

const NO_SUCH_MODEL = { 404: 'The model is not a recipe that can answer a chat.' };

export const CHAT_OPERATIONS: Record<string, Operation> = {
  createChatCompletion: {
    route: ['post', '/v1/chat/completions'],
    summary: "Answer a chat with accepted work, in OpenAI's format",
    description: 'A caller that hangs up cancels its run.',
    access: 'guest',
    body: { json: DocumentedChatRequest },
    traced: true,
    replies: {
      200: {
        description:
          'The answer. A stream ends with "[DONE]", or with an error when the work is not accepted.',
        json: Completion,
        events: z.union([Chunk, ChatRefusal]),
      },
    },
    refusals: {
      400: 'The request is invalid, or asks for something that Assay cannot do.',
      ...NO_SUCH_MODEL,
      422: 'The work was not accepted.',
      429: 'The queue is full.',
      502: "The recipe's model failed.",
    },
    handle: completeChat,
  },
  listModels: {
    route: ['get', '/v1/models'],
    summary: 'List the recipes that can answer a chat',
    access: 'guest',
    replies: { 200: { description: 'Each recipe as a model.', json: ModelList } },
    handle: listModels,
  },
  getModel: {
    route: ['get', '/v1/models/{id}'],
    summary: 'Get a recipe as a model',
    access: 'guest',
    replies: { 200: { description: 'The model.', json: Model } },
    refusals: NO_SUCH_MODEL,
    handle: getModel,
  },
};
