// Two replicas behind real nginx, with the file that we ship.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';
import { FAULTY_SERVER, freePort } from '../../../../gauntlet/rig.mjs';
import { ROOT, Site, needs, until } from './harness.mjs';

async function startNginx(site, nginx, replicas) {
  const port = await freePort();
  await site.certificate('front');
  const ports = replicas.map((replica) => replica.port);
  const shipped = fs
    .readFileSync(path.join(ROOT, 'examples/nginx.conf'), 'utf8')
    .replace(/:306\d\b/g, () => `:${ports.shift()}`)
    .replace('listen 443 ssl', `listen 127.0.0.1:${port}`)
    .replace('/etc/mcpvisor/cert.pem', site.file('front.crt'))
    .replace('/etc/mcpvisor/key.pem', site.file('front.key'));
  const scratch = ['client_body', 'proxy', 'fastcgi', 'uwsgi', 'scgi'].map((kind) => `${kind}_temp_path ${site.file(kind)};`).join('');
  fs.writeFileSync(site.file('nginx.conf'), `daemon off; master_process off; pid nginx.pid; events {} http { access_log off; ${scratch}\n${shipped} }`);
  site.spawn(nginx, ['-p', site.dir, '-e', 'stderr', '-c', 'nginx.conf']);
  site.port = port;
  await until(() => fetch(site.url('/health/ready')).then(({ ok }) => ok, () => false));
}

test('when a replica is killed under load, only its calls in flight fail, and no session ends', async (t) => {
  const nginx = needs(t, 'nginx');
  if (!nginx || !needs(t, 'openssl')) return;
  const front = new Site(t);
  const replicas = [new Site(t), new Site(t)];
  [front, ...replicas].forEach((site) => (site.env.MCPVISOR_SHARED = front.file('shared')));
  const servers = (site) => ({ a: { command: process.execPath, args: [FAULTY_SERVER], env: { JOURNAL: site.file('journal') } } });
  await Promise.all(replicas.map((site) => site.ready(servers(site), { mcpvisor: { requireAuth: true } })));
  await startNginx(front, nginx, replicas);
  const headers = await front.token('team');
  const pids = await Promise.all(replicas.map(async (site) => String((await site.status('a')).pid)));

  const clients = [];
  const homeOf = async (client) => pids.indexOf((await client.call('a__pid')).text);
  while (clients.length < 16 || new Set(clients.map(({ home }) => home)).size < 2) {
    const client = await front.bare({ headers });
    clients.push(Object.assign(client, { home: await homeOf(client), replies: [], session: client.headers['mcp-session-id'] }));
    assert.deepEqual([await homeOf(client), await homeOf(client)], [client.home, client.home]);
  }
  const old = await front.bare({ route: '/sse', sse: true, headers });
  assert.ok((await old.call('a__echo')).ok);

  let working = true;
  front.onEnd(() => (working = false));
  const work = clients.map(async (client) => {
    while (working) client.replies.push(await client.call('a__wait', { ms: 40 }));
  });
  await until(() => clients.every(({ replies }) => replies.length > 5));
  await replicas[0].stop('SIGKILL');
  const done = clients.map(({ replies }) => replies.length);
  await until(() => clients.every(({ replies }, index) => replies.length > done[index] + 10));
  working = false;
  await Promise.all(work);

  const failures = ({ replies }) => replies.filter(({ ok }) => !ok).length;
  assert.deepEqual(clients.filter((client) => failures(client) > (client.home === 0 ? 1 : 0)).map(({ replies }) => replies.filter(({ ok }) => !ok)), []);
  for (const client of clients) assert.deepEqual([await homeOf(client), client.headers['mcp-session-id']], [1, client.session]);
  const ran = replicas.flatMap((site) => fs.readFileSync(site.file('journal'), 'utf8').match(/^wait$/gm));
  assert.ok(ran.length <= clients.flatMap(({ replies }) => replies).length, 'a call ran twice');
  t.diagnostic(`${ran.length} calls ran, ${clients.reduce((sum, client) => sum + failures(client), 0)} failed`);
});
