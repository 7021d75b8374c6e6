// import, and then setup: each server works and is allowed as before, or it stays in its client.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js';
import { Site, own, texts, until } from './harness.mjs';
import { guarded } from './servers/guarded.mjs';

class User extends Site {
  save(name, content) {
    fs.mkdirSync(path.dirname(this.file(name)), { recursive: true });
    fs.writeFileSync(this.file(name), typeof content === 'string' ? content : JSON.stringify(content));
  }

  read(name) {
    return fs.readFileSync(this.file(name), 'utf8');
  }

  serversIn(name) {
    return JSON.parse(this.read(name)).mcpServers;
  }

  /** Runs a command that must succeed, and returns all that it printed. */
  async output(...args) {
    const { code, stdout, stderr } = await this.cli(...args);
    assert.equal(code, 0, stderr);
    return stdout + stderr;
  }

  async importAndServe() {
    await this.output('import');
    await this.serveWith('--port', '0');
  }
}

const context = async (client, server) => JSON.parse(texts(await client.callTool({ name: `${server}__context`, arguments: {} }))[0]);

test('three clients each keep their own servers', async (t) => {
  const user = new User(t);
  const files = { cursor: '.cursor/mcp.json', 'claude-code': '.claude.json', 'kimi-code': '.kimi-code/mcp.json' };
  for (const [client, file] of Object.entries(files)) user.save(file, { mcpServers: { [client]: own('notes', { env: { OF: client } }) } });
  await user.importAndServe();
  for (const [client, file] of Object.entries(files)) {
    const flags = client === 'cursor' ? ['--url', user.url('')] : [];
    assert.match(await user.output('setup', client, ...flags), new RegExp(`Took out.*: ${client}\\.[^]*came from other clients`));
    const { mcpvisor, ...others } = user.serversIn(file);
    assert.deepEqual(others, {});
    const { tools } = await (await user.client({ route: mcpvisor.url.replace(user.url(''), '') })).listTools();
    assert.deepEqual([...new Set(tools.map(({ name }) => name.split('__')[0]))], [client]);
  }
});

test('a server stays until the gateway has its login', async (t) => {
  const user = new User(t);
  const docs = await guarded(user);
  user.save('.cursor/mcp.json', { mcpServers: { docs: { url: docs.url } } });
  await user.output('import');
  assert.match(await user.output('setup', 'cursor'), /docs: it needs a login.*mcpvisor login docs/);
  assert.deepEqual(Object.keys(user.serversIn('.cursor/mcp.json')), ['docs', 'mcpvisor']);
  assert.equal((await user.login('docs')).code, 0);
  assert.match(await user.output('setup', 'cursor'), /Took out.*: docs\./);
  assert.deepEqual(Object.keys(user.serversIn('.cursor/mcp.json')), ['mcpvisor']);
});

test('check names a key that confines or authenticates a server, and import leaves that server alone', async (t) => {
  const user = new User(t);
  user.save('a.json', { servers: { a: own('notes', { remote: true }), b: { url: 'http://127.0.0.1:9/mcp', headersHelper: '/bin/get-headers' } } });
  assert.match(await user.output('check', '--config', 'a.json'), /a\.remote has the client confine[^]*b\.headersHelper has no effect/);
  assert.match(await user.output('import', 'a.json'), /^a .* skipped .*remote.*\nb .* skipped .*headersHelper/m);
});

test('import reads a named file that has nothing around its servers', async (t) => {
  const user = new User(t);
  user.save('plugin.json', { a: own('notes') });
  user.save('config.yaml', 'mcpServers:\n  - name: b\n    command: b\n');
  await user.output('import', 'plugin.json', 'config.yaml');
  assert.deepEqual(Object.keys(user.serversIn('home/mcp.json')), ['a', 'b']);
});

test('undo gives Codex its first file back after two setups, and a long timeout keeps its server there', async (t) => {
  const user = new User(t);
  const original = '# mine\n[mcp_servers.a]\ncommand = "a"\n\n[mcp_servers.slow]\ncommand = "slow"\ntool_timeout_sec = 900\n';
  user.save('.codex/config.toml', original);
  await user.output('import');
  assert.match(await user.output('setup', 'codex'), /Took out.*: a\.[^]*slow: .*timeout/);
  await user.output('setup', 'codex', '--proxy');
  assert.deepEqual(user.read('.codex/config.toml').match(/(?<=^\[mcp_servers\.)\w+(?=])/gm), ['slow', 'mcpvisor']);
  await user.output('setup', 'codex', '--undo');
  assert.equal(user.read('.codex/config.toml'), original);
});

test('a server whose variable only the shell has stays, until .env has it', async (t) => {
  const user = new User(t);
  user.env.MY_TOKEN = 'of-the-shell';
  user.save('.claude.json', { mcpServers: { notes: own('notes', { env: { NOTES_TOKEN: '${MY_TOKEN}' } }) } });
  await user.output('import');
  assert.match(await user.output('setup', 'claude-code', '--proxy'), /notes: the gateway would lack MY_TOKEN.*\.env/);
  assert.ok(user.serversIn('.claude.json').notes);
  user.save('home/.env', 'MY_TOKEN=saved');
  assert.match(await user.output('setup', 'claude-code', '--proxy'), /Took out.*: notes\./);

  const { command, args, env } = user.serversIn('.claude.json').mcpvisor;
  const transport = new StdioClientTransport({ command, args: [...args, '--port=0'], env: { HOME: user.dir, MY_TOKEN: '', ...env } });
  assert.equal((await context(await user.client({ transport }), 'notes')).token, 'saved');
});

test("in a gateway that proxy starts, a server gets only those of the client's secrets that its entry names", async (t) => {
  const user = new User(t);
  Object.assign(user.env, { MY_TOKEN: 'mine', DATABASE: 'secret', DISPLAY: ':7' });
  user.write({ named: own('notes', { env: { NOTES_TOKEN: '${MY_TOKEN}' } }), plain: own('notes'), all: own('notes', { envFilter: ['*'] }) });
  const client = await user.stdioClient(['proxy', '--config', user.config, '--port', '0']);
  const inherited = async (server) => (await context(client, server)).variables.filter((name) => ['DATABASE', 'DISPLAY', 'MY_TOKEN'].includes(name));
  assert.equal((await context(client, 'named')).token, 'mine');
  assert.deepEqual(await inherited('plain'), ['DISPLAY']);
  assert.deepEqual(await inherited('all'), ['DATABASE', 'DISPLAY', 'MY_TOKEN']);
});

test("doctor's cure works for a gateway that lacks a variable", async (t) => {
  const user = new User(t);
  await user.serve({ notes: own('notes', { env: { NOTES_TOKEN: '${MY_TOKEN}' } }) });
  user.env.MY_TOKEN = 'mine';
  const { code, stdout } = await user.cli('doctor');
  assert.equal(code, 1);
  assert.match(stdout, /Put MY_TOKEN in the file \.env/);
  assert.doesNotMatch(stdout, /restart/);
  user.save('.env', 'MY_TOKEN=mine');
  await until(async () => (await user.status('notes')).state === 'ready');
});
