// What a client gets from a server behind the gateway: tasks, apps, resumed streams, and lists that strict clients take.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import net from 'node:net';
import { once } from 'node:events';
import { describe, test } from 'node:test';
import { StreamableHTTPClientTransport } from '@modelcontextprotocol/sdk/client/streamableHttp.js';
import { CallToolResultSchema, CreateTaskResultSchema, ElicitRequestSchema, ResultSchema } from '@modelcontextprotocol/sdk/types.js';
import { Site, jsonLines, official, own, rpc, texts, until } from './harness.mjs';
import { wire } from './wire-client.mjs';

const UI = { extensions: { 'io.modelcontextprotocol/ui': { mimeTypes: ['text/html;profile=mcp-app'] } } };
const newMeta = (capabilities) => ({ 'io.modelcontextprotocol/protocolVersion': '2026-07-28', 'io.modelcontextprotocol/clientCapabilities': capabilities });

/** A server that lists these tools, and tells what it was told. */
const listing = (site, name, spec, entry = {}) => {
  fs.writeFileSync(site.file(`${name}.json`), JSON.stringify(spec));
  return own('listing', { env: { SPEC: site.file(`${name}.json`) }, ...entry });
};
const told = async (client, name) => JSON.parse(texts(await client.callTool({ name }))[0]);

describe('tasks', () => {
  test('run in front of either era, belong to their client, and fail with the truth when their process dies', async (t) => {
    const site = new Site(t);
    const RUNS = site.file('runs');
    await site.ready({ old: own('tasks', { env: { ERA: 'old', RUNS }, replay: ['slow_compute'] }), new: own('tasks', { env: { ERA: 'new', RUNS } }) });
    const prepare = (client) => client.setRequestHandler(ElicitRequestSchema, () => ({ action: 'accept', content: { name: 'Yes' } }));
    const client = await site.client({ capabilities: { elicitation: {} }, prepare });
    const { tasks } = client.experimental;
    const stranger = (await site.client()).experimental.tasks;
    const create = async (name, args) => (await client.request({ method: 'tools/call', params: { name, arguments: args, task: {} } }, CreateTaskResultSchema)).task.taskId;
    for (const server of ['old', 'new']) {
      assert.match(texts(await tasks.getTaskResult(await create(`${server}__confirm_delete`), CallToolResultSchema))[0], /accept.*Yes/);
      const id = await create(`${server}__slow_compute`, { seconds: 600 });
      await assert.rejects(stranger.cancelTask(id), { code: -32602 });
      await site.kill(server);
      assert.match(texts(await tasks.getTaskResult(id, CallToolResultSchema))[0], /SIGKILL.*may have run/);
      assert.match((await tasks.getTask(id)).statusMessage, /SIGKILL.*may have run/);
    }
    assert.deepEqual((await tasks.listTasks()).tasks.map(({ status }) => status), ['completed', 'failed', 'completed', 'failed']);
    assert.deepEqual((await stranger.listTasks()).tasks, []);
    assert.deepEqual(jsonLines(RUNS), ['confirm_delete', 'slow_compute', 'confirm_delete', 'slow_compute']);
  });

  test('can be fetched through wrap on 2026-07-28', async (t) => {
    const { command, args } = own('tasks');
    const { request } = wire(new Site(t), ['wrap', '--', command, ...args], { ERA: 'new' });
    const _meta = newMeta({ extensions: { 'io.modelcontextprotocol/tasks': {} } });
    const { taskId } = (await request('tools/call', { name: 'slow_compute', _meta })).result;
    assert.equal(taskId, 'task-1');
    assert.deepEqual(texts(await until(async () => (await request('tasks/get', { taskId, _meta })).result.result)), ['Computed.']);
    assert.equal((await request('tasks/get', { taskId: 'none', _meta })).error.code, -32602);
  });
});

test("the official example app works twice over, each copy with its own page and its own server's tool", async (t) => {
  const app = official('basic-vanillajs', '--stdio');
  const site = await new Site(t).ready({ one: app, two: app });
  const client = await site.client({ capabilities: UI });
  const pages = (await client.listTools()).tools.map((tool) => tool._meta.ui.resourceUri);
  assert.deepEqual(pages, ['ui://one.mcpvisor/get-time/mcp-app.html', 'ui://two.mcpvisor/get-time/mcp-app.html']);
  assert.deepEqual((await client.listResources()).resources.map(({ uri }) => uri), pages);
  await assert.rejects(client.callTool({ name: 'get-time' }), /apps of several servers/);
  const [page] = (await client.readResource({ uri: pages[1] })).contents;
  assert.deepEqual([page.uri, page.mimeType], [pages[1], 'text/html;profile=mcp-app']);
  assert.ok(page.text.includes('get-time'));
  assert.ok((await client.callTool({ name: 'get-time', arguments: {} })).structuredContent.time);
  const metrics = await (await fetch(site.url('/metrics'))).text();
  assert.match(metrics, /outcome="ok",server="two"} 1/);
  assert.doesNotMatch(metrics, /outcome="ok",server="one"} 1/);
});

describe('a stream', () => {
  test('that drops in a long call is resumed by the official client, and the call runs once', async (t) => {
    const site = new Site(t);
    await site.ready({ slow: own('tasks', { env: { ERA: 'old', RUNS: site.file('runs') } }) });
    const sockets = [];
    const relay = net.createServer((near) => {
      const far = net.connect(site.port, '127.0.0.1');
      sockets.push(near, far);
      near.on('error', () => {}).pipe(far).on('error', () => {}).pipe(near);
    });
    await once(relay.listen(0, '127.0.0.1'), 'listening');
    site.onEnd(() => (sockets.forEach((socket) => socket.destroy()), relay.close()));
    const client = await site.client({ transport: new StreamableHTTPClientTransport(new URL(`http://127.0.0.1:${relay.address().port}/mcp`)) });
    let cuts = 0;
    const onresumptiontoken = () => cuts++ < 2 && sockets.splice(0).forEach((socket) => socket.destroy());
    const result = await client.callTool({ name: 'slow__slow_compute', arguments: { seconds: 1.5 } }, undefined, { onresumptiontoken });
    assert.deepEqual([texts(result), jsonLines(site.file('runs'))], [['Computed.'], ['slow_compute']]);
    assert.ok(cuts > 2);
  });

  test('is resumed only by its session, and after a restart its request is told that it may have run', async (t) => {
    const site = await new Site(t).ready({ slow: own('tasks', { env: { ERA: 'old' } }) });
    const open = async () => (await site.post(rpc('initialize', { protocolVersion: '2025-11-25', capabilities: {} }))).headers.get('mcp-session-id');
    const [mine, other] = [await open(), await open()];
    const call = await site.post(rpc('tools/call', { name: 'slow__slow_compute', arguments: { seconds: 0.3 } }, 'my id'), { 'mcp-session-id': mine });
    const [first, last] = [...(await call.text()).matchAll(/^id: (.*)/gm)].map((match) => match[1]);
    const resume = (session, id) => fetch(site.url(), { headers: { accept: 'text/event-stream', 'mcp-session-id': session, 'last-event-id': id } });
    assert.match(await (await resume(mine, first)).text(), /"id":"my id".*Computed|Computed.*"id":"my id"/);
    assert.deepEqual([(await resume(mine, last)).status, (await resume(other, first)).status, (await resume(mine, 'nonsense')).status], [204, 400, 400]);
    await site.stop();
    await site.serve();
    assert.match(await (await resume(mine, first)).text(), /"id":"my id","error".*may have run/);
  });
});

test("a server is spoken to in its clients' era, and a session's own gets that client's capabilities", async (t) => {
  const site = new Site(t);
  const both = { eras: ['old', 'new'], tools: [{ name: 'tell' }] };
  await site.ready({
    first: listing(site, 'both', both),
    second: listing(site, 'both', both),
    pinned: listing(site, 'both', both, { protocolVersion: '2025-03-26' }),
    own: listing(site, 'both', both, { scope: 'session' }),
  });
  const old = await told(await site.client({ route: '/mcp/servers/first' }), 'tell');
  assert.deepEqual([old.protocolVersion, old.capabilities.extensions], ['2025-11-25', UI.extensions]);
  assert.equal((await told(await site.newClient({ route: '/mcp/servers/second' }), 'tell')).protocolVersion, '2026-07-28');
  assert.equal((await told(await site.newClient({ route: '/mcp/servers/pinned' }), 'tell')).protocolVersion, '2025-03-26');
  for (const capabilities of [{}, { experimental: { acme: { level: 2 } }, sampling: {} }]) {
    const client = await site.client({ route: '/mcp/servers/own', capabilities });
    assert.deepEqual(await told(client, 'tell'), { protocolVersion: '2025-11-25', capabilities, clientInfo: { name: 'e2e', version: '1' } });
  }
  assert.equal((await site.status('first')).restarts, 0);
});

test('a remote server that speaks both eras serves each client in its own, at the same time', async (t) => {
  // A gateway speaks both eras, and tells a session's process which one it was spoken to in.
  const remote = new Site(t);
  await remote.ready({ own: listing(remote, 'both', { eras: ['old', 'new'], tools: [{ name: 'tell' }] }, { scope: 'session' }) });
  const site = await new Site(t).ready({ far: { url: remote.url('/mcp/servers/own?session=one') } });
  const clients = [await site.newClient()];
  await told(clients[0], 'far__tell');
  clients.push(await site.client());
  for (let round = 0; round < 2; round++) {
    const spoken = await Promise.all(clients.map(async (client) => (await told(client, 'far__tell')).protocolVersion));
    assert.deepEqual(spoken, ['2026-07-28', '2025-11-25']);
  }
});

test("a server's own capabilities, methods and notifications pass at its own URL", async (t) => {
  const site = new Site(t);
  const capabilities = { tools: { listChanged: true }, experimental: { acme: { on: true } }, extensions: { 'com.acme/beam': {} }, acme: {} };
  await site.ready({ acme: listing(site, 'acme', { capabilities }), other: listing(site, 'other', {}) });
  const client = await site.client({ route: '/mcp/servers/acme' });
  const heard = [];
  client.fallbackNotificationHandler = ({ method }) => heard.push(method);
  const handshake = await site.post(rpc('initialize', { protocolVersion: '2025-06-18', capabilities: {} }), {}, '/mcp/servers/acme');
  assert.deepEqual((await handshake.json()).result.capabilities, capabilities);
  assert.deepEqual(await client.request({ method: 'acme/echo', params: { _meta: { a: 1 }, b: 2 } }, ResultSchema), { _meta: { a: 1 }, b: 2 });
  await until(async () => (await client.notification({ method: 'notifications/acme/knock' }), heard.includes('notifications/acme/knocked')));
  await site.client();
  await until(() => /capability "com.acme\/beam" of "acme" is not declared/.test(site.stderr));
});

test("the other members of a list's result pass for one server, and a merged list logs their loss", async (t) => {
  const site = new Site(t);
  const listResult = { _meta: { 'com.acme/build': 7 }, acme: [1] };
  const entry = listing(site, 'acme', { eras: ['old', 'new'], listResult });
  await site.ready({ acme: entry, other: listing(site, 'other', {}) });
  const list = async (client) => client.request({ method: 'tools/list' }, ResultSchema);
  assert.deepEqual(await list(await site.client({ route: '/mcp/servers/acme' })), { ...listResult, tools: [] });
  const { request } = wire(site, ['wrap', '--', entry.command, ...entry.args], entry.env);
  const { result } = await request('tools/list', { _meta: newMeta({}) });
  assert.deepEqual([result._meta['com.acme/build'], result.acme], [7, [1]]);
  assert.deepEqual(await list(await site.client()), { tools: [] });
  await until(() => /member "acme" in the tools\/list of "acme" is dropped/.test(site.stderr));
});

test('a server can be asked for subscriptions and completions that it does not declare', async (t) => {
  const site = new Site(t);
  await site.ready({ acme: listing(site, 'acme', { capabilities: { resources: { subscribe: false } } }) });
  const client = await site.client({ route: '/mcp/servers/acme' });
  const heard = [];
  client.fallbackNotificationHandler = ({ params }) => heard.push(params?.uri);
  await client.subscribeResource({ uri: 'acme://one' });
  await until(() => heard.includes('acme://one'));
  const { completion } = await client.complete({ ref: { type: 'ref/resource', uri: 'acme://one' }, argument: { name: 'a', value: '' } });
  assert.deepEqual(completion.values, ['one']);
});

test('an idle server is asked again for a list that has failed, and for a subscription that it has not declared', async (t) => {
  const site = new Site(t);
  const acme = listing(site, 'acme', { capabilities: { tools: {}, resources: {} }, tools: [{ name: 'tell' }] }, { idleTimeout: '1s' });
  fs.writeFileSync(`${acme.env.SPEC}.down`, '');
  await site.serve({ acme });
  const client = await site.client({ route: '/mcp/servers/acme' });
  const idle = () => until(async () => (await site.status('acme')).state === 'idle');
  await assert.rejects(client.listTools(), /my API is down/);
  await idle();
  fs.rmSync(`${acme.env.SPEC}.down`);
  assert.equal((await client.listTools()).tools.length, 1);
  await idle();
  await assert.rejects(client.subscribeResource({ uri: 'acme://other' }), /no such resource/);
});

test("wrap announces no change for a server's first list", async (t) => {
  const site = new Site(t);
  const { command, args, env } = listing(site, 'acme', { tools: [{ name: 'tell' }], listDelay: 500 });
  Object.assign(site.env, env);
  const client = await site.stdioClient(['wrap', '--', command, ...args]);
  const heard = [];
  client.fallbackNotificationHandler = ({ method }) => heard.push(method);
  assert.equal((await client.listTools()).tools.length, 1);
  await told(client, 'tell');
  assert.deepEqual(heard, []);
});

test('no output schema fails the list for either official client, and a sound one stays', async (t) => {
  const property = (schema, rest) => ({ type: 'object', properties: { a: schema }, ...rest });
  const unsound = [
    { $ref: '#/$defs/none' },
    { $ref: 'https://example.com/schema.json' },
    { type: 'text' },
    { type: 'string', required: true },
    { nullable: true },
    { enum: [] },
    { id: 'draft-4' },
    { type: 'number', minimum: 0, exclusiveMinimum: true },
    { not: { pattern: '(?i)yes' } },
  ].map((schema) => property(schema));
  const foreign = ['^a\\-b$', '(?P<year>\\d+)', '(?i)yes', '[\\w-.]+', 'a{', '^.*\\Z', 'a++', '(', '\\p{Han}'].map((pattern) => property({ type: 'string', pattern }));
  const recursive = { $defs: { Node: property({ $ref: '#/$defs/Node' }) }, $ref: '#/$defs/Node' };
  unsound.push(property({ $ref: '#/$defs/loop' }, { $defs: { loop: { $ref: '#/$defs/loop' } } }));
  unsound.push(property({ $ref: '#it' }, { $defs: { other: { $id: 'https://example.com/3', $defs: { it: { $anchor: 'it' } } } } }));
  unsound.push(property({ $ref: '#top' }, { $anchor: 'top' }), property({ $id: 'Twice' }, { $defs: { again: { $id: 'Twice' } } }));
  unsound.push(property({ $ref: './it.json' }, { $defs: { it: { $id: './it.json' } } }), property({ $ref: '' }, { $id: '#top' }));
  const sound = [
    property({ $ref: '#/$defs/a~1b%20c' }, { $defs: { 'a/b c': { type: 'string' }, unused: { $ref: '#/none' } } }),
    property({ type: 'array', items: { $ref: '#' } }),
    property({ $ref: 'item.json' }, { $id: 'https://example.com/1/root.json', $defs: { item: { $id: 'https://example.com/1/item.json' } } }),
    property({ $ref: 'https://example.com/2/item.json#it' }, { $id: 'https://example.com/2/root.json', $defs: { item: { $id: 'item.json', $defs: { default: { $anchor: 'it' } } } } }),
    property({ type: ['string', 'null'], format: 'unknown', default: { $ref: 'data' } }),
    { type: 'object', properties: { id: { type: 'string' }, pattern: { type: 'string' } } },
    ...['^[\\w.-]+@[a-z0-9\\-]{2,}$', '(?<y>\\d{4})-(?:0[1-9]|1[0-2])(?!x)', '^\\p{L}[^]*\\/\\u{1F600}', '[+-]?'].map((pattern) => property({ type: 'string', pattern })),
  ];
  const tools = (schemas) => schemas.map((outputSchema, index) => ({ name: `t${index}`, outputSchema }));
  const identified = (type) => ({ tools: tools([property({ $id: 'https://example.com/a', type })]) });
  const site = new Site(t);
  await site.ready({
    unsound: listing(site, 'unsound', { tools: tools(unsound) }),
    sound: listing(site, 'sound', { tools: tools(sound) }),
    python: listing(site, 'python', { tools: tools([...foreign, recursive]) }),
    first: listing(site, 'first', identified('string')),
    clash: listing(site, 'clash', identified('number')),
    long: listing(site, 'long', { tools: tools([property({ $id: 'x'.repeat(2049) })]) }),
  });
  const { AjvJsonSchemaValidator } = await import('@modelcontextprotocol/sdk/validation/ajv');
  [...unsound, ...foreign].forEach((schema) => assert.throws(() => new AjvJsonSchemaValidator().getValidator(schema), JSON.stringify(schema)));
  for (const [client, typed] of [[await site.client(), { type: 'object' }], [await site.newClient(), {}]]) {
    const kept = (await client.listTools()).tools.map(({ outputSchema }) => outputSchema);
    assert.deepEqual(kept, [...unsound.map(() => undefined), ...sound, ...foreign.map(() => property({ type: 'string' })), { ...recursive, ...typed }, identified('string').tools[0].outputSchema, undefined, undefined]);
  }
  await until(() => /"clash__t0" is listed without its outputSchema/.test(site.stderr));
});

test('the URL of one server waits for a list that is slow, as a direct connection does', async (t) => {
  const site = new Site(t);
  await site.serve({ slow: listing(site, 'slow', { tools: [{ name: 'late' }], listDelay: 7000 }, { lazy: true }) });
  assert.deepEqual(await (await site.bare({ route: '/mcp/servers/slow' })).tools(), ['late']);
});

test('long names fit a limit and stay callable, and doctor names them and the schemas that models refuse', async (t) => {
  const site = new Site(t);
  const long = 'list_every_open_pull_request_of_a_whole_repository';
  const tools = [{ name: long }, { name: 'either', inputSchema: { type: 'object', oneOf: [{}] } }];
  await site.ready({ github: listing(site, 'github', { tools }) });
  const names = async (client) => (await client.listTools()).tools.map(({ name }) => name);
  assert.deepEqual(await names(await site.client()), [`github__${long}`, 'github__either']);
  for (const client of [await site.client({ route: '/mcp?maxNameLength=49' }), await site.stdioClient(['proxy', '--max-name-length', '49'])]) {
    const [cut, short] = await names(client);
    assert.deepEqual([cut.length, cut.slice(0, 40), short], [49, `github__${long}`.slice(0, 40), 'github__either']);
    assert.equal((await client.callTool({ name: cut })).called, long);
  }
  assert.match((await (await site.post(rpc('ping'), {}, '/mcp?maxNameLength=5')).json()).error.message, /maxNameLength .* 16 or more/);
  const { stdout } = await site.cli('doctor', '--config', site.config);
  assert.match(stdout, /"either" has oneOf at its top/);
  assert.match(stdout, new RegExp(`github__${long}.*maxNameLength=49`));
});
