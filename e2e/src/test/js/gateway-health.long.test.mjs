// Clients replace a deaf gateway, and a gateway hands over when its files are replaced.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { describe, test } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';
import { FORWARDERS, attach, attached, opened } from './entries.mjs';
import { hold, logOf, outcomeOf, ranTwice, single } from './gateway-health.mjs';
import { ROOT, Site, own, runs, texts, until } from './harness.mjs';

function freeze(site) {
  const { pid } = site.address;
  process.kill(pid, 'SIGSTOP');
  site.onEnd(() => runs(pid) && process.kill(pid, 'SIGCONT'));
  return pid;
}

// These tests mostly wait, so they run together.
describe('a frozen gateway', { concurrency: true }, () => {
  for (const kind of ['Perl', 'Java', 'proxy']) {
    test(`is replaced under a waiting call, which ends as unknown (${kind})`, async (t) => {
      const site = new Site(t);
      const prefix = kind === 'proxy' ? 'it__' : '';
      site.write({ it: single(site, 'it') });
      const args = prefix ? ['proxy', '--config', site.config, '--port', '0'] : attach('a', single(site, 'a'));
      const client = await opened(site, args, {}, { launcher: FORWARDERS[kind] });
      const call = await hold(site, client, `${prefix}hold`, 'held');
      const pid = freeze(site);
      assert.equal(outcomeOf(await call.reply), 'unknown');
      call.release();
      assert.match(texts((await client.tool(`${prefix}echo`, { message: 'next' })).result).join(), /^next,.*has restarted/);
      assert.deepEqual([runs(pid), runs(site.address.pid), fs.existsSync(call.file), ranTwice(site)], [false, true, false, []]);
      assert.match(logOf(site), /did not answer, so a client has killed it/);
    });
  }

  test('is left alone if it wakes in time, and is otherwise replaced by serve --background', async (t) => {
    const site = await new Site(t).serve({});
    const serve = () => site.cli('serve', '--background', '--config', site.config, '--port', site.port);
    const pid = freeze(site);
    const early = serve();
    await sleep(5000);
    process.kill(pid, 'SIGCONT');
    assert.match((await early).stderr, /Another gateway is already running/);
    freeze(site);
    assert.equal((await serve()).code, 0);
    assert.ok(!runs(pid));
  });

  test('is awaited for as long as wait was told', async (t) => {
    const site = await new Site(t).serve({});
    const pid = freeze(site);
    const waiting = site.cli('wait', '--timeout', '2m');
    await sleep(15_000);
    process.kill(pid, 'SIGCONT');
    assert.equal((await waiting).stdout, 'Ready.\n');
  });

  test('is killed by stop, but only under its own process id', async (t) => {
    const site = await new Site(t).serve({});
    const bystander = site.spawn('sleep', ['100']);
    const address = site.address;
    const publish = (pid) => fs.writeFileSync(path.join(site.home, 'gateway.json'), JSON.stringify({ ...address, pid }));
    freeze(site);
    publish(bystander.pid);
    const [stop, serve] = await Promise.all([site.cli('stop'), site.cli('serve', '--background', '--config', site.config, '--port', '0')]);
    assert.deepEqual([stop.code, serve.code, runs(bystander.pid)], [1, 1, true]);
    publish(address.pid);
    assert.deepEqual([(await site.cli('stop')).code, runs(address.pid)], [0, false]);
  });
});

/** Installs a copy of the app, which a test may then upgrade. */
function install(site) {
  const app = site.file('app');
  fs.cpSync(path.join(ROOT, 'cli/target/app'), app, { recursive: true, filter: (file) => !file.endsWith('.jsa') });
  return { launcher: path.join(app, 'bin/mcpvisor'), jar: path.join(app, 'lib/mcpvisor.jar') };
}

const awaitSuccessor = (site, pid) => until(() => site.address?.pid !== pid && site.control('status').catch(() => false));

test('a gateway goes on when its jar is renamed over, and hands over when it is overwritten', async (t) => {
  const site = new Site(t);
  const { launcher, jar } = install(site);
  site.write({ it: single(site, 'it') });
  await site.run(launcher, ['serve', '--background', '--config', site.config, '--port', '0']);
  const entry = await opened(site, attach('a', single(site, 'a')));
  await entry.ask('who');
  const first = site.address.pid;

  // Java finds a jar's entries from its end, so this is the same program at other offsets.
  fs.writeFileSync(jar, Buffer.concat([Buffer.alloc(1000), fs.readFileSync(jar)]));
  await awaitSuccessor(site, first);
  assert.match(logOf(site), /Restarting the gateway, since \S+mcpvisor\.jar was overwritten/);
  assert.match(texts((await entry.tool('echo', { message: 'after' })).result).join(), /^after,.*has restarted/);
  assert.deepEqual([site.address.attachOnly, (await attached(site)).length, ranTwice(site)], [false, 1, []]);

  const second = site.address.pid;
  fs.copyFileSync(jar, `${jar}.new`);
  fs.renameSync(`${jar}.new`, jar);
  await until(async () => (await site.control('status')).gateway.upgradeNotice);
  assert.match((await site.cli('status')).stdout, /was replaced\. To run the new code: mcpvisor restart --gateway/);
  assert.equal(site.address.pid, second);
});

test('a gateway hands over when its Java is deleted', async (t) => {
  const site = new Site(t);
  const { stderr } = await site.run('java', ['-XshowSettings:properties', '-version']);
  const java = site.file('java');
  const original = stderr.match(/java\.home = (.*)/)[1];
  await site.run('cp', ['-RL', ...['bin', 'conf', 'lib'].map((part) => path.join(original, part)), fs.mkdirSync(java, { recursive: true })]);
  site.env.JAVA_HOME = java;
  await site.ready({ it: own('stage') });
  delete site.env.JAVA_HOME;

  const { pid } = site.address;
  fs.rmSync(java, { recursive: true });
  await awaitSuccessor(site, pid);
  assert.match(site.stderr, /Restarting the gateway, since its Java in \S+ was deleted/);
  assert.equal((await site.cli('run', 'it/echo', '--args', '{"message":"hi"}')).stdout, 'hi\n');
  const successor = site.address.pid;
  await site.stop('SIGKILL');
  await until(() => !runs(successor));
});
