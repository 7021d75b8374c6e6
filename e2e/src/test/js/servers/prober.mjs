// Tries what a test asks of it, to show what its sandbox allows. Each tool answers with the result or the error.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import http from 'node:http';
import net from 'node:net';
import { serve, text } from './wire.mjs';

/** Asks for a URL through the sandbox's proxy, as a library that reads HTTP_PROXY does. */
async function get({ url }) {
  const proxy = new URL(process.env.HTTP_PROXY);
  const login = Buffer.from(decodeURIComponent(`${proxy.username}:${proxy.password}`)).toString('base64');
  const [response] = await once(http.get({ host: '127.0.0.1', port: proxy.port, path: url, headers: { host: new URL(url).host, 'proxy-authorization': `Basic ${login}` } }), 'response');
  return response.resume().statusCode;
}

const tools = {
  read: ({ path }) => fs.readFileSync(path, 'utf8'),
  write: ({ path }) => fs.writeFileSync(path, 'written') ?? 'written',
  move: ({ path }) => fs.renameSync(path, `${path}.moved`) ?? 'moved',
  env: ({ name }) => process.env[name],
  get,
  connect: async ({ to }) => (await once(net.connect(to), 'connect')) && 'connected',
  detach: ({ mark }) => spawn(process.execPath, ['-e', 'setInterval(() => {}, 1000)', mark], { detached: true, stdio: 'ignore', env: {} }).pid,
  freeze: () => void setTimeout(() => Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0), 20),
};

if (process.env.NEEDS_FILE) fs.readFileSync(process.env.NEEDS_FILE);
if (process.env.WRITES_FILE) tools.write({ path: process.env.WRITES_FILE });
if (process.env.NEEDS_URL && (await get({ url: process.env.NEEDS_URL })) !== 200) process.exit(1);

serve({
  initialize: ({ protocolVersion }) => ({ protocolVersion, capabilities: { tools: {} }, serverInfo: { name: 'prober', version: '1' } }),
  ping: () => ({}),
  'tools/list': () => ({ tools: Object.keys(tools).map((name) => ({ name })) }),
  'tools/call': async ({ name, arguments: args }) => text(await (async () => tools[name](args))().catch((error) => error.code)),
});
