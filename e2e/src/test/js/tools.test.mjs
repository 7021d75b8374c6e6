// The commands of everyday use give a tool's result, explain trouble, and complete their arguments.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import fs from 'node:fs';
import net from 'node:net';
import { test } from 'node:test';
import { LAUNCHER, Site, assertSays, needs, official, own, until } from './harness.mjs';

test('run, inspect, wait and events serve a script', async (t) => {
  const site = new Site(t);
  fs.writeFileSync(site.file('held'), '');
  fs.writeFileSync(site.file('note.txt'), 'two\n\tlines\n');
  const waiting = site.cli('wait', '--timeout', '1m');
  await site.serve({ files: official('filesystem', site.dir), a: own('stage', { env: { HELD_WHILE: site.file('held') } }), mine: own('stage', { scope: 'session' }) });
  const events = site.spawn(LAUNCHER, ['events', 'a', '-f', '--json']);
  assertSays(await site.cli('wait', 'a', '--timeout', '100ms'), 1, /a is still starting/);
  fs.rmSync(site.file('held'));
  assert.deepEqual(await waiting, { code: 0, stdout: 'Ready.\n', stderr: '' });

  assert.deepEqual(await site.shell(`echo '{"path": "note.txt"}' | mcpvisor run files/read_text_file`), { code: 0, stdout: 'two\n\tlines\n', stderr: '' });
  assertSays(await site.cli('run', 'files/read_text_file', '--args', '{"path": "/etc/passwd"}'), 1, /Access denied/);
  assertSays(await site.cli('run', 'files/read_text_file', '--args', '{path}'), 2, /--args is not valid JSON/);
  assertSays(await site.cli('run', 'fiels/x'), 2, /Did you mean "files"/);
  assert.match((await site.cli('inspect', 'files/read_text_file')).stdout, /^path +string +yes/m);
  assert.equal((await site.cli('run', 'mine/who')).stdout, (await site.cli('run', 'mine__who')).stdout);

  const echo = () => site.cli('run', 'a/echo', '--args', '{"message": "hi"}');
  await echo();
  await site.kill('a');
  const { stdout, stderr } = await echo();
  assert.equal(stdout, 'hi\n');
  assert.match(stderr, /"a" has restarted/);
  await until(() => events.stdoutText.includes('"from":"restarting"'));
  const told = events.stdoutText.trim().split('\n').map((line) => JSON.parse(line));
  assert.deepEqual(told.map(({ to, cause }) => cause.signal ?? to), ['starting', 'ready', 'SIGKILL', 'ready']);
});

test('doctor explains each kind of trouble', async (t) => {
  const site = new Site(t);
  const taken = net.createServer().listen(0, '127.0.0.1');
  await once(taken, 'listening');
  site.onEnd(() => taken.close());
  const { port } = taken.address();
  const script = (code) => ({ command: process.execPath, args: ['-e', code] });
  const after = (shell) => ({ command: 'sh', args: ['-c', `${shell}; exec "$@"`, 'sh', process.execPath, ...own('stage').args] });
  site.write({
    slow: after('sleep 5.1'),
    mute: { ...script('setInterval(() => {}, 1000)'), startTimeout: '1s' },
    noisy: after('echo Listening on stdio'),
    lost: { command: 'no-such-program' },
    keyless: own('stage', { env: { KEY: '${NO_SUCH_KEY}' } }),
    dies: script('require("fs").appendFileSync("starts", "x"); console.error("Error: boom"); process.exit(4)'),
    greedy: script(`require("net").createServer().listen(${port}, "127.0.0.1")`),
    off: own('stage', { disabled: true }),
  });
  const { code, stdout } = await site.cli('doctor', '--config', 'mcp.json', '--port', port, '--json');
  const { gateway, servers } = JSON.parse(stdout);
  assert.deepEqual(
    [gateway, ...servers].map(({ verdict, findings }) => `${verdict} ${findings[0]?.kind}`),
    ['fault port-in-use', 'warning slow-start', 'fault no-answer', 'warning stdout-noise', 'fault not-found', 'fault missing-variable', 'fault exit', 'fault port-in-use', 'ok undefined'],
  );
  assert.deepEqual([code, servers[5].stderr], [1, 'Error: boom']);
  assert.match((await site.cli('doctor', 'lost', '--config', 'mcp.json', '--port', '0')).stdout, /^fault +lost +did not start\n +The command "no-such-program" was not found on the PATH/m);
});

test('bash completes commands, options, servers and tools', async (t) => {
  if (!needs(t, 'bash')) return;
  const site = await new Site(t).ready({ 'my files': own('stage'), git: own('stage') });
  const complete = async (...words) => {
    const script = 'eval "$(mcpvisor completion bash)"; COMP_WORDS=(mcpvisor "$@"); COMP_CWORD=$#; _mcpvisor; echo "${COMPREPLY[*]}"';
    return (await site.run('bash', ['-c', script, 'bash', ...words])).stdout.trim();
  };
  assert.equal(await complete('se'), 'serve secret setup service');
  assert.equal(await complete('service', 'install', '--dr'), '--dry-run');
  assert.equal(await complete('logs', '-n', '5', ''), 'my\\ files git');
  assert.equal(await complete('run', 'git/e'), 'git/echo git/env');
  assert.equal(await complete('setup', 'cl'), 'claude-desktop claude-code cline');
});
