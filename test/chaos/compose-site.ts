import { rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { docker, freePorts, hasDocker, startCompose } from '../compose/support.ts';
import { tempFolder } from '../support/stack.ts';
import { bundleModel, callsIn } from './calls.ts';
import { ROLES, START_MS } from './native-site.ts';

const OVERLAYS = ['docker-compose.cluster.yml', 'test/chaos/chaos.compose.yml'];
const LOOK_AGAIN_MS = 1000;

/** The containers of docker-compose.cluster.yml, with the same handles as a `NativeSite`. */
export class ComposeSite {
  folder = tempFolder();
  /** Containers that Docker had to start again, though nobody signalled them. */
  crashes = [];
  brokers = ['nats-1', 'nats-2-1', 'nats-3-1'];
  services = Object.fromEntries(ROLES.map((role) => [role, [`${role}-1`, `${role}-2`]]));
  #stack;
  #passwords = {};

  async open() {
    if (!hasDocker) throw new Error('--compose needs a Docker engine, and none answers.');
    const [second, third] = await freePorts(2);
    const settings = {
      ASSAY_NATS_PORT_2: second,
      ASSAY_NATS_PORT_3: third,
      CHAOS_MODEL: bundleModel(this.folder),
    };
    const stack = await startCompose(settings, OVERLAYS);
    this.#stack = stack;
    this.url = JSON.parse(await stack.exec('gateway', 'assay', 'credentials', '--json')).url;
    const cat = ['run', '--rm', '-T', '--entrypoint', 'cat', 'accounts'];
    for (const user of ['setup', 'client'])
      this.#passwords[user] = (await stack.compose(...cat, `/data/secrets/${user}/password`)).trim();
    const version = (await stack.exec('nats', 'nats-server', '--version')).trim().replace(': v', ' ');
    this.description = `3 × ${version}, in containers`;
  }

  #container = (name) => `${this.#stack.project}-${name}`;
  #inspect = async (name) => JSON.parse(await docker('inspect', this.#container(name)))[0];
  passwordOf = (user) => this.#passwords[user];

  async calls() {
    const names = new Map();
    for (const { Name, Config, RestartCount } of await this.#stack.containers()) {
      const name = Name.slice(`/${this.#container('')}`.length);
      names.set(Config.Hostname, name);
      if (RestartCount > 0) this.crashes.push(name);
    }
    const calls = callsIn(await docker('logs', this.#container('scripted-model-1')));
    return calls.map((call) => ({ ...call, caller: names.get(call.caller) }));
  }

  /** Resolves when it is healthy, which for a broker means that it has caught up. */
  async start(name) {
    // Starting it by hand resets this count.
    if ((await this.#inspect(name)).RestartCount > 0) this.crashes.push(name);
    await docker('start', this.#container(name));
    for (const giveUpMs = Date.now() + START_MS; Date.now() < giveUpMs; await sleep(LOOK_AGAIN_MS))
      if ((await this.#inspect(name)).State.Health.Status === 'healthy') return;
    throw new Error(`${name} did not become healthy.`);
  }

  end = (name, signal) =>
    docker(...(signal === 'SIGKILL' ? ['kill'] : ['stop', '-t', '60']), this.#container(name));
  /** On a busy machine, the kernel may not freeze it in the time that Docker allows. */
  pause = (name, tries = 10) =>
    docker('pause', this.#container(name)).catch((error) =>
      tries > 1 ? this.pause(name, tries - 1) : Promise.reject(error),
    );
  resume = (name) => docker('unpause', this.#container(name));

  async stop({ keepLogs }) {
    if (keepLogs && this.#stack)
      writeFileSync(join(this.folder, 'compose.log'), await this.#stack.compose('logs', '--no-color'));
    await this.#stack?.stop();
    if (!keepLogs) rmSync(this.folder, { recursive: true });
  }
}
