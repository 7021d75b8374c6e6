// The portable archive on Windows: natively, or under Wine with the Java and Node in WINDOWS_TOOLS.
import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import net from 'node:net';
import path from 'node:path';
import { test } from 'node:test';
import { StdioClient } from '../../../../gauntlet/client.mjs';
import { ROOT, Site, needs, until } from './harness.mjs';
import { inWine, startWine } from './wine.mjs';

const NATIVE = process.platform === 'win32';
const TOOLS = process.env.WINDOWS_TOOLS;
const skip = !NATIVE && !TOOLS && !process.env.REQUIRE_ALL_SUITES && "needs Wine, and Windows' Java and Node in WINDOWS_TOOLS";
const onWindows = (file) => (NATIVE ? file : inWine(file));
const AWKWARD = ['two words', 'say "hi"', 'a&b|c>d', '中文 参数', '', 'C:\\my dir\\', '\\"', '^!x!', '*', '(a,b;c=d)'];
const NOT_FOR_CMD = ['100%', '%PATH%', 'two\nlines'];

/** A site that runs Windows programs, and tracks the processes that have reported to it. */
async function windowsSite(t) {
  const site = new Site(t);
  const processes = [];
  const beacons = net.createServer((link) =>
    link.on('error', () => {}).once('data', (hello) => {
      const seen = { ...JSON.parse(hello), alive: true };
      processes.push(seen);
      link.on('close', () => (seen.alive = false));
      site.onEnd(() => link.destroy());
    }),
  );
  await once(beacons.listen(0, '127.0.0.1'), 'listening');
  site.onEnd(() => beacons.close());

  const app = site.file('my tools');
  fs.mkdirSync(app);
  const archive = fs.readdirSync(path.join(ROOT, 'cli/target')).find((name) => /^mcpvisor-[\d.]+\.tar\.gz$/.test(name));
  assert.equal(spawnSync('tar', ['-xzf', '-', '--strip-components=1'], { cwd: app, input: fs.readFileSync(path.join(ROOT, 'cli/target', archive)) }).status, 0);
  fs.copyFileSync(path.join(ROOT, 'e2e/src/test/js/servers/beacon.cjs'), site.file('beacon.cjs'));

  // A package with a command, as npm installs it.
  fs.mkdirSync(site.file('node_modules/.bin'), { recursive: true });
  fs.writeFileSync(site.file('package.json'), '{}');
  fs.writeFileSync(site.file('node_modules/.bin/beacon'), '#!/bin/sh\n');
  fs.writeFileSync(site.file('node_modules/.bin/beacon.cmd'), '@node "%~dp0..\\..\\beacon.cjs" %*\r\n');
  fs.copyFileSync(site.file('node_modules/.bin/beacon'), path.join(app, 'shim'));
  fs.writeFileSync(path.join(app, 'shim.cmd'), '@node "%~dp0..\\beacon.cjs" %*\r\n');

  Object.assign(site.env, { BEACON: beacons.address().port, MCPVISOR_HOME: onWindows(site.home), npm_config_offline: 'true', npm_config_cache: onWindows(site.file('npm')) });
  const folders = [app, path.join(app, 'bin')].map(onWindows).join(';');
  if (NATIVE) site.env.PATH = `${folders};${process.env.PATH}`;
  else {
    site.env.JAVA_HOME = onWindows(path.join(TOOLS, 'Library/lib/jvm'));
    startWine(site, `${folders};${onWindows(TOOLS)}`);
  }
  const start = (...words) => (NATIVE ? site.spawn(words[0], words.slice(1)) : site.spawn('wine', words));
  const run = async (...words) => {
    const child = start(...words);
    child.stdin.end();
    // Wait for 'exit' and not 'close', because under Wine the processes left running hold the pipes open.
    const [code] = await once(child, 'exit');
    return { code, stderr: child.stderrText };
  };
  return { site, processes, start, run, cli: (...args) => run('cmd', '/c', 'mcpvisor', ...args) };
}

test('on Windows', { skip }, async (t) => {
  if (!NATIVE && !needs(t, 'wine')) return;
  const { site, processes, start, run, cli } = await windowsSite(t);
  const entry = (owner, command, ...args) => ({ command, args, env: { OWNER: owner } });
  const living = (owner) => processes.filter((each) => each.alive && (!owner || each.owner === owner));
  const servers = {
    exe: { ...entry('exe', 'node', 'beacon.cjs', 'server', ...AWKWARD, ...NOT_FOR_CMD), maxMemory: '8GiB' },
    batch: entry('batch', 'shim', 'server', ...AWKWARD),
    wrapped: entry('wrapped', 'cmd', '/c', 'shim', 'server', ...AWKWARD),
    cased: { command: 'NODE.EXE', args: ['beacon.cjs', 'server'], env: { OWNER: 'cased', path: '${Path};C:\\more', Mine: '${beacon}' } },
    lines: { ...entry('lines', 'shim.cmd', 'two\nlines'), optional: true, restartOnExit: false },
    percent: { ...entry('percent', 'cmd', '/c', 'shim', '%PATH%'), optional: true, restartOnExit: false },
  };
  site.write(servers);
  const started = await cli('serve', '--background', '--config', 'mcp.json', '--port', '0');
  assert.equal(started.code, 0, started.stderr);
  site.port = new URL(site.address.url).port;
  assert.equal((await cli('wait', '--timeout', '2m')).code, 0);
  const client = await site.bare();
  const call = async (tool, args) => {
    const { ok, text, said } = await client.call(tool, args, { timeoutMs: 120_000 });
    assert.ok(ok, said);
    return JSON.parse(text);
  };

  await t.test('the gateway serves a call, a large one too', async () => {
    assert.equal(await call('exe__echo', { message: '你好'.repeat(200_000) }), '你好'.repeat(200_000));
  });

  await t.test('arguments arrive unchanged, or are refused with the reason', async () => {
    assert.deepEqual(await call('exe__args'), [...AWKWARD, ...NOT_FOR_CMD]);
    assert.deepEqual(await call('batch__args'), AWKWARD);
    assert.deepEqual(await call('wrapped__args'), AWKWARD);
    const cause = (name) => until(async () => (await site.status(name)).lastFailure?.summary);
    assert.match(await cause('lines'), /line break, which cmd.exe cannot pass on/);
    assert.match(await cause('percent'), /percent sign, which cmd.exe would take/);
  });

  await t.test('the control token is for the owner alone', () => {
    const file = path.join(site.home, 'gateway.json');
    if (NATIVE) assert.equal(spawnSync('icacls', [file], { encoding: 'utf8' }).stdout.match(/:\(/g).length, 1);
    // Wine keeps an ACL as a Unix mode.
    else assert.deepEqual([file, site.home].map((each) => fs.statSync(each).mode & 0o007), [0, 0]);
  });

  await t.test('DPAPI keeps the key to a secret, and a sandbox is refused', async () => {
    const set = start('cmd', '/c', 'mcpvisor', 'secret', 'set', 'KEY');
    set.stdin.end('planted-välue\r\n');
    assert.equal((await once(set, 'exit'))[0], 0, set.stderrText);
    assert.match(fs.readFileSync(path.join(site.home, 'secret-key.json'), 'utf8'), /"protected"/);
    assert.doesNotMatch(fs.readFileSync(path.join(site.home, 'secrets.json'), 'utf8'), /planted/);
    const server = entry('keyed', 'node', 'beacon.cjs', 'server');
    site.write({ ...servers, keyed: { ...server, env: { ...server.env, KEY: '${secret:KEY}' } }, boxed: { ...server, sandboxEnabled: true, optional: true, restartOnExit: false } });
    await until(async () => (await site.status('keyed'))?.state === 'ready');
    assert.equal((await call('keyed__env')).KEY, 'planted-välue');
    assert.match(await until(async () => (await site.status('boxed')).lastFailure?.summary), /only on Linux and macOS/);
    site.write(servers);
    await until(() => living('keyed').length === 0);
  });

  await t.test("variables' names ignore case", async () => {
    const env = Object.entries(await call('cased__env'));
    assert.deepEqual(env.filter(([name]) => /^path$/i.test(name)).map(([, value]) => /.;C:\\more$/.test(value)), [true]);
    assert.equal(Object.fromEntries(env).Mine, String(site.env.BEACON));
  });

  await t.test('stderr in either legacy code page stays readable', async () => {
    assert.match((await client.call('cased__die', { stderr: '66fc720a6681720a' })).text, /für\nfür/);
  });

  await t.test('taskkill of a server or of its wrapper leaves nothing, and the next call works', async () => {
    for (const [owner, victim] of [['exe', async () => call('exe__pid')], ['wrapped', async () => (await site.status('wrapped')).pid]]) {
      const tree = await until(() => living(owner).length === 2 && living(owner));
      assert.equal((await run('taskkill', '/F', '/PID', await victim())).code, 0);
      await until(() => tree.every(({ alive }) => !alive));
      assert.notEqual(await call(`${owner}__pid`), tree[0].pid);
    }
  });

  await t.test('npx, npx.cmd and cmd /c npx all work', async () => {
    const forms = { a: ['npx'], b: ['npx.cmd'], c: ['cmd', '/c', 'npx'] };
    site.write({ ...servers, ...Object.fromEntries(Object.entries(forms).map(([name, words]) => [name, entry(name, ...words, '-y', 'beacon', 'server', 'two words')])) });
    await until(() => site.status('c'));
    const waited = await cli('wait', '--timeout', '2m');
    assert.equal(waited.code, 0, waited.stderr);
    for (const name of Object.keys(forms)) assert.deepEqual(await call(`${name}__args`), ['two words']);
  });

  await t.test('taskkill of mcpvisor leaves nothing', async () => {
    await until(() => living().length === 14);
    assert.equal((await run('taskkill', '/F', '/PID', site.address.pid)).code, 0);
    await until(() => living().length === 0);
    assert.equal((await cli('status')).code, 3);
  });

  await t.test('wrap takes any script in its arguments, and ends with its client', async () => {
    const wrapper = start('cmd', '/c', 'mcpvisor', 'wrap', '--', 'node', 'beacon.cjs', 'server', '中文', '*.json');
    const wrapped = new StdioClient(wrapper);
    const { text, said } = await wrapped.call('args', {}, { timeoutMs: 120_000 });
    assert.equal(text, '["中文","*.json"]', said + wrapper.stderrText);
    await until(() => living().length === 2);
    wrapper.stdin.end();
    await wrapper.ended;
    await until(() => living().length === 0);
  });

  await t.test('an adopted entry runs under the gateway, comes back, and ends with its client', async () => {
    const file = site.file('gemini/.gemini/settings.json');
    const first = `\uFEFF{\r\n  "mcpServers": {"my notes": {"command": "shim", "args": ["server", "two words", "中文"]}}\r\n}\r\n`;
    fs.mkdirSync(path.dirname(file), { recursive: true });
    fs.writeFileSync(file, first);
    site.env.GEMINI_CLI_HOME = onWindows(site.file('gemini'));
    const adopted = await cli('adopt', 'gemini', '--yes');
    assert.equal(adopted.code, 0, adopted.stderr);

    // Node for Windows starts the entry as the official client does. It passes our pipes on, because it cannot use a pipe under
    // Wine.
    const { command, args } = JSON.parse(fs.readFileSync(file, 'utf8').slice(1)).mcpServers['my notes'];
    assert.match(command, /my tools\\bin\\mcpvisor\.cmd$/);
    const [library, ...words] = [onWindows(path.join(ROOT, 'node_modules/cross-spawn')), command, args].map((each) => JSON.stringify(each));
    fs.writeFileSync(site.file('client.cjs'), `require(${library})(${words}, { stdio: 'inherit' });`);
    const host = start('node', 'client.cjs');
    const attached = new StdioClient(host);
    const ask = async (tool) => {
      const { ok, text, said } = await attached.call(tool, {}, { timeoutMs: 120_000 });
      assert.ok(ok, said + host.stderrText);
      return JSON.parse(text);
    };
    assert.deepEqual(await ask('args'), ['two words', '中文']);
    const row = await site.status('my notes');
    assert.deepEqual([row.attached, row.folder], [true, onWindows(site.dir)]);

    const tree = await until(() => living().length === 2 && living());
    assert.equal((await run('taskkill', '/F', '/PID', await ask('pid'))).code, 0);
    await until(() => tree.every(({ alive }) => !alive));
    assert.notEqual(await ask('pid'), tree[0].pid);

    host.stdin.end();
    await host.ended;
    await until(() => living().length === 0);
    assert.equal((await cli('stop')).code, 0);
    assert.equal((await cli('adopt', '--undo')).code, 0);
    assert.equal(fs.readFileSync(file, 'utf8'), first);
  });
});
