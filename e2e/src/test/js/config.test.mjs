// A config that changes under a running gateway, the commands that edit it, and a move from 1MCP.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';
import { ToolListChangedNotificationSchema } from '@modelcontextprotocol/sdk/types.js';
import { freePort } from '../../../../gauntlet/rig.mjs';
import { LAUNCHER, Site, own, rpc, runs, texts, until } from './harness.mjs';

function save(file, content) {
  fs.mkdirSync(path.dirname(file), { recursive: true });
  fs.writeFileSync(`${file}.new`, typeof content === 'string' ? content : JSON.stringify(content));
  fs.renameSync(`${file}.new`, file);
}

const serversOf = async (client, separator = '__') => [...new Set((await client.listTools()).tools.map(({ name }) => name.split(separator)[0]))];
const said = async (client, name, args) => texts(await client.callTool({ name, arguments: args }))[0];

test('the config is followed through a link, and only what changed is touched', async (t) => {
  const site = new Site(t);
  const real = site.file('dotfiles/real.json');
  const servers = { a: own('stage'), b: own('stage', { env: { MODE: '${MODE}' } }) };
  const change = (edit) => save(real, { mcpServers: Object.assign(servers, edit) });
  change();
  save(site.file('.env'), 'MODE=one');
  fs.symlinkSync(real, site.config);
  await site.ready();
  let changes = 0;
  const client = await site.client({ prepare: (c) => c.setNotificationHandler(ToolListChangedNotificationSchema, () => changes++) });
  const [a, b] = [(await site.status('a')).pid, (await site.status('b')).pid];

  change({ a: own('stage', { tags: ['x'], callTimeout: '300ms', disabledTools: ['big'], toolDescriptionOverrides: { echo: 'Reworded' } }) });
  await until(async () => (await client.listTools()).tools[0].description === 'Reworded');
  await until(() => changes);
  assert.match(await said(client, 'a__hold', { file: site.file('never') }), /no answer in 300 ms/);
  await assert.rejects(said(client, 'a__big'), /Unknown tool/);
  await assert.rejects(said(await site.client({ route: '/mcp/servers/a' }), 'big'), /switched off/);

  const file = site.file('held');
  const running = said(client, 'b__hold', { file });
  await until(() => fs.existsSync(file));
  save(site.file('.env'), 'MODE=two');
  await until(async () => (await site.status('b')).state === 'starting');
  const next = said(client, 'b__env');
  assert.deepEqual([runs(b), (await site.status('b')).pid], [true, null]);
  fs.rmSync(file);
  assert.equal(await running, 'released');
  assert.equal(JSON.parse(await next).MODE, 'two');
  assert.ok(!runs(b));

  save(real, '{\n"mcpServers": {');
  await until(() => site.stderr.includes('Nothing was changed'));
  const broken = await site.cli('status');
  assert.deepEqual([broken.code, /^The config is broken.*\n.*mcp.json:2/.test(broken.stdout)], [1, true]);
  change({ b: undefined, self: { url: site.url(), optional: true } });
  await until(async () => !(await site.status('b')));
  assert.match((await site.status('self')).lastFailure.summary, /gateway itself/);
  assert.deepEqual([await serversOf(client), (await site.status('a')).pid, (await site.cli('status')).code], [['a'], a, 0]);
});

test('a folder of 1MCP and its clients work unchanged', async (t) => {
  const site = new Site(t);
  const folder = site.file('.config/1mcp');
  const port = await freePort();
  const stage = own('stage');
  save(`${folder}/config.toml`, `port = ${port}\n`);
  save(`${folder}/.env`, 'TOKEN=from-the-file\n');
  save(`${folder}/presets.json`, { presets: { dev: { strategy: 'advanced', tagQuery: { $and: [{ $in: ['web', 'code'] }, { $not: { tag: 'prod' } }] } } } });
  save(`${folder}/mcp.json`, {
    serverDefaults: { env: { COMMON: '${TOKEN}' }, timeout: 30000 },
    mcpServers: { 'my.web': { ...stage, tags: ['web'] }, live: { ...stage, tags: ['web', 'prod'] }, off: { ...stage, tags: ['web'], disabled: true } },
    mcpTemplates: { code: { ...stage, args: [...stage.args, '{{project.path}}'], tags: ['code'] } },
  });
  site.env.PRIVATE = 'not for servers';
  await site.serveWith();
  assert.match(site.stderr, new RegExp(`1mcp/mcp.json \\(1MCP\\) at http://127.0.0.1:${port}/mcp`));

  const client = await site.client({ route: `/mcp?preset=dev&workspace=${site.dir}` });
  assert.deepEqual(await serversOf(client, '_1mcp_'), ['my.web', 'code']);
  const env = JSON.parse(await said(client, 'my.web_1mcp_env'));
  assert.deepEqual([env.COMMON, env.PRIVATE], ['from-the-file', undefined]);
  assert.deepEqual(JSON.parse(await said(client, 'code_1mcp_who')).args, [site.dir]);
  await assert.rejects(said(client, 'live_1mcp_echo'), /Unknown tool/);

  for (const [query, servers] of [['tags=prod,code', ['live', 'code']], ['tag-filter=web+prod', ['live']], ['filter=web,-web', ['my.web', 'live', 'code']]]) {
    assert.deepEqual(await serversOf(await site.client({ route: `/mcp?${query}` }), '_1mcp_'), servers);
  }
  for (const [route, status] of [['/mcp?tags=a&preset=dev', 400], ['/mcp?preset=nope', 400], ['/mcp?filter=(', 400], ['/mcp/servers/live?preset=dev', 404]]) {
    assert.equal((await site.post(rpc('ping'), {}, route)).status, status);
  }
  assert.equal((await site.cli('preset', 'create', 'dev', '--filter', 'prod')).stdout, `http://127.0.0.1:${port}/mcp?preset=dev\n`);
  await until(async () => (await serversOf(client, '_1mcp_')).join() === 'live');
});

test('the commands build a config from nothing', async (t) => {
  const site = new Site(t);
  const run = async (code, ...args) => {
    const result = await site.cli(...args);
    assert.equal(result.code, code, result.stderr);
    return result.stdout + result.stderr;
  };
  const { command, args } = own('stage');
  await run(0, 'mcp', 'add', 'one', '--tags', 'a,b', '--env', 'API_KEY=hunter2', '--', command, ...args, '--token', 'hunter3');
  await run(0, 'mcp', 'add', 'two', '--url', 'http://127.0.0.1:9/mcp?key=hunter4', '--disabled');
  assert.match(await run(2, 'mcp', 'add', 'one', '--', 'x'), /already has/);
  assert.match(await run(2, 'mcp', 'add', 'three', '--url', 'nowhere'), /must start with http/);
  const shown = (await run(0, 'check')) + (await run(0, 'check', '--json')) + (await run(0, 'mcp', 'list'));
  assert.match(shown, /tags: \["a","b"\][^]*two \(disabled\)[^]*^one +stdio +a,b/m);
  assert.doesNotMatch(shown, /hunter/);

  await run(0, 'preset', 'create', 'p', '--filter', 'a and not c');
  assert.match(await run(0, 'preset', 'list'), /^p +a and not c +one$/m);
  await site.serveWith('--port', '0', '--preset', 'p');
  assert.equal(await site.status('two'), undefined);
  await run(0, 'mcp', 'disable', 'one');
  await until(async () => (await site.status('one')).state === 'disabled');
  await run(0, 'mcp', 'enable', 'one');
  await until(async () => (await site.status('one')).state === 'ready');
  await run(0, 'mcp', 'restart', 'one');
  assert.match(await run(0, 'mcp', 'status', 'one'), /^one +ready/m);
  await run(0, 'mcp', 'remove', 'one');
  await until(async () => !(await site.status('one')));
  await run(0, 'preset', 'delete', 'p');
  assert.match(await run(2, 'preset', 'show', 'p'), /no preset "p"/);
});

test('import merges what the clients have, and never the gateway itself', async (t) => {
  const site = new Site(t);
  const files = { command: 'npx', args: ['files'] };
  save(site.file('.claude.json'), { mcpServers: { files, git: { command: 'git-a', env: { T: '${TOKEN}' } }, hub: { url: 'http://localhost:3050/mcp' } } });
  save(site.file('.cursor/mcp.json'), { mcpServers: { disk: files, git: { command: 'git-b' }, bridge: { command: '/opt/mcpvisor', args: ['proxy'] } } });
  save(site.file('.codex/config.toml'), '[mcp_servers.wiki]\nurl = "https://wiki.example/mcp"\n');
  save(site.file('.gemini/settings.json'), '{ broken');
  save(site.file('.mcp.json'), { mcpServers: { ofTheProject: files } });
  const results = async (...args) => JSON.parse((await site.cli('import', '--json', ...args)).stdout).servers.map(({ name, result }) => `${name} ${result}`);
  assert.deepEqual(await results('--dry-run'), ['files to add', 'git to add', 'hub skipped', 'disk duplicate', 'git conflict', 'bridge skipped', 'wiki to add', ' skipped']);
  assert.ok(!fs.existsSync(site.home));
  await results();
  const { mcpServers } = JSON.parse(fs.readFileSync(`${site.home}/mcp.json`));
  assert.deepEqual([Object.keys(mcpServers), mcpServers.git.env.T], [['files', 'git', 'wiki'], '${TOKEN}']);
  assert.ok(!(await results()).some((result) => result.endsWith('added')));
});

test('a write that is cut off leaves the file as it was', async (t) => {
  const site = new Site(t);
  const text = `{"mcpServers": {}} // ${'a long comment '.repeat(1000)}`;
  save(site.config, text);
  const child = site.spawn('sh', ['-c', 'ulimit -f 4 && exec "$@"', 'sh', LAUNCHER, 'mcp', 'add', '-c', site.config, 'x', '--', 'x']);
  assert.equal((await child.ended)[0], 2);
  await until(() => /File too large.*unchanged/.test(child.stderrText));
  assert.equal(fs.readFileSync(site.config, 'utf8'), text);
  assert.deepEqual(fs.readdirSync(site.dir).sort(), ['bin', 'home', 'mcp.json']);
});
