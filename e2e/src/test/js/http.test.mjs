// What the endpoint does with each kind of request, good and bad.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import http from 'node:http';
import net from 'node:net';
import { test } from 'node:test';
import { ToolListChangedNotificationSchema } from '@modelcontextprotocol/sdk/types.js';
import { Site, own, rpc, texts, until } from './harness.mjs';

const call = (name, args, id) => rpc('tools/call', { name, arguments: args }, id);

test('the endpoint', async (t) => {
  const site = new Site(t);
  const oddTools = JSON.stringify([{ name: 'a.b' }, { name: 'bad', description: 7 }]);
  await site.ready(
    { alpha: own('stage', { env: { EXTRA_TOOLS: oddTools }, maxMessageSize: '1MiB' }), off: own('stage', { disabled: true }) },
    { mcpvisor: { maxMessageSize: '1MiB' } },
  );
  const statusOf = (options) =>
    new Promise((resolve) => http.get(site.url('/health/live'), options, (response) => resolve(response.resume().statusCode)));

  await t.test('speaks the revision that the client asks for, or its latest with a handshake', async () => {
    for (const asked of ['2025-03-26', '2025-06-18', '2025-11-25', '1999-01-01']) {
      const { result } = await (await site.post(rpc('initialize', { protocolVersion: asked }))).json();
      assert.equal(result.protocolVersion, asked === '1999-01-01' ? '2025-11-25' : asked);
    }
    assert.equal((await site.post(rpc('ping'), { 'mcp-protocol-version': '1999-01-01' })).status, 400);
  });

  await t.test('passes a request on byte for byte, but for its id, its name and line breaks', async () => {
    const body = (id, name) => `{"x":null, "id":${id},"jsonrpc":"2.0",\r\n"method":"tools/call","params":{"name":"${name}","arguments":{"n":1.50e+2,"s":"\\u00e9"}}}`;
    const reply = await (await site.post(body('9007199254740993', 'alpha__raw'))).text();
    assert.match(reply, /"id":9007199254740993,/);
    const [seen] = texts(JSON.parse(reply).result);
    assert.equal(seen, body(JSON.parse(seen).id, 'raw').replace('\r\n', '  '));
  });

  await t.test('routes changed names and those of 1MCP, and skips a malformed tool', async () => {
    const client = await site.client();
    const names = (await client.listTools()).tools.map((tool) => tool.name);
    assert.ok(!names.includes('alpha__bad'));
    for (const name of [names.find((n) => /^alpha__a_b_[0-9a-f]{8}$/.test(n)), 'alpha_1mcp_a.b']) {
      assert.deepEqual(texts(await client.callTool({ name })), ['a.b']);
    }
  });

  await t.test('names the cause and the cure of a bad request', async () => {
    const cases = [
      ['{"jsonrpc":', 400, -32700, /not valid JSON/],
      ['', 400, -32700, /no value/],
      ['[]', 400, -32600, /batch/],
      ['{"id":1,"method":"ping"}', 400, -32600, /"jsonrpc"/],
      ['{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"alpha__echo","name":"alpha__big"}}', 400, -32600, /"name" appears twice/],
      [`{"a":${'['.repeat(500)}${']'.repeat(500)}}`, 400, -32600, /maxNesting/],
      [call('alpha__echo', { message: 'x'.repeat(1 << 20) }), 413, -32600, /1 MiB \(the setting maxMessageSize\)/],
      [rpc('no/such'), 200, -32601, /Method not found/],
      [rpc('tools/call', {}), 200, -32602, /needs a "name"/],
      [call('alpha__ehco'), 200, -32602, /Unknown tool "alpha__ehco". Did you mean "alpha__echo"\?/],
      [call('echo'), 200, -32602, /Did you mean "alpha__echo"\?/],
      [call('off__echo'), 200, -32602, /"off" is disabled/],
    ];
    for (const [body, status, code, message] of cases) {
      const response = await site.post(body);
      const { error } = await response.json();
      assert.deepEqual([response.status, error.code], [status, code], error.message);
      assert.match(error.message, message);
    }
  });

  await t.test('fails a call whose reply is too large, and goes on', async () => {
    const client = await site.client();
    const result = await client.callTool({ name: 'alpha__big', arguments: { bytes: 1 << 20 } });
    assert.match(texts(result)[0], /reply is larger than 1 MiB \(the setting maxMessageSize\)/);
    assert.equal(texts(await client.callTool({ name: 'alpha__big', arguments: { bytes: 1e6 } }))[0].length, 1e6);
    assert.equal((await site.status('alpha')).restarts, 0);
  });

  await t.test('answers a batch with a batch', async () => {
    const batch = [call('alpha__echo', { message: 'a' }, 'one'), { jsonrpc: '2.0', method: 'notifications/initialized' }, rpc('ping', {}, 2)];
    const replies = await (await site.post(batch)).json();
    assert.deepEqual(replies.map((reply) => reply.id).sort(), [2, 'one']);
  });

  await t.test('answers pipelined requests in their order', async () => {
    const request = (body, last) => `POST /mcp HTTP/1.1\r\nHost: localhost\r\n${last ? 'Connection: close\r\n' : ''}Content-Length: ${body.length}\r\n\r\n${body}`;
    const bodies = [call('alpha__echo', {}, 1), rpc('ping', {}, 2), call('alpha__echo', {}, 3)];
    const socket = net.connect(site.port, '127.0.0.1');
    socket.write(bodies.map((body, index) => request(JSON.stringify(body), index === 2)).join(''));
    assert.deepEqual(Buffer.concat(await socket.toArray()).toString().match(/"id":\d/g), ['"id":1', '"id":2', '"id":3']);
  });

  await t.test('turns a slow call into a stream with comments, if the client takes streams', async () => {
    const [streamed, ...plain] = ['application/json, text/event-stream', 'application/json', '*/*'].map((accept, index) =>
      site.post(call('alpha__hold', { file: site.file(`held-${index}`) }), { accept }),
    );
    const response = await streamed;
    assert.equal(response.headers.get('content-type'), 'text/event-stream');
    const events = response.body.pipeThrough(new TextDecoderStream()).getReader();
    assert.match((await events.read()).value, /^:/);
    [0, 1, 2].forEach((index) => fs.rmSync(site.file(`held-${index}`)));
    assert.match((await events.read()).value, /^event: message\ndata: .*released/);
    for (const pending of plain) assert.deepEqual(texts((await (await pending).json()).result), ['released']);
  });

  await t.test('ends the POST of a cancelled call with no reply', async () => {
    const client = await site.bare();
    const file = site.file('cancelled');
    const pending = site.post(call('alpha__hold', { file }, 'c'), client.headers);
    await until(() => fs.existsSync(file));
    await client.notify('notifications/cancelled', { requestId: 'c' });
    assert.equal(await (await pending).text(), '');
    fs.rmSync(file);
  });

  await t.test('tells clients when the tools have changed', async () => {
    let changes = 0;
    const prepare = (client) => client.setNotificationHandler(ToolListChangedNotificationSchema, () => changes++);
    const client = await site.client({ prepare });
    await client.callTool({ name: 'alpha__grow', arguments: { name: 'fresh' } });
    await until(() => changes === 1);
    assert.ok((await client.listTools()).tools.some((tool) => tool.name === 'alpha__fresh'));
  });

  await t.test('refuses a session that was deleted or is not its own', async () => {
    const client = await site.bare();
    await client.close();
    assert.equal((await site.post(rpc('ping'), client.headers)).status, 404);
    assert.equal((await site.post(rpc('ping'), { 'mcp-session-id': 'made-up' })).status, 404);
  });

  await t.test('refuses a foreign Host or Origin, and a local page that does not ask first', async () => {
    for (const host of ['pages.example', 'localhost.pages.example:80', '127.0.0.1.pages.example']) {
      assert.equal(await statusOf({ headers: { host } }), 403);
      assert.equal(await statusOf({ headers: { origin: `http://${host}` } }), 403);
    }
    assert.equal(await statusOf({ headers: { origin: 'null' } }), 403);
    assert.equal(await statusOf({ headers: { host: '[::1]:1', origin: 'http://localhost:6274' } }), 200);
    assert.equal((await site.post(rpc('ping'), { origin: 'http://localhost:1', 'content-type': 'text/plain' })).status, 415);
  });

  await t.test('keeps the control API for the owner of the token', async () => {
    assert.equal((await fetch(site.url('/control/status'))).status, 401);
    assert.equal((await site.post('', { authorization: 'Bearer guess' }, '/control/restart?server=alpha')).status, 401);
    assert.equal(fs.statSync(`${site.home}/gateway.json`).mode & 0o777, 0o600);
  });
});
