// Upgrading from an older gateway, and uninstalling.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';
import { ROOT, Site, needs, own, runs, until } from './harness.mjs';

/** Installs this build in another folder, under the version 0.0.9, and returns its launcher. */
async function olderRelease(site) {
  const version = 'io/mcpvisor/internal/protocol/version.txt';
  fs.cpSync(path.join(ROOT, 'cli/src/main/dist'), site.file('old'), { recursive: true });
  fs.copyFileSync(path.join(ROOT, 'cli/target/app/lib/mcpvisor.jar'), site.file('old/lib/mcpvisor.jar'));
  save(site, version, '0.0.9');
  assert.equal((await site.run('jar', ['-u0f', 'old/lib/mcpvisor.jar', version])).code, 0);
  return site.file('old/bin/mcpvisor');
}

function save(site, name, text) {
  fs.mkdirSync(path.dirname(site.file(name)), { recursive: true });
  fs.writeFileSync(site.file(name), text);
}

test('a newer command offers the hand-over, and keeps the older gateway if a server would be lost', async (t) => {
  if (!needs(t, 'script')) return;
  const site = new Site(t);
  const old = await olderRelease(site);
  site.write({ a: own('stage', { env: { KEY: '${FROM_THE_SHELL}' } }) });
  site.env.FROM_THE_SHELL = 'set';
  await site.run(old, ['serve', '--background', '--config', site.config, '--port', '0']);
  await site.cli('wait');
  const before = site.address;
  const status = await site.cli('status', '--json');
  assert.match(status.stderr, /older release \(0\.0\.9\).*mcpvisor restart --gateway/);
  assert.deepEqual([JSON.parse(status.stdout).gateway.pid, site.address.pid], [before.pid, before.pid]);

  const lacking = await site.shell('unset FROM_THE_SHELL; mcpvisor restart --gateway');
  assert.deepEqual([lacking.code, /FROM_THE_SHELL/.test(lacking.stderr), site.address.version], [1, true, '0.0.9']);

  const asked = await site.run('script', ['-qec', 'mcpvisor status', '/dev/null'], 'y\n');
  assert.match(asked.stdout, /Do that now\?[^]*The gateway now runs/);
  assert.deepEqual([site.address.publicUrl, site.address.config, (await site.cli('wait')).code], [before.publicUrl, before.config, 0]);
  assert.deepEqual([(await site.cli('status')).stderr, (await site.run(old, ['status'])).stderr], ['', '']);
});

test('serve offers to take the place of an older gateway, and then uses its own options', async (t) => {
  if (!needs(t, 'script')) return;
  const site = new Site(t);
  site.write({});
  await site.run(await olderRelease(site), ['serve', '--background', '--config', site.config, '--port', '0']);
  const serve = (config) => site.run('script', ['-qec', `mcpvisor serve --background --port 0 --config ${config}`, '/dev/null'], 'y\n');
  assert.deepEqual([(await serve('other.json')).code, site.address.version], [2, '0.0.9']);

  save(site, 'other.json', '{"mcpServers": {}}');
  assert.match((await serve('other.json')).stdout, /stop it now[^]*Serving at/);
  assert.deepEqual([site.address.config, site.address.version === '0.0.9'], [site.file('other.json'), false]);
});

const CLIENTS = {
  '.cursor/mcp.json': JSON.stringify({ mcpServers: { notes: own('notes') } }),
  '.codex/config.toml': '# Mine.\n[mcp_servers.db]\ncommand = "db"\n',
  'elsewhere/gemini.json': '{"mcpServers": {}}',
};

async function movedIn(t) {
  const site = new Site(t);
  const systemctl = site.standIn('systemctl');
  Object.entries(CLIENTS).forEach(([name, text]) => save(site, name, text));
  save(site, 'home/mcp.json', JSON.stringify({ mcpServers: { a: own('stage') } }));
  for (const line of ['serve --background --port 0', 'wait', 'adopt --yes', 'setup cursor', 'setup gemini --file elsewhere/gemini.json']) {
    const { code, stderr } = await site.cli(...line.split(' '));
    assert.equal(code, 0, `${line}: ${stderr}`);
  }
  const changed = () => Object.keys(CLIENTS).filter((name) => fs.readFileSync(site.file(name), 'utf8') !== CLIENTS[name]);
  assert.deepEqual(changed(), Object.keys(CLIENTS));
  return { site, systemctl, changed };
}

test('uninstall restores every client, removes the service, stops the gateway, and deletes only when told to', { skip: process.platform !== 'linux' }, async (t) => {
  const { site, systemctl, changed } = await movedIn(t);
  const unit = '.config/systemd/user/mcpvisor.service';
  save(site, unit, '[Unit]\n');
  const pids = [site.address.pid, (await site.status('a')).pid];
  assert.equal((await site.cli('uninstall', '--purge', '--dry-run')).code, 0);
  assert.equal((await site.cli('uninstall', '--purge')).code, 2);
  assert.deepEqual([changed().length, pids.every(runs), systemctl()], [3, true, []]);

  const { code, stderr } = await site.cli('uninstall');
  assert.equal(code, 0, stderr);
  assert.deepEqual([changed(), fs.existsSync(site.file(unit)), fs.existsSync(site.file('home/mcp.json'))], [[], false, true]);
  assert.ok(systemctl().some((words) => words.includes('disable')));
  await until(() => !pids.some(runs));

  save(site, '.cursor/mcp.json', JSON.stringify({ mcpServers: { mine: { command: 'mcpvisor', args: ['wrap', '--', 'db'] } } }));
  const refused = await site.cli('uninstall', '--purge', '--yes');
  assert.deepEqual([refused.code, /"mine" in .* still runs mcpvisor/.test(refused.stderr)], [1, true]);

  save(site, '.cursor/mcp.json', '{}');
  ['home/.env', 'home/logs/mine.log'].forEach((name) => save(site, name, ''));
  assert.equal((await site.cli('uninstall', '--purge', '--yes')).code, 0);
  assert.deepEqual(fs.readdirSync(site.home, { recursive: true }).sort(), ['.env', 'logs', 'logs/mine.log']);
});

test('uninstall does not delete the secrets of a project that has been moved', async (t) => {
  const site = new Site(t);
  site.standIn('systemctl');
  save(site, 'p/.mcp.json', JSON.stringify({ mcpServers: { a: own('stage', { env: { API_KEY: 'the-only-copy' } }) } }));
  await site.cli('adopt', '--yes', '--project', 'p');
  await site.cli('secret', 'move');
  fs.renameSync(site.file('p'), site.file('q'));
  const { code, stderr } = await site.cli('uninstall', '--purge', '--yes');
  assert.deepEqual([code, /was adopted, and is gone/.test(stderr), fs.existsSync(`${site.home}/secrets.json`)], [1, true, true]);
});

test('uninstall stops and deletes nothing while an entry cannot be taken back', async (t) => {
  const { site } = await movedIn(t);
  const codex = site.file('.codex/config.toml');
  fs.writeFileSync(codex, fs.readFileSync(codex, 'utf8').replace('"attach",', '"attach", "--disabled-tools", "drop",'));
  const { code, stdout, stderr } = await site.cli('uninstall', '--purge', '--yes');
  assert.match(stdout + stderr, /--disabled-tools[^]*still needs mcpvisor/);
  assert.deepEqual([code, runs(site.address.pid), fs.existsSync(site.file('home/mcp.json'))], [1, true, true]);
});

test('a broken file holds uninstall back only if it may run mcpvisor', async (t) => {
  const site = new Site(t);
  site.standIn('systemctl');
  save(site, '.cursor/mcp.json', '{"mcpServers": {"a": {"command": "mcpvisor" "args"');
  assert.equal((await site.cli('uninstall', '--yes')).code, 1);
  save(site, '.cursor/mcp.json', '{"mcpServers": {"a": {"command": "db" "args"');
  const { code, stderr } = await site.cli('uninstall', '--yes');
  assert.equal(code, 0, stderr);
});
