// The official TypeScript client, the protocol's reference servers, and kills in between.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import { test } from 'node:test';
import { CreateMessageRequestSchema } from '@modelcontextprotocol/sdk/types.js';
import { Site, official, runs, texts, until } from './harness.mjs';

const LONG = 'everything__trigger-long-running-operation';

function both(t) {
  const site = new Site(t);
  return site.ready({ everything: official('everything'), files: official('filesystem', site.dir) });
}

test('after each kill the next call works, says so once, and nobody else notices', async (t) => {
  const site = await both(t);
  const client = await site.client();
  const { tools } = await client.listTools();
  const path = site.file('note.txt');
  const sum = () => client.callTool({ name: 'everything__get-sum', arguments: { a: 2, b: 3 } });
  const write = (content) => client.callTool({ name: 'files__write_file', arguments: { path, content } });
  await Promise.all([sum(), write('start')]);

  for (const round of ['one', 'two', 'three']) {
    await site.kill('files');
    const [written, untouched] = await Promise.all([write(round), sum()]);
    assert.equal(fs.readFileSync(path, 'utf8'), round);
    assert.match(texts(written).at(-1), /"files" has restarted.*state was lost/);
    assert.deepEqual(texts(untouched), ['The sum of 2 and 3 is 5.']);
    assert.equal((await write(round)).content.length, 1);
  }
  await site.kill('everything');
  assert.equal(texts(await sum())[0], 'The sum of 2 and 3 is 5.');
  assert.deepEqual((await client.listTools()).tools, tools);
});

test('a call under which the server dies fails with the truth', async (t) => {
  const site = new Site(t);
  await site.ready({ everything: { ...official('everything'), replay: false } });
  const client = await site.client();
  let progress = 0;
  const call = client.callTool({ name: LONG, arguments: { duration: 100, steps: 2000 } }, undefined, { onprogress: () => progress++ });
  await until(() => progress > 1);
  await site.kill('everything');
  const result = await call;
  assert.equal(result.isError, true);
  assert.match(texts(result)[0], /"everything" was lost during this call.*SIGKILL.*may have run/);
  const { server, outcome, cause } = result._meta['io.mcpvisor/failure'];
  assert.deepEqual([server, outcome, cause.signal], ['everything', 'unknown', 'SIGKILL']);
});

test('a server samples through the client whose call it serves', async (t) => {
  const site = await both(t);
  const answer = { role: 'assistant', model: 'scripted', content: { type: 'text', text: 'forty-two' } };
  const prepare = (client) => client.setRequestHandler(CreateMessageRequestSchema, () => answer);
  const client = await site.client({ capabilities: { sampling: {} }, prepare });
  const result = await client.callTool({ name: 'everything__trigger-sampling-request', arguments: { prompt: 'why' } });
  assert.match(texts(result)[0], /forty-two/);
});

test('a client rides out a killed gateway, whose servers go with it', async (t) => {
  const site = await both(t);
  const client = await site.client();
  const pids = [(await site.status('everything')).pid, (await site.status('files')).pid];
  await site.stop('SIGKILL');
  await until(() => !pids.some(runs));
  await site.serve();
  const result = await client.callTool({ name: 'everything__echo', arguments: { message: 'back' } });
  assert.equal(texts(result)[0], 'Echo: back');
});
