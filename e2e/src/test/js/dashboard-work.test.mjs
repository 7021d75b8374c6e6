// Working from the dashboard, in real Chromium.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import { test } from 'node:test';
import { launch, ownersLink, visit } from './browser.mjs';
import { Site, needs, own, rpc, texts, until } from './harness.mjs';
import { guarded } from './servers/guarded.mjs';

const MARKUP = '<img src=x onerror=alert(1)>';

async function unfold(page, name) {
  const card = page.locator('#servers > li', { has: page.getByText(name, { exact: true }) });
  await card.locator('details').first().evaluate((details) => (details.open = true));
  return card;
}

test('a person approves a call, accepts a change, tries and switches a tool, and logs in', async (t) => {
  const chromium = needs(t, 'chromium');
  if (!chromium) return;
  const site = new Site(t);
  const docs = await guarded(site);
  const inputSchema = { type: 'object', properties: { line: { type: 'string' }, n: { type: 'integer' }, loud: { type: 'boolean' } }, required: ['line'] };
  const a = own('stage', { pin: true, env: { EXTRA_TOOLS: JSON.stringify([{ name: 'form', inputSchema }]) } });
  await site.serve({ a, docs: { url: docs.url } }, { mcpvisor: { auditArguments: true, rules: [{ tool: 'echo', action: 'ask' }] } });
  const page = await visit(site, await launch(site, chromium), await ownersLink(site));
  const button = (name, within = page) => within.getByRole('button', { name, exact: true });
  const client = await site.client();

  const results = ['one', MARKUP].map((message) => client.callTool({ name: 'a__echo', arguments: { message } }));
  await page.getByRole('heading', { name: '2 calls wait for approval' }).waitFor();
  await page.getByRole('link', { name: 'Approvals' }).click();
  const [first, second] = ['"one"', MARKUP].map((hasText) => page.locator('#approvals > li', { hasText }));
  await second.waitFor();
  const place = await second.boundingBox();
  await button('Approve once', first).click();
  await first.getByText('Approved, once').waitFor();
  assert.deepEqual(await second.boundingBox(), place);
  await button('Deny', second).click();
  assert.match(JSON.stringify((await Promise.all(results)).map(texts)), /^\[\["one"],.*has denied it/);

  await client.callTool({ name: 'a__grow', arguments: { name: 'fresh' } });
  await page.getByRole('link', { name: 'Changes' }).click();
  await page.locator('#pins ins').getByText('+ inputSchema.type: "object"').waitFor();
  await button('Accept these changes').click();
  await until(async () => (await client.listTools()).tools.some(({ name }) => name === 'a__fresh'));

  await page.getByRole('link', { name: 'Servers' }).click();
  const card = await unfold(page, 'a');
  await card.getByText(/^Tools/).click();
  await button('Try form').click();
  await card.getByLabel('line *').fill('hi');
  await card.locator('form input').fill('12345678901234567890');
  await card.getByLabel('loud').selectOption('true');
  await button('Call').click();
  await card.locator('form pre').getByText('form', { exact: true }).waitFor();
  await until(async () => /{"line":"hi","n":12345678901234567890,"loud":true}/.test((await site.cli('calls', '--client', '(dashboard)', '--json')).stdout));
  const before = JSON.parse(fs.readFileSync(site.config));
  for (const checked of [true, false]) {
    await card.getByRole('switch', { name: 'env', checked }).click();
    await until(async () => (await client.listTools()).tools.some(({ name }) => name === 'a__env') !== checked);
  }
  assert.deepEqual(JSON.parse(fs.readFileSync(site.config)), before);
  await button('Switch off', card).click();
  await button('Switch on', card).waitFor();
  await card.getByText(/^\d calls, 1 failed/).waitFor();

  const remote = await unfold(page, 'docs');
  await button('Log in').click();
  await fetch(await remote.getByRole('link').getAttribute('href'));
  await remote.getByText(/^ready/).waitFor();

  await page.getByRole('link', { name: 'Calls' }).click();
  await page.getByLabel('Outcome').selectOption('Failed');
  await page.getByText('1 call.').waitFor();
  await page.locator('#calls summary').click();
  await page.locator('#calls dd').getByText(MARKUP).waitFor();
  await page.setViewportSize({ width: 320, height: 600 });
  assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 320);
  assert.match((await site.cli('events')).stdout, /\(dashboard\) has approved[^]*denied[^]*accepted[^]*"env" off[^]*"env" on[^]*server off[^]*login/);
  assert.equal(await page.locator('main img').count(), 0);
  page.assertClean();
});

test("a tool's form sends what its fields show, in a session that no client shares", async (t) => {
  const chromium = needs(t, 'chromium');
  if (!chromium) return;
  const site = new Site(t);
  const orNull = (schema) => ({ anyOf: [schema, { type: 'null' }] });
  const inputSchema = {
    type: 'object',
    $defs: { Colour: { enum: ['red', 'blue'] }, Edit: { properties: { old: { type: 'string' }, next: { $ref: '#/$defs/Edit' } }, required: ['old'] } },
    properties: {
      body: { type: 'string' },
      branch: { type: 'string', default: 'main' },
      note: { type: ['string', 'null'] },
      dryRun: { type: 'boolean', default: false },
      zip: orNull({ type: 'string' }),
      count: orNull({ type: 'integer' }),
      colour: { $ref: '#/$defs/Colour' },
      edits: { type: 'array', items: { $ref: '#/$defs/Edit' } },
    },
    required: ['body', 'branch', 'note'],
  };
  const a = own('stage', { env: { EXTRA_TOOLS: JSON.stringify([{ name: 'form', inputSchema }]) } });
  await site.ready({ a, b: own('stage') }, { mcpvisor: { auditArguments: true, rules: [{ tool: 'form', action: 'ask' }] } });
  const page = await visit(site, await launch(site, chromium), await ownersLink(site));
  const card = await unfold(page, 'a');
  const call = () => card.getByRole('button', { name: 'Call', exact: true }).click();
  const held = async () => (await site.control('approvals')).approvals;
  await card.getByText(/^Tools/).click();
  await card.getByRole('button', { name: 'Try form' }).click();
  await card.getByText('[{"old": string, "next"?: {"old": string').waitFor();
  await call();
  assert.equal(await card.locator('textarea:invalid').count(), 1);
  await card.getByLabel('body *').fill('a\u202eb');
  await card.getByLabel('zip').fill('10115');
  await card.getByLabel('colour').selectOption('red');
  await card.getByLabel('count').fill('1.5');
  await call();
  await card.getByText('count must be a whole number.').waitFor();
  await card.getByLabel('count').fill('12345678901234567890');
  await call();
  const { id, argumentsText } = await until(async () => (await held())[0]);
  assert.equal(argumentsText, String.raw`{"body":"a\u202eb","branch":"main","note":null,"zip":"10115","count":12345678901234567890,"colour":"red"}`);

  await page.getByRole('link', { name: 'Calls' }).click();
  await page.locator('#calls summary').click();
  await site.cli('approve', id, '--session');
  await page.locator('#calls [open] dd').getByText(/a\\u202eb[^]*12345678901234567890/).waitFor();
  const other = site.post(rpc('tools/call', { name: 'form' }), {}, '/mcp/servers/a?session=dashboard');
  const second = await until(async () => (await held())[0]);
  assert.equal(second.client, '(anonymous)');
  await site.cli('deny', second.id);
  await (await other).text();

  // Nothing points at the list or touches it, so only its being open keeps the card in its place.
  await page.reload();
  await page.getByRole('link', { name: 'Servers' }).click();
  await unfold(page, 'a');
  await site.cli('mcp', 'disable', 'a', '--config', site.config);
  await card.getByRole('button', { name: 'Switch on' }).waitFor();
  const order = async () => String(await page.locator('.name').allTextContents());
  assert.equal(await order(), 'a,b');
  await card.locator('details').first().evaluate((details) => (details.open = false));
  await until(async () => (await order()) === 'b,a');
  page.assertClean();
});

test('the page outlasts a restart, keeps still while it is used, tells the truth, and locks when a token goes', async (t) => {
  const chromium = needs(t, 'chromium');
  if (!chromium) return;
  const site = new Site(t);
  const env = { HELD_WHILE: site.file('held') };
  await site.ready({ quiet: own('stage'), loud: own('stage', { env }) }, { mcpvisor: { requireAuth: true, maxLogSize: '64KiB' } });
  const browser = await launch(site, chromium);
  const page = await visit(site, browser, await ownersLink(site));
  const say = (server, line) => site.cli('run', `${server}/say`, '--args', JSON.stringify({ line }));
  await say('quiet', 'my only line');
  await say('loud', `${'x'.repeat(200)}\n`.repeat(300));
  await site.stop('SIGTERM');
  await page.getByRole('heading', { name: 'The gateway does not answer' }).waitFor();
  await site.ready();
  const [quiet, loud] = [await unfold(page, 'quiet'), await unfold(page, 'loud')];
  for (const card of [quiet, loud]) await card.getByText('Log', { exact: true }).click();
  await quiet.getByText('my only line').waitFor();
  await loud.getByText('Lines are left out').waitFor();

  const pane = loud.locator('.log pre');
  await pane.evaluate((pre) => getSelection().selectAllChildren(pre.children[(pre.scrollTop = 5)]));
  await say('loud', 'later');
  await pane.getByText('| later').waitFor({ state: 'attached' });
  assert.deepEqual(await pane.evaluate((pre) => [pre.scrollTop, String(getSelection()).includes('xxx')]), [5, true]);

  for (let crashes = 0; crashes < 2; crashes++) {
    await site.kill('loud');
    await until(async () => (await site.control('incidents?server=loud')).incidents[crashes]?.endedAt);
  }
  await page.getByRole('heading', { name: '1 of 2 servers is unstable' }).waitFor();
  assert.deepEqual(await page.locator('.name').allTextContents(), ['quiet', 'loud']);
  fs.writeFileSync(env.HELD_WHILE, '');
  await loud.getByRole('button', { name: 'Restart' }).click();
  await loud.getByText('restarting on request').waitFor();
  assert.equal(await loud.locator('.why').textContent(), '');
  fs.rmSync(env.HELD_WHILE);
  fs.writeFileSync(site.config, '{');
  await page.getByRole('heading', { name: 'The config is broken' }).waitFor();

  const guest = await visit(site, browser, site.url('/'));
  await guest.getByLabel('Token').fill((await site.token('ann', '--servers', 'quiet')).authorization.split(' ')[1]);
  await guest.keyboard.press('Enter');
  await guest.getByText('quiet').waitFor();
  await site.cli('token', 'revoke', 'ann');
  await guest.getByRole('heading', { name: 'This gateway needs a token' }).waitFor();
  assert.doesNotMatch(await guest.content(), /quiet/);
  [page, guest].forEach((each) => each.assertClean());
});
