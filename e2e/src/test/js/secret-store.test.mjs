// The store of secrets, with a real keyring and without one.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';
import { attach, opened } from './entries.mjs';
import { hold } from './gateway-health.mjs';
import { Site, assertSays, own, texts, until } from './harness.mjs';
import { keyring } from './keyring.mjs';
import { guarded } from './servers/guarded.mjs';

const variable = async (client, tool, name) => JSON.parse(texts(await client.callTool({ name: tool }))[0])[name];
const ofEntry = async (entry, name) => JSON.parse(texts((await entry.tool('env')).result)[0].replace(/^[^{].*/s, '{}'))[name];
const filesWith = (folder, text) =>
  fs.readdirSync(folder, { recursive: true, withFileTypes: true }).filter((each) => each.isFile()).map((each) => path.join(each.parentPath, each.name)).filter((file) => fs.readFileSync(file).includes(text));
function save(site, name, content) {
  fs.mkdirSync(path.dirname(site.file(name)), { recursive: true });
  fs.writeFileSync(site.file(name), typeof content === 'string' ? content : JSON.stringify(content, null, 2));
  return () => fs.readFileSync(site.file(name), 'utf8');
}

test('a secret reaches its servers and nothing else, follows changes, and outlasts a locked keyring', async (t) => {
  const site = new Site(t);
  const ring = await keyring(t, site);
  if (!ring) return;
  assert.match((await site.setSecret('KEY', 'PLANTED one\r\n')).stderr, /key from the Secret Service/);
  // A client that starts the gateway may pass none of the desktop's variables.
  delete site.env.DBUS_SESSION_BUS_ADDRESS;
  await site.serve({ a: own('stage', { env: { V: '${secret:KEY}' } }), other: own('stage'), late: own('stage', { env: { V: '${secret:LATE}' } }) }, { mcpvisor: { auditArguments: true, auditResults: true } });
  const client = await site.client();
  const entry = await opened(site, attach('mine', own('stage'), '--secret', 'V=KEY'));
  const wrapped = await opened(site, ['wrap', '--secret', 'KEY', '--', own('stage').command, ...own('stage').args]);
  const values = async () => [await variable(client, 'a__env', 'V'), await ofEntry(entry, 'V'), await ofEntry(wrapped, 'KEY')].join();
  assert.equal(await values(), 'PLANTED one,PLANTED one,PLANTED one');
  await Promise.all([client.callTool({ name: 'a__say', arguments: { line: 'PLANTED one' } }), entry.tool('say', { line: 'PLANTED one' })]);
  assert.match((await site.cli('status')).stdout, /^late +invalid[^]*mcpvisor secret set LATE/m);

  const untouched = (await site.status('other')).pid;
  await site.setSecret('LATE', 'PLANTED late');
  await site.setSecret('KEY', 'PLANTED two');
  await until(async () => (await values().catch(() => {})) === 'PLANTED two,PLANTED two,PLANTED two');
  assert.deepEqual([await variable(client, 'late__env', 'V'), (await site.status('other')).pid], ['PLANTED late', untouched]);
  await site.cli('secret', 'remove', 'LATE');
  await until(async () => (await site.status('late')).state === 'invalid');
  const shown = await Promise.all([site.cli('check'), site.cli('secret', 'list'), site.cli('doctor', 'a'), site.cli('calls', '--json'), site.run('ps', ['axww']), site.control('status')]);
  assert.match(shown[2].stdout, /^ok +\(secrets\) +are encrypted, with a key from the Secret Service/m);
  assert.doesNotMatch(JSON.stringify(shown) + site.stderr + entry.child.stderrText, /PLANTED (one|two|late)/);
  await Promise.all([entry, wrapped].map(({ child }) => child.stdin.end() && child.ended));
  await site.stop('SIGTERM');
  assert.deepEqual(filesWith(site.dir, 'PLANTED'), []);

  await ring.lock();
  await site.serve();
  assert.match((await site.cli('status')).stdout, /^a +invalid[^]*keyring is locked/m);
  assertSays(await site.setSecret('KEY', 'PLANTED three'), 1, /keyring is locked/);
  await ring.unlock();
  await until(async () => (await site.status('a')).state === 'ready');
});

test('a plain login is encrypted when a keyring appears, and is renewed as before', async (t) => {
  const site = new Site(t);
  const docs = await guarded(site);
  site.write({ docs: { url: docs.url, startCooldown: '0s' } });
  await site.login('docs', '--config', site.config);
  const [token] = docs.access.keys();
  assert.equal(filesWith(site.home, token).length, 1);
  const ring = await keyring(t, site);
  if (!ring) return;
  await site.ready();
  await until(() => filesWith(`${site.home}/logins`, '"encrypted"').length);
  assert.deepEqual(filesWith(site.home, token), []);
  await site.stop('SIGTERM');

  await ring.lock();
  await site.serve();
  const client = await site.bare();
  await until(async () => /keyring is locked/.test((await site.status('docs')).lastFailure?.summary));
  await ring.unlock();
  docs.access.clear();
  await until(async () => (await client.call('docs__read')).ok);
  assert.deepEqual([docs.grants, filesWith(site.home, [...docs.access.keys()][0])], [['authorization_code', 'refresh_token'], []]);
});

test("a changed secret lets an entry's running call finish, and its old value stays masked", async (t) => {
  const site = await new Site(t).ready({}, { mcpvisor: { auditResults: true } });
  await site.setSecret('KEY', 'old-value');
  const entry = await opened(site, attach('a', own('stage'), '--secret', 'KEY=KEY'));
  const other = await opened(site, attach('b', own('stage'), '--secret', 'KEY=KEY'));
  const call = await hold(site, entry, 'hold', 'held');
  await site.setSecret('KEY', 'new-value');
  await until(async () => (await ofEntry(other, 'KEY')) === 'new-value');
  call.release();
  assert.equal((await call.reply).result.isError, undefined);
  assert.equal(await ofEntry(entry, 'KEY'), 'new-value');

  await entry.tool('echo', { message: 'it was old-value' });
  assert.match(await until(async () => (await site.cli('calls', 'a', '--json')).stdout.match(/it was [^"]*/)?.[0]), /^it was \*+$/);
});

test('secret move names what it leaves, undoing keeps a newer value, and check shows no stored value', async (t) => {
  const site = new Site(t);
  const env = { API_KEY: 'PLANTED-key', AWS_SECRET: '/wJalr/K7MDENGbPxRfiCYPLANTED' };
  save(site, '.cursor/mcp.json', `// It was PLANTED-key.\n${JSON.stringify({ mcpServers: { a: own('stage', { env }) } })}`);
  await site.cli('adopt', '--yes');
  await site.setSecret('FOLDER', 'PLANTED-folder');
  save(site, 'home/mcp.json', { mcpServers: { r: { url: 'https://r.example/mcp', headers: { 'X-Subscription': 'abcd-efgh' }, disabled: true }, l: own('stage', { cwd: '${secret:FOLDER}' }) } });
  const { stdout, stderr } = await site.cli('secret', 'move');
  assert.match(stdout, /a\.AWS_SECRET/);
  assert.match(stderr, /X-Subscription stays[^]*backup still has the secret a\.API_KEY/);
  const file = site.file('.cursor/mcp.json');
  const adopted = JSON.parse(fs.readFileSync(file, 'utf8').replace(/^\/\/.*/, ''));
  adopted.mcpServers.a.env = { API_KEY: 'typed-since' };
  save(site, '.cursor/mcp.json', adopted);
  await site.cli('adopt', '--undo');
  assert.deepEqual(JSON.parse(fs.readFileSync(file)).mcpServers.a.env, { ...env, API_KEY: 'typed-since' });
  const checked = await site.cli('check');
  assert.deepEqual([/cwd/.test(checked.stdout), /PLANTED/.test(checked.stdout + checked.stderr)], [true, false]);
});

test('secret move empties the config, the adopted entries and the backups, and undoing gives the clients their secrets back', async (t) => {
  const site = new Site(t);
  site.env.MCPVISOR_SECRET_KEY = 'a long phrase';
  const stage = (env) => own('stage', { env });
  const cursor = save(site, '.cursor/mcp.json', { mcpServers: { a: stage({ API_KEY: 'PLANTED "a"', LEVEL: 'info', OTHER_TOKEN: '${env:T}' }), b: { command: 'x', args: ['--token', 'stays-in-args'] } } });
  const codex = save(site, '.codex/config.toml', `# mine\n[mcp_servers.a]\ncommand = "x"\n\n[mcp_servers.a.env]\nAPI_KEY = "PLANTED codex"\n`);
  const project = save(site, 'project/.mcp.json', { mcpServers: { p: stage({ API_KEY: 'PLANTED project' }) } });
  const before = JSON.parse(cursor());
  await site.cli('adopt', '--yes', '--project', 'project');
  const windsurf = save(site, '.codeium/windsurf/mcp_config.json', { mcpServers: { w: stage({ DB_URL: 'postgres://u:PLANTED@db/x' }) } });
  const unmoved = windsurf();
  await site.cli('import', site.file('.codeium/windsurf/mcp_config.json'));
  await site.cli('mcp', 'add', 'r', '--disabled', '--url', 'https://r.example/mcp', '--header', 'Authorization=Bearer PLANTED-header');
  await site.cli('setup', 'windsurf');

  const planted = filesWith(site.dir, 'PLANTED');
  assert.match((await site.cli('secret', 'move', '--dry-run')).stdout, /^a\.API_KEY-2 +from API_KEY[^]*Nothing was changed/m);
  assert.deepEqual(filesWith(site.dir, 'PLANTED'), planted);
  const moved = await site.cli('secret', 'move');
  assert.match(moved.stderr, /"b" seems to have a secret in its arguments/);
  assert.deepEqual([moved.code, filesWith(site.dir, 'PLANTED')], [0, []]);
  assert.match(JSON.stringify(await site.cli('secret', 'move')), /no plain secret/);

  await site.cli('setup', 'windsurf');
  assert.deepEqual([Object.keys(JSON.parse(windsurf()).mcpServers), filesWith(site.dir, 'PLANTED')], [['mcpvisor'], []]);

  await site.serveWith('--port', '0');
  assert.equal(await variable(await site.client(), 'w__env', 'DB_URL'), 'postgres://u:PLANTED@db/x');
  assert.equal(await variable(await site.client(), 'w__env', 'MCPVISOR_SECRET_KEY'), undefined);
  const { args, env } = JSON.parse(cursor()).mcpServers.a;
  assert.equal(await ofEntry(await opened(site, args, env), 'API_KEY'), 'PLANTED "a"');

  const undone = await site.cli('adopt', '--undo');
  assert.match(undone.stdout, /a +restored: its secrets are back in this file/);
  assert.match(undone.stdout, /p +left: .*never written into a project's file/);
  await site.cli('setup', 'windsurf', '--undo');
  assert.deepEqual([JSON.parse(cursor()), windsurf()], [before, unmoved]);
  assert.match(codex(), /^# mine[^]*command = "x"[^]*API_KEY = "PLANTED codex"/);
  assert.match(project(), /"--secret"/);
});

test('bad input sets nothing, doctor names what a server inherits, and a new entry inherits little', async (t) => {
  const site = new Site(t);
  assertSays(await site.cli('secret', 'set', 'KEY', 'value'), 2, /Give only the name/);
  assertSays(await site.setSecret('KEY', '\n'), 2, /empty/);
  assertSays(await site.setSecret('KEY', 'x'.repeat(70_000)), 2, /up to 64 KiB/);
  assertSays(await site.cli('wrap', '--', 'x', '--key=${secret:KEY}'), 2, /--secret VARIABLE=NAME/);
  assert.match((await site.setSecret('KEY', 'value')).stderr, /not encrypted/);
  assert.equal(fs.statSync(`${site.home}/secrets.json`).mode & 0o777, 0o600);

  Object.assign(site.env, { BANK_PASSWORD: 'hunter22', ACME_TOKEN: 'for-acme', DISPLAY: ':7' });
  save(site, 'home/mcp.json', { mcpServers: { old: own('stage', { env: { ACME_TOKEN: '${ACME_TOKEN}' } }) } });
  save(site, '.cursor/mcp.json', { mcpServers: { acme: own('stage') } });
  await site.cli('import');
  await site.cli('mcp', 'add', 'added', '--', own('stage').command, ...own('stage').args, 'other');
  const { servers } = JSON.parse((await site.cli('doctor', '--json', '--port', '0')).stdout);
  const inherited = servers.map(({ findings }) => findings.find(({ kind }) => kind === 'inherited-secrets')?.text.match(/BANK_PASSWORD|ACME_TOKEN/g));
  assert.deepEqual(inherited, [['BANK_PASSWORD'], undefined, undefined]);
  await site.serveWith('--port', '0');
  const client = await site.client();
  const seen = (server) => Promise.all(['BANK_PASSWORD', 'ACME_TOKEN', 'DISPLAY'].map((name) => variable(client, `${server}__env`, name)));
  assert.deepEqual(await Promise.all(['old', 'acme', 'added'].map(seen)), [['hunter22', 'for-acme', ':7'], [undefined, 'for-acme', ':7'], [undefined, undefined, ':7']]);
});

test('secret move takes a password that is written as a number', async (t) => {
  const site = new Site(t);
  site.write({ a: own('stage', { env: { DB_PASSWORD: 73190462, MAX_TOKENS: 40960 } }) });
  await site.cli('secret', 'move', '--config', site.config);
  assert.deepEqual(JSON.parse(fs.readFileSync(site.config)).mcpServers.a.env, { DB_PASSWORD: '${secret:a.DB_PASSWORD}', MAX_TOKENS: 40960 });
  await site.serve();
  assert.equal(await variable(await site.client(), 'a__env', 'DB_PASSWORD'), '73190462');
});
