// Who may reach what: tokens, hosts, TLS, the audit log, and requests that never end.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import fs from 'node:fs';
import http from 'node:http';
import net from 'node:net';
import path from 'node:path';
import { test } from 'node:test';
import { pathToFileURL } from 'node:url';
import { ListRootsRequestSchema } from '@modelcontextprotocol/sdk/types.js';
import { StreamableHTTPClientTransport } from '@modelcontextprotocol/sdk/client/streamableHttp.js';
import { Site, assertSays, jsonLines, needs, own, rpc, runs, texts, until } from './harness.mjs';

const statusWith = (site, headers, method = 'GET', route = '/health/live') =>
  new Promise((resolve) => http.request(site.url(route), { method, headers, agent: false }, (response) => resolve(response.resume())).end());

test('a token reaches what it covers, in its own sessions, until it is revoked', async (t) => {
  const site = new Site(t);
  const [ann, bob] = [await site.token('ann', '--servers', 'a', '--tags', 'WEB'), await site.token('bob', '--servers', 'hidden')];
  assert.ok(!fs.readFileSync(path.join(site.home, 'tokens.json'), 'utf8').includes(ann.authorization.slice(-20)));
  assertSays(await site.cli('token', 'create', 'ann'), 2, /already/);
  assertSays(await site.cli('token', 'create', 'eve', '--servers', ''), 2, /names nothing/);
  const servers = {
    a: own('stage', { env: { NAME: 'a', BROKEN_WHILE: site.file('broken') } }),
    web: own('stage', { tags: ['web'], scope: 'session' }),
    hidden: own('stage', { env: { NAME: 'hidden' }, tags: ['other'] }),
  };
  site.env.MCPVISOR_TOKEN = ann.authorization.slice('Bearer '.length);
  await site.ready(servers, { mcpvisor: { requireAuth: true, builtInTools: true } });
  const get = (route, headers) => fetch(site.url(route), { headers });

  await t.test('a stranger learns only whether the gateway is well', async () => {
    for (const route of ['/mcp', '/sse', '/mcp/servers/a', '/metrics', '/health/mcp/a', '/dashboard/servers', '/control/status']) {
      assert.deepEqual([route, (await get(route)).status, (await get(route, { authorization: 'Bearer mcpv_0' })).status], [route, 401, 401]);
    }
    assert.match((await site.post(rpc('tools/list'))).headers.get('www-authenticate'), /^Bearer/);
    assert.deepEqual(await (await get('/health')).json(), { status: 'ready', servers: [] });
    assert.equal((await get('/control/status', ann)).status, 401);
  });

  const client = await site.bare({ headers: ann });
  await t.test('what it does not cover is neither listed nor called, by any road', async () => {
    const seen = await Promise.all([
      ...['tools/list', 'prompts/list', 'resources/list', 'resources/templates/list'].map(async (method) => (await client.request(method)).raw),
      ...['/health', '/metrics', '/dashboard/servers', '/mcp/servers/hiden'].map(async (route) => (await get(route, ann)).text()),
      site.post(rpc('tools/list'), ann, '/mcp?tags=other').then((response) => response.text()),
      client.call('mcpvisor__status').then(({ said }) => said),
    ]);
    assert.deepEqual(seen.filter((text) => /hidden/.test(text)), []);
    assert.match(seen[0], /a__echo.*web__echo/);
    for (const name of ['hidden__echo', 'hidden_1mcp_echo']) assert.match((await client.call(name)).said, /Unknown tool/);
    assert.doesNotMatch((await client.request('resources/read', { uri: 'mcpvisor://hidden/hidden://notes' })).raw, /hidden has/);
    assert.equal((await client.call('mcpvisor__restart', { server: 'hidden' })).ok, false);
    for (const route of ['/mcp/servers/hidden', '/sse/servers/hidden', '/dashboard/tools?server=hidden']) assert.equal((await get(route, ann)).status, 404);
    assert.doesNotMatch((await client.call('a__env')).text + (await client.call('a__raw')).text, /mcpv_/);
  });

  await t.test("a session is its caller's alone", async () => {
    const stolen = { ...bob, 'mcp-session-id': client.headers['mcp-session-id'] };
    assert.equal((await site.post(rpc('ping'), stolen)).status, 404);
    assert.equal((await fetch(site.url(), { method: 'DELETE', headers: stolen })).status, 404);
    const old = await site.bare({ route: '/sse', sse: true, headers: ann });
    assert.equal((await fetch(old.url, { method: 'POST', headers: bob, body: JSON.stringify(rpc('ping')) })).status, 404);
    const cat = await site.token('cat');
    const pidFor = async (headers) => (await (await site.post(rpc('tools/call', { name: 'web__who' }), headers, '/mcp?session=x')).json()).result.content[0].text;
    assert.notEqual(await pidFor(ann), await pidFor(cat));
  });

  await t.test('a cause comes without stderr', async () => {
    fs.writeFileSync(site.file('broken'), '');
    await site.kill('a');
    await until(async () => (await site.status('a')).lastFailure?.exitCode === 7);
    const said = (await client.call('a__echo')).said + (await client.call('mcpvisor__status')).said;
    assert.match(said, /exited with code 7/);
    assert.doesNotMatch(said, /was refused/);
    assert.match((await site.cli('run', 'a/echo')).stderr, /was refused/);
  });

  await t.test('the proxy takes it from a variable', async () => {
    assert.doesNotMatch(JSON.stringify(await (await site.stdioClient(['proxy', '--url', site.url()])).listTools()), /hidden/);
  });

  await t.test('revoking ends its calls and its processes, and nobody else notices', async () => {
    const { pid } = JSON.parse((await client.call('web__who')).text);
    const held = client.call('web__hold', { file: site.file('held') }, { timeoutMs: 60_000 });
    await until(() => fs.existsSync(site.file('held')));
    assert.equal((await site.cli('token', 'revoke', 'ann')).code, 0);
    assert.equal((await site.post(rpc('ping'), ann)).status, 401);
    assert.doesNotMatch((await held).said, /no answer|released/);
    await until(() => !runs(pid));
    assert.ok((await (await site.bare({ headers: bob })).call('hidden__echo', { message: 'private words' })).ok);
    assert.match((await site.cli('token', 'list')).stdout, /^TOKEN.*\nbob +hidden .*\ncat +all .*\n$/);
  });

  const audit = await until(() => ((lines) => lines.at(-1)?.client === 'bob' && lines)(jsonLines(path.join(site.home, 'logs/audit.jsonl'))));
  const entries = audit.map(({ client: who, server, tool, outcome }) => `${who} ${server} ${tool} ${outcome}`);
  for (const entry of ['ann null hidden__echo not-sent', 'ann a env ok', 'ann a echo not-sent', 'ann web hold cancelled', 'bob hidden echo ok']) assert.ok(entries.includes(entry), `${entry} in ${entries}`);
  assert.doesNotMatch(JSON.stringify(audit), /private words/);

  fs.writeFileSync(path.join(site.home, 'tokens.json'), '{"format": 1, "tokens": [{');
  assert.equal((await site.post(rpc('ping'), bob)).status, 401);
});

test('a token names only allowed folders, has a rate of its own, and loses a server with its tag', async (t) => {
  const site = new Site(t);
  for (const folder of ['team/app', 'team-other', 'private']) fs.mkdirSync(site.file(folder), { recursive: true });
  fs.symlinkSync(site.file('private'), site.file('team/link'));
  const [ann, slow] = [await site.token('ann', '--tags', 'x'), await site.token('slow', '--rate-limit', '2')];
  const servers = (tags) => ({ code: own('stage', { scope: 'workspace', tags: ['x'] }), mine: own('stage', { scope: 'session', tags }) });
  const rest = { mcpvisor: { workspaces: ['team'], auditArguments: true } };
  await site.ready(servers(['x']), rest);
  const cwdFor = async (folder, headers) => (await (await site.bare({ route: `/mcp?workspace=${site.dir}/${folder}`, headers })).call('code__who')).text;
  assert.equal(JSON.parse(await cwdFor('team/app', ann)).cwd, site.file('team/app'));
  for (const folder of ['private', 'team/link', 'team/../private', 'team-other']) assert.match(await cwdFor(folder, ann), /within the setting workspaces/);
  assert.equal(JSON.parse(await cwdFor('private', {})).cwd, site.file('private'));
  fs.mkdirSync(site.file('team/later'));
  await site.bare({ route: `/mcp?workspace=${site.dir}/team/later`, headers: ann });
  fs.rmdirSync(site.file('team/later'));
  fs.symlinkSync(site.file('private'), site.file('team/later'));
  assert.match(await cwdFor('team/later', ann), /within the setting workspaces/);

  const roots = ['private', 'team/link', 'team/app'].map((folder) => ({ uri: pathToFileURL(site.file(folder)).href }));
  const client = await site.client({
    capabilities: { roots: {} },
    prepare: (c) => c.setRequestHandler(ListRootsRequestSchema, () => ({ roots })),
    transport: new StreamableHTTPClientTransport(new URL(site.url()), { requestInit: { headers: ann } }),
  });
  const [told] = JSON.parse(texts(await client.callTool({ name: 'mine__ask', arguments: { requests: [{ method: 'roots/list' }] } }))[0]);
  assert.deepEqual(told.result.roots.map(({ uri }) => uri), [roots[2].uri]);
  await until(() => jsonLines(path.join(site.home, 'logs/audit.jsonl')).at(-1)?.arguments?.requests);

  const answered = await site.post(rpc('tools/call', { name: 'code__raw', inputResponses: { a: { roots } } }), ann, `/mcp?workspace=${site.dir}/team/app`);
  assert.deepEqual(JSON.parse((await answered.json()).result.content[0].text).params.inputResponses.a.roots.map(({ uri }) => uri), [roots[2].uri]);

  const answers = [];
  for (const headers of [slow, slow, slow, ann]) answers.push(await site.post(rpc('ping'), headers));
  assert.deepEqual(answers.map(({ status }) => status), [200, 200, 429, 200]);
  assert.ok(answers[2].headers.get('retry-after') > 0);
  assert.match((await answers[2].json()).error.message, /2 requests a minute \(rateLimit\)/);

  const old = await site.bare({ route: '/sse/servers/mine', sse: true, headers: ann });
  assert.ok((await old.call('echo')).ok);
  site.write(servers([]), rest);
  await until(async () => !(await old.call('echo', {}, { timeoutMs: 1000 })).ok);
});

test('other machines are served only with tokens, and TLS comes from PEM files', async (t) => {
  const site = new Site(t);
  site.write({ a: own('stage') });
  const serve = (...flags) => site.cli('serve', '--config', site.config, '--port', '0', ...flags);
  for (const flags of [['--host', '0.0.0.0'], ['--host', '::'], ['--allowed-hosts', 'mcp.example.com']]) assertSays(await serve(...flags), 2, /--require-auth/);
  if (!needs(t, 'openssl')) return;
  await site.certificate('good');
  await site.certificate('other');
  assertSays(await serve('--tls-cert', 'good.crt', '--tls-key', 'other.key'), 2, /other.key is not the key/);
  await site.shell('openssl ec -in good.key -out old.key');
  const { stderr } = await serve('--tls-cert', 'good.crt', '--tls-key', 'old.key');
  assert.equal((await site.shell(stderr.match(/openssl .*/)[0])).code, 0);

  await site.serveWith('--config', site.config, '--port', '0', '--require-auth', '--tls-cert', 'good.crt', '--tls-key', 'new-key.pem');
  assert.match((await site.cli('status')).stdout, /Gateway: +https:/);
  await assert.rejects(fetch(site.url('/health/live')));
  Object.assign(site.env, { MCPVISOR_TOKEN: (await site.token('ann')).authorization.slice(7), NODE_EXTRA_CA_CERTS: site.file('good.crt') });
  const client = await site.stdioClient(['proxy', '--url', site.url().replace('http', 'https')]);
  assert.equal(texts(await client.callTool({ name: 'a__big', arguments: { bytes: 1 << 20 } }))[0].length, 1 << 20);
  assert.doesNotMatch(site.stderr, /Exception/);
});

test('only listed hosts and origins are let in', async (t) => {
  const site = await new Site(t).ready({}, { mcpvisor: { requireAuth: true, allowedHosts: ['MCP.example.com', '*.team.test'], allowedOrigins: ['https://app.example.com/'] } });
  const verdicts = { 'mcp.example.com:443': 200, 'a.team.test': 200, '10.1.2.3:80': 200, 'mcp.example.com.evil.test': 403, 'team.test': 403 };
  for (const [host, status] of Object.entries(verdicts)) assert.deepEqual([host, (await statusWith(site, { host })).statusCode], [host, status]);
  for (const origin of ['https://evil.test', 'http://app.example.com', 'null']) assert.equal((await statusWith(site, { origin })).statusCode, 403);
  const { statusCode, headers } = await statusWith(site, { origin: 'https://app.example.com' }, 'OPTIONS', '/mcp');
  assert.deepEqual([statusCode, headers['access-control-allow-origin']], [200, 'https://app.example.com']);
});

test('slow, oversized and endless requests are cut off while others are served', async (t) => {
  const site = await new Site(t).ready({ a: own('stage') }, { mcpvisor: { receiveTimeout: '2s', maxMessageSize: '1MiB', maxConnections: 40 } });
  const client = await site.bare();
  const held = client.call('a__hold', { file: site.file('held') }, { timeoutMs: 120_000 });
  await until(() => fs.existsSync(site.file('held')));

  /** Sends `start`, and `more` again and again. Resolves with the answer when the gateway has hung up. */
  async function pester(start, more, everyMs = 100) {
    const socket = net.connect({ port: site.port, host: '127.0.0.1', allowHalfOpen: Boolean(more) }).on('error', () => {});
    let answer = '';
    socket.on('data', (data) => (answer += data)).write(start);
    const timer = more && setInterval(() => socket.writableLength || socket.write(more), everyMs);
    await new Promise((resolve) => socket.on('close', resolve));
    clearInterval(timer);
    return answer.match(/HTTP\/1.1 \d+/g)?.at(-1).slice(-3);
  }
  const post = 'POST /mcp HTTP/1.1\r\nHost: localhost\r\n';
  const chunked = `${post}Transfer-Encoding: chunked\r\n\r\n`;
  const pests = Promise.all([
    pester(''),
    pester(post, 'X'),
    pester(`GET /health/live HTTP/1.1\r\nHost: localhost\r\n\r\n`, 'G'),
    pester(`${post}Content-Length: 100000\r\n\r\n`, ' '),
    pester(chunked, '1\r\n \r\n'),
    pester(`${post}Content-Length: 2000000\r\n\r\n`, ' '),
    pester(chunked, `10000\r\n${' '.repeat(0x10000)}\r\n`, 10),
    pester(post, `X-More: ${'x'.repeat(8000)}\r\n`, 10),
  ]);
  const other = await site.bare();
  let cutOff;
  pests.then((answers) => (cutOff = answers));
  await until(async () => {
    assert.ok((await other.call('a__echo')).ok);
    return cutOff;
  });
  assert.deepEqual(cutOff, [undefined, undefined, '200', '408', '408', '413', '413', '400']);

  const crowd = Array.from({ length: 100 }, () => net.connect(site.port, '127.0.0.1').on('error', () => {}).resume());
  site.onEnd(() => crowd.forEach((socket) => socket.destroy()));
  await once(crowd.at(-1), 'connect');
  assert.ok((await (await site.bare()).call('a__echo')).ok);
  fs.rmSync(site.file('held'));
  assert.equal((await held).text, 'released');
});

test('neither a stranger who never reads nor a token with many sessions costs another client anything', async (t) => {
  const site = new Site(t);
  site.env.MCPVISOR_JAVA_OPTS = '-Xmx128m';
  const [ann, greedy] = [await site.token('ann'), await site.token('greedy')];
  await site.ready({ a: own('stage', { scope: 'session' }) }, { mcpvisor: { requireAuth: true, maxSessions: 8 } });
  const client = await site.bare({ headers: ann });
  const before = (await client.call('a__who')).text;
  const deaf = net.connect(site.port, '127.0.0.1').on('error', () => {});
  site.onEnd(() => deaf.destroy());
  deaf.write('GET /dashboard/card.js HTTP/1.1\r\nHost: localhost\r\n\r\n'.repeat(40_000));
  for (let i = 0; i < 50; i++) await site.bare({ headers: greedy });
  assert.equal((await client.call('a__who')).text, before);
  assert.equal((await client.call('a__big', { bytes: 2 << 20 }, { timeoutMs: 30_000 })).text.length, 2 << 20);
});
