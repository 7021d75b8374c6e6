// The dashboard, in real Chromium.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import { test } from 'node:test';
import { launch, ownersLink, visit } from './browser.mjs';
import { attach, attached, opened } from './entries.mjs';
import { Site, needs, own, until } from './harness.mjs';

const MARKUP = '<img src=x onerror=alert(1)>';

test('the dashboard shows a crash as text, works by keyboard, and keeps the rest from strangers', async (t) => {
  const chromium = needs(t, 'chromium');
  if (!chromium) return;
  const site = new Site(t);
  const name = `${MARKUP}${'long'.repeat(20)}`;
  const env = { BROKEN_WHILE: site.file('broken'), EXTRA_TOOLS: JSON.stringify([{ name: 'odd', description: MARKUP }]) };
  await site.ready({ calm: own('stage'), [name]: own('stage', { env, failAfter: 2 }), off: own('stage', { disabled: true }) });
  const browser = await launch(site, chromium);
  const link = await ownersLink(site);
  const page = await visit(site, browser, link);
  await page.getByRole('heading', { name: 'All 2 servers are fine' }).waitFor();
  assert.equal(page.url(), site.url('/'));

  await site.cli('run', `${name}/say`, '--args', JSON.stringify({ line: `last words ${MARKUP}` }));
  fs.writeFileSync(env.BROKEN_WHILE, '');
  await site.kill(name);
  const card = page.locator('#servers > li').first();
  await card.getByText(/^failed/).waitFor();
  assert.equal(await page.title(), '1 at fault – mcpvisor');
  assert.equal(await card.locator('.name').textContent(), name);
  assert.equal(await card.locator('.strip i').last().getAttribute('class'), 'down');
  assert.match(await card.getByRole('img').getAttribute('aria-label'), /1 incident/);

  const press = async (...keys) => {
    for (const key of keys) await page.keyboard.press(key);
  };
  await press('Tab', 'Tab', 'Tab', 'Tab', 'Tab', 'Enter');
  await card.locator('.first pre').getByText(`last words ${MARKUP}`).waitFor();
  await card.locator('.latest pre').getByText('was refused').waitFor();
  assert.match(await card.locator('.failure').innerText(), /was refused[^]*At first[^]*last words/);
  await card.getByText('1 call, 0 failed').waitFor();
  await press('Tab', 'Tab', 'Tab', 'Tab', 'Tab', 'Tab', 'Tab', 'Tab', 'Enter', 'Shift+Tab', 'Enter');
  await card.locator('.tools .description').getByText(MARKUP).waitFor();
  await card.locator('.log pre').getByText(`| last words ${MARKUP}`).waitFor();
  assert.equal(await page.locator('main img').count(), 0);
  await page.setViewportSize({ width: 320, height: 600 });
  assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 320);

  const stranger = await visit(site, browser, link, { colorScheme: 'dark' });
  await stranger.getByText('This link has been used').waitFor();
  await stranger.locator('#servers summary').first().click();
  await stranger.getByText(/^Tools/).first().waitFor();
  assert.doesNotMatch(await stranger.locator('body').innerText(), /last words|refused|SIGKILL|Restart\b|Log\b/);
  const background = (of) => of.evaluate(() => getComputedStyle(document.body).backgroundColor);
  assert.notEqual(await background(stranger), await background(page));

  fs.rmSync(env.BROKEN_WHILE);
  await page.bringToFront();
  await page.locator('#servers > li', { hasText: 'longlong' }).getByRole('button', { name: 'Restart' }).focus();
  await press('Enter');
  await page.getByRole('heading', { name: 'All 2 servers are fine' }).waitFor();
  assert.equal(await page.evaluate(() => document.activeElement.textContent), 'Restart');
  await page.getByText(/^back in/).waitFor({ state: 'attached' });

  site.gateway.kill('SIGSTOP');
  site.onEnd(() => site.gateway.kill('SIGCONT'));
  await page.getByRole('heading', { name: 'The gateway does not answer' }).waitFor();
  [page, stranger].forEach((each) => each.assertClean());
});

test('the dashboard shows attached servers with their folders to the owner alone, and restarts one', async (t) => {
  const chromium = needs(t, 'chromium');
  if (!chromium) return;
  const site = await new Site(t).ready({ calm: own('stage') });
  const folders = [site.file('shop'), site.file(MARKUP)];
  for (const cwd of folders) {
    fs.mkdirSync(cwd);
    await opened(site, attach('notes', own('notes')), {}, { cwd });
  }
  const pids = async () => Object.fromEntries((await attached(site)).map(({ folder, pid }) => [folder, pid]));
  const before = await pids();
  const browser = await launch(site, chromium);
  const link = await ownersLink(site);
  const page = await visit(site, browser, link);
  const card = page.locator('#servers > li', { hasText: MARKUP });
  await card.locator('summary').first().click();
  await card.getByRole('button', { name: 'Restart' }).click();
  await until(async () => ![before[folders[1]], null].includes((await pids())[folders[1]]));
  assert.equal((await pids())[folders[0]], before[folders[0]]);
  assert.equal(await page.locator('main img').count(), 0);

  const stranger = await visit(site, browser, link);
  await stranger.getByText('calm').waitFor();
  assert.doesNotMatch(await stranger.locator('body').innerText(), /notes|shop/);
  [page, stranger].forEach((each) => each.assertClean());
});

test('logs and actions need the token, which open hands over by a link that holds none', async (t) => {
  const site = await new Site(t).ready({ a: own('stage') });
  for (const [method, route] of [['GET', 'log'], ['GET', 'incidents?server=a'], ['POST', 'restart?server=a'], ['POST', 'stop'], ['POST', 'ticket']]) {
    assert.equal((await fetch(site.url(`/control/${route}`), { method })).status, 401);
  }
  assert.equal((await fetch(site.url('/dashboard/..%2FGateway.class'))).status, 404);
  const opened = site.standIn('xdg-open', 'open');
  const { stdout } = await site.cli('open');
  assert.deepEqual(await until(() => opened()[0]), [stdout.trim()]);
  assert.ok(!stdout.includes(site.address.token));
  const redeem = () => fetch(site.url('/dashboard/token'), { method: 'POST', headers: { 'mcpvisor-ticket': stdout.trim().split('=')[1] } });
  const headers = { authorization: `Bearer ${(await (await redeem()).json()).token}` };
  assert.equal((await fetch(site.url('/control/log'), { headers })).status, 200);
  for (const route of ['stop', 'ticket', 'restart-gateway']) assert.equal((await fetch(site.url(`/control/${route}`), { method: 'POST', headers })).status, 403);
  assert.equal((await redeem()).status, 403);
});
