// The commands of everyday use, from a gateway in the background to a tool's result.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import fs from 'node:fs';
import net from 'node:net';
import { test } from 'node:test';
import { LAUNCHER, Site, assertSays, needs, official, own, runs, until } from './harness.mjs';

/** Pastes the command that a message ends with, and expects it to work. */
async function follow(site, message) {
  const result = await site.shell(message.match(/: (mcpvisor .*)\n?$/)[1]);
  assert.equal(result.code, 0, result.stderr);
  return result.stdout;
}

test('each cure that a message suggests works, whatever the server is called', async (t) => {
  const site = new Site(t);
  const odd = "-it's a/b $x";
  site.write({ [odd]: own('stage', { disabled: true, failAfter: 1, env: { BROKEN_WHILE: site.file('broken') } }) });
  
  const noGateway = await site.cli('status');
  assertSays(noGateway, 3, /mcpvisor serve --background\n$/);
  assert.match(await follow(site, noGateway.stderr.replace(/\n/, ' --config mcp.json --port 0')), /^Serving at http/);

  fs.writeFileSync(site.file('broken'), '');
  await follow(site, (await site.cli('restart', '--', odd)).stderr);
  await until(async () => (await site.status(odd)).state === 'failed');
  assert.match(await follow(site, (await site.cli('wait', '--timeout', '0')).stderr), /was refused/);
  const cure = (await site.cli('status')).stdout.match(/next: .*/)[0];
  const refusal = await site.cli('run', '--', `${odd}/echo`);
  assertSays(refusal, 1, /was not sent/);
  fs.rmSync(site.file('broken'));
  const doctor = await site.cli('doctor');
  assert.match(doctor.stdout, /works here, but is failed in the gateway/);
  for (const message of [cure, refusal.stderr, doctor.stdout]) assert.match(await follow(site, message), /is ready/);
  assert.match(await follow(site, (await site.cli('run', '--', `${odd}/ecko`)).stderr), /^echo$/m);
  assert.match(await follow(site, (await site.cli('inspect', '--', `${odd}/who`)).stdout), /"pid"/);

  const { pid } = await site.status(odd);
  const second = await site.cli('serve', '--background', '--config', 'mcp.json', '--port', '0');
  assertSays(second, 1, /already running/);
  assert.match(await follow(site, second.stderr), /^Stopped/);
  assert.ok(!runs(pid) && !site.address);
  assertSays(await site.cli('stop'), 3, /No gateway/);
});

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

test("a terminal gets colour unless NO_COLOR is set, and never a server's escapes", async (t) => {
  if (process.platform !== 'linux' || !needs(t, 'script')) return t.skip("needs Linux's script");
  const site = await new Site(t).serve({ a: own('stage'), lost: { command: 'no-such-program' } });
  site.env.TERM = 'xterm';
  site.env.NO_COLOR = undefined;
  const onTerminal = async (line) => (await site.run('script', ['-qec', line, '/dev/null'])).stdout;
  assert.ok((await onTerminal('mcpvisor status')).includes('\u001b[31mlost'));
  assert.ok((await onTerminal('mcpvisor wait --timeout 1s')).includes('Waiting for the servers'));
  for (const line of ['NO_COLOR=1 mcpvisor status', 'mcpvisor status | cat', 'NO_COLOR=1 mcpvisor wait --timeout 1s']) {
    assert.ok(!(await onTerminal(line)).includes('\u001b'), line);
  }
  assert.equal(await onTerminal(`mcpvisor run a/echo --args '{"message": "a\\u001b[2Jb\\u009bc"}'`), 'ab c\r\n');
});

test('bash completes commands, options, servers and tools', async (t) => {
  if (!needs(t, 'bash')) return;
  const site = await new Site(t).ready({ 'my files': own('stage'), git: own('stage') });
  const complete = async (...words) => {
    const script = 'eval "$(mcpvisor completion bash)"; COMP_WORDS=(mcpvisor "$@"); COMP_CWORD=$#; _mcpvisor; echo "${COMPREPLY[*]}"';
    return (await site.run('bash', ['-c', script, 'bash', ...words])).stdout.trim();
  };
  assert.equal(await complete('se'), 'serve setup service');
  assert.equal(await complete('service', 'install', '--dr'), '--dry-run');
  assert.equal(await complete('logs', '-n', '5', ''), 'my\\ files git');
  assert.equal(await complete('run', 'git/e'), 'git/echo git/env');
  assert.equal(await complete('setup', 'cl'), 'claude-desktop claude-code cline');
});
