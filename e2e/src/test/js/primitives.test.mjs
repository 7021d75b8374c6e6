// Resources, prompts, completion, logging and servers' requests, with several servers and clients.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import { test } from 'node:test';
import { CreateMessageRequestSchema } from '@modelcontextprotocol/sdk/types.js';
import { Site, own, rpc, texts, until } from './harness.mjs';
import { FORM, SAMPLE } from './servers/official.mjs';

const named = (NAME, env) => own('stage', { env: { NAME, ...env } });
const link = (uri) => ({ type: 'resource_link', name: 'it', uri });

/** Posts as a client on 2026-07-28 does, and returns the reply. */
async function postNew(site, method, params, capabilities = { elicitation: {} }) {
  const _meta = { 'io.modelcontextprotocol/protocolVersion': '2026-07-28', 'io.modelcontextprotocol/clientCapabilities': capabilities };
  const headers = { accept: 'application/json', 'mcp-protocol-version': '2026-07-28', 'mcp-method': method, 'mcp-name': params.name ?? params.uri };
  return (await site.post(rpc(method, { ...params, _meta }), headers)).json();
}

test('two servers as one', async (t) => {
  const site = await new Site(t).ready({ a: named('a'), b: named('b', { REVISION: '2024-11-05' }), plain: own('stage') });
  const client = await site.client();
  const read = async (uri) => (await client.readResource({ uri })).contents.map((item) => `${item.uri} = ${item.text}`)[0];
  const give = (server, result) => client.callTool({ name: `${server}__give`, arguments: { result } });
  const stateOf = async (server) => JSON.parse(texts(await client.callTool({ name: `${server}__state` }))[0]);

  await t.test('offer what works, with their instructions', async () => {
    assert.deepEqual(Object.keys(client.getServerCapabilities()).sort(), ['completions', 'logging', 'prompts', 'resources', 'tools']);
    assert.match(client.getInstructions(), /"a"[^]*Be kind to a\.[^]*"b"[^]*Be kind to b\./);
  });

  await t.test('keep a URI unless both claim it', async () => {
    const uris = (await client.listResources()).resources.map(({ uri }) => uri);
    assert.deepEqual(uris, ['mcpvisor://a/both://notes', 'a://notes', 'mcpvisor://b/both://notes', 'b://notes']);
    const templates = (await client.listResourceTemplates()).resourceTemplates.map(({ uriTemplate }) => uriTemplate);
    assert.deepEqual(templates, ['mcpvisor://a/both://page/{n}', 'a://page/{n}', 'mcpvisor://b/both://page/{n}', 'b://page/{n}']);
    assert.equal(await read('b://page/7'), 'b://page/7 = b has b://page/7');
    assert.equal(await read('mcpvisor://b/both://page/7'), 'mcpvisor://b/both://page/7 = b has both://page/7');
    await assert.rejects(read('both://notes'), /several servers.*mcpvisor:\/\/a\/both:\/\/notes/);
  });

  await t.test('give links that can be read, at the server that gave them', async () => {
    const uris = async (server) => (await give(server, { content: [link('both://notes'), link('temp://1')] })).content.map(({ uri }) => uri);
    assert.deepEqual(await uris('b'), ['mcpvisor://b/both://notes', 'temp://1']);
    assert.deepEqual(await uris('a'), ['mcpvisor://a/both://notes', 'mcpvisor://a/temp://1']);
    assert.match(await read('temp://1'), /b has/);
    assert.match(await read('mcpvisor://a/temp://1'), /a has temp/);
    assert.match(await read('only://b'), /b has/);
    await assert.rejects(read('only://nobody'), { code: -32002 });
    assert.equal((await postNew(site, 'resources/read', { uri: 'only://nobody' })).error.code, -32602);
  });

  await t.test('route prompts and completions', async () => {
    assert.equal((await client.getPrompt({ name: 'b__greet', arguments: { who: 'you' } })).messages[0].content.text, 'b greets you');
    const complete = async (ref) => (await client.complete({ ref, argument: { name: 'n', value: '' } })).completion.values;
    assert.deepEqual(await complete({ type: 'ref/prompt', name: 'a__greet' }), ['a greet']);
    assert.deepEqual(await complete({ type: 'ref/resource', uri: 'mcpvisor://b/both://page/{n}' }), ['b both://page/{n}']);
  });

  await t.test('hold a subscription for as long as one client wants it', async () => {
    const other = await site.bare();
    await client.subscribeResource({ uri: 'mcpvisor://a/both://notes' });
    await other.request('resources/subscribe', { uri: 'mcpvisor://a/both://notes' });
    await client.unsubscribeResource({ uri: 'mcpvisor://a/both://notes' });
    assert.deepEqual((await stateOf('a')).subscribed, ['both://notes']);
    await other.close();
    assert.deepEqual((await stateOf('a')).subscribed, []);
  });

  await t.test('log at the level of each client, also after a restart', async () => {
    const [chatty, quiet] = [await site.bare(), await site.bare()];
    await chatty.request('logging/setLevel', { level: 'info' });
    await quiet.request('logging/setLevel', { level: 'error' });
    await site.kill('a');
    assert.equal((await stateOf('a')).level, 'info');
    const notifications = ['info', 'error'].map((level) => ({ method: 'notifications/message', params: { level, data: level } }));
    for (const each of [chatty, quiet]) await each.call('a__notify', { notifications });
    assert.deepEqual([chatty, quiet].map((each) => each.notifications.map(({ params }) => params.data)), [['info', 'error'], ['error']]);
  });

  await t.test('never show one client what a server asks another', async () => {
    const seen = [];
    const files = [site.file('one'), site.file('two')];
    const calls = files.map(async (file) => {
      const prepare = (c) => c.setRequestHandler(CreateMessageRequestSchema, ({ params }) => {
        seen.push([file, params.systemPrompt]);
        return { role: 'assistant', model: 'scripted', content: { type: 'text', text: 'answered' } };
      });
      const request = { method: 'sampling/createMessage', params: { ...SAMPLE, systemPrompt: file } };
      return (await site.client({ capabilities: { sampling: {} }, prepare })).callTool({ name: 'plain__hold', arguments: { file, request } });
    });
    await until(() => files.every((file) => fs.existsSync(file)));
    fs.rmSync(files[0]);
    assert.match(texts(await calls[0])[0], /cannot tell which client/);
    fs.rmSync(files[1]);
    assert.match(texts(await calls[1])[0], /answered/);
    assert.deepEqual(seen, [[files[1], files[1]]]);
  });

  await t.test('turn what an old client does not know into what it does', async () => {
    const content = [link('a://notes'), { type: 'audio', mimeType: 'audio/wav', data: 'AAAA' }];
    const typesFor = async (version) => {
      const response = await site.post(rpc('tools/call', { name: 'a__give', arguments: { result: { content } } }), { 'mcp-protocol-version': version });
      return (await response.json()).result.content.map(({ type }) => type);
    };
    assert.deepEqual(await typesFor('2024-11-05'), ['text', 'resource']);
    assert.deepEqual(await typesFor('2025-03-26'), ['text', 'audio']);
    assert.deepEqual(await typesFor('2025-06-18'), ['resource_link', 'audio']);
  });

  await t.test('hold a call while a new client answers, and never run it twice', async () => {
    const params = { name: 'plain__ask', arguments: { requests: [{ method: 'elicitation/create', params: FORM }] } };
    const first = (await postNew(site, 'tools/call', params)).result;
    const again = (await postNew(site, 'tools/call', { ...params, requestState: first.requestState })).result;
    assert.deepEqual(again.inputRequests, first.inputRequests);
    const inputResponses = { [Object.keys(again.inputRequests)[0]]: { action: 'decline' } };
    const retry = { ...params, inputResponses, requestState: again.requestState };
    assert.equal((await postNew(site, 'tools/call', { ...retry, name: 'a__ask' })).error.code, -32602);
    assert.match((await postNew(site, 'tools/call', { ...retry, requestState: 'of an earlier gateway' })).error.message, /may have run/);
    assert.match(texts((await postNew(site, 'tools/call', retry)).result)[0], /decline/);
    assert.match((await postNew(site, 'tools/call', retry)).error.message, /used up/);
  });

  await t.test('turn an old demand for a URL visit into a round trip', async () => {
    const visit = { mode: 'url', url: 'https://example.com/login', message: 'Log in' };
    const args = { code: -32042, data: { elicitations: [{ ...visit, elicitationId: '1' }] } };
    const { result } = await postNew(site, 'tools/call', { name: 'plain__fail', arguments: args }, { elicitation: { url: {} } });
    assert.equal((await postNew(site, 'tools/call', { name: 'plain__fail', arguments: args })).error.code, -32021);
    assert.deepEqual(Object.values(result.inputRequests), [{ method: 'elicitation/create', params: visit }]);
  });

  await t.test('serve one of them as it is', async () => {
    const one = await site.client({ route: '/mcp/servers/b' });
    assert.deepEqual([one.getServerVersion().name, one.getInstructions(), one.getServerCapabilities().tasks], ['stage', 'Be kind to b.', undefined]);
    assert.equal((await one.readResource({ uri: 'both://notes' })).contents[0].text, 'b has both://notes');
    assert.deepEqual(texts(await one.callTool({ name: 'echo', arguments: { message: 'hi' } })), ['hi']);
    assert.deepEqual((await (await site.post(rpc('own/method'), {}, '/mcp/servers/b')).json()).result, { served: true });
    assert.deepEqual(Object.keys((await site.client({ route: '/mcp/servers/plain' })).getServerCapabilities()), ['tools']);
    assert.equal((await site.post(rpc('ping'), {}, '/mcp/servers/nobody')).status, 404);
  });
});

test('a server that refuses what it claimed loses only that', async (t) => {
  const site = await new Site(t).ready({ a: named('a', { REFUSES: 'prompts/list,resources/templates/list,resources/subscribe,logging/setLevel' }) });
  const client = await site.client();
  await client.setLoggingLevel('info');
  await assert.rejects(client.subscribeResource({ uri: 'a://notes' }), { code: -32601 });
  assert.deepEqual((await site.client()).getServerCapabilities(), { tools: { listChanged: true }, resources: { listChanged: true }, completions: {} });
  assert.equal((await client.listResources()).resources.length, 2);
  assert.equal((await site.status('a')).restarts, 0);
});
