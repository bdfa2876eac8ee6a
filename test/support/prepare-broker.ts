import { findNatsServer } from '../../services/cli/src/broker-binary/index.ts';

/** Finding a broker may mean building one, which must happen once and outside any test's time limit. */
export default async function prepareBroker() {
  process.env.ASSAY_NATS_SERVER = (await findNatsServer(process.env, (line) => console.error(line))).path;
}
