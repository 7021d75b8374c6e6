// Installs the npm packages outside the checkout, where there is no Java. e2e/packages.sh runs this.
import assert from 'node:assert/strict';
import { execFileSync, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import path from 'node:path';
import { before, test } from 'node:test';
import { StdioClient } from '../../gauntlet/client.mjs';
import { FAULTY_SERVER } from '../../gauntlet/rig.mjs';
import { ROOT, Site, needs, runs, until } from '../src/test/js/harness.mjs';
import { inWine, startWine } from '../src/test/js/wine.mjs';

const { BUNDLED_JDK, WINDOWS_JDK, WINDOWS_TOOLS, REQUIRE_ALL_SUITES } = process.env;
const MAX_BYTES = 45_000_000;

/** Returns the two tarballs: mcpvisor's, and the system's. */
function pack(env) {
  const packages = execFileSync(path.join(ROOT, 'npm/pack.sh'), { env, encoding: 'utf8' }).trim().split('\n');
  const bytes = packages.reduce((sum, file) => sum + fs.statSync(file).size, 0);
  assert.ok(bytes <= MAX_BYTES, `the packages have ${bytes} bytes`);
  return packages;
}

let linux;
before(() => (linux = pack({ ...process.env, ...(BUNDLED_JDK && { JAVA_HOME: BUNDLED_JDK }) })));

/** Returns a site with a client to adopt. Its PATH has the system's programs but for Java, and what npm installs. */
function siteWithoutJava(t) {
  const site = new Site(t);
  const tools = site.file('tools');
  fs.mkdirSync(tools);
  const programs = ['/usr/bin', path.dirname(process.execPath)].flatMap((folder) => fs.readdirSync(folder).map((name) => [name, path.join(folder, name)]));
  for (const [name, file] of new Map(programs)) if (!/^(java|mcpvisor)/.test(name)) fs.symlinkSync(file, path.join(tools, name));
  site.env = { PATH: `${site.file('npm prefix/bin')}:${tools}`, HOME: site.dir, npm_config_prefix: site.file('npm prefix'), npm_config_offline: 'true' };
  site.home = site.file('.local/state/mcpvisor');
  const clientFile = site.file('.cursor/mcp.json');
  const original = JSON.stringify({ mcpServers: { a: { command: process.execPath, args: [FAULTY_SERVER] } } });
  fs.mkdirSync(path.dirname(clientFile));
  fs.writeFileSync(clientFile, original);
  const run = async (program, ...args) => {
    const { code, stdout, stderr } = await site.run(program, args);
    assert.equal(code, 0, stdout + stderr);
    return stdout + stderr;
  };
  const connect = (env = {}) => {
    const { command, args } = JSON.parse(fs.readFileSync(clientFile)).mcpServers.a;
    return new StdioClient(site.spawn(command, args, env)).open();
  };
  return { site, run, connect, isRestored: () => fs.readFileSync(clientFile, 'utf8') === original };
}

async function pidOf(client) {
  const { ok, text, said } = await client.call('pid', {}, { timeoutMs: 120_000 });
  assert.ok(ok, said + client.child.stderrText);
  return Number(text);
}

async function assertRecovers(client) {
  const pid = await pidOf(client);
  process.kill(pid, 'SIGKILL');
  await until(() => !runs(pid));
  assert.notEqual(await pidOf(client), pid);
}

/** Returns the main package as a later release, whose jar reports that version. */
function asRelease(site, version) {
  const script = `rm -rf package && tar -xzf "$0" && cd package && npm pkg set version=$1 jarSha256=other && mkdir -p "$(dirname "$2")" && echo $1 >"$2" &&
    jar -u0f app/lib/mcpvisor.jar "$2" && rm -r io && npm pack --silent`;
  const name = execFileSync('sh', ['-c', script, linux[0], version, 'io/mcpvisor/internal/protocol/version.txt'], { cwd: site.dir, encoding: 'utf8' });
  return site.file(`package/${name.trim()}`);
}

test('an entry that npx has adopted outlasts the cache of npx and an upgrade, and uninstall leaves nothing', async (t) => {
  const { site, run, connect, isRestored } = siteWithoutJava(t);
  await run('npx', '--yes', '-p', linux[0], '-p', linux[1], 'mcpvisor', 'adopt', '--yes');
  fs.rmSync(site.file('.npm'), { recursive: true });
  const client = await connect();
  await assertRecovers(client);
  const mapped = fs.readFileSync(`/proc/${site.address.pid}/maps`, 'utf8');
  assert.ok(mapped.includes(site.file('.local/share/mcpvisor/releases')));
  if (BUNDLED_JDK || REQUIRE_ALL_SUITES) assert.match(mapped, /serve\.aot/);

  // The gateway still runs the first release, and must keep its files through two upgrades.
  for (const version of ['98.0.0', '99.0.0']) {
    await run('npm', 'install', '--global', asRelease(site, version), linux[1]);
    await run('mcpvisor', '--version');
  }
  assert.equal(fs.readdirSync(site.file('.local/share/mcpvisor/releases')).filter((name) => /^\d/.test(name)).length, 3);
  assert.match(await run('mcpvisor', 'status'), /older release/);
  await run('mcpvisor', 'restart', '--gateway');
  assert.equal(site.address.version, '99.0.0');
  await assertRecovers(client);

  // An older package runs as it is, and leaves the entries with the newer one.
  assert.doesNotMatch(await run('npx', '--yes', '-p', linux[0], '-p', linux[1], 'mcpvisor', '--version'), /99/);
  assert.match(await run(site.file('.local/share/mcpvisor/bin/mcpvisor'), '--version'), /99\.0\.0/);
  fs.truncateSync(site.file('.local/share/mcpvisor/releases/current.json'));
  assert.equal(await run('mcpvisor', '--version'), 'mcpvisor 99.0.0\n');

  client.child.stdin.end();
  await client.child.ended;
  await run('mcpvisor', 'uninstall', '--purge', '--yes');
  assert.deepEqual([isRestored(), fs.readdirSync(site.file('.local/share')), fs.readdirSync(site.file('.local/state'))], [true, [], []]);
});

test("without its system's package, mcpvisor uses the system's Java or says that there is none", async (t) => {
  const { site, run, connect } = siteWithoutJava(t);
  await run('npm', 'install', '--global', linux[0]);
  const { code, stderr } = await site.run('mcpvisor', ['--version']);
  assert.deepEqual([code, /needs Java 17/.test(stderr)], [2, true]);

  const withoutJava = site.env.PATH;
  site.env.PATH += `:${process.env.PATH}`;
  await run('mcpvisor', 'adopt', '--yes');
  await assertRecovers(await connect({ PATH: withoutJava }));
});

test("a copy without its system's package does not take the runtime from the entries", async (t) => {
  const { site, run } = siteWithoutJava(t);
  await run('npm', 'install', '--global', ...linux);
  const version = await run('mcpvisor', '--version');
  await run('npm', 'install', '--global', '--prefix', site.file('bare'), linux[0]);
  assert.equal((await site.run(site.file('bare/bin/mcpvisor'), ['--version'])).code, 2);
  assert.equal(await run(site.file('.local/share/mcpvisor/bin/mcpvisor'), '--version'), version);
});

test('where no copy can be made, mcpvisor runs from the package and says so', async (t) => {
  const { site, run } = siteWithoutJava(t);
  await run('npm', 'install', '--global', ...linux);
  fs.writeFileSync(site.file('.local'), '');
  assert.match(await run('mcpvisor', '--version'), /^mcpvisor \d[^]*cannot be copied/);
});

const skip = !REQUIRE_ALL_SUITES && !(WINDOWS_JDK && WINDOWS_TOOLS) && "needs Wine, Windows' Node in WINDOWS_TOOLS, and a JDK for Windows in WINDOWS_JDK";

/**
 * Wine 8 lacks a function that Java 24 calls for its first socket, and without which it crashes. This makes Java call one with
 * the same signature. Its answer only adds to the list of this machine's addresses, which mcpvisor does not use here.
 */
function mendForWine(library) {
  fs.writeFileSync(library, fs.readFileSync(library, 'latin1').replaceAll('GetAnycastIpAddressTable', 'GetUnicastIpAddressTable'), 'latin1');
}

test('on Windows the packages install, adopt, and bring a killed server back', { skip }, async (t) => {
  if (!needs(t, 'wine')) return;
  const site = new Site(t);
  startWine(site, [site.file('npm prefix'), WINDOWS_TOOLS].map(inWine).join(';'));
  const packages = pack({ ...site.env, HOME: process.env.HOME, JAVA_HOME: WINDOWS_JDK });
  delete site.env.JAVA_HOME;
  Object.assign(site.env, { MCPVISOR_HOME: inWine(site.home), GEMINI_CLI_HOME: inWine(site.dir), npm_config_cache: inWine(site.file('cache')) });
  // Node cannot use a pipe under Wine, so its output goes to a file.
  const run = (...words) => {
    const log = fs.openSync(site.file('output'), 'w');
    const { status } = spawnSync('wine', ['cmd', '/c', ...words], { env: site.env, cwd: site.dir, stdio: ['ignore', log, log] });
    const output = fs.readFileSync(site.file('output'), 'utf8');
    assert.equal(status, 0, output);
    return output;
  };
  const file = site.file('.gemini/settings.json');
  fs.mkdirSync(path.dirname(file));
  fs.writeFileSync(file, JSON.stringify({ mcpServers: { a: { command: 'node', args: [inWine(FAULTY_SERVER)] } } }));

  run('npm', 'install', '--global', '--offline', '--prefix', inWine(site.file('npm prefix')), ...packages.map(inWine));
  mendForWine(site.file('npm prefix/node_modules/@mcpvisor/win32-x64/runtime/bin/net.dll'));
  // Wine's cmd.exe cannot run the mcpvisor.cmd that npm writes, so this does what that file does.
  assert.match(run('node', inWine(site.file('npm prefix/node_modules/mcpvisor/bin/mcpvisor.cjs')), 'adopt', 'gemini', '--yes'), /adopted/);
  fs.rmSync(site.file('npm prefix'), { recursive: true });

  const { command, args } = JSON.parse(fs.readFileSync(file)).mcpServers.a;
  assert.match(command, /\\Programs\\mcpvisor\\bin\\mcpvisor\.cmd$/);
  const client = new StdioClient(site.spawn('wine', ['cmd', '/c', command, ...args]));
  const pid = await pidOf(client);
  assert.doesNotMatch(client.child.stderrText, /acts as wrap/);
  assert.equal((await site.status('a')).attached, true);
  run('taskkill', '/F', '/PID', String(pid));
  await until(async () => (await site.status('a')).restarts === 1);
  assert.notEqual(await pidOf(client), pid);
  client.child.stdin.end();
  await once(client.child, 'exit');
});
