// Each limit, at its default but for the heap: what is just within it works, and what is just past it is refused by name.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';
import { Site, assertSays, own, rpc, runs, until } from './harness.mjs';

const MIB = 1 << 20;
const PATIENCE = { timeoutMs: 120_000 };
const times = (count, make) => Array.from({ length: count }, (_, index) => make(index));
const nested = (levels) => JSON.parse('['.repeat(levels) + ']'.repeat(levels));
const failureOf = ({ said }) => JSON.parse(said).result._meta['io.mcpvisor/failure'];

test('a message of 64 MiB and 500 levels, either way', async (t) => {
  const site = await new Site(t).ready({ a: own('stage') });
  const client = await site.bare();

  const request = JSON.stringify(rpc('tools/call', { name: 'a__echo', arguments: { message: 'fits' } }));
  assert.match(await (await site.post(request.padEnd(64 * MIB))).text(), /"fits"/);
  const tooLarge = await site.post(request.padEnd(64 * MIB + 1));
  assert.equal(tooLarge.status, 413);
  assert.match(await tooLarge.text(), /64 MiB \(the setting maxMessageSize\)/);

  assert.ok((await client.call('a__fill', { size: 64 * MIB }, PATIENCE)).ok);
  assert.match((await client.call('a__fill', { size: 64 * MIB + 1 }, PATIENCE)).text, /64 MiB \(the setting maxMessageSize\)/);

  // The envelope, its params and the arguments are the first three levels; in a reply there are two.
  assert.ok((await client.call('a__echo', { deep: nested(497) })).ok);
  assert.match(await (await site.post(rpc('tools/call', { name: 'a__echo', arguments: { deep: nested(498) } }))).text(), /500 levels deep \(the setting maxNesting\)/);
  assert.ok((await client.call('a__nest', { levels: 498 })).ok);
  assert.match((await client.call('a__nest', { levels: 499 })).text, /500 levels deep \(the setting maxNesting\)/);
  assert.equal((await site.status('a')).restarts, 0);
});

test('messages buffered in all, at an eighth of the heap', async (t) => {
  const site = new Site(t);
  site.env.MCPVISOR_JAVA_OPTS = '-Xmx128m';
  await site.ready({ a: own('stage') });
  const client = await site.bare();
  // A request is held until its reply is out. One message at a time may go past the 16 MiB.
  const hold = (name, mib) => client.call('a__hold', { file: site.file(name), padding: 'x'.repeat(mib * MIB) }, PATIENCE);
  const held = [];
  for (const name of ['first', 'second']) {
    held.push(hold(name, 8));
    await until(() => fs.existsSync(site.file(name)));
  }

  const refused = site.post(rpc('tools/call', { name: 'a__echo', arguments: { message: 'x'.repeat(MIB) } }));
  assert.equal((await client.call('a__echo', { message: 'small' })).text, 'small');
  assert.equal((await refused).status, 503);
  assert.match(await (await refused).text(), /no room in the 1\d MiB .*-Xmx.*not sent/);

  ['first', 'second'].forEach((name) => fs.rmSync(site.file(name)));
  assert.deepEqual((await Promise.all(held)).map(({ text }) => text), ['released', 'released']);
  assert.ok((await client.call('a__echo', { message: 'x'.repeat(MIB) })).ok);
});

test('1,024 calls of one server', async (t) => {
  const site = new Site(t);
  fs.writeFileSync(site.file('held'), '');
  await site.serve({ a: own('stage', { env: { HELD_WHILE: site.file('held') } }), b: own('stage') });
  const client = await site.bare({ route: '/mcp/servers/b' });
  const batch = (count) => site.post(times(count, (id) => rpc('tools/call', { name: 'echo', arguments: { message: id } }, id)), {}, '/mcp/servers/a');
  const both = [batch(1000), batch(25)].map(async (response) => (await response).text());

  await until(async () => /outcome="not-sent"[^}]*\} [1-9]/.test(await (await fetch(site.url('/metrics'))).text()));
  assert.equal((await client.call('echo', { message: 'goes on' })).text, 'goes on');
  fs.rmSync(site.file('held'));
  const replies = (await Promise.all(both)).join('');
  assert.equal(replies.match(/"text":"\d+"/g).length, 1024);
  assert.match(replies, /1024 \(the setting maxCalls\)/);
});

test('100 pages and 10,000 tools', async (t) => {
  const pages = (PAGES, PER_PAGE, EXTRA = 0) => own('pages', { env: { PAGES, PER_PAGE, EXTRA }, listTimeout: '60s' });
  const site = await new Site(t).ready({ full: pages(100, 100), long: pages(101, 1), many: pages(100, 100, 1) });
  const listed = async (name) => (await (await site.post(rpc('tools/list'), { accept: 'application/json' }, `/mcp/servers/${name}`)).json()).result.tools.length;
  assert.deepEqual([await listed('full'), await listed('long'), await listed('many')], [10_000, 100, 10_000]);
  await until(() => /\[long\].*100 \(the setting maxPages\)/.test(site.stderr) && /\[many\].*10000 \(the setting maxTools\)/.test(site.stderr));
  assert.doesNotMatch(site.stderr, /\[full\].*the setting/);
});

test('10,000 sessions in memory', async (t) => {
  const site = await new Site(t).serve({ mine: own('stage', { scope: 'session' }) });
  const [oldest, next] = [await site.bare(), await site.bare()];
  const pidOf = async (client) => JSON.parse((await client.call('mine__who')).text).pid;
  const pids = [await pidOf(oldest), await pidOf(next)];
  const opener = await site.bare();
  const hello = JSON.stringify(rpc('initialize', { protocolVersion: '2025-06-18', capabilities: {}, clientInfo: { name: 'e2e', version: '1' } }));
  const open = () => opener.send('POST', hello);
  for (let count = 3; count < 10_000; count += 16) await Promise.all(times(Math.min(16, 10_000 - count), open));
  assert.equal(await pidOf(oldest), pids[0]);

  await open();
  await until(() => !runs(pids[1]));
  assert.equal(await pidOf(oldest), pids[0]);
  assert.notEqual(await pidOf(next), pids[1]);
});

test('256 processes', async (t) => {
  const mute = { command: 'sh', args: ['-c', 'exec cat 3>&1 >/dev/null'] };
  const site = await new Site(t).serve({ ...Object.fromEntries(times(255, (index) => [`s${index}`, mute])), last: own('stage', { lazy: true }), extra: own('stage', { lazy: true }) });
  await until(async () => (await site.control('status')).servers.filter(({ pid }) => pid).length === 255);
  const call = async (name) => (await site.post(rpc('tools/call', { name: 'echo', arguments: { message: 'runs' } }), { accept: 'application/json' }, `/mcp/servers/${name}`)).text();
  assert.match(await call('last'), /"text":"runs"/);
  assert.match(await call('extra'), /256 \(the setting maxProcesses\).*not sent/);
  assert.match(await call('last'), /"text":"runs"/);
});

test('a config file of 4 MiB', async (t) => {
  const site = new Site(t);
  const config = JSON.stringify({ mcpServers: { a: own('stage') } });
  fs.writeFileSync(site.config, config.padEnd(4 * MIB));
  assert.equal((await site.cli('check', '--config', site.config)).code, 0);
  fs.appendFileSync(site.config, ' ');
  assertSays(await site.cli('check', '--config', site.config), 2, /4 MiB/);
});

test('3 KiB of stderr in a cause, and three log files of 10 MiB', async (t) => {
  const site = new Site(t);
  const log = (age) => path.join(site.home, `logs/mcpvisor.log${age}`);
  fs.mkdirSync(path.dirname(log('')), { recursive: true, mode: 0o700 });
  for (const age of ['', '.1', '.2']) fs.writeFileSync(log(age), `${`was ${age}`.padEnd(10 * MIB - 2)}\n`);
  const lines = (count) => times(count, (index) => `line ${index}`.padEnd(1024, '.'));
  const dying = (count) => ({ command: 'sh', args: ['-c', 'printf "%s\\n" "$@" >&2', 'sh', ...lines(count)], lazy: true });
  await site.serve({ fits: dying(3), past: dying(4) });
  const stderrOf = async (name) => failureOf({ said: await (await site.post(rpc('tools/call', { name: 'any' }), { accept: 'application/json' }, `/mcp/servers/${name}`)).text() }).cause.stderr;
  assert.equal(await stderrOf('fits'), lines(3).join('\n'));
  assert.equal(await stderrOf('past'), lines(4).slice(1).join('\n'));

  await site.stop();
  const starts = ['', '.1', '.2', '.3'].map((age) => fs.existsSync(log(age)) && fs.readFileSync(log(age), 'latin1').slice(0, 6).trim());
  assert.deepEqual(starts.slice(1), ['was', 'was .1', false]);
  assert.match(fs.readFileSync(log(''), 'utf8'), /is serving/);
});
