// A Restate service, with each step in `ctx.run`.
import { createServer } from 'node:http2';
import * as restate from '@restatedev/restate-sdk';
import { STEPS, stepAfter } from '../task.mjs';

// The one thing that the SDK needs of Node 22.
Promise.withResolvers ??= () => {
  const parts = {};
  parts.promise = new Promise((resolve, reject) => Object.assign(parts, { resolve, reject }));
  return parts;
};

const loop = restate.service({
  name: 'loop',
  handlers: {
    async run(ctx, { goal }) {
      const state = { goal };
      for (let step = 'draft'; step; step = stepAfter(step, state))
        Object.assign(state, await ctx.run(step, () => STEPS[step](state)));
      return state.work;
    },
  },
});

const server = createServer(restate.createEndpointHandler({ services: [loop] }));
server.listen(0, '127.0.0.1', () =>
  console.log(`Listening on http://127.0.0.1:${server.address().port} now`),
);
