// The stdio commands wrap and proxy, with the official clients and with raw JSON-RPC.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import { test } from 'node:test';
import { pathToFileURL } from 'node:url';
import { StdioClientTransport as NewTransport } from '@modelcontextprotocol/client/stdio';
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js';
import { ListRootsRequestSchema, ResourceUpdatedNotificationSchema } from '@modelcontextprotocol/sdk/types.js';
import { Site, assertSays, official, own, rpc, runs, texts, until } from './harness.mjs';
import { wire } from './wire-client.mjs';

const wrap = ({ command, args }, ...flags) => ['wrap', ...flags, '--', command, ...args];
const call = (client, name, args = {}) => client.callTool({ name, arguments: args });
const who = async (client, name = 'who') => JSON.parse(texts(await call(client, name))[0]);

test('through wrap a real server looks as it does without, and keeps its roots across a kill', async (t) => {
  const site = new Site(t);
  const everything = official('everything');
  const capabilities = { roots: { listChanged: true }, sampling: {} };
  let folder = site.dir;
  const prepare = (client) => client.setRequestHandler(ListRootsRequestSchema, () => ({ roots: [{ uri: pathToFileURL(folder).href }] }));
  const [direct, wrapped, files] = await Promise.all([
    site.client({ capabilities, prepare, transport: new StdioClientTransport({ ...everything, stderr: 'ignore' }) }),
    site.stdioClient(wrap(everything), { capabilities, prepare }),
    site.stdioClient(wrap({ command: 'sh', args: ['-c', 'echo $$ >pid; exec "$@"', 'sh', process.execPath, ...official('filesystem').args] }), { capabilities, prepare }),
  ]);
  const look = async (client) => {
    const tools = await until(async () => (await client.listTools()).tools.some(({ name }) => name === 'get-roots-list') && client.listTools());
    return [client.getServerCapabilities(), client.getServerVersion(), client.getInstructions(), tools, await client.listPrompts()];
  };
  const expected = await look(direct);
  assert.ok(expected[0].tasks);
  assert.deepEqual(await look(wrapped), expected);

  const allows = (path) => until(async () => texts(await call(files, 'list_allowed_directories'))[0].endsWith(path));
  await allows(site.dir);
  folder = site.file('bin');
  await files.sendRootsListChanged();
  await allows(folder);
  const pid = fs.readFileSync(site.file('pid'), 'utf8').trim();
  process.kill(pid, 'SIGKILL');
  await until(() => !runs(pid));
  await allows(folder);
  await until(() => /Secure MCP Filesystem Server[^]*\[mcpvisor\] sh is restarting: it was killed by SIGKILL/.test(files.stderrText));
});

test('wrap passes on what it does not know, in both directions', async (t) => {
  const site = new Site(t);
  const { heard, send, request, tool, open } = wire(site, wrap(own('stage'), '--env', 'NAME=a', '--disabled-tools', 'big,env'));
  const capabilities = { experimental: { mine: { depth: 1 } } };
  assert.deepEqual((await open(capabilities)).result.capabilities.tasks, { list: {} });
  send({ jsonrpc: '2.0', method: 'notifications/initialized' });
  send({ jsonrpc: '2.0', method: 'notifications/own', params: { n: 1 } });
  const { hello, told } = JSON.parse((await tool('heard')).result.content[0].text);
  assert.deepEqual([hello, told], [{ protocolVersion: '2025-06-18', capabilities, clientInfo: { name: 'mine', version: '7' } }, [{ n: 1 }]]);

  await tool('notify', { notifications: [{ method: 'own/news', params: { n: 2 } }] });
  assert.deepEqual(heard().find(({ method }) => method === 'own/news').params, { n: 2 });
  const asking = tool('ask', { requests: [{ method: 'own/question' }] });
  send({ jsonrpc: '2.0', id: (await until(() => heard().find(({ method }) => method === 'own/question'))).id, result: { n: 3 } });
  assert.match((await asking).result.content[0].text, /"result":{"n":3}/);
  assert.match((await request('tools/call', { name: 'raw', task: { ttl: 1 } })).result.content[0].text, /"task":{"ttl":1}/);
  assert.match((await tool('big')).error.message, /switched off/);

  send('{"jsonrpc": nonsense');
  send([rpc('own/method', {}, 'a'), rpc('ping', {}, 'b')]);
  assert.deepEqual((await until(() => heard().find(Array.isArray))).map(({ id }) => id).sort(), ['a', 'b']);
  assert.equal(heard().find(({ id }) => id === null).error.code, -32700);
});

test('wrap serves a client of either era from a server of either', async (t) => {
  const site = new Site(t);
  const prepare = (client) => {
    client.setRequestHandler('elicitation/create', () => ({ action: 'accept', content: { name: 'Ada' } }));
    client.setRequestHandler('sampling/createMessage', () => ({ role: 'assistant', model: 'scripted', content: { type: 'text', text: 'I am' } }));
  };
  for (const era of ['old', 'new']) {
    const transport = new NewTransport(site.stdio(wrap(own(`official-${era}`))));
    const client = await site.newClient({ capabilities: { sampling: {}, elicitation: {} }, prepare, transport });
    assert.deepEqual(texts(await call(client, 'interview')), ['Ada: I am']);
  }
  const old = await site.stdioClient(wrap(own('official-new')));
  assert.equal(old.getServerVersion().name, 'new');
  assert.ok((await old.listTools()).tools.some(({ name }) => name === 'interview'));
});

test('wrap replaces a server that is broken or bloated, and times out only if told to', async (t) => {
  const site = new Site(t);
  const client = await site.stdioClient(wrap(own('stage'), '--restart-on', 'Target .* closed', '--max-memory', '250MiB', '--call-timeout', '3s'));
  const first = await who(client);
  const error = (text) => call(client, 'give', { result: { isError: true, content: [{ type: 'text', text }] } });
  await error('No such element');
  assert.equal((await who(client)).pid, first.pid);
  assert.deepEqual(texts(await error('Target page has been closed')), ['Target page has been closed']);
  const second = await call(client, 'who');
  assert.match(texts(second)[1], /"stage" has restarted/);
  assert.ok(!runs(first.pid));

  await call(client, 'bloat', { bytes: 300 << 20 });
  await until(() => !runs(JSON.parse(texts(second)[0]).pid));
  await until(() => /matches "Target .\* closed"[^]*it took \d+ MiB of memory, past 250 MiB/.test(client.stderrText));
  assert.match(texts(await call(client, 'hold', { file: site.file('held') }))[0], /timed out with no answer in 3 s/);
});

test('wrap says why a server cannot start, and answers what was piped in before it ends', async (t) => {
  const site = new Site(t);
  fs.writeFileSync(site.file('broken'), '');
  const { open, tool } = wire(site, wrap(own('stage')), { BROKEN_WHILE: site.file('broken'), API_KEY: 'hunter2-secret' });
  const { message } = (await open()).error;
  assert.match(message, /"stage" is not available: it exited with code 7[^]*the key \*\*\* was refused/);
  fs.rmSync(site.file('broken'));
  await until(async () => (await open()).result);
  assert.ok((await tool('who')).result);
  assertSays(await site.cli('wrap', '--call-timeout', '5', '--', 'x'), 2, /^--call-timeout must be a duration/);
  assertSays(await site.cli('wrap', '--restart-on', '(', '--', 'x'), 2, /^--restart-on is not a regular expression/);

  const piped = wire(site, wrap(own('stage')));
  const replies = Promise.all([piped.open(), piped.tool('who')]);
  piped.child.stdin.end();
  assert.equal((await piped.child.ended)[0], 0);
  assert.ok(!runs(JSON.parse((await replies)[1].result.content[0].text).pid));
  fs.writeFileSync(site.file('requests'), JSON.stringify(rpc('tools/call', { name: 'big', arguments: { bytes: 1e6 } })));
  const late = await site.shell(`mcpvisor wrap node '${own('stage').args[0]}' <requests | (sleep 4; wc -c)`);
  assert.ok(Number(late.stdout) > 1e6, late.stdout);
});

test('proxies start one gateway between them, each with its own filter and workspace', async (t) => {
  const site = new Site(t);
  site.write({ web: own('stage', { tags: ['web'] }), code: own('stage', { scope: 'workspace' }) });
  const proxy = (...flags) => ['proxy', '--config', site.config, '--port', '0', ...flags];
  const [all, web, modern] = await Promise.all([
    site.stdioClient(proxy(), { cwd: site.file('bin') }),
    site.stdioClient(proxy('--tags', 'web')),
    site.newClient({ transport: new NewTransport(site.stdio(proxy())) }),
  ]);
  assert.equal((await who(all, 'code__who')).cwd, site.file('bin'));
  assert.equal((await who(modern, 'code__who')).cwd, site.dir);
  assert.equal((await who(all, 'web__who')).pid, (await who(web, 'web__who')).pid);
  await assert.rejects(call(web, 'code__who'), /Unknown tool/);
  await assert.rejects(site.stdioClient(proxy('--preset', 'none')), /no preset "none"/);

  const before = site.address;
  const { pid } = before;
  process.kill(pid, 'SIGKILL');
  await until(() => !runs(pid));
  assert.match(texts(await call(web, 'web__who')).join('\n'), /^\{"pid".*\n.*has restarted/);
  // The pid, the secrets and the port for attached entries change with each start. Everything else must stay the same.
  const { token, attachPort, entrySecret, gatewaySecret } = before;
  assert.deepEqual({ ...site.address, pid, token, attachPort, entrySecret, gatewaySecret }, before);
  await Promise.all([all, web, modern].map((client) => client.close()));
  assert.equal((await site.cli('status')).code, 0);
  assertSays(await new Site(t).cli('proxy'), 3, /none could be started[^]*no config file yet/);
});

test('a proxy rides out a restart: a running call finishes, later ones wait, subscriptions stay', async (t) => {
  const site = await new Site(t).ready({ a: own('stage', { env: { NAME: 'a' } }) });
  const updates = [];
  const prepare = (client) => client.setNotificationHandler(ResourceUpdatedNotificationSchema, ({ params }) => updates.push(params.uri));
  const client = await site.stdioClient(['proxy', '--url', site.url('')], { prepare });
  await client.subscribeResource({ uri: 'a://notes' });
  const held = call(client, 'a__hold', { file: site.file('held') });
  await until(() => fs.existsSync(site.file('held')));
  const stopped = site.stop('SIGTERM');
  await until(() => fetch(site.url('/health/live'), { headers: { connection: 'close' } }).then(() => false, () => true));
  const meanwhile = call(client, 'a__echo', { message: 'waited' });
  fs.rmSync(site.file('held'));
  assert.deepEqual(texts(await held), ['released']);
  await stopped;
  await site.serve();
  assert.equal(texts(await meanwhile)[0], 'waited');
  await until(async () => {
    await call(client, 'a__notify', { notifications: [{ method: 'notifications/resources/updated', params: { uri: 'a://notes' } }] });
    return updates.length;
  });
});
