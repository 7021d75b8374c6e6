// Remote servers that answer in each way that HTTP allows, and some that it does not.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import http from 'node:http';
import https from 'node:https';
import net from 'node:net';
import path from 'node:path';
import { test } from 'node:test';
import { Site, texts, until } from './harness.mjs';

const RESULTS = {
  initialize: { protocolVersion: '2025-11-25', capabilities: { tools: {} }, serverInfo: { name: 'mock', version: '1' } },
  ping: {},
  'tools/list': { tools: [{ name: 'write' }, { name: 'read', annotations: { readOnlyHint: true } }] },
  'tools/call': { content: [{ type: 'text', text: 'done' }] },
};

async function listening(site, server) {
  await once(server.listen(0, '127.0.0.1'), 'listening');
  site.onEnd(() => server.close().closeAllConnections());
  return server.address().port;
}

/** A server that keeps each request, and lets `mock.intercept` answer first. */
async function mockServer(site, create = http.createServer) {
  const mock = { requests: [], calls: () => mock.requests.filter(({ rpc }) => rpc.method === 'tools/call') };
  mock.port = await listening(site, create(async (request, response) => {
    const rpc = JSON.parse(Buffer.concat(await request.toArray()).toString() || '{}');
    const reply = JSON.stringify({ jsonrpc: '2.0', id: rpc.id, result: RESULTS[rpc.method] });
    const seen = { method: request.method, url: request.url, headers: request.headers, rpc, reply };
    mock.requests.push(seen);
    if (mock.intercept?.(seen, response)) return;
    if (request.method !== 'POST' || rpc.method === 'server/discover') return response.writeHead(405).end();
    if (rpc.id === undefined) return response.writeHead(202).end();
    response.writeHead(200, { 'content-type': 'application/json', 'mcp-session-id': 'session-1' }).end(reply);
  }));
  mock.url = `http://127.0.0.1:${mock.port}/mcp`;
  return mock;
}

test('a remote server', async (t) => {
  const site = new Site(t);
  const mock = await mockServer(site);
  await site.ready({ it: { url: `${mock.url}?key=query-secret`, headers: { Authorization: 'Bearer header-secret' }, maxMessageSize: '64KiB', restartNotice: false } });
  const client = await site.client();
  /** Calls a tool whose first POSTs get these answers. */
  const meeting = async (tool, ...answers) => {
    const before = mock.calls().length;
    mock.intercept = (seen, response) => (seen.rpc.method === 'tools/call' || seen.headers['last-event-id']) && answers.length && (answers.shift()(response, seen) || true);
    const result = await client.callTool({ name: `it__${tool}` });
    return { said: texts(result)[0], outcome: result._meta?.['io.mcpvisor/failure'].outcome, sent: mock.calls().length - before };
  };
  const done = (sent) => ({ said: 'done', outcome: undefined, sent });
  const status = (code, body, headers) => (response) => response.writeHead(code, headers).end(body);

  await t.test('gets our headers, its session and its revision', async () => {
    assert.deepEqual(await meeting('write'), done(1));
    const { headers } = mock.calls()[0];
    assert.deepEqual([headers.authorization, headers['mcp-session-id'], headers['mcp-protocol-version'], headers.upgrade], ['Bearer header-secret', 'session-1', '2025-11-25', undefined]);
  });

  await t.test('may leave out the content type, and end lines as it likes', async () => {
    const pretty = (reply) => JSON.stringify(JSON.parse(reply), null, 1);
    for (const form of [pretty, (reply) => `data:${reply}\n\n`, (reply) => `\uFEFF: hi\r\nevent: message\r${pretty(reply).replace(/^/gm, 'data: ')}\r\n\r\n`]) {
      assert.deepEqual(await meeting('write', (response, { reply }) => response.end(form(reply))), done(1));
    }
  });

  await t.test('has its cut stream resumed, not its call repeated', async () => {
    let reply;
    const cut = (response, seen) => (reply = seen.reply) && response.write('id: 41\ndata:\n\ndata: {"half', () => response.destroy());
    const resume = (response, { headers }) => response.end(headers['last-event-id'] === '41' ? `data: ${reply}\n\n` : '');
    assert.deepEqual(await meeting('write', cut, resume), done(1));
  });

  await t.test('that has forgotten our session gets the call again, once', async () => {
    const forgotten = status(400, '{"jsonrpc":"2.0","error":{"code":-32000,"message":"Bad Request: No valid session ID provided"},"id":null}');
    assert.deepEqual(await meeting('write', forgotten), done(2));
    const twice = await meeting('write', status(404), status(404));
    assert.deepEqual([twice.outcome, twice.sent], ['not-sent', 2]);
  });

  await t.test('that refuses an argument has not forgotten our session', async () => {
    for (const code of [400, 404]) {
      const refusal = (response, { rpc }) => status(code, JSON.stringify({ jsonrpc: '2.0', id: rpc.id, error: { code: -32602, message: 'Invalid session name' } }))(response);
      const before = mock.calls().length;
      await assert.rejects(meeting('write', refusal), { code: -32602 });
      assert.equal(mock.calls().length, before + 1);
    }
  });

  await t.test('that drops its revision gets a new handshake, whose end is sent until it is taken', async () => {
    const count = (method) => mock.requests.filter(({ rpc }) => rpc.method === method).length;
    const before = [count('initialize'), count('notifications/initialized')];
    const once = { 'tools/call': status(400, '{"jsonrpc":"2.0","id":null,"error":{"code":-32022,"message":"No"}}'), 'notifications/initialized': status(429) };
    mock.intercept = ({ rpc }, response) => once[rpc.method]?.(response) && delete once[rpc.method];
    assert.deepEqual(texts(await client.callTool({ name: 'it__write' })), ['done']);
    assert.deepEqual([count('initialize'), count('notifications/initialized')], [before[0] + 1, before[1] + 2]);
  });

  await t.test('that fails a call is told apart from one that refuses it, and gives away no secret', async () => {
    const cases = [
      [status(500, 'bad token header-secret for query-secret'), 'unknown', /HTTP 500: bad token \*\*\* for \*\*\*/],
      [(response) => response.destroy(), 'unknown', /cut before it answered/],
      [status(200, '<html>'), 'unknown', /web page/],
      [status(200, `{"a":"${'x'.repeat(70_000)}"}`), 'unknown', /maxMessageSize/],
      [(response, { reply }) => response.end(`data: ${reply.replace('done', 'x'.repeat(70_000))}\n\n`), 'unknown', /maxMessageSize/],
      [status(403, 'not yours'), 'not-sent', /HTTP 403: not yours/],
    ];
    for (const [answer, outcome, pattern] of cases) {
      const met = await meeting('write', answer);
      assert.match(met.said, pattern);
      assert.deepEqual([met.outcome, met.sent], [outcome, 1]);
    }
    assert.deepEqual(await meeting('read', status(502)), done(2));
  });

  await t.test('that answers in a legacy code page loses a letter, and not its reply', async () => {
    const latin1 = (response, { reply }) => response.end(Buffer.from(reply.replace('done', 'café'), 'latin1'));
    assert.equal((await meeting('write', latin1)).said, 'caf\uFFFD');
  });

  await t.test('that redirects keeps its credentials only at its own origin', async () => {
    const other = await mockServer(site);
    assert.deepEqual(await meeting('write', status(307, '', { location: '/mcp/' })), done(2));
    assert.equal(mock.calls().at(-1).headers.authorization, 'Bearer header-secret');
    assert.deepEqual(await meeting('write', status(308, '', { location: other.url })), done(1));
    assert.doesNotMatch(JSON.stringify(other.calls()[0]), /secret|session-1/);
  });

  await t.test('that says 401 is left alone until a restart', async () => {
    assert.equal((await meeting('write', status(401))).outcome, 'not-sent');
    assert.deepEqual([(await site.status('it')).state, (await meeting('write')).sent], ['needs-auth', 0]);
    assert.equal((await site.cli('restart', 'it')).code, 0);
  });

  await t.test('that wants a long pause fails calls at once', async () => {
    const met = await meeting('write', status(429, '', { 'retry-after': new Date(Date.now() + 600_000).toUTCString() }));
    assert.match(met.said, /left alone for another 10 min.*not sent/);
    assert.equal((await meeting('write')).sent, 0);
    await site.cli('restart', 'it');
    assert.deepEqual(await meeting('write'), done(1));
  });
});

test('a session is deleted on close, and a type that is wrong still works', async (t) => {
  const site = new Site(t);
  const [json, sse] = [await site.remote('official-old', 'json'), await site.remote('official-old', 'sse')];
  await site.ready({ json: { type: 'sse', url: json.url }, sse: { type: 'http', url: sse.url } });
  for (const name of ['json', 'sse']) assert.equal((await (await site.bare()).call(`${name}__echo`, { message: 'hi' })).text, 'hi');
  await site.stop('SIGTERM');
  await until(() => json.stdoutText.includes('deleted'));
});

test('proxies and a private authority work, and loopback goes direct', async (t) => {
  const site = new Site(t);
  const keytool = (...args) =>
    execFileSync(process.env.JAVA_HOME ? path.join(process.env.JAVA_HOME, 'bin/keytool') : 'keytool',
      [...args, '-keystore', site.file('tls.p12'), '-storepass', 'secret', '-alias', 'tls'], { stdio: 'pipe' });
  keytool('-genkeypair', '-keyalg', 'EC', '-dname', 'CN=remote.test', '-ext', 'SAN=dns:remote.test,ip:127.0.0.1');
  fs.writeFileSync(site.file('ca.pem'), keytool('-exportcert', '-rfc'));
  const secure = await mockServer(site, (handler) => https.createServer({ pfx: fs.readFileSync(site.file('tls.p12')), passphrase: 'secret' }, handler));
  const tunnels = [];
  const proxy = await mockServer(site, (handler) =>
    http.createServer(handler).on('connect', (request, socket) => {
      tunnels.push(`${request.url} ${request.headers['proxy-authorization']}`);
      socket.write('HTTP/1.1 200 OK\r\n\r\n');
      socket.on('error', () => {}).pipe(net.connect(secure.port, '127.0.0.1').on('error', () => {})).pipe(socket);
    }),
  );
  const proxyUrl = `http://me:pass@127.0.0.1:${proxy.port}`;
  Object.assign(site.env, { http_proxy: proxyUrl, https_proxy: proxyUrl, no_proxy: '', NO_PROXY: '' });
  await site.ready({
    plain: { url: 'http://remote.test/mcp' },
    tunnelled: { url: 'https://remote.test/mcp', caFile: site.file('ca.pem') },
    direct: { url: `https://127.0.0.1:${secure.port}/mcp`, caFile: site.file('ca.pem') },
    untrusted: { url: `https://127.0.0.1:${secure.port}/mcp`, optional: true },
  });
  assert.deepEqual([...new Set(tunnels)], [`remote.test:443 Basic ${btoa('me:pass')}`]);
  assert.equal(proxy.requests[0].url, 'http://remote.test/mcp');
  assert.ok(secure.requests.every(({ headers }) => !headers['proxy-authorization']));
  assert.match((await until(async () => (await site.status('untrusted')).lastFailure)).summary, /TLS with .* failed.*"caFile"/);
});
