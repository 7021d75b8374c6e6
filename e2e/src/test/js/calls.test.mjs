// The record of calls, and its export to OpenTelemetry.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import fs from 'node:fs';
import net from 'node:net';
import { test } from 'node:test';
import { attach, opened } from './entries.mjs';
import { LAUNCHER, Site, assertSays, needs, own, until } from './harness.mjs';

const calls = async (site, ...flags) => (await site.cli('calls', '--json', ...flags)).stdout.split('\n').slice(0, -1).map((line) => JSON.parse(line));

test('each call is recorded, also an attached one, a replayed one, and one that a kill cuts off', async (t) => {
  const site = await new Site(t).ready({ a: own('stage', { replay: ['hold'], env: { API_KEY: 'PLANTED-key' } }) });
  const follower = site.spawn(LAUNCHER, ['calls', '-f', '--failed']);
  const client = await site.client();
  const entry = await opened(site, attach('b', own('stage')));
  const file = site.file('held');
  await client.callTool({ name: 'a__echo', arguments: { message: 'private words' } });
  await entry.tool('fail', { code: -32000 });
  await client.callTool({ name: 'a__give', arguments: { result: { isError: true, content: [{ type: 'text', text: 'PLANTED-key is wrong\u001b[2J' }] } } });
  const replayed = client.callTool({ name: 'a__hold', arguments: { file } });
  await until(() => fs.existsSync(file));
  const pid = (await site.status('a')).pid;
  process.kill(pid, 'SIGSTOP');
  fs.rmSync(file);
  process.kill(pid, 'SIGKILL');
  await until(() => fs.existsSync(file));
  fs.rmSync(file);
  await replayed;
  await until(() => /mine +b +fail +error .*as asked[^]*e2e +a +give +error .*\*\*\* is wrong\n/.test(follower.stdoutText));

  client.callTool({ name: 'a__hold', arguments: { file } }).catch(() => {});
  await until(() => fs.existsSync(file));
  await site.stop('SIGKILL');
  const expected = ['e2e a echo ok', 'mine b fail error', 'e2e a give error', 'e2e a hold ok', 'e2e a hold unknown'];
  const brief = (call) => `${call.clientName} ${call.server} ${call.tool} ${call.outcome}`;
  assert.deepEqual((await calls(site)).map(brief), expected);
  await site.serve();
  const all = await calls(site);
  assert.deepEqual(all.map(brief), expected);
  assert.deepEqual([all[1].folder, all[3].replayed, all[3].waited], [site.dir, true, true]);
  assert.deepEqual([typeof all[3].ms, all[4].ms], ['number', undefined]);
  assert.doesNotMatch(JSON.stringify(all), /private words|PLANTED/);
  assert.deepEqual((await calls(site, 'a', '--failed', '--since', '1d', '--client', 'e2e')).map(brief), [expected[2], expected[4]]);
  assert.deepEqual(await calls(site, '--slow', '1h'), []);
  assert.match((await site.cli('calls', '--stats')).stdout, /^a +hold +2 +1 /m);
  assertSays(await site.cli('calls', '--since', 'yesterday'), 2, /--since/);
});

test('calls says where a rotated record begins', async (t) => {
  const site = new Site(t);
  const at = new Date(Date.now() - 600_000).toISOString();
  fs.mkdirSync(`${site.home}/logs`, { recursive: true });
  fs.writeFileSync(`${site.home}/logs/audit.jsonl.2`, `${JSON.stringify({ at, server: 'a', tool: 't', outcome: 'ok', ms: 1, format: 1 })}\n`);
  assert.match((await site.cli('calls', '--failed', '--since', '1h')).stderr, /goes back only to/);
  assert.doesNotMatch((await site.cli('calls', '--since', '1m')).stderr, /goes back only to/);
});

test('a real receiver gets the spans that the OTEL_ variables ask for, and the server gets their trace', async (t) => {
  if (!needs(t, 'otel-tui') || !needs(t, 'script')) return;
  const site = new Site(t);
  const listener = net.createServer().listen(0, '127.0.0.1');
  await once(listener, 'listening');
  const { port } = listener.address();
  listener.close();
  const command = `stty cols 200 rows 50; exec otel-tui --host 127.0.0.1 --http ${port} --grpc 0 --disable-internal-metrics`;
  const receiver = site.spawn('script', ['-qec', command, '/dev/null'], { TERM: 'xterm' });
  await until(() => fetch(`http://127.0.0.1:${port}/`).catch(() => {}));
  Object.assign(site.env, { OTEL_EXPORTER_OTLP_ENDPOINT: `http://127.0.0.1:${port}`, OTEL_SERVICE_NAME: 'my-gateway' });
  await site.ready({ a: own('stage') });
  const trace = '0af7651916cd43dd8448eb211c80319c';
  const { content } = await (await site.client()).callTool({ name: 'a__raw', _meta: { traceparent: `00-${trace}-b7ad6b7169203331-01` } });
  assert.match(JSON.parse(content[0].text).params._meta.traceparent, new RegExp(`^00-${trace}-(?!b7ad6b7169203331)\\w{16}-01$`));
  await site.stop('SIGTERM');
  await until(() => /my-gateway[^]*tools\/call[^]{1,12}raw/.test(receiver.stdoutText));
  assert.doesNotMatch(site.stderr, /OpenTelemetry/);
});
