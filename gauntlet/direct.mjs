#!/usr/bin/env node
// Compares clients that run their servers through mcpvisor with clients that run them directly. See README.md.
import { execFileSync, spawn } from 'node:child_process';
import path from 'node:path';
import { StdioClient } from './client.mjs';
import { Rig, alive, commandLine, eventually, expect, median, pssMiB, sleep, status } from './rig.mjs';

const options = commandLine({ launcher: { type: 'string', default: path.resolve('cli/target/app/bin/mcpvisor') } });
const REAL = [['everything'], ['memory'], ['filesystem', '.']];
/** Eight entries. npx finds their packages in node_modules, and so downloads nothing. */
const ENTRIES = Array.from({ length: 8 }, (_, i) => ({ name: `s${i}`, words: ['npx', '-y', `@modelcontextprotocol/server-${REAL[i % 3][0]}`, ...REAL[i % 3].slice(1)] }));
const ROUNDS = 3;
const TRIES = 9;

async function millisOf(action) {
  const start = performance.now();
  await action();
  return performance.now() - start;
}

/** Starts one client's entries, and returns them when all have listed their tools. `flags` is missing for no mcpvisor. */
function startClient(rig, flags) {
  return Promise.all(
    ENTRIES.map(async ({ name, words }) => {
      const [program, ...args] = flags ? [options.launcher, 'attach', '--name', name, ...flags, '--', ...words] : words;
      const client = await new StdioClient(spawn(program, args, { env: { ...rig.env, ENTRY: name }, stdio: ['pipe', 'pipe', 'ignore'] })).open();
      expect((await client.tools()).length, `${name} has listed no tools`);
      return client;
    }),
  );
}

async function quit(rig, clients, { withGateway }) {
  clients.forEach(({ child }) => child.stdin.end());
  expect(await eventually(20_000, () => !rig.processes({ withStartedGateway: false }).length, 100), 'a process was left');
  if (withGateway) execFileSync(options.launcher, ['stop'], { env: rig.env });
}

async function tools(rig) {
  const times = { directMs: [], firstTimeMs: [], noGatewayMs: [], withGatewayMs: [] };
  const time = async (figure, flags, withGateway) => {
    let clients;
    times[figure].push(await millisOf(async () => (clients = await startClient(rig, flags))));
    await quit(rig, clients, { withGateway });
  };
  await time('firstTimeMs', [], true);
  for (let round = 0; round < ROUNDS; round++) {
    await time('directMs', undefined, false);
    await time('noGatewayMs', [], false);
    await time('withGatewayMs', [], true);
  }
  return times;
}

async function memory(rig) {
  const atRest = async (flags) => {
    const clients = [];
    for (let client = 0; client < 3; client++) clients.push(...(await startClient(rig, flags)));
    await sleep(3000);
    const pss = pssMiB(rig.processes());
    await quit(rig, clients, { withGateway: Boolean(flags) });
    return [pss];
  };
  await quit(rig, await startClient(rig, ['--lazy']), { withGateway: true });
  return { directPssMiB: await atRest(), lazyPssMiB: await atRest(['--lazy']) };
}

async function spare(rig) {
  const client = await rig.start({ a: { ...rig.server('a'), spare: true, stableAfter: '1s' } });
  const times = { serverStartMs: [], withSpareMs: [], statusMs: [], nodeMs: [] };
  for (let attempt = 0; attempt < TRIES; attempt++) {
    const pid = await rig.pid(client, 'a');
    await sleep(2000);
    expect(rig.processes().includes(pid), 'the server does not run');
    const recover = async () => {
      process.kill(pid, 'SIGKILL');
      while (alive(pid));
      await rig.pid(client, 'a');
    };
    times.withSpareMs.push(await millisOf(recover));
    const { command, args, env } = rig.server('alone');
    let alone;
    times.serverStartMs.push(await millisOf(async () => (alone = await new StdioClient(spawn(command, args, { env: { ...rig.env, ...env } })).open()).call('pid')));
    await rig.kill(alone.child.pid);
    times.statusMs.push(await millisOf(() => execFileSync(options.launcher, ['status'], { env: rig.env })));
    times.nodeMs.push(await millisOf(() => execFileSync(process.execPath, ['-e', '0'], { env: rig.env })));
  }
  return times;
}

async function wrap(rig) {
  const client = await rig.wrapped();
  for (let call = 0; call < 300; call++) expect((await client.call('echo', { message: 'x'.repeat(500_000) })).ok, 'a call has failed');
  return { wrapAfterLargeRssMiB: [status(client.child.pid, 'VmRSS') / 1024] };
}

for (const [name, measure] of Object.entries({ tools, memory, spare, wrap })) {
  if (options.only.length && !options.only.includes(name)) continue;
  const rig = new Rig({ ...options, launch: `'${options.launcher}' serve --config {config} --port {port}`, wrap: `'${options.launcher}' wrap -- {command}` });
  try {
    console.log(JSON.stringify(Object.fromEntries(Object.entries(await measure(rig)).map(([figure, all]) => [figure, Math.round(median(all))]))));
  } finally {
    await rig.close();
  }
}
process.exit(0);
