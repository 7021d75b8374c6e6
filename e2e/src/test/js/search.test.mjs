// A client that searches for its tools, and results that are cut.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import { test } from 'node:test';
import { Site, assertSays, official, own, rpc, texts, until } from './harness.mjs';

const STABLE = ['search_tools', 'describe_tool', 'call_tool', 'call_read_only_tool'];
const route = '/mcp?mode=search';
const names = async (client) => (await client.listTools()).tools.map(({ name }) => name);
const found = async (client, query) => (await client.callTool({ name: 'search_tools', arguments: { query, limit: 50 } })).structuredContent.tools.map(({ name }) => name);
const through = (client, wrapper, name, args) => client.callTool({ name: wrapper, arguments: { name, arguments: args } });

function listing(site, name, spec, entry) {
  fs.writeFileSync(site.file(name), JSON.stringify(spec));
  return own('listing', { env: { SPEC: site.file(name) }, ...entry });
}

test('a client finds a tool of a real server, reads its schema and calls it', async (t) => {
  const site = new Site(t);
  await site.ready({ files: { ...official('filesystem', site.dir), listedTools: ['list_allowed_*'] } });
  const file = site.file('note.txt');
  for (const client of [await site.client({ route }), await site.newClient({ route }), await site.stdioClient(['proxy', '--search'])]) {
    assert.deepEqual(await names(client), [...STABLE, 'files__list_allowed_directories']);
    assert.equal((await found(client, 'make a new folder'))[0], 'files__create_directory');
    assert.deepEqual((await through(client, 'describe_tool', 'files__write_file')).structuredContent.inputSchema.required, ['path', 'content']);
    assert.match(texts(await through(client, 'call_tool', 'files__write_file', { path: file }))[0], /not sent, because arguments must have "content".*inputSchema is: {/);
    assert.match(texts(await through(client, 'call_read_only_tool', 'files__write_file', { path: file, content: 'no' }))[0], /not marked as read-only/);
    assert.match(texts(await client.callTool({ name: 'call_tool', arguments: { name: 'files__write_file', path: file } }))[0], /Nothing was done/);
    assert.ok(!fs.existsSync(file));
    await through(client, 'call_tool', 'files__write_file', { path: file, content: 'yes' });
    assert.deepEqual(texts(await through(client, 'call_read_only_tool', 'files__read_text_file', JSON.stringify({ path: file }))), ['yes']);
    fs.rmSync(file);
  }
  assert.match((await site.cli('inspect', '--search', 'make', 'a new folder')).stdout, /^files__create_directory /);
  await until(async () => /^read_text_file +\d+ +\d+ +3$/m.test((await site.cli('inspect', '--size', 'files')).stdout));
  assert.match((await site.cli('inspect', '--size')).stdout, /^files +\d+ +\d+ +14 +12: /m);
  assert.equal((await site.post({}, {}, '/mcp?mode=find')).status, 400);
});

test('a search shows nothing that is hidden, and wakes no server', async (t) => {
  const site = new Site(t);
  const tools = (...all) => ({ tools: all.map((name) => ({ name, description: 'Waters plants.' })) });
  const servers = (...more) => ({
    a: listing(site, 'a', tools('open', 'off', 'denied', 'asked'), { disabledTools: ['off'], tags: ['mine'] }),
    pinned: listing(site, 'pinned', tools('old', ...more), { pin: true }),
    asleep: listing(site, 'asleep', tools('saved'), { lazy: true }),
  });
  const rest = { mcpvisor: { rules: [{ tool: 'denied', action: 'deny' }, { tool: 'asked', action: 'ask' }] } };
  await site.ready(servers(), rest);
  await found(await site.client({ route }), 'plants');
  await site.stop('SIGTERM');
  await site.ready(servers('new'), rest);

  const client = await site.client({ route });
  assert.deepEqual((await found(client, 'watering')).sort(), ['a__asked', 'a__open', 'asleep__saved', 'pinned__old']);
  assert.equal((await site.status('asleep')).state, 'idle');
  for (const name of ['a__off', 'a__denied', 'pinned__new']) {
    assert.match(texts(await through(client, 'describe_tool', name))[0], /Unknown tool/);
    assert.equal((await through(client, 'call_tool', name).catch(() => ({}))).called, undefined);
  }
  const asked = through(client, 'call_tool', 'a__asked');
  await site.cli('approve', (await until(async () => (await site.control('approvals')).approvals[0])).id);
  assert.equal((await asked).called, 'asked');

  assert.deepEqual((await found(await site.client({ route: `${route}&tags=mine` }), 'plants')).sort(), ['a__asked', 'a__open']);
  const headers = await site.token('ann', '--servers', 'pinned');
  const asAnn = await site.post(rpc('tools/call', { name: 'search_tools', arguments: { query: 'plants' } }), headers, route);
  assert.deepEqual((await asAnn.json()).result.structuredContent.tools.map(({ name }) => name), ['pinned__old']);

  await site.cli('mcp', 'disable', 'a/open');
  await until(async () => !(await found(client, 'plants')).includes('a__open'));
  await site.cli('mcp', 'enable', 'a/a__off');
  await until(async () => (await found(client, 'plants')).includes('a__off'));
  assertSays(await site.cli('mcp', 'disable', 'a/opne'), 2, /has no tool "opne".*open/);
  assert.deepEqual(await names(client), STABLE);
});

test('a result over maxResultSize is cut, says so, and can be read to its end', async (t) => {
  const site = new Site(t);
  const whole = Array.from({ length: 900 }, (_, i) => `${i}€😀`).join('');
  const image = { type: 'image', data: 'AAAA', mimeType: 'image/png' };
  const spec = { tools: [{ name: 'big', outputSchema: { type: 'object' } }], result: { content: [{ type: 'text', text: whole }, image], structuredContent: { whole } } };
  await site.ready({ cut: listing(site, 'spec', spec, { maxResultSize: '2KiB' }), plain: listing(site, 'spec', spec) });
  for (const [client, name] of [[await site.client(), 'cut__big'], [await site.newClient({ route: '/mcp/servers/cut' }), 'big']]) {
    assert.ok((await names(client)).includes('mcpvisor__read_result'));
    let { content } = await client.callTool({ name });
    assert.deepEqual(content.shift(), image);
    let read = content[0].text;
    while (content[1]) {
      assert.ok(Buffer.byteLength(content[0].text) <= 2048);
      const next = JSON.parse(content[1].text.match(/was cut after .* with ({.*})/)[1]);
      ({ content } = await client.callTool({ name: 'mcpvisor__read_result', arguments: next }));
      read += content[0].text;
    }
    assert.equal(read, whole);
    assert.match(texts(await client.callTool({ name: 'mcpvisor__read_result', arguments: { handle: 'x', offset: 0 } }))[0], /No result has this handle/);
  }
  const plain = await site.client({ route: '/mcp/servers/plain' });
  assert.deepEqual([await names(plain), (await plain.callTool({ name: 'big' })).structuredContent], [['big'], { whole }]);
});

test('structured content that the text does not repeat can be read after it, and a denied tool costs nothing', async (t) => {
  const site = new Site(t);
  const result = { content: [{ type: 'text', text: 'a'.repeat(2100) }], structuredContent: { rows: 'b'.repeat(1500) } };
  const rules = [{ tool: 'drop', action: 'deny' }];
  await site.ready({ cut: listing(site, 'spec', { tools: [{ name: 'big' }, { name: 'drop' }], result }, { maxResultSize: '2KiB' }) }, { mcpvisor: { rules } });
  const client = await site.client();
  const next = JSON.parse(texts(await client.callTool({ name: 'cut__big' }))[1].match(/with ({.*})/)[1]);
  assert.deepEqual(texts(await client.callTool({ name: 'mcpvisor__read_result', arguments: next })), [`${'a'.repeat(52)}\n${JSON.stringify(result.structuredContent)}`]);
  assert.deepEqual((await site.control('sizes')).servers[0].tools.map(({ name }) => name), ['big']);
});

test('rows that the text repeats in another spelling are kept once', async (t) => {
  const site = new Site(t);
  const rows = Array.from({ length: 200 }, (_, id) => ({ id, name: 'é' }));
  const content = rows.map((row) => ({ type: 'text', text: JSON.stringify(row, null, 1).replace('é', '\\u00e9') }));
  const cut = (name, more) => listing(site, name, { tools: [{ name: 'big' }], result: { content, ...more } }, { maxResultSize: '2KiB' });
  const client = await (await site.ready({ both: cut('both', { structuredContent: { result: rows } }), text: cut('text') })).client();
  const sizeOf = async (name) => texts(await client.callTool({ name }))[1].match(/of (\d+) bytes/)[1];
  assert.equal(await sizeOf('both__big'), await sizeOf('text__big'));
});
