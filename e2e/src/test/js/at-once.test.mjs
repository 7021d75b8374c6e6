// What spares a client the wait for a server's start: the saved catalog of an attached server, and a spare process.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import { test } from 'node:test';
import { attach, attached, opened } from './entries.mjs';
import { Site, assertSays, own, rpc, runs, until } from './harness.mjs';
import { wire } from './wire-client.mjs';

const takes = (name, argument) => ({ name, inputSchema: { type: 'object', properties: { [argument]: { type: 'string' } } } });
const SAVED = [takes('same', 'a'), takes('changed', 'path'), takes('gone', 'a')];
// Some servers order a schema's keys by chance.
const LIVE = [{ name: 'same', inputSchema: { properties: { a: { type: 'string' } }, type: 'object' } }, takes('changed', 'url'), takes('new', 'a')];

/** Returns a site whose server has been seen with the saved tools. It has the live ones next, and starts only after `release`. */
async function seenBefore(t, ...flags) {
  const site = new Site(t);
  const [spec, held] = [site.file('spec.json'), site.file('held')];
  const server = { command: 'sh', args: ['-c', 'while [ -e "$0" ]; do sleep 0.05; done; exec "$@"', held, process.execPath, ...own('listing').args] };
  site.env.SPEC = spec;
  fs.writeFileSync(spec, JSON.stringify({ tools: SAVED }));
  const first = await opened(site, attach('a', server, ...flags));
  await first.request('tools/list');
  first.child.stdin.end();
  await first.child.ended;
  const catalogs = `${site.home}/catalogs`;
  await until(() => fs.existsSync(catalogs) && fs.readdirSync(catalogs).some((name) => name.endsWith('.json') && fs.readFileSync(`${catalogs}/${name}`, 'utf8').includes('"gone"')));
  fs.writeFileSync(spec, JSON.stringify({ tools: LIVE }));
  fs.writeFileSync(held, '');
  return { site, server, release: () => fs.rmSync(held) };
}

test('a known server is listed before it has started, and a call by an outdated definition is not sent', async (t) => {
  const { site, server, release } = await seenBefore(t);
  const entry = await opened(site, attach('a', server), { TMUX_PANE: '%9' });
  assert.deepEqual((await entry.request('tools/list')).result.tools, SAVED);
  await until(async () => (await attached(site))[0].state === 'starting');

  const calls = ['same', 'changed', 'changed', 'gone'].map((name) => entry.tool(name, {}));
  await entry.request('ping');
  release();
  const [same, ...refused] = (await Promise.all(calls)).map(({ result }) => result);
  assert.equal(same.called, 'same');
  assert.deepEqual(refused.map(({ isError, called }) => [isError, called]), Array(3).fill([true, undefined]));
  assert.match(refused[0].content[0].text, /not sent[^]*other arguments[^]*"url"/);
  assert.match(refused[2].content[0].text, /not sent[^]*does not list it now/);

  await until(() => entry.heard().some(({ method }) => method === 'notifications/tools/list_changed'));
  assert.equal((await entry.tool('changed', { url: 'x' })).result.called, 'changed');
  assert.deepEqual((await entry.request('tools/list')).result.tools, LIVE);
});

test('a call by a saved definition is not sent to a server that fails to list its tools', async (t) => {
  const { site, server, release } = await seenBefore(t);
  fs.writeFileSync(site.file('spec.json'), JSON.stringify({ listsNothing: true }));
  const entry = await opened(site, attach('a', server, '--list-timeout', '200ms'));
  release();
  const { result } = await entry.tool('changed', { path: 'x' });
  assert.match(result.content[0].text, /has not listed its tools[^]*not sent/);
});

test('a list that fails is an error with its cause, and is not saved as an empty one', async (t) => {
  const site = new Site(t);
  site.env.SPEC = site.file('spec.json');
  fs.writeFileSync(site.env.SPEC, JSON.stringify({ tools: SAVED }));
  fs.writeFileSync(`${site.env.SPEC}.down`, '');
  const first = await opened(site, attach('a', own('listing')));
  assert.match((await first.request('tools/list')).error.message, /could not list its tools.*my API is down/);
  first.child.stdin.end();
  await first.child.ended;
  fs.rmSync(`${site.env.SPEC}.down`);
  const second = await opened(site, attach('a', own('listing')));
  assert.deepEqual((await second.request('tools/list')).result.tools, SAVED);
});

test("a notification that follows a saved handshake waits for the server's own", async (t) => {
  const { site, server, release } = await seenBefore(t);
  const entry = await opened(site, attach('a', server));
  entry.send({ jsonrpc: '2.0', method: 'notifications/acme/knock' });
  const asked = entry.request('acme/knocks');
  await entry.request('ping');
  release();
  assert.equal((await asked).result.knocks, 1);
});

test("the handshake's _meta reaches the server, and is part of what makes it known", async (t) => {
  const site = new Site(t);
  site.env.SPEC = site.file('spec.json');
  for (const tenant of ['one', 'two']) {
    fs.writeFileSync(site.env.SPEC, JSON.stringify({ tools: [{ name: 'a' }], instructions: tenant }));
    const entry = wire(site, attach('a', own('listing')));
    const _meta = { 'acme/tenant': tenant };
    const { result } = await entry.request('initialize', { protocolVersion: '2025-06-18', capabilities: {}, clientInfo: { name: 'mine', version: '1' }, _meta });
    assert.deepEqual([result.instructions, (await entry.ask('a'))._meta], [tenant, _meta]);
    await entry.request('ping', { _meta });
    await until(() => /_meta of a client's "ping" was dropped/.test(entry.child.stderrText + fs.readFileSync(`${site.home}/logs/mcpvisor.log`)));
  }
});

test('tools that appear during a call are not saved', async (t) => {
  const site = new Site(t);
  site.env.SPEC = site.file('spec.json');
  fs.writeFileSync(site.env.SPEC, JSON.stringify({ tools: [{ name: 'never' }] }));
  const names = async (entry) => (await entry.request('tools/list')).result.tools.map(({ name }) => name).join();
  const first = await opened(site, attach('a', own('listing'), '--lazy'));
  await names(first);
  first.send(rpc('tools/call', { name: 'never' }, 'call'));
  await first.request('acme/replace', { tools: [{ name: 'later' }] });
  await until(async () => (await names(first)) === 'later');
  first.child.kill();
  await first.child.ended;
  await site.cli('stop');
  assert.equal(await names(await opened(site, attach('a', own('listing'), '--lazy'))), 'never');
});

test('a client that has listed the live tools is refused nothing', async (t) => {
  const { site, server, release } = await seenBefore(t);
  const entry = await opened(site, attach('a', server));
  release();
  await until(() => entry.heard().some(({ method }) => method === 'notifications/tools/list_changed'));
  await entry.request('tools/list');
  assert.equal((await entry.tool('changed', { url: 'x' })).result.called, 'changed');
});

test('another variable, folder or capability, and the flag, each make the client wait for the server', async (t) => {
  const { site, server, release } = await seenBefore(t);
  const entries = [
    [wire(site, attach('a', server), { ACCOUNT: 'other' })],
    [wire(site, attach('a', server, '--env-filter', 'SPEC,PATH'))],
    [wire(site, attach('a', server), {}, { cwd: site.file('bin') })],
    [wire(site, attach('a', server)), { roots: {} }],
    [wire(site, attach('a', server, '--no-saved-catalog'))],
  ];
  const handshakes = entries.map(([entry, capabilities]) => entry.open(capabilities));
  await until(async () => (await attached(site)).filter(({ state }) => state === 'starting').length === entries.length);
  assert.deepEqual(entries.flatMap(([entry]) => entry.heard()), []);
  release();
  await Promise.all(handshakes);

  // Those entries have not displaced the first one's catalog.
  await entries[0][0].request('tools/list');
  fs.writeFileSync(site.file('held'), '');
  await opened(site, attach('a', server));
  assertSays(await site.cli(...attach('a', server, '--lazy', '--no-saved-catalog')), 2, /Remove either/);
});

/** Returns a server with a spare, and the processes that it has started so far. */
function withSpare(site, settings) {
  const starts = site.file('starts');
  fs.writeFileSync(starts, '');
  const server = { command: 'sh', args: ['-c', 'echo $$ >>"$0"; exec "$@"', starts, process.execPath, ...own('stage').args], spare: true, ...settings };
  const pids = () => fs.readFileSync(starts, 'utf8').split('\n').slice(0, -1).map(Number);
  return { server, nth: (index) => until(() => pids()[index]), noneRuns: () => until(() => !pids().some(runs)) };
}

const pidOf = async (client) => JSON.parse((await client.call('a__who')).text).pid;

test('a spare takes over after a kill, its own death disturbs nothing, and it ends with a killed gateway', async (t) => {
  const site = new Site(t);
  const { server, nth, noneRuns } = withSpare(site);
  const client = await (await site.ready({ a: server })).bare();
  const spare = await nth(1);
  await site.kill('a');
  assert.equal(await pidOf(client), spare);

  process.kill(await nth(2), 'SIGKILL');
  await nth(3);
  assert.deepEqual([await pidOf(client), (await site.status('a')).restarts], [spare, 1]);
  assert.match(site.stderr, /its spare failed/);
  await site.stop('SIGKILL');
  await noneRuns();
});

test('a new session gets the spare, also after the last session has ended', async (t) => {
  const site = new Site(t);
  const { server, nth, noneRuns } = withSpare(site, { scope: 'session' });
  const first = await (await site.ready({ a: server })).bare();
  const pid = await pidOf(first);
  const spare = await nth(1);
  await first.close();
  await until(() => !runs(pid));
  assert.equal(await pidOf(await site.bare()), spare);
  await nth(2);
  site.write({});
  await noneRuns();
});

test("an entry's spare ends with its client", async (t) => {
  const site = new Site(t);
  const { server, nth, noneRuns } = withSpare(site);
  const entry = await opened(site, attach('a', server, '--spare'));
  const spare = await nth(1);
  await site.kill('a');
  assert.equal((await entry.ask('who')).pid, spare);
  await nth(2);
  entry.child.stdin.end();
  await noneRuns();
});
