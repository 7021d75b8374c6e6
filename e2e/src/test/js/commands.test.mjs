// The command line, as someone with a problem uses it.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import { test } from 'node:test';
import { LAUNCHER, Site, assertSays, own, until } from './harness.mjs';

test('an outage is seen everywhere, with no secret in it, and restart ends it', async (t) => {
  const site = new Site(t);
  const flag = site.file('broken');
  await site.ready({
    calm: own('stage'),
    off: own('stage', { disabled: true }),
    shaky: own('stage', { env: { BROKEN_WHILE: flag, API_KEY: 'hunter2-secret' }, failAfter: 2 }),
    spare: { command: 'no-such-program', optional: true },
  });
  assert.equal((await site.cli('status')).code, 0);
  const calm = await site.status('calm');
  fs.writeFileSync(flag, '');
  await site.kill('shaky');
  await until(async () => (await site.status('shaky')).state === 'failed');

  const ready = await fetch(site.url('/health/ready'));
  assert.deepEqual([ready.status, (await ready.json()).waitingFor.map((server) => server.name)], [503, ['shaky']]);
  for (const [route, status] of [['', 200], ['/live', 200], ['/mcp', 200], ['/mcp/calm', 200], ['/mcp/shaky', 503], ['/mcp/nobody', 404]]) {
    const response = await fetch(site.url(`/health${route}`));
    assert.equal(response.status, status);
    assert.doesNotMatch(await response.text(), /refused|no-such-program/);
  }

  const status = await site.cli('status');
  assert.equal(status.code, 1);
  assert.match(status.stdout, /^shaky +failed.*\n +cause: +it exited with code 7\n +stderr: Error: the key \*\*\* was refused\n +next: +attempt in 5 min/m);
  assert.match(status.stdout, /"no-such-program" was not found on the PATH[^]*^calm +ready[^]*^Disabled: off$/m);
  const log = fs.readFileSync(status.stdout.match(/^Log: +(.*)$/m)[1], 'utf8');
  assert.match(log, /\[shaky\] ready -> restarting: it was killed by SIGKILL/);
  const json = (await site.cli('status', '--json')).stdout;
  const { pid, restarts, lastFailure } = JSON.parse(json).servers[2];
  assert.deepEqual([pid, restarts, lastFailure.exitCode], [null, 1, 7]);
  const refusal = (await (await site.bare()).call('shaky__echo')).text;
  assert.match(refusal, /was not sent[^]*mcpvisor restart shaky/);
  assert.ok(![log, json, site.stderr, refusal].some((text) => text.includes('hunter2') || text.includes('\u001b')));

  assertSays(await site.cli('restart', 'shaky'), 1, /shaky did not start: it exited with code 7[^]*was refused/);
  assertSays(await site.cli('restart', 'shakey'), 2, /Did you mean "shaky"/);
  assertSays(await site.cli('restart', 'off'), 2, /disabled/);
  fs.rmSync(flag);
  assert.match((await site.cli('restart', 'shaky')).stdout, /^shaky is ready \(pid \d+\)/);
  assert.equal((await fetch(site.url('/health/ready'))).status, 200);
  assert.deepEqual(await site.status('calm'), calm);
});

test('logs shows one server, follows it, and works with the gateway stopped', async (t) => {
  const site = await new Site(t).ready({ a: own('stage'), ab: own('stage') });
  const client = await site.bare();
  const follower = site.spawn(LAUNCHER, ['logs', 'a', '-f']);
  await until(() => follower.stdoutText.includes('starting -> ready'));
  await client.call('ab__say', { line: '[a] from the other' });
  await client.call('a__say', { line: 'from the one' });
  await until(() => follower.stdoutText.includes('[a] | from the one'));
  assert.doesNotMatch(follower.stdoutText, /other/);
  assertSays(await site.cli('logs', 'nobody'), 2, /no server "nobody"/);
  await site.stop('SIGTERM');
  assert.match((await site.cli('logs')).stdout, /\[ab\] \| \[a\] from the other/);
});

test('each way of not starting names its cause and its cure', async (t) => {
  const first = await new Site(t).ready({});
  const second = new Site(t);
  const serve = (site, ...args) => site.cli('serve', '--config', first.config, ...args);
  assertSays(await serve(first, '--port', '0'), 1, new RegExp(`already running at .*:${first.port}.*MCPVISOR_HOME`));
  assertSays(await serve(second, '--port', first.port), 1, /already in use.*--port/);
  assertSays(await serve(second, '--host', '0.0.0.0'), 2, /not a loopback address/);
  assertSays(await serve(second, '--port', 'x'), 2, /--port/);
  assertSays(await second.cli('serve'), 2, new RegExp(`Create ${second.home}/mcp.json[^]*"mcpServers"`));
  assertSays(await second.cli('serve', '--config', 'gone.json'), 2, /gone.json does not exist/);
  fs.writeFileSync(second.config, '{\n"mcpServers": {');
  assertSays(await second.cli('serve', '--config', 'mcp.json'), 2, /mcp.json:2:.*ends too early/);
  assertSays(await second.cli('status'), 3, /No gateway is running.*mcpvisor serve/);
  assertSays(await second.cli('statsu'), 2, /Did you mean.*status/);
  assert.equal((await first.cli('status')).code, 0);
});

test('the launcher works through a chain of links, from a folder with a space', async (t) => {
  const site = new Site(t);
  fs.mkdirSync(site.file('my bin'));
  fs.symlinkSync(LAUNCHER, site.file('first'));
  fs.symlinkSync('../first', site.file('my bin/mcpvisor'));
  const child = site.spawn('./my bin/mcpvisor', ['--version']);
  await until(() => /^mcpvisor \d+\.\d+\.\d+\n$/.test(child.stdoutText));
});
