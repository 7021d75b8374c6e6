// A stdio server, written on the bare wire, that does what a test asks of it.
import { spawn } from 'node:child_process';
import fs from 'node:fs';
import readline from 'node:readline';
import { setTimeout as sleep } from 'node:timers/promises';

const { BROKEN_WHILE, HELD_WHILE, EXTRA_TOOLS = '[]' } = process.env;
if (BROKEN_WHILE && fs.existsSync(BROKEN_WHILE)) {
  fs.writeSync(2, `Error: the key ${process.env.API_KEY} was refused\u001b[2J\n`);
  process.exit(7);
}
while (HELD_WHILE && fs.existsSync(HELD_WHILE)) await sleep(20);

const send = (message) => process.stdout.write(`${JSON.stringify({ jsonrpc: '2.0', ...message })}\n`);
const text = (value) => ({ content: [{ type: 'text', text: String(value) }] });
const extraTools = JSON.parse(EXTRA_TOOLS);
const asked = new Map();
let nextId = 0;

const tools = {
  echo: ({ message }) => text(message),
  raw: (_, { line }) => text(line),
  env: () => text(JSON.stringify(process.env)),
  big: ({ bytes }) => text('x'.repeat(bytes)),
  say({ line }) {
    console.error(line);
    return text('said');
  },
  /** Creates `file`, and returns when the test has deleted it. */
  async hold({ file, ask }) {
    fs.writeFileSync(file, '');
    while (fs.existsSync(file)) await sleep(10);
    return ask ? tools.ask(ask) : text('released');
  },
  async ask(request) {
    const id = nextId++;
    send({ id, ...request });
    return text(JSON.stringify(await new Promise((resolve) => asked.set(id, resolve))));
  },
  grow({ name }) {
    extraTools.push({ name });
    send({ method: 'notifications/tools/list_changed' });
    return text('grown');
  },
  detach: () => text(spawn('sleep', ['100'], { detached: true, stdio: 'ignore' }).pid),
};

const methods = {
  initialize: () => ({
    protocolVersion: '2025-06-18',
    capabilities: { tools: { listChanged: true } },
    serverInfo: { name: 'stage', version: '1' },
  }),
  ping: () => ({}),
  'tools/list': () => ({ tools: [...Object.keys(tools).map((name) => ({ name })), ...extraTools] }),
  'tools/call': ({ name, arguments: args = {} }, line) => tools[name]?.(args, { line }) ?? text(name),
};

const lines = readline.createInterface({ input: process.stdin }).on('close', () => process.exit(0));
lines.on('line', async (line) => {
  const message = JSON.parse(line);
  const { id, method, params } = message;
  if (!method) asked.get(id)(message);
  else if (id === undefined) return;
  else if (methods[method]) send({ id, result: await methods[method](params, line) });
  else send({ id, error: { code: -32601, message: 'Method not found' } });
});
