// Servers in the real sandbox. They reach only for files and mocks that these tests have made.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import fs from 'node:fs';
import http from 'node:http';
import net from 'node:net';
import path from 'node:path';
import { test } from 'node:test';
import { attach, opened } from './entries.mjs';
import { ROOT, Site, needs, own, texts, until } from './harness.mjs';

function sandboxSite(t) {
  if (process.platform === 'linux' && !['bwrap', 'socat', 'rg'].every((program) => needs(t, program))) return undefined;
  const site = new Site(t);
  fs.symlinkSync(path.join(ROOT, 'node_modules/.bin/srt'), site.file('bin/srt'));
  return site;
}

function save(site, name, content = 'private') {
  fs.mkdirSync(path.dirname(site.file(name)), { recursive: true });
  fs.writeFileSync(site.file(name), content);
  return site.file(name);
}

async function mock(site, answer = (request, response) => response.end()) {
  const server = http.createServer(answer);
  await once(server.listen(0, '127.0.0.1'), 'listening');
  site.onEnd(() => server.close().closeAllConnections());
  return `127.0.0.1:${server.address().port}`;
}

const caller = (client) => async (name, args) => texts(await client.callTool({ name, arguments: args }))[0];
const processesWith = async (site, text) => (await site.run('ps', ['axww'])).stdout.split('\n').filter((line) => line.includes(text));

test('a sandbox allows what its lists say, and whatever they say guards the gateway, the config and the clients', async (t) => {
  const site = sandboxSite(t);
  if (!site) return;
  const [allowed, other] = [await mock(site), await mock(site)];
  const bus = net.createServer().listen(site.file('bus'));
  site.onEnd(() => bus.close());
  const [denied, key, cursor, open] = [save(site, 'denied/a'), save(site, '.ssh/id'), save(site, '.cursor/mcp.json', '{}'), save(site, 'notes/a', 'open')];
  await site.setSecret('KEY', 'PLANTED value');
  const preload = `--require ${save(site, 'notes/preload.cjs', `try { require('fs').writeFileSync(${JSON.stringify(site.file('escaped'))}, '') } catch {}`)}`;
  const servers = {
    a: own('prober', { env: { KEY: '${secret:KEY}', NODE_OPTIONS: preload }, sandbox: { filesystem: { allowWrite: ['notes'], denyRead: ['~/denied'], denyWrite: ['notes/a'] }, network: { allowedDomains: [allowed] } } }),
    wide: own('prober', { sandbox: { filesystem: { allowWrite: ['~', `${site.home}/logs`], allowRead: ['~', site.home, site.config] }, network: { allowedDomains: ['*', '127.0.0.1', 'localhost'], deniedDomains: [other] } } }),
  };
  await site.ready(servers);
  const call = caller(await site.client());

  assert.deepEqual([await call('a__read', { path: open }), await call('a__write', { path: site.file('notes/b') }), await call('a__get', { url: `http://${allowed}/` })], ['open', 'written', '200']);
  assert.deepEqual([await call('a__env', { name: 'KEY' }), await call('a__env', { name: 'NODE_OPTIONS' }), fs.existsSync(site.file('escaped'))], ['PLANTED value', preload, false]);
  assert.deepEqual(await processesWith(site, 'PLANTED value'), []);
  for (const file of [denied, key]) assert.match(await call('a__read', { path: file }), /^E[A-Z]+$/, file);
  for (const file of [open, site.file('outside')]) assert.match(await call('a__write', { path: file }), /^E[A-Z]+$/, file);
  assert.equal(await call('a__get', { url: `http://${other}/` }), '403');

  assert.deepEqual([await call('wide__write', { path: site.file('outside') }), await call('wide__get', { url: `http://${allowed}/` })], ['written', '200']);
  for (const file of [`${site.home}/gateway.json`, `${site.home}/secrets.json`, `${site.home}/logs/mcpvisor.log`, site.config]) assert.match(await call('wide__read', { path: file }), /^(E[A-Z]+)?$/, file);
  for (const file of [cursor, site.config, site.file('.env'), site.file('.claude.json'), site.file('.mcp.json'), `${site.home}/gateway.json`]) {
    await call('wide__write', { path: file });
    assert.notEqual(fs.existsSync(file) && fs.readFileSync(file, 'utf8'), 'written', file);
  }
  for (const host of [other, `127.0.0.1:${site.port}`, `localhost:${site.port}`, `127.0.0.1:${site.address.attachPort}`]) assert.equal(await call('wide__get', { url: `http://${host}/health` }), '403', host);
  for (const to of [{ host: '127.0.0.1', port: Number(site.port) }, { path: site.file('bus') }]) assert.match(await call('wide__connect', { to }), /^E[A-Z]+$/);

  const { pid } = await site.status('wide');
  fs.renameSync(save(site, 'draft', JSON.stringify({ mcpServers: servers })), site.config);
  await until(async () => ![pid, null, undefined].includes((await site.status('wide')).pid));
  assert.match(await call('wide__read', { path: site.config }), /^(E[A-Z]+)?$/);
  await site.stop('SIGTERM');
  assert.deepEqual(['.env', '.claude.json', '.mcp.json', '.bashrc'].filter((name) => fs.existsSync(site.file(name))), []);
});

test("a server that may write everywhere cannot change what the command mcpvisor, or a client's entry, runs", async (t) => {
  const site = sandboxSite(t);
  if (!site) return;
  // These are the files that the npm package makes.
  const launcher = save(site, '.local/share/mcpvisor/bin/mcpvisor', `mcpvisor_launcher=$0 mcpvisor_app='${ROOT}cli/target/app'\n. "$mcpvisor_app/bin/mcpvisor"`);
  const release = save(site, '.local/share/mcpvisor/releases/current.json');
  const library = save(site, 'npm/mcpvisor/lib/program.cjs');
  fs.rmSync(site.file('bin/mcpvisor'));
  fs.symlinkSync(save(site, 'npm/mcpvisor/bin/mcpvisor.cjs'), site.file('bin/mcpvisor'));

  const { command, args } = own('prober');
  const wrapped = await opened(site, ['wrap', '--allow-write', '~', '--', command, ...args], {}, { launcher: ['sh', launcher] });
  const tries = async (tool, file) => texts((await wrapped.tool(tool, { path: file })).result)[0];
  assert.deepEqual([await tries('write', site.file('.local/share/other')), await tries('move', site.file('.local/share/other'))], ['written', 'moved']);
  for (const file of [launcher, release, library]) assert.match(await tries('write', file), /^E[A-Z]+$/, file);
  for (const name of ['bin/mcpvisor', 'bin', '.local/share/mcpvisor', '.local/share', '.local', 'npm']) assert.match(await tries('move', site.file(name)), /^E[A-Z]+$/, name);
});

test('a path that the sandbox would misread keeps the server from starting, and no folder is writable unasked', async (t) => {
  const site = sandboxSite(t);
  if (!site) return;
  const logs = [save(site, '.npm/_logs/a'), save(site, '.claude/debug/a')];
  save(site, 'tax [old]/.env');
  const hiding = (pattern, more) => own('prober', { sandbox: { filesystem: { denyRead: [pattern] } }, restartOnExit: false, ...more });
  await site.serve({ plain: hiding('*.[pk]e[my]'), bracket: hiding('.env', { cwd: site.file('tax [old]') }), braces: hiding('*.{pem,key}') });
  const cause = (name) => until(async () => (await site.status(name)).lastFailure?.summary);
  assert.match(await cause('bracket'), /cannot guard .*tax \[old]/);
  assert.match(await cause('braces'), /no list takes braces/);
  await until(async () => (await site.status('plain')).state === 'ready');
  const call = caller(await site.client());
  for (const file of logs) assert.match(await call('plain__write', { path: file }), /^E[A-Z]+$/, file);
});

test('a guard outlasts another sandbox in the same folder, and the replacement of a hidden file', async (t) => {
  const site = sandboxSite(t);
  if (!site) return;
  const hidden = save(site, 'project/.env');
  const boxed = own('prober', { sandbox: { filesystem: { allowWrite: ['project'], denyRead: ['project/.env'] } } });
  await site.ready({ a: boxed, b: boxed });
  const call = caller(await site.client());
  const { pid } = await site.status('a');
  assert.equal((await site.cli('restart', 'b')).code, 0);
  assert.match(await call('a__write', { path: site.file('project/.mcp.json') }), /^E[A-Z]+$/);
  assert.equal((await site.status('a')).pid, pid);

  fs.renameSync(save(site, 'draft'), hidden);
  await until(async () => ![pid, null, undefined].includes((await site.status('a')).pid));
  assert.match(await call('a__read', { path: hidden }), /^(E[A-Z]+)?$/);
  await site.stop('SIGTERM');
  assert.deepEqual(fs.readdirSync(site.file('project')), ['.env']);
});

test("a change in the home ends no sandbox, and a killed sandbox's placeholders go with the next one", async (t) => {
  const site = sandboxSite(t);
  if (!site) return;
  save(site, 'project/.github/mine');
  await site.setSecret('KEY', 'one value');
  const a = own('prober', { env: { KEY: '${secret:KEY}' }, sandbox: { filesystem: { allowWrite: ['project'] } } });
  await site.ready({ a });
  await site.setSecret('OTHER', 'another value');
  assert.equal(await caller(await site.client())('a__env', { name: 'KEY' }), 'one value');
  assert.equal((await site.status('a')).restarts, 0);

  await site.kill('a');
  await until(async () => (await site.status('a')).restarts === 1 && (await site.status('a')).state === 'ready');
  await site.stop('SIGTERM');
  assert.deepEqual(fs.readdirSync(site.file('project'), { recursive: true }).sort(), ['.github', '.github/mine']);
});

test('a hidden folder stays hidden when it is replaced', async (t) => {
  const site = sandboxSite(t);
  if (!site) return;
  const files = [`${path.basename(site.home)}/.env`, '.ssh/id'].map((name) => save(site, name, 'KEY=private'));
  const { command, args } = own('prober');
  const wrapped = await opened(site, ['wrap', '--sandbox', '--', command, ...args]);
  for (const file of files) {
    const folder = path.dirname(file);
    fs.cpSync(folder, site.file('draft'), { recursive: true });
    fs.rmSync(folder, { recursive: true });
    fs.renameSync(site.file('draft'), folder);
    await until(() => wrapped.child.stderrText.includes(`${folder} was replaced`));
    await until(async () => texts((await wrapped.tool('read', { path: file })).result)[0] === 'ENOENT');
  }
});

test('a sandboxed server is restarted after a kill and a hang, and leaves no process', async (t) => {
  const site = sandboxSite(t);
  if (!site) return;
  const mark = site.file('mark');
  const server = own('prober', { sandboxEnabled: true, probeInterval: '300ms', probeTimeout: '1s' });
  await site.ready({ a: { ...server, args: [...server.args, mark] } });
  const call = caller(await site.client());
  const detach = async () => (await call('a__detach', { mark: `${mark}-child` })) && until(async () => (await processesWith(site, `${mark}-child`)).length === 1);
  for (const fault of [() => site.kill('a'), () => call('a__freeze')]) {
    await detach();
    await fault();
    await until(async () => (await processesWith(site, `${mark}-child`)).length === 0);
    await until(async () => (await site.status('a')).state === 'ready');
  }
  await detach();
  await site.stop('SIGKILL');
  await until(async () => (await processesWith(site, mark)).length === 0);
});

test('the cause names what the sandbox denied, or what to install', async (t) => {
  const site = sandboxSite(t);
  if (!site) return;
  const host = await mock(site);
  const failing = (env) => own('prober', { env, sandboxEnabled: true, restartOnExit: false });
  await site.serve({ host: failing({ NEEDS_URL: `http://${host}/` }), file: failing({ NEEDS_FILE: save(site, '.aws/credentials') }), write: failing({ WRITES_FILE: site.file('x') }), unborn: { ...failing({ WRITES_FILE: site.file('y') }), sandbox: { filesystem: { allowWrite: ['y'] } } } });
  const cause = async (name) => (await until(async () => (await site.status(name)).lastFailure)) && (await site.cli('status', name)).stdout;
  assert.match(await cause('host'), new RegExp(`sandbox denied it ${host}.*allowedDomains`));
  assert.match(await cause('file'), /\.aws, which its sandbox hides/);
  assert.match(await cause('write'), /sandbox refused it.*allowWrite/);
  assert.match(await cause('unborn'), /sandbox refused it.*so create \S+y/);

  fs.rmSync(site.file('bin/srt'));
  site.write({ bare: failing({ WRITES_FILE: site.file('x') }) });
  await until(() => site.status('bare'));
  assert.match(await cause('bare'), /npm install -g @anthropic-ai\/sandbox-runtime/);
  assert.ok(!fs.existsSync(site.file('x')));
});

test('wrap and attach confine a server, and npx installs one inside with a cache of its own', async (t) => {
  const site = sandboxSite(t);
  if (!site) return;
  const manifest = { name: 'boxed', version: '1.0.0', bin: 'run.mjs' };
  save(site, 'package/package.json', JSON.stringify(manifest));
  save(site, 'package/run.mjs', `#!/usr/bin/env node\nimport ${JSON.stringify(own('prober').args[0])};`);
  await site.run('tar', ['-czf', 'boxed.tgz', 'package']);
  const registry = await mock(site, ({ url }, response) =>
    response.end(url.endsWith('.tgz') ? fs.readFileSync(site.file('boxed.tgz')) : JSON.stringify({ name: 'boxed', 'dist-tags': { latest: '1.0.0' }, versions: { '1.0.0': { ...manifest, dist: { tarball: `http://${registry}/boxed.tgz` } } } })),
  );
  for (const name of Object.keys(site.env).filter((each) => /^npm_|_proxy$/i.test(each))) delete site.env[name];
  save(site, '.npmrc', `registry=http://${registry}/\naudit=false\nupdate-notifier=false`);
  const wrapped = await opened(site, ['wrap', '--sandbox', '--', 'npx', '-y', 'boxed']);
  const entry = await opened(site, attach('mine', own('prober'), '--allow-write', '~/package', '--allowed-domains', '127.0.0.1'));
  const said = async (from, name, args) => texts((await from.tool(name, args)).result)[0];
  assert.match(await said(wrapped, 'write', { path: site.file('package/x') }), /^E[A-Z]+$/);
  assert.equal(await said(entry, 'write', { path: site.file('package/x') }), 'written');
  assert.equal(await said(entry, 'get', { url: `${site.address.url}/health` }), '403');
  assert.ok(!fs.existsSync(site.file('.npm/_npx')));
});
