// Servers that run once for each session or each workspace.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import { test } from 'node:test';
import { pathToFileURL } from 'node:url';
import { ListRootsRequestSchema } from '@modelcontextprotocol/sdk/types.js';
import { Site, official, own, runs, texts, until } from './harness.mjs';

const whoIs = async (client, server) => JSON.parse(texts(await client.callTool({ name: `${server}__who` }))[0]);

function folders(site, ...names) {
  return names.map((name) => fs.mkdirSync(site.file(name), { recursive: true }));
}

test('a session has its own process, until it is deleted or abandoned', async (t) => {
  const site = await new Site(t).ready({ own: own('stage', { scope: 'session' }) }, { mcpvisor: { sessionTimeout: '3s' } });
  assert.equal((await site.status('own')).state, 'idle');
  const pidOf = async (client) => JSON.parse((await client.call('own__who')).text).pid;
  const kept = await site.client();
  const keptPid = (await whoIs(kept, 'own')).pid;
  const [deleted, abandoned] = [await site.bare(), await site.bare()];
  assert.ok((await deleted.tools()).includes('own__who'));
  assert.equal((await site.status('own')).processes, 1, 'a listing starts nothing once the tools are known');
  const pids = [await pidOf(deleted), await pidOf(abandoned)];
  assert.equal(new Set([keptPid, ...pids]).size, 3);
  await deleted.close();
  await until(() => !pids.some(runs));
  assert.equal((await whoIs(kept, 'own')).pid, keptPid);
  assert.match((await abandoned.call('own__who')).said, /has restarted/);

  assert.equal((await site.cli('restart', 'own')).code, 0);
  assert.notEqual((await whoIs(kept, 'own')).pid, keptPid);
});

test('a client that keeps no session can name one', async (t) => {
  const site = await new Site(t).ready({ own: own('stage', { scope: 'session' }) });
  const pidAs = async (name) => (await whoIs(await site.newClient({ route: `/mcp?session=${name}` }), 'own')).pid;
  const [first, again, other] = [await pidAs('a'), await pidAs('a'), await pidAs('b')];
  assert.ok(first === again && first !== other);
  assert.match(texts(await (await site.newClient()).callTool({ name: 'own__who' }))[0], /keeps none.*Mcpvisor-Session/);
});

test('a workspace is the parameter, else the first root, else a clear error', async (t) => {
  const site = new Site(t);
  const [one, two] = folders(site, 'my project; 一', 'two');
  const entry = own('stage', { scope: 'workspace' });
  await site.ready({ it: { ...entry, args: [...entry.args, '--in=${workspaceFolder}'] } });
  const route = `/mcp?workspace=${encodeURIComponent(one)}`;
  let root = one;
  const roots = () => ({ roots: [{ uri: pathToFileURL(root).href }] });
  const capabilities = { roots: { listChanged: true } };
  const rooted = await site.client({ capabilities, prepare: (c) => c.setRequestHandler(ListRootsRequestSchema, roots) });
  assert.ok((await rooted.listTools()).tools.length);

  const first = await whoIs(rooted, 'it');
  assert.deepEqual([first.cwd, first.args], [one, [`--in=${one}`]]);
  const newRooted = await site.newClient({ capabilities, prepare: (c) => c.setRequestHandler('roots/list', roots) });
  for (const client of [await site.client({ route }), await site.newClient({ route }), newRooted]) {
    assert.equal((await whoIs(client, 'it')).pid, first.pid);
  }
  await rooted.sendRootsListChanged();
  await rooted.ping();
  assert.equal((await whoIs(rooted, 'it')).pid, first.pid);
  root = two;
  await rooted.sendRootsListChanged();
  assert.equal((await whoIs(rooted, 'it')).cwd, two);

  for (const lost of ['/mcp', '/mcp?workspace=relative', `/mcp?workspace=${site.file('gone')}`]) {
    assert.match(texts(await (await site.client({ route: lost })).callTool({ name: 'it__who' }))[0], /has none. Add \?workspace=/);
  }
});

test('a real file server of one session gets the roots of that client alone', async (t) => {
  const site = await new Site(t).ready({ files: { ...official('filesystem'), scope: 'session' } });
  for (const folder of folders(site, 'one', 'two')) {
    const prepare = (c) => c.setRequestHandler(ListRootsRequestSchema, () => ({ roots: [{ uri: pathToFileURL(folder).href }] }));
    const client = await site.client({ capabilities: { roots: {} }, prepare });
    await until(async () => texts(await client.callTool({ name: 'files__list_allowed_directories' }))[0] === `Allowed directories:\n${folder}`);
  }
});

test('a list that depends on roots is not shown to a session whose process would have none, nor the reverse', async (t) => {
  const site = await new Site(t).ready({ it: { ...official('everything'), scope: 'session' } });
  const listsRootsTool = async (route) => (await (await site.bare({ route })).tools()).includes('it__get-roots-list');
  const inFolder = `/mcp?workspace=${site.dir}`;
  for (const route of [inFolder, '/mcp', inFolder, '/mcp']) assert.equal(await listsRootsTool(route), route === inFolder, route);
  assert.equal((await site.status('it')).processes, 2, 'each kind of session needs one start');
});

test('a lazy server starts on first use, and stops when it is idle', async (t) => {
  const site = await new Site(t).ready({ it: own('stage', { lazy: true, idleTimeout: '200ms' }) });
  assert.equal((await site.status('it')).state, 'idle');
  const client = await site.client();
  const { pid } = await whoIs(client, 'it');
  await until(() => !runs(pid));
  assert.equal((await fetch(site.url('/health/ready'))).status, 200);
  assert.notEqual((await whoIs(client, 'it')).pid, pid);
});
