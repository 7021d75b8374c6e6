// One outage, which every way of monitoring the gateway must show promptly.
import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import http from 'node:http';
import path from 'node:path';
import { test } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';
import { launch, ownersLink, visit } from './browser.mjs';
import { ROOT, Site, jsonLines, needs, own, until } from './harness.mjs';

const metrics = async (site) => (await fetch(site.url('/metrics'))).text();

/** A webhook that answers with these statuses, and then with 200. */
async function webhook(site, ...statuses) {
  const taken = [];
  const server = http.createServer(async (request, response) => {
    const body = JSON.parse(Buffer.concat(await request.toArray()));
    response.statusCode = statuses.shift() ?? 200;
    if (response.statusCode === 200) taken.push({ ...body, key: request.headers['x-key'] });
    response.end();
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  site.onEnd(() => server.close().closeAllConnections());
  return { url: `http://127.0.0.1:${server.address().port}/hook`, taken };
}

test('eight agents share eight servers, and the browser crashes and cannot start', async (t) => {
  const chromium = needs(t, 'chromium');
  if (!chromium) return;
  const site = new Site(t);
  const hook = await webhook(site);
  const others = ['files', 'git', 'memory', 'search'];
  await site.ready(
    {
      browser: own('stage', { env: { BROKEN_WHILE: site.file('broken') } }),
      ...Object.fromEntries(others.map((name) => [name, own('stage')])),
      ...Object.fromEntries(['figma', 'jira', 'slack'].map((name) => [name, own('stage', { disabled: true })])),
    },
    { mcpvisor: { alerts: { webhook: hook.url, after: '2s' } } },
  );
  const page = await visit(site, await launch(site, chromium), await ownersLink(site));
  await page.getByRole('heading', { name: 'All 5 servers are fine' }).waitFor();
  const agents = await Promise.all(Array.from({ length: 8 }, () => site.bare()));
  let working = true;
  const work = agents.map(async (agent, index) => {
    const replies = [];
    for (let n = 0; working; n++) {
      replies.push(await agent.call(`${others[(index + n) % 4]}__echo`, { message: 'hi' }));
      await sleep(40);
    }
    return replies;
  });
  site.onEnd(() => (working = false));

  // The page polls every two seconds. A fake clock lets the test decide when those have passed.
  await page.clock.install();
  await page.reload();
  await page.getByRole('heading', { name: 'All 5 servers are fine' }).waitFor();
  await page.clock.pauseAt(Date.now() + 60_000);
  fs.writeFileSync(site.file('broken'), '');
  await site.kill('browser');
  assert.match((await agents[0].call('browser__echo')).text, /"browser" .*(exited with code 7|killed by SIGKILL)/);

  // Once a caller has seen the failure, nothing may still report health. So these checks do not retry.
  const ready = await fetch(site.url('/health/ready'));
  assert.deepEqual([ready.status, (await ready.json()).waitingFor.map(({ name }) => name)], [503, ['browser']]);
  assert.match(await metrics(site), /^mcpvisor_server_fault{server="browser"} 1.0\n(mcpvisor_server_fault.* 0.0\n){7}/m);
  const status = await site.cli('status');
  assert.equal(status.code, 1);
  assert.match(status.stdout, /^1 of 5 servers is at fault[^]*^browser +restarting[^]*^Disabled: figma, jira, slack$/m);
  await page.clock.runFor(2000);
  await page.getByRole('heading', { name: '1 of 5 servers is at fault' }).waitFor();
  const disabled = page.locator('#servers > li').filter({ has: page.locator('.state', { hasText: 'disabled' }) });
  assert.deepEqual(await disabled.locator('.name').allTextContents(), ['figma', 'jira', 'slack']);

  await until(() => hook.taken.length);
  const { restarts } = await site.status('browser');
  await until(async () => (await site.status('browser')).restarts > restarts);
  fs.rmSync(site.file('broken'));
  assert.equal((await site.cli('restart', 'browser')).code, 0);
  assert.ok((await agents[1].call('browser__echo')).ok);
  assert.equal((await fetch(site.url('/health/ready'))).status, 200);
  await until(() => hook.taken.length > 1);
  assert.deepEqual(hook.taken.map(({ server, alert }) => `${server} ${alert}`), ['browser down', 'browser recovered']);

  working = false;
  const replies = (await Promise.all(work)).flat();
  assert.ok(replies.length > 100);
  assert.deepEqual(replies.filter(({ ok, text }) => !ok || text !== 'hi'), []);
  page.assertClean();
});

test("an alert reaches each channel with a server's words as data, and its incident outlasts the gateway", async (t) => {
  const site = new Site(t);
  const words = `Error: $(touch pwned) \`touch pwned\` "; touch pwned; <!channel> & <b>`;
  const hook = await webhook(site, 503);
  const alerts = { after: '100ms', webhook: hook.url, headers: { 'X-Key': 'k' }, command: ['sh', '-c', 'echo "$MCPVISOR_MESSAGE" >said; cat >>taken'] };
  await site.serve({ bad: { command: process.execPath, args: ['-e', 'console.error(process.env.W); process.exit(3)'], env: { W: words }, restartOnExit: false } }, { mcpvisor: { alerts } });
  const [alert] = await until(() => hook.taken.length && hook.taken);
  assert.deepEqual([alert.alert, alert.state, alert.cause.stderr, alert.key], ['down', 'failed', words, 'k']);
  assert.doesNotMatch(alert.text, /[<>]/);
  assert.equal((await until(() => jsonLines(site.file('taken'))[0])).cause.stderr, words);
  assert.equal(fs.readFileSync(site.file('said'), 'utf8'), `${alert.text}\n`);
  assert.match((await until(() => site.desktop()[0])).at(-1), /\$\(touch pwned\).*‹!channel›/);
  assert.ok(!fs.existsSync(site.file('pwned')));

  const saved = path.join(site.home, 'incidents.json');
  await until(() => fs.existsSync(saved) && fs.readFileSync(saved, 'utf8').includes('exited'));
  await site.stop('SIGKILL');
  assert.match((await site.cli('events', 'bad')).stdout, /bad +starting -> failed: it exited with code 3[^]*bad +alert: MCP server "bad" is down/);
  await site.ready({ bad: own('stage') });
  await site.kill('bad');
  await until(async () => (await site.control('incidents?server=bad')).incidents[1]?.recoveredInMs > 0);
  assert.match((await site.cli('status', 'bad')).stdout, /^INCIDENT.*\n.* back in \d+ m?s +it was killed by SIGKILL.*\n.* stopped after .* it exited with code 3/m);
});

test('calls are counted by outcome, and Prometheus accepts the figures and the rules', async (t) => {
  const name = 'a "b"\\';
  const site = await new Site(t).serve({ [name]: own('stage', { callTimeout: '1s' }), never: { command: 'no-such-program' } });
  await until(async () => (await site.status(name)).state === 'ready');
  const client = await site.bare({ route: `/mcp/servers/${encodeURIComponent(name)}` });
  await Promise.all([client.call('echo'), client.call('echo'), client.call('fail', { code: 1 }), client.call('hold', { file: site.file('held') }), (await site.bare()).call('never__echo')]);
  const text = await metrics(site);
  const counted = [...text.matchAll(/^mcpvisor_calls_total{outcome="(.*)",server=(.*)} ([1-9].*)/gm)].map(([, outcome, server, n]) => `${JSON.parse(server)} ${outcome} ${n}`);
  assert.deepEqual(counted.sort(), [`${name} error 1.0`, `${name} ok 2.0`, `${name} unknown 1.0`, 'never not-sent 1.0']);
  assert.match(text, /^mcpvisor_call_duration_seconds_count{server="a .*} 4$/m);

  const rules = path.join(ROOT, 'examples/prometheus-rules.yml');
  for (const [metric] of fs.readFileSync(rules, 'utf8').matchAll(/mcpvisor_\w+/g)) assert.match(text, new RegExp(`^${metric}\\b`, 'm'));
  const promtool = needs(t, 'promtool');
  for (const args of promtool ? [['metrics'], ['rules', rules]] : []) {
    const { status, stderr } = spawnSync(promtool, ['check', ...args], { input: text, encoding: 'utf8' });
    assert.equal(status, 0, stderr);
  }
});

test('the built-in tools are off until asked for, and reach only what the client sees', async (t) => {
  const servers = { web: own('stage', { tags: ['web'] }), other: own('stage') };
  const [plain, site] = await Promise.all([new Site(t).ready({}), new Site(t).ready(servers, { mcpvisor: { builtInTools: true } })]);
  assert.match((await (await plain.bare()).call('mcpvisor__status')).said, /Unknown tool/);
  const client = await site.client({ route: '/mcp?tags=web' });
  const call = (name, args) => client.callTool({ name: `mcpvisor__${name}`, arguments: args });
  assert.deepEqual((await client.listTools()).tools.slice(-2).map(({ name }) => name), ['mcpvisor__status', 'mcpvisor__restart']);
  assert.match((await call('restart', { server: 'web' })).content[0].text, /was restarted and is ready/);
  assert.equal((await call('restart', { server: 'other' })).isError, true);
  assert.deepEqual((await call('status')).structuredContent.servers.map(({ name, state, restarts }) => [name, state, restarts]), [['web', 'ready', 1]]);
  assert.equal((await site.status('other')).restarts, 0);
});
