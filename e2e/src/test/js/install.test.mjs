// Setting a machine up: clients' configs, and the service. Stand-ins play the service managers.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js';
import { LAUNCHER, Site, assertSays, needs, own, runs, until } from './harness.mjs';

const AWKWARD = `a b%h$HOME&<"x'\\`;

function withService(t) {
  const site = new Site(t);
  Object.assign(site.env, { PATH: `${site.env.PATH}:/opt/${AWKWARD}`, API_KEY: `it's "x" #1`, UNUSED: 'y', KNOWN: 'z' });
  site.config = site.file(`${AWKWARD}.json`);
  site.write({ a: own('stage', { env: { KEY: '${API_KEY}', KNOWN: '${KNOWN}', WHERE: '${HOME}' } }) });
  fs.writeFileSync(site.file('.env'), 'KNOWN=z');
  site.install = (manager, ...flags) => site.cli('service', 'install', '--manager', manager, '--config', site.config, '--port', '0', ...flags);
  return site;
}

test('setup writes an entry with which a desktop client starts the gateway, and undo restores the file', async (t) => {
  const site = new Site(t);
  await site.ready({ a: own('stage') });
  const file = site.file('claude.json');
  const original = `\uFEFF{\r\n  // mine\r\n  "mcpServers": ${JSON.stringify({ same: own('stage'), other: { command: 'x' } })}\r\n}`;
  fs.writeFileSync(file, original);
  const setup = (...flags) => site.cli('setup', 'claude-desktop', '--file', file, ...flags);
  assert.match((await setup('--dry-run')).stdout, /Would take out.*: same\.\n.*still runs these by itself: other/);
  assert.equal(fs.readFileSync(file, 'utf8'), original);
  const { stdout } = await setup();
  const { mcpServers } = JSON.parse(fs.readFileSync(file, 'utf8').replace(/\uFEFF|\/\/ mine/g, ''));
  assert.deepEqual(Object.keys(mcpServers), ['other', 'mcpvisor']);

  await site.stop('SIGTERM');
  const transport = new StdioClientTransport({ ...mcpServers.mcpvisor, env: { HOME: site.dir, ...mcpServers.mcpvisor.env }, cwd: '/' });
  assert.ok((await (await site.client({ transport })).listTools()).tools.some(({ name }) => name === 'a__echo'));
  assert.equal((await site.shell(stdout.match(/mcpvisor setup .*/)[0])).code, 0);
  assert.equal(fs.readFileSync(file, 'utf8'), original);
  assertSays(await setup('--undo'), 2, /nothing to undo/);
  assertSays(await site.cli('setup', 'cursor', '--file', site.config), 2, /serves .* itself/);
  assertSays(await site.cli('setup', 'curser'), 2, /Did you mean "cursor"/);
});

test('the systemd unit passes systemd-analyze, and a dry run writes nothing', async (t) => {
  const site = withService(t);
  const { stdout, stderr } = await site.install('systemd', '--dry-run');
  assert.match(stderr, /would lack: API_KEY\.\n.*--save-env[^]*Would run: systemctl --user enable --now mcpvisor.service/);
  assert.deepEqual([fs.existsSync(site.file('.config')), fs.readFileSync(site.file('.env'), 'utf8')], [false, 'KNOWN=z']);
  assert.match(stdout, /^Restart=on-failure$/m);
  if (!needs(t, 'systemd-analyze')) return;
  fs.writeFileSync(site.file('mcpvisor.service'), stdout);
  assert.deepEqual(await site.shell('systemd-analyze verify ./mcpvisor.service'), { code: 0, stdout: '', stderr: '' });
  const dump = await site.shell('SYSTEMD_LOG_LEVEL=debug systemd-analyze verify ./mcpvisor.service 2>/dev/null');
  assert.ok(dump.stdout.includes(`Environment: PATH=${site.env.PATH}\n`), dump.stdout);
});

test("the plist parses, and its job serves with a service's bare variables", async (t) => {
  if (!needs(t, 'python3')) return;
  const site = withService(t);
  const launchctl = site.standIn('launchctl');
  const plist = site.file('Library/LaunchAgents/io.mcpvisor.gateway.plist');
  assert.equal((await site.cli('service', 'status', '--manager', 'launchd')).code, 3);
  const installing = site.install('launchd', '--save-env');
  await until(() => launchctl().some(([verb, , file]) => verb === 'bootstrap' && file === plist));
  const parsed = await site.run('python3', ['-c', 'import json, plistlib, sys; print(json.dumps(plistlib.load(open(sys.argv[1], "rb"))))', plist]);
  const job = JSON.parse(parsed.stdout);
  assert.deepEqual([job.ProgramArguments[0], job.EnvironmentVariables.PATH, job.KeepAlive], [LAUNCHER, site.env.PATH, { SuccessfulExit: false }]);
  const variables = Object.entries({ HOME: site.dir, ...job.EnvironmentVariables }).map((pair) => pair.join('='));
  const start = () => site.spawn('env', ['-i', ...variables, ...job.ProgramArguments]);
  const gateway = start();
  assert.match((await installing).stdout, /^Installed .*\nServing at http/);

  assert.equal(JSON.parse((await site.cli('run', 'a/env')).stdout).KEY, site.env.API_KEY);
  assert.equal(fs.statSync(site.file('.env')).mode & 0o777, 0o600);
  const status = await site.cli('service', 'status', '--manager', 'launchd', '--json');
  assert.deepEqual([status.code, JSON.parse(status.stdout).log], [0, (await site.control('status')).gateway.log]);
  await site.cli('stop');
  assert.deepEqual([(await gateway.ended)[0], gateway.stderrText], [0, '']);
  fs.writeFileSync(site.config, '{');
  assert.equal((await start().ended)[0], 2);
  assert.match(fs.readFileSync(JSON.parse(status.stdout).log, 'utf8'), /Could not start: .*ends too early/);

  await site.cli('service', 'uninstall', '--manager', 'launchd');
  assert.deepEqual([launchctl().at(-1)[0], fs.readdirSync(path.dirname(plist))], ['bootout', []]);
});

test('an install that the manager refuses leaves no file, and the running gateway alone', async (t) => {
  const site = await withService(t).ready();
  fs.writeFileSync(site.file('bin/systemctl'), '#!/bin/sh\necho Failed to connect to bus >&2; exit 1', { mode: 0o755 });
  assertSays(await site.install('systemd'), 1, /daemon-reload failed[^]*Failed to connect to bus[^]*serve --background/);
  assert.deepEqual([fs.readdirSync(site.file('.config/systemd/user')), runs(site.gateway.pid)], [[], true]);
});
