// Real clients that are given the gateway's URL.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import { test } from 'node:test';
import { CLIENTS, GEMINI, User, pidIn, prepare } from './clients/clients.mjs';
import { own, runs, until } from './harness.mjs';

const skip = prepare();

const urlEntry = (client, url) => (client === GEMINI ? { httpUrl: url } : { url });

test('by URL, the next call to a killed server works in each client', { skip }, async (t) => {
  const user = await new User(t).ready({ notes: own('notes') });
  for (const client of CLIENTS) {
    user.configure(client, { notes: urlEntry(client, user.url('/mcp/servers/notes')) });
    const script = async (call) => {
      assert.equal(pidIn(await call('notes', 'who')), await user.kill('notes'));
      assert.equal(pidIn(await call('notes', 'who')), (await user.status('notes')).pid);
    };
    await user.runClient(client, script, { skipApprovals: true });
  }
});

test('two runs of Gemini CLI, which never deletes its session, can use a server that holds a lock', { skip }, async (t) => {
  const user = new User(t);
  await user.ready({ notes: own('notes', { scope: 'session', env: { LOCK: user.file('lock') } }) });
  user.configure(GEMINI, { notes: urlEntry(GEMINI, user.url('/mcp/servers/notes')) });
  const run = async () => pidIn((await user.runClient(GEMINI, (call) => call('notes', 'who'), { skipApprovals: true })).value);
  const [first, second] = [await run(), await run()];
  assert.notEqual(second, first);
  await until(() => !runs(first) && !runs(second));
});

test("the restart notice reaches each client's model although the result is structured", { skip }, async (t) => {
  const user = new User(t);
  const outputSchema = { type: 'object', properties: { n: { type: 'number' } }, additionalProperties: false };
  const spec = { tools: [{ name: 'count', outputSchema }], result: { structuredContent: { n: 1 } }, instructions: 'Count with care.' };
  fs.writeFileSync(user.file('spec.json'), JSON.stringify(spec));
  fs.writeFileSync(user.file('wordy.json'), JSON.stringify({ instructions: 'Many words. '.repeat(175) }));
  const listing = (name) => own('listing', { env: { SPEC: user.file(name) } });
  await user.ready({ wordy: listing('wordy.json'), counter: listing('spec.json') });
  for (const client of CLIENTS) {
    user.configure(client, { gate: urlEntry(client, user.url()) });
    const script = async (call) => {
      await call('gate', 'counter__count');
      await user.kill('counter');
      assert.match(JSON.stringify(await call('gate', 'counter__count')), /has restarted/, client.name);
    };
    const { requests } = await user.runClient(client, script, { skipApprovals: true });
    assert.ok(JSON.stringify(requests[0]).includes('Count with care.'), client.name);
  }
});

test('each client finds a tool by searching, and calls it', { skip }, async (t) => {
  const user = await new User(t).ready({ notes: own('notes') });
  for (const client of CLIENTS) {
    user.configure(client, { gate: urlEntry(client, user.url('/mcp?mode=search')) });
    const script = async (call) => {
      const found = JSON.stringify(await call('gate', 'search_tools', { query: 'who', limit: 1 }));
      const [name] = found.match(/notes__\w+/) ?? assert.fail(`${client.name}: ${found}`);
      assert.equal(pidIn(await call('gate', 'call_tool', { name, arguments: {} })), (await user.status('notes')).pid, client.name);
    };
    const { requests } = await user.runClient(client, script, { skipApprovals: true });
    assert.ok(!JSON.stringify(requests[0]).includes('notes__who'), client.name);
  }
});
