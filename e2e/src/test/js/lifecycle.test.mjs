// The gateway's start and shutdown, and the state that survives a restart.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';
import { ToolListChangedNotificationSchema } from '@modelcontextprotocol/sdk/types.js';
import { Site, own, rpc, runs, texts, until } from './harness.mjs';

test('SIGTERM lets a running call finish, fails one that does not, and leaves nothing', async (t) => {
  const site = await new Site(t).ready({ alpha: own('stage') }, { mcpvisor: { drainTimeout: '3s' } });
  const client = await site.bare();
  const [child] = texts((await client.request('tools/call', { name: 'alpha__detach' })).result);
  const files = [site.file('quick'), site.file('endless')];
  const [quick, endless] = files.map((file) => client.call('alpha__hold', { file }, { timeoutMs: 60_000 }));
  await until(() => files.every((file) => fs.existsSync(file)));
  const stopped = site.stop('SIGTERM');
  await until(() => site.stderr.includes('Stopping'));
  fs.rmSync(files[0]);
  assert.equal((await quick).text, 'released');
  assert.match((await endless).text, /shutting down.*may have run/);
  assert.equal(await stopped, 0);
  assert.ok(!runs(child));
  assert.equal((await site.cli('status')).code, 3);
});

test('a slow server comes by list_changed, and at the next start is listed at once', async (t) => {
  const site = new Site(t);
  const hold = site.file('hold');
  fs.writeFileSync(hold, '');
  await site.serve({ slow: own('stage', { env: { HELD_WHILE: hold }, listTimeout: '200ms', waitTimeout: '200ms' }) });
  let changed = false;
  const client = await site.client({ prepare: (c) => c.setNotificationHandler(ToolListChangedNotificationSchema, () => (changed = true)) });
  assert.deepEqual((await client.listTools()).tools, []);
  assert.match(texts(await client.callTool({ name: 'slow__echo' }))[0], /"slow" is not available.*still starting/);
  fs.rmSync(hold);
  await until(() => changed);
  const { tools } = await client.listTools();
  const deleted = await site.bare();
  await deleted.close();

  await site.stop('SIGTERM');
  fs.writeFileSync(hold, '');
  await site.serve();
  assert.deepEqual((await client.listTools()).tools, tools);
  assert.equal((await site.post(rpc('ping'), deleted.headers)).status, 404);
  assert.equal((await site.status('slow')).state, 'starting');
});

test('a server that ignores SIGTERM is gone before a new gateway starts it again', async (t) => {
  const site = new Site(t);
  const { command, args } = own('stage');
  const script = `kill -0 "$(cat pid)" && ps -o stat= -p "$(cat pid)" | grep -qv Z && touch twice; echo $$ >pid; trap '' TERM; "$@"; exec sleep 100`;
  await site.ready({ alpha: { command: 'sh', args: ['-c', script, 'sh', command, ...args], stopTimeout: '500ms' } });
  await site.stop('SIGKILL');
  await site.ready();
  assert.ok(!fs.existsSync(site.file('twice')));
});

test('a call starts a server that has never been up', async (t) => {
  const site = new Site(t);
  const flag = site.file('broken');
  fs.writeFileSync(flag, '');
  await site.serve({ alpha: own('stage', { env: { BROKEN_WHILE: flag }, failAfter: 1, startCooldown: '0s' }) });
  const client = await site.bare();
  assert.match((await client.call('alpha__echo')).text, /not available: it exited with code 7/);
  fs.rmSync(flag);
  assert.equal((await client.call('alpha__echo', { message: 'hi' })).text, 'hi');
});

test('damaged files in the home are set aside, and stop no start', async (t) => {
  const site = await new Site(t).ready({ alpha: own('stage') });
  await (await site.bare()).close();
  const stored = () => fs.readdirSync(site.home, { recursive: true }).filter((name) => name.endsWith('.json'));
  await until(() => stored().length === 7);
  await site.stop('SIGKILL');
  const files = stored().map((name) => path.join(site.home, name));
  for (const file of files) {
    assert.equal(JSON.parse(fs.readFileSync(file)).format, 1);
    fs.truncateSync(file, 15);
  }
  await site.ready();
  assert.equal((await (await site.bare()).call('alpha__echo', { message: 'hi' })).text, 'hi');
  // Pins stay where they are, since a missing file would mean that any tool is trusted at first sight.
  const pins = files.find((file) => file.includes('/pins/'));
  assert.ok(site.stderr.includes(`Cannot read the pins of "alpha" in ${pins}`));
  for (const file of files.filter((each) => each !== pins)) assert.ok(fs.existsSync(`${file}.damaged`) && site.stderr.includes(`${file} is damaged`), file);
});

test('a server gets the environment of the user, not that of the launcher, and any letters', async (t) => {
  const site = new Site(t);
  site.env = { PATH: process.env.PATH, JAVA_HOME: process.env.JAVA_HOME, MCPVISOR_HOME: site.file('hôme'), GREETING: '你好' };
  fs.mkdirSync(site.file('文件'));
  await site.ready({ alpha: own('stage', { cwd: site.file('文件'), env: { COPY: '${GREETING} é' } }) });
  const env = JSON.parse((await (await site.bare()).call('alpha__env')).text);
  assert.deepEqual([env.GREETING, env.COPY], ['你好', '你好 é']);
  assert.deepEqual(Object.keys(env).filter((name) => /LC_ALL|MALLOC|OUTER/.test(name)), []);
});
