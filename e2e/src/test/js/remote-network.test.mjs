// What lies between mcpvisor and a remote server: names, addresses, balancers, proxies, and networks that fail in silence.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import fs from 'node:fs';
import http from 'node:http';
import https from 'node:https';
import net from 'node:net';
import { test } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';
// The mocks run in this process, so they would miss probes if the harness loaded the client while the gateway runs.
import '@modelcontextprotocol/sdk/client/index.js';
import '@modelcontextprotocol/sdk/client/streamableHttp.js';
import { needs, Site, until } from './harness.mjs';

const RESULTS = {
  initialize: { protocolVersion: '2025-11-25', capabilities: { tools: {} }, serverInfo: { name: 'mock', version: '1' } },
  ping: {},
  'tools/list': { tools: [{ name: 'write' }, { name: 'read', annotations: { readOnlyHint: true } }] },
  'tools/call': { content: [{ type: 'text', text: 'done' }] },
};

async function listening(site, server, host = '127.0.0.1') {
  const sockets = [];
  await once(server.on('connection', (socket) => sockets.push(socket.on('error', () => {}))).listen(0, host), 'listening');
  site.onEnd(() => server.close() && sockets.forEach((socket) => socket.destroy()));
  return server.address().port;
}

/** A server that keeps each request, and lets `mock.intercept` answer first. */
async function mockServer(site, { host, tls } = {}) {
  const mock = { requests: [], count: (method) => mock.requests.filter(({ rpc }) => rpc.method === method).length };
  const handle = async (request, response) => {
    const rpc = JSON.parse(Buffer.concat(await request.toArray()).toString() || '{}');
    const reply = JSON.stringify({ jsonrpc: '2.0', id: rpc.id, result: RESULTS[rpc.method] });
    const seen = { method: request.method, headers: request.headers, socket: request.socket, rpc, reply };
    mock.requests.push(seen);
    if (await mock.intercept?.(seen, response)) return;
    if (request.method !== 'POST' || rpc.method === 'server/discover') return response.writeHead(405).end();
    response.writeHead(rpc.id === undefined ? 202 : 200).end(rpc.id === undefined ? '' : reply);
  };
  mock.server = tls ? https.createServer(tls, handle) : http.createServer(handle);
  mock.port = await listening(site, mock.server, host);
  mock.url = `http://127.0.0.1:${mock.port}/mcp`;
  return mock;
}

function join(near, port) {
  const far = net.connect(port, '127.0.0.1').on('error', () => {});
  near.pipe(far).pipe(near).on('close', () => far.destroy());
  return far;
}

/** A server behind a tunnel. After `drop`, the open connections carry nothing, and nobody is told. */
async function tunnelledServer(site) {
  const mock = await mockServer(site);
  const open = new Map();
  const port = await listening(site, net.createServer((near) => open.set(near.on('close', () => open.delete(near)), join(near, mock.port))));
  mock.url = `http://127.0.0.1:${port}/mcp`;
  mock.connections = () => open.size;
  mock.drop = () => open.forEach((far, near) => [near, far].forEach((socket) => socket.unpipe().resume()));
  return mock;
}

async function caller(site) {
  const client = await site.client();
  return async (name) => {
    const result = await client.callTool({ name });
    return result._meta?.['io.mcpvisor/failure']?.outcome ?? result.content[0].text;
  };
}

test('a network that drops connections in silence', { concurrency: true }, async (t) => {
  const site = new Site(t);
  const mocks = {};
  for (const name of ['running', 'pooled', 'safe', 'resumed', 'legacy', 'slow', 'blocked', 'balanced', 'workers', 'session']) mocks[name] = await tunnelledServer(site);
  const streams = [];
  mocks.legacy.intercept = ({ method, rpc, reply }, response) => {
    if (method === 'GET') return streams.push(response) && (response.write('event: endpoint\ndata: /messages\n\n') || true);
    if (rpc.method in RESULTS && rpc.params?.name !== 'write') streams.at(-1).write(`data: ${reply}\n\n`);
    if (rpc.method === 'server/discover') streams.at(-1).write(`data: {"jsonrpc":"2.0","id":${rpc.id},"error":{"code":-32601,"message":"No"}}\n\n`);
    return response.writeHead(202).end();
  };
  mocks.session.intercept = ({ rpc }, response) => {
    response.setHeader('mcp-session-id', 'one');
    return rpc.params?.name === 'write';
  };
  // Probes find no fault here, since they get through on new connections.
  const quick = { probeInterval: '1500ms', probeTimeout: '1s' };
  await site.ready(Object.fromEntries(Object.entries(mocks).map(([name, { url }]) => [name, { url, ...quick, ...(name === 'legacy' && { type: 'sse' }) }])));
  const call = await caller(site);
  const onFirstCall = (mock, answer) => (mock.intercept = (seen, response) => seen.rpc.method === 'tools/call' && mock.count('tools/call') === 1 && (answer(seen, response) || true));
  const dropDuringCall = async (mock) => {
    await until(() => mock.count('tools/call') === 1 && mock.connections() >= (mock === mocks.legacy ? 2 : 3));
    await sleep(300);
    mock.drop();
  };

  await Promise.all([
    t.test('ends a running call as unknown, shows in the status, and keeps the session', async () => {
      onFirstCall(mocks.running, () => {});
      const result = (await site.client()).callTool({ name: 'running__write' });
      await dropDuringCall(mocks.running);
      assert.match((await result).content[0].text, /network dropped.*may have run.*checks whether the server is still there/);
      assert.match((await site.status('running')).lastFailure.summary, /network dropped/);
      assert.equal(await call('running__write'), 'done');
      assert.deepEqual([mocks.running.count('tools/call'), mocks.running.count('initialize')], [2, 1]);
    }),
    t.test('does not get a later call on an idle connection', async () => {
      assert.equal(await call('pooled__write'), 'done');
      mocks.pooled.drop();
      await sleep(1100);
      assert.equal(await call('pooled__write'), 'done');
    }),
    t.test('has a read-only call replayed', async () => {
      onFirstCall(mocks.safe, () => {});
      const outcome = call('safe__read');
      await dropDuringCall(mocks.safe);
      assert.equal(await outcome, 'done');
    }),
    t.test('has a stream with event ids resumed', async () => {
      mocks.resumed.intercept = ({ rpc, headers }, response) => {
        if (rpc.method === 'tools/call') return response.write('id: 1\ndata:\n\n') || true;
        return headers['last-event-id'] && response.end(`data: ${mocks.resumed.requests.find((seen) => seen.rpc.method === 'tools/call').reply}\n\n`);
      };
      const outcome = call('resumed__write');
      await dropDuringCall(mocks.resumed);
      assert.deepEqual([await outcome, mocks.resumed.count('tools/call')], ['done', 1]);
    }),
    t.test('ends a call whose reply would come on the stream of HTTP with SSE', async () => {
      const outcome = call('legacy__write');
      await dropDuringCall(mocks.legacy);
      assert.deepEqual([await outcome, await call('legacy__read')], ['unknown', 'done']);
    }),
    t.test('ends a call on an idle connection that was dropped a moment before', async () => {
      assert.equal(await call('session__read'), 'done');
      await until(() => mocks.session.connections() >= 2);
      mocks.session.drop();
      assert.equal(await call('session__write'), 'unknown');
    }),
    t.test('does not end a call that blocks one of several workers on a port', async () => {
      // The blocked worker has taken the call's connection and the spare one, which is the oldest that carries no POST.
      const sockets = [];
      const isSpare = (socket) => socket === sockets.find((other) => !mocks.workers.requests.some((seen) => seen.socket === other && seen.method === 'POST'));
      const busy = until(async () => /a call blocks the worker/.test((await site.status('workers')).lastFailure?.summary)).then(() => sleep(1500));
      mocks.workers.server.on('connection', (socket) => sockets.push(socket));
      mocks.workers.intercept = ({ rpc, socket }) => (rpc.method === 'tools/call' || isSpare(socket)) && busy;
      assert.equal(await call('workers__write'), 'done');
    }),
    t.test('is not blamed for a long silent call', async () => {
      mocks.slow.intercept = ({ rpc }) => rpc.method === 'tools/call' && sleep(6000);
      assert.equal(await call('slow__write'), 'done');
      assert.ok(mocks.slow.requests.some(({ method }) => method === 'OPTIONS'));
      assert.ok(!(await site.status('slow')).lastFailure);
    }),
    t.test('is not blamed for a server that answers nothing during a call', async () => {
      let busy;
      mocks.blocked.intercept = ({ rpc }) => (busy ??= rpc.method === 'tools/call' ? sleep(6000) : undefined);
      assert.equal(await call('blocked__write'), 'done');
      assert.doesNotMatch(site.stderr, /blocked.*network dropped/);
    }),
    t.test('is not blamed if a balancer passes every third request to a backend that is busy with the call', async () => {
      let busy;
      let turn = 0;
      mocks.balanced.intercept = ({ method, rpc }) => (rpc.method === 'tools/call' ? (busy = sleep(7000)) : method === 'OPTIONS' && turn++ % 3 === 0 && busy);
      assert.equal(await call('balanced__write'), 'done');
    }),
  ]);
});

test('a remote server is reached', async (t) => {
  const site = new Site(t);
  const [plain, balanced] = [await mockServer(site), await mockServer(site)];
  await site.ready({ it: { url: plain.url.replace('127.0.0.1', 'me:pass@docs_server.localhost') }, a: { url: balanced.url }, b: { url: balanced.url } });
  const call = await caller(site);

  await t.test('by a name with an underscore', async () => {
    assert.equal(await call('it__write'), 'done');
    const { host, authorization } = plain.requests.at(-1).headers;
    assert.deepEqual([host, authorization], [`docs_server.localhost:${plain.port}`, `Basic ${btoa('me:pass')}`]);
  });

  await t.test('with its own cookies, and no other server\'s', async () => {
    balanced.intercept = ({ rpc }, response) => void (rpc.params?.name === 'write' && response.setHeader('set-cookie', ['route=7; Path=/; Max-Age=60', 'other=1']));
    const cookieOf = async (tool) => (await call(tool)) && balanced.requests.findLast(({ rpc }) => rpc.method === 'tools/call').headers.cookie;
    assert.deepEqual([await cookieOf('a__write'), await cookieOf('a__read'), await cookieOf('b__read')], [undefined, 'route=7; other=1', undefined]);
  });

  await t.test('on a new connection if it has closed the idle one', async () => {
    for (let i = 0; i < 3; i++) {
      assert.equal(await call('it__write'), 'done');
      const { socket } = plain.requests.findLast(({ rpc }) => rpc.method === 'tools/call');
      await once(socket.destroy(), 'close');
    }
  });

  await t.test('and a cancelled call closes its connection', async () => {
    const cancel = new AbortController();
    const closed = new Promise((resolve) => (plain.intercept = ({ rpc, socket }) => rpc.method === 'tools/call' && socket.on('close', resolve) && !cancel.abort()));
    await assert.rejects((await site.client()).callTool({ name: 'it__write' }, undefined, { signal: cancel.signal }));
    await closed;
  });

  await t.test('and an odd response ends its call at once', async () => {
    const notice = '{"jsonrpc":"2.0","method":"notifications/message","params":{"level":"info","data":"}"}}';
    const cases = {
      'JSON that is left open': [(response, reply) => response.write(reply), 'done'],
      'one message a line': [(response, reply) => response.write(`${notice}\n${reply}\n`), 'done'],
      'the wrong content type': [(response, reply) => response.writeHead(200, { 'content-type': 'text/event-stream' }).end(reply), 'done'],
      'a repeated length': [(response, reply) => response.socket.end(`HTTP/1.1 200 OK\r\n${`content-length: ${reply.length}\r\n`.repeat(2)}connection: close\r\n\r\n${reply}`), 'done'],
      'an interim response': [(response, reply) => response.writeProcessing() ?? response.end(reply), 'done'],
      '202 with the reply': [(response, reply) => response.writeHead(202).end(reply), 'done'],
      '202, with no stream for a reply': [(response) => response.writeHead(202).end(), 'unknown'],
      '204': [(response) => response.writeHead(204).end(), 'unknown'],
      'an empty body': [(response) => response.end(), 'unknown'],
      'a stream with no reply': [(response) => response.end(`data: ${notice}\n\n`), 'unknown'],
      'JSON that is no message, left open': [(response) => response.write('{"ok":true}'), 'unknown'],
      'an error that is left open': [(response) => response.writeHead(500).write('broken'), 'unknown'],
      'no HTTP': [(response) => response.socket.write('hello\r\n\r\n'), 'unknown'],
    };
    for (const [name, [answer, expected]] of Object.entries(cases)) {
      const before = plain.count('tools/call');
      plain.intercept = ({ rpc, reply }, response) => rpc.method === 'tools/call' && (answer(response, reply) || true);
      assert.deepEqual([await call('it__write'), plain.count('tools/call') - before], [expected, 1], name);
    }
  });
});

test('localhost reaches a server that listens on ::1 alone', async (t) => {
  const site = new Site(t);
  const mock = await mockServer(site, { host: '::1' }).catch(() => t.diagnostic('this machine has no IPv6'));
  if (mock) await site.ready({ name: { url: `http://localhost:${mock.port}/mcp` }, address: { url: `http://[::1]:${mock.port}/mcp` } });
});

test('SOCKS, a proxy with TLS, and the system\'s authorities work', async (t) => {
  if (!needs(t, 'openssl')) return;
  const site = new Site(t);
  const made = await site.shell(`openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test -keyout key -out crt \
    -addext subjectAltName=DNS:docs_server.test,DNS:docs.test,IP:127.0.0.1 && mkdir certs && cp crt certs/$(openssl x509 -hash -noout -in crt).0`);
  assert.equal(made.code, 0, made.stderr);
  const tls = { key: fs.readFileSync(site.file('key')), cert: fs.readFileSync(site.file('crt')) };
  const [plain, secure] = [await mockServer(site), await mockServer(site, { tls })];
  const asked = new Set();
  const socks = await listening(site, net.createServer(async (socket) => {
    const exchange = async (...answer) => {
      const [question] = await once(socket, 'data');
      socket.write(Buffer.from(answer));
      return question;
    };
    await exchange(5, 2);
    asked.add(`${await exchange(1, 0)}`);
    const request = await exchange(5, 0, 0, 1, 0, 0, 0, 0, 0, 0);
    asked.add(`${request.subarray(5, -2)}:${request.readUInt16BE(request.length - 2)}`);
    join(socket, plain.port);
  }));
  const proxy = await listening(site, https.createServer({ ...tls, maxVersion: 'TLSv1.2' }).on('connect', (_, socket) => {
    socket.on('error', () => {}).write('HTTP/1.1 200 OK\r\n\r\n');
    join(socket, secure.port);
  }));
  Object.assign(site.env, {
    all_proxy: `socks5h://me:p%40ss@127.0.0.1:${socks}`, https_proxy: `https://127.0.0.1:${proxy}`, SSL_CERT_DIR: site.file('certs'),
    http_proxy: '', HTTP_PROXY: '', no_proxy: '', NO_PROXY: '',
  });
  const demanding = await mockServer(site, { tls: { ...tls, requestCert: true, rejectUnauthorized: true } });
  await site.ready({
    demanding: { url: `https://127.0.0.1:${demanding.port}/mcp`, optional: true },
    socks: { url: 'http://docs_server.test:8080/mcp' },
    strict: { url: 'https://docs.test/mcp' },
    underscore: { url: 'https://docs_server.test/mcp' },
    wrong: { url: 'https://other.test/mcp', optional: true },
    wrongUnderscore: { url: 'https://other_server.test/mcp', optional: true },
  });
  assert.deepEqual([...asked], ['\x01\x02me\x04p@ss', 'docs_server.test:8080']);
  for (const name of ['wrong', 'wrongUnderscore']) assert.match((await until(async () => (await site.status(name)).lastFailure)).summary, /TLS with .* failed.*other/);
  assert.deepEqual([...new Set(secure.requests.map(({ socket }) => socket.servername))].sort(), ['docs.test', 'docs_server.test']);
  assert.match((await until(async () => (await site.status('demanding')).lastFailure)).summary, /TLS with .* failed.*certificate_required/);

  const cancel = new AbortController();
  const closed = new Promise((resolve) => (secure.intercept = ({ rpc, socket }) => rpc.method === 'tools/call' && socket.on('close', resolve) && !cancel.abort()));
  await assert.rejects((await site.client()).callTool({ name: 'strict__write' }, undefined, { signal: cancel.signal }));
  await closed;
});
