// attach when its gateway stops, cannot be reached, or would run the server with different permissions.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import fs from 'node:fs';
import net from 'node:net';
import path from 'node:path';
import { test } from 'node:test';
import { FORWARDERS, attach, attached, opened } from './entries.mjs';
import { LAUNCHER, Site, needs, own, rpc, runs, texts, until } from './harness.mjs';
import { wire } from './wire-client.mjs';

const ACTS_AS_WRAP = /\[mcpvisor\] attach acts as wrap, since /;
const failureOf = ({ result }) => result._meta['io.mcpvisor/failure'];

/** A server that ignores TERM and the end of its stdin. It records in `copies` whether its previous process is still alive. */
function stubborn(site) {
  const script = `
    if [ -s pid ] && ps -o stat= -p "$(cat pid)" | grep -q '^[^Z]'; then echo second >>copies; fi
    echo $$ >pid; trap '' TERM; "$@"; exec sleep 100`;
  const { command, args } = own('stage');
  return { command: 'sh', args: ['-c', script, 'sh', command, ...args], hadTwoCopies: () => fs.existsSync(site.file('copies')) };
}

async function killGateway(site) {
  const { pid } = site.address;
  process.kill(pid, 'SIGKILL');
  await until(() => !fs.existsSync(`/proc/${pid}/task`) || (!runs(pid) && fs.readdirSync(`/proc/${pid}/task`).length === 1));
}

for (const [kind, launcher] of Object.entries(FORWARDERS)) {
  test(`an entry rides out a gateway that is killed or stopped, and repeats no call (${kind})`, async (t) => {
    const site = new Site(t);
    const server = stubborn(site);
    const capabilities = { experimental: { mine: {} } };
    const entry = await opened(site, attach('a', server, '--stop-timeout', '500ms'), { NAME: 'a' }, { launcher, capabilities });
    await entry.request('logging/setLevel', { level: 'error' });
    await entry.request('resources/subscribe', { uri: 'a://notes' });
    await entry.request('resources/subscribe', { uri: 'both://notes' });
    await entry.request('resources/unsubscribe', { uri: 'both://notes' });

    const held = site.file('held');
    const running = entry.tool('hold', { file: held });
    await until(() => fs.existsSync(held));
    await killGateway(site);
    assert.deepEqual([failureOf(await running).outcome, failureOf(await running).server], ['unknown', 'a']);
    fs.rmSync(held);

    const after = (await entry.tool('heard')).result;
    assert.match(texts(after)[1], /"a" has restarted/);
    assert.deepEqual(JSON.parse(texts(after)[0]).hello.capabilities, capabilities);
    const state = await until(async () => {
      const now = await entry.ask('state');
      return now.level && now.subscribed.length > 0 && now;
    });
    assert.deepEqual([state.level, state.subscribed], ['error', ['a://notes']]);
    assert.ok(!fs.existsSync(held));

    // A call that ends while the gateway drains gets its result. A call that arrives during the drain runs later.
    const finishing = entry.tool('hold', { file: held });
    await until(() => fs.existsSync(held));
    const { pid } = site.address;
    const stopped = site.cli('stop');
    await until(() => /Stopping\./.test(fs.readFileSync(path.join(site.home, 'logs/mcpvisor.log'), 'utf8')));
    const late = entry.tool('echo', { message: 'late' });
    fs.rmSync(held);
    assert.equal(texts((await finishing).result)[0], 'released');
    assert.equal(texts((await late).result)[0], 'late');
    assert.equal((await stopped).code, 0);
    await entry.ask('who');
    assert.notEqual(site.address.pid, pid);

    assert.equal((await site.cli('stop')).code, 0);
    entry.send({ jsonrpc: '2.0', method: 'notifications/roots/list_changed' });
    assert.deepEqual((await entry.request('ping')).result, {});
    assert.equal((await site.cli('status')).code, 3);
    await site.serve({});
    await until(async () => (await attached(site))[0]?.state === 'ready');

    const ids = entry.heard().filter(({ method }) => !method).map(({ id }) => id);
    assert.equal(new Set(ids).size, ids.length);
    assert.ok(!server.hadTwoCopies());
    assert.doesNotMatch(entry.child.stderrText, ACTS_AS_WRAP);
  });

  test(`with no gateway to be had an entry acts as wrap, but never beside its old process (${kind})`, async (t) => {
    const site = new Site(t);
    const server = stubborn(site);
    const entry = await opened(site, attach('a', server, '--stop-timeout', '500ms', '--disabled-tools', 'big'), {}, { launcher });
    await entry.ask('who');

    // Kill the watchdog too, so that nothing is left to stop the server.
    const { stdout } = await site.run('pgrep', ['-P', site.address.pid, '-f', 'mcpvisor-watchdog']);
    process.kill(site.address.pid, 'SIGSTOP');
    process.kill(Number(stdout), 'SIGKILL');
    await killGateway(site);
    fs.rmSync(site.home, { recursive: true });
    fs.writeFileSync(site.home, 'no folder');

    const { pid } = await entry.ask('who');
    assert.match((await entry.tool('big', { bytes: 1 })).error.message, /big/);
    await until(() => new RegExp(`${ACTS_AS_WRAP.source}no gateway could be reached or started on the home`).test(entry.child.stderrText));
    assert.ok(!server.hadTwoCopies());
    entry.child.kill('SIGKILL');
    await until(() => !runs(pid) && !runs(fs.readFileSync(site.file('pid'), 'utf8').trim()));
  });
}

test('a handshake that the gateway did not live to answer is answered by the next', async (t) => {
  const site = new Site(t);
  const held = site.file('held');
  fs.writeFileSync(held, '');
  const entry = wire(site, attach('a', own('stage')), { HELD_WHILE: held });
  const handshake = entry.open();
  await until(async () => site.address && (await site.status('a'))?.pid);
  await killGateway(site);
  fs.rmSync(held);
  assert.equal((await handshake).result.serverInfo.name, 'stage');
  assert.deepEqual(texts((await entry.tool('echo', { message: 'first' })).result), ['first']);
});

test('an entry replaces a frozen gateway, and tells a program on the gateway\'s old port nothing', async (t) => {
  const site = new Site(t);
  await site.serve({});
  site.gateway.kill('SIGSTOP');
  const entry = await opened(site, attach('a', own('stage'))).finally(() => site.gateway.kill('SIGCONT'));
  assert.match(entry.child.stderrText, /did not answer, so a client has killed it/);
  assert.deepEqual([await site.gateway.ended, (await attached(site)).length], [[null, 'SIGKILL'], 1]);

  const stale = site.address;
  await killGateway(site);
  let received = '';
  const impostor = net.createServer((socket) => socket.on('error', () => {}).on('data', (text) => ((received += text), socket.write(text))));
  await once(impostor.listen(stale.attachPort, '127.0.0.1'), 'listening');
  site.onEnd(() => impostor.close());
  fs.writeFileSync(path.join(site.home, 'gateway.json'), JSON.stringify({ ...stale, pid: process.pid }));
  await opened(site, attach('a', own('stage')));
  assert.deepEqual([...new Set(received.trim().split('\n'))], [stale.entrySecret]);
});

test('a reloaded entry starts its server only when the last one is gone', async (t) => {
  const site = new Site(t);
  const server = stubborn(site);
  const args = attach('a', server, '--stop-timeout', '2s');
  const first = await opened(site, args);
  first.child.kill('SIGKILL');
  await first.child.ended;
  const second = await opened(site, args);
  await second.ask('who');
  assert.ok(!server.hadTwoCopies());
  second.child.kill('SIGTERM');
  await second.child.ended;
  assert.ok(!runs(fs.readFileSync(site.file('pid'), 'utf8').trim()));
});

test('a confined entry keeps its server inside, with or without a gateway', async (t) => {
  if (!needs(t, 'unshare') || !needs(t, 'setpriv') || !needs(t, 'prlimit')) return;
  const site = new Site(t);
  const isRoot = process.getuid() === 0;
  const unshare = (...flags) => ['unshare', ...(isRoot ? [] : ['--map-root-user']), ...flags];
  const confined = async (prefix, reason, env = {}) => {
    const entry = await opened(site, attach('a', own('stage')), env, { launcher: [...prefix, LAUNCHER] });
    await until(() => ACTS_AS_WRAP.test(entry.child.stderrText));
    assert.match(entry.child.stderrText, reason);
    entry.send(rpc('tools/call', { name: 'who' }, 'who'));
    const { pid } = JSON.parse(texts((await entry.reply('who')).result)[0]);
    site.onEnd(() => entry.child.stdin.end() && entry.child.ended);
    return [entry.child.pid, pid];
  };

  const namespaces = (await confined(unshare('--mount'), /in a sandbox/)).map((pid) => fs.readlinkSync(`/proc/${pid}/ns/mnt`));
  assert.equal(namespaces[0], namespaces[1]);
  assert.equal(site.address, undefined);

  await site.serve({});
  await confined(unshare('--mount'), /another (mnt|user) namespace than the gateway/);
  await confined(unshare('--pid', '--fork', '--mount-proc'), /in a sandbox/);
  await confined(['setpriv', '--no-new-privs'], /another right to gain privileges/);
  await confined(['prlimit', '--fsize=1000000000'], /another resource limit/);
  await confined(['sh', '-c', 'umask 077; exec "$@"', 'sh'], /another umask/);
  await confined(['sh', '-c', String.raw`LATIN=$(printf 'caf\351') exec "$@"`, 'sh'], /not UTF-8/);
  // On macOS a process in a sandbox cannot enter another.
  fs.writeFileSync(site.file('bin/sandbox-exec'), '#!/bin/sh\nexit 71\n', { mode: 0o755 });
  await confined([], /in a sandbox/);
  assert.deepEqual(await attached(site), []);
});
