// Logins to remote servers. The conformance suite covers discovery and the kinds of registration.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';
import { Site, assertSays, own, until } from './harness.mjs';
import { guarded } from './servers/guarded.mjs';

const many = (client) => Promise.all(Array.from({ length: 20 }, () => client.call('docs__read')));
const savedLogins = (site) => fs.readdirSync(path.join(site.home, 'logins')).filter((name) => name.endsWith('.json')).map((name) => path.join(site.home, 'logins', name));

test('a login is asked for, kept fresh once for all callers, stepped up, and removed', async (t) => {
  const site = new Site(t);
  const docs = await guarded(site);
  await site.serve({ docs: { url: docs.url, startCooldown: '0s' } });
  let client = await site.bare();
  const refusal = (await client.call('docs__read')).text;
  assert.match(refusal, /was not sent[^]*run: mcpvisor login docs$/);
  assert.match((await site.cli('status')).stdout, /^docs +needs-auth[^]*log in: mcpvisor login docs$/m);

  // The browser is a program that follows the redirect, back to the command's own port.
  fs.writeFileSync(site.file('bin/browser'), `#!${process.execPath}\nfetch(process.argv[2]);`, { mode: 0o755 });
  assert.match((await site.shell(`BROWSER=browser ${refusal.match(/mcpvisor login.*/)[0]}`)).stdout, /^Logged in to docs/m);
  assert.equal((await client.call('docs__read')).text, 'read');
  assert.equal(fs.statSync(savedLogins(site)[0]).mode & 0o777, 0o600);

  docs.access.clear();
  assert.ok((await many(client)).every(({ ok }) => ok));
  assert.deepEqual([docs.grants, docs.calls.length], [['authorization_code', 'refresh_token'], 21]);

  await t.test('a caller who gives up in mid-renewal, and then a kill, lose no rotated token', async () => {
    const before = fs.readFileSync(savedLogins(site)[0], 'utf8');
    const impatient = await site.bare();
    docs.hold = () => impatient.close();
    docs.access.clear();
    await impatient.call('docs__read');
    await until(() => fs.readFileSync(savedLogins(site)[0], 'utf8') !== before);
    docs.hold = undefined;
    await site.stop('SIGKILL');
    docs.access.clear();
    await site.ready();
    client = await site.bare();
    assert.deepEqual(docs.grants.slice(2), ['refresh_token', 'refresh_token']);
  });

  await t.test('an authorization server that is down costs calls, but not the login', async () => {
    docs.access.clear();
    docs.lifetime = null;
    for (const outage of [[503, {}], [400, { error: 'temporarily_unavailable' }], [403, { error: 'blocked' }]]) {
      docs.outage = outage;
      await until(async () => (await client.call('docs__read')).text.match(/for now.*(503|temporarily).*not sent|wants a login/));
      await site.cli('restart', 'docs');
    }
    docs.outage = undefined;
    await site.cli('restart', 'docs');
    await until(async () => (await client.call('docs__read')).ok);
  });

  await t.test('more scope is asked for by the one call that needs it, and works by pasting', async () => {
    assert.match((await client.call('docs__write')).text, /scope "write".*mcpvisor login docs.*not sent/);
    const { restarts, state } = await site.status('docs');
    assert.equal(state, 'ready');
    assert.equal((await site.login('docs')).code, 0);
    assert.deepEqual([(await client.call('docs__write')).text, (await site.status('docs')).restarts], ['read write', restarts]);
  });

  await t.test('a login that is withdrawn ends in needs-auth, with no token in the cause', async () => {
    docs.forgetAll();
    assert.match((await client.call('docs__read')).text, /Bearer \*\*\* is no good[^]*mcpvisor login docs/);
    await site.login('docs');
  });

  assert.equal((await site.cli('logout', 'docs')).stdout, 'Logged out of docs.\n');
  assert.deepEqual([docs.revoked, (await site.status('docs')).state], [[true], 'needs-auth']);
  savedLogins(site).forEach((file) => assert.doesNotMatch(fs.readFileSync(file, 'utf8'), /token/i));
});

test('replicas share a login and renew it before it expires, and no other URL gets it', async (t) => {
  const [one, two] = [new Site(t), new Site(t)];
  const [docs, other] = [await guarded(one), await guarded(one)];
  two.env.MCPVISOR_SHARED = one.home;
  one.write({ docs: { url: docs.url } });
  docs.lifetime = 1;
  await one.login('docs', '--config', one.config);
  docs.lifetime = 3600;
  const expiry = JSON.parse(fs.readFileSync(savedLogins(one)[0])).access.expiresAt * 1000;
  await until(() => Date.now() > expiry);
  await Promise.all([one.ready(), two.ready({ docs: { url: docs.url } })]);
  docs.access.clear();
  const replies = await Promise.all([many(await one.bare()), many(await two.bare())]);
  assert.ok(replies.flat().every(({ ok }) => ok));
  assert.deepEqual(docs.grants, ['authorization_code', 'refresh_token', 'refresh_token']);

  two.write({ docs: { url: other.url } });
  await until(async () => (await two.status('docs')).state === 'needs-auth');
  assert.match((await two.status('docs')).lastFailure.summary, /undefined is no good/);
});

test('a client that acts alone needs no login, and steps up by itself', async (t) => {
  const site = new Site(t);
  const docs = await guarded(site);
  const robot = (clientSecret) => ({ url: docs.url, oauth: { grant: 'client_credentials', clientId: 'robot', clientSecret } });
  await site.serve({ docs: robot('robot-secret'), wrong: robot('wrong-secret'), local: own('stage') });
  const client = await site.bare();
  assert.deepEqual([(await client.call('docs__read')).text, (await client.call('docs__write')).text], ['read', 'read write']);
  await until(async () => (await site.status('wrong')).state === 'needs-auth');
  assertSays(await site.cli('login', 'wrong'), 1, /gave no token: invalid_grant/);
  assertSays(await site.cli('login', 'local'), 2, /is a local program/);
  assert.doesNotMatch((await site.cli('check')).stdout, /-secret/);
});

test('a login goes nowhere that is unsafe', async (t) => {
  const site = new Site(t);
  const docs = await guarded(site);
  site.write({ docs: { url: docs.url } });
  for (const [metadata, complaint] of [
    [{ code_challenge_methods_supported: ['plain'] }, /does not offer PKCE/],
    [{ authorization_endpoint: 'file:///etc/passwd' }, /not valid/],
    [{ token_endpoint: 'http://tokens.invalid/token' }, /has no TLS/],
  ]) {
    docs.metadata = metadata;
    assertSays(await site.cli('login', 'docs', '--config', site.config, '--no-browser'), 1, complaint);
  }
});
