// Each release in .ci/releases is built from the history and used. This build then takes over its gateway and its home.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';
import { Client } from '../../gauntlet/client.mjs';
import { ROOT, Site, own, runs, until } from '../src/test/js/harness.mjs';
import { guarded } from '../src/test/js/servers/guarded.mjs';

const releases = fs.readFileSync(path.join(ROOT, '.ci/releases'), 'utf8').match(/^[^#\s].*/gm).map((line) => line.split(' '));

/** Builds a release, and returns its launcher. */
function build(commit, folder) {
  execFileSync('sh', ['-c', 'mkdir "$1" && git archive "$0" | tar -x -C "$1" && "$1/mcpvisor" --version', commit, folder], { cwd: ROOT });
  return path.join(folder, 'mcpvisor');
}

for (const [version, commit] of releases) {
  test(`a home and a config of ${version} open whole`, async (t) => {
    const site = new Site(t);
    const launcher = build(commit, site.file('release'));
    const succeeding = (run) => async (line) => {
      const { code, stdout, stderr } = await run(line.split(' '));
      assert.equal(code, 0, `${line}: ${stderr}`);
      return stdout;
    };
    const old = succeeding((words) => site.run(launcher, words));
    const now = succeeding((words) => site.cli(...words));
    const incidents = async (release) => JSON.parse(await release('status a --json')).servers[0].incidents;
    /** Goes on in a session with no handshake, and on a new connection. */
    const resume = ({ headers }) => {
      const client = new Client(site.url(), { headers, timeoutMs: 30_000 });
      site.onEnd(() => client.drop());
      return client;
    };

    const docs = await guarded(site);
    const tagged = { tags: ['local'] };
    site.write({ a: own('stage', tagged), asleep: own('stage', { ...tagged, lazy: true }), docs: { url: docs.url } });
    const cursor = site.file('.cursor/mcp.json');
    const cursorText = '{ "mcpServers": { "mine": { "command": "mine" } } }\n';
    fs.mkdirSync(path.dirname(cursor));
    fs.writeFileSync(cursor, cursorText);
    // The browser is a program that follows the redirect, back to the command's own port.
    site.env.BROWSER = site.file('bin/browser');
    fs.writeFileSync(site.env.BROWSER, `#!${process.execPath}\nfetch(process.argv[2]);`, { mode: 0o755 });

    const headers = { authorization: `Bearer ${(await old('token create ann')).trim()}` };
    await old(`serve --background --config ${site.config} --port 0`);
    site.port = new URL(site.address.url).port;
    for (const line of ['login docs', 'preset create near --filter local', 'setup cursor', 'wait']) await old(line);
    const [kept, deleted] = [await site.bare({ headers }), await site.bare()];
    await until(async () => (await kept.tools()).includes('asleep__echo'));
    const tools = await kept.tools();
    await deleted.close();
    assert.ok((await kept.call('docs__read')).ok);
    await site.kill('a');
    assert.ok((await kept.call('a__echo', { message: 'before' })).ok);
    await until(async () => (await incidents(old))[0]?.endedAt);
    const before = { incidents: await incidents(old), events: await old('events --json -n 1000'), tokens: await old('token list') };
    const configText = fs.readFileSync(site.config, 'utf8');
    const { pid } = site.address;

    await now('restart --gateway');
    await now('wait');
    await until(() => !runs(pid));
    assert.equal(new URL(site.address.url).port, site.port);

    await t.test('a session goes on under its token, and a deleted one stays deleted', async () => {
      assert.match((await resume(kept).call('a__echo', { message: 'after' })).said, /after.*has restarted/);
      assert.equal(await resume(deleted).notify('notifications/initialized'), 404);
      assert.equal(await now('token list'), before.tokens);
    });
    await t.test('the tools keep their names, and a saved catalog spares a start', async () => {
      assert.deepEqual(await resume(kept).tools(), tools);
      assert.equal((await site.status('asleep')).state, 'idle');
    });
    await t.test('a login is used, and renewed', async () => {
      assert.ok((await resume(kept).call('docs__read')).ok);
      docs.access.clear();
      assert.ok((await resume(kept).call('docs__read')).ok);
      assert.deepEqual(docs.grants, ['authorization_code', 'refresh_token']);
    });
    await t.test('a preset selects the same servers', async () => {
      assert.deepEqual(await (await site.bare({ route: '/mcp?preset=near' })).tools(), tools.filter((name) => !name.startsWith('docs')));
    });
    await t.test('the calls, events and incidents are still there', async () => {
      const calls = (await now('calls --json')).split('\n', 2).map((line) => JSON.parse(line));
      assert.deepEqual(calls.map(({ client, server, tool }) => [client, server, tool]), [['ann', 'docs', 'read'], ['ann', 'a', 'echo']]);
      assert.ok(before.events && (await now('events --json -n 1000')).startsWith(before.events));
      assert.deepEqual(await incidents(now), before.incidents);
    });
    await t.test('a setup is undone', async () => {
      assert.notEqual(fs.readFileSync(cursor, 'utf8'), cursorText);
      await now('setup cursor --undo');
      assert.equal(fs.readFileSync(cursor, 'utf8'), cursorText);
    });
    assert.equal(fs.readFileSync(site.config, 'utf8'), configText);
    assert.deepEqual(fs.readdirSync(site.home, { recursive: true }).filter((name) => name.includes('damaged')), []);
  });
}
