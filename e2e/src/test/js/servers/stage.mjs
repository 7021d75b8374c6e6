// A stdio server that does what a test asks of it. NAME gives it resources, prompts and a log too.
import { spawn } from 'node:child_process';
import fs from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { ask, failure, send, serve, text } from './wire.mjs';

const { BROKEN_WHILE, HELD_WHILE, EXTRA_TOOLS = '[]', NAME, REFUSES = '', REVISION = '2025-06-18' } = process.env;
if (BROKEN_WHILE && fs.existsSync(BROKEN_WHILE)) {
  fs.writeSync(2, `Error: the key ${process.env.API_KEY} was refused\u001b[2J\n`);
  process.exit(7);
}
while (HELD_WHILE && fs.existsSync(HELD_WHILE)) await sleep(20);

const extraTools = JSON.parse(EXTRA_TOOLS);
const state = { subscribed: [], level: null, cancelled: 0 };

const heard = { told: [] };
const ballast = [];

const tools = {
  echo: ({ message }) => text(message),
  raw: (_, { line }) => text(line),
  env: () => text(JSON.stringify(process.env)),
  who: () => text(JSON.stringify({ pid: process.pid, cwd: process.cwd(), args: process.argv.slice(2) })),
  state: () => text(JSON.stringify(state)),
  heard: () => text(JSON.stringify(heard)),
  bloat: ({ bytes }) => text(ballast.push(Buffer.alloc(bytes, 1))),
  big: ({ bytes }) => text('x'.repeat(bytes)),
  /** The whole reply takes `size` bytes. */
  fill: ({ size }, { id }) => text('x'.repeat(size - JSON.stringify({ jsonrpc: '2.0', id, result: text('') }).length)),
  nest: ({ levels }) => ({ content: [], deep: JSON.parse('['.repeat(levels) + ']'.repeat(levels)) }),
  give: ({ result }) => result,
  fail({ code, data }) {
    throw failure(code, 'as asked', data);
  },
  say({ line }) {
    console.error(line);
    return text('said');
  },
  notify({ notifications }) {
    notifications.forEach(send);
    return text('notified');
  },
  /** Creates `file`, and goes on when the test has deleted it. */
  async hold({ file, request }) {
    fs.writeFileSync(file, '');
    while (fs.existsSync(file)) await sleep(10);
    return request ? tools.ask({ requests: [request] }) : text('released');
  },
  ask: async ({ requests }) => text(JSON.stringify(await Promise.all(requests.map(ask)))),
  grow({ name }) {
    extraTools.push({ name });
    send({ method: 'notifications/tools/list_changed' });
    return text('grown');
  },
  detach: () => text(spawn('sleep', ['100'], { detached: true, stdio: 'ignore' }).pid),
};

const everythingElse = {
  'resources/list': () => ({ resources: ['both://notes', `${NAME}://notes`].map((uri) => ({ uri, name: 'notes' })) }),
  'resources/templates/list': () => ({
    resourceTemplates: ['both://page/{n}', `${NAME}://page/{n}`].map((uriTemplate) => ({ uriTemplate, name: 'page' })),
  }),
  'resources/read'({ uri }) {
    if (uri.startsWith('only://') && uri !== `only://${NAME}`) throw failure(-32002, 'Resource not found', { uri });
    return { contents: [{ uri, text: `${NAME} has ${uri}` }] };
  },
  'resources/subscribe': ({ uri }) => state.subscribed.push(uri) && {},
  'resources/unsubscribe': ({ uri }) => state.subscribed.splice(state.subscribed.indexOf(uri), 1) && {},
  'prompts/list': () => ({ prompts: [{ name: 'greet', arguments: [{ name: 'who' }] }] }),
  'prompts/get': ({ arguments: { who } }) => ({ messages: [{ role: 'user', content: text(`${NAME} greets ${who}`).content[0] }] }),
  'completion/complete': ({ ref }) => ({ completion: { values: [`${NAME} ${ref.name ?? ref.uri}`] } }),
  'logging/setLevel': ({ level }) => (state.level = level) && {},
};
for (const method of REFUSES.split(',')) delete everythingElse[method];

serve({
  initialize(hello) {
    heard.hello = hello;
    return {
      protocolVersion: REVISION,
      capabilities: {
        tools: { listChanged: true },
        ...(NAME && { resources: { subscribe: true }, prompts: {}, completions: {}, logging: {}, tasks: { list: {} } }),
      },
      serverInfo: { name: 'stage', version: '1' },
      instructions: NAME && `Be kind to ${NAME}.`,
    };
  },
  'notifications/own': (params) => void heard.told.push(params),
  ping: () => ({}),
  'own/method': () => ({ served: true }),
  'notifications/cancelled': () => void state.cancelled++,
  'tools/list': () => ({ tools: [...Object.keys(tools).map((name) => ({ name })), ...extraTools] }),
  'tools/call': ({ name, arguments: args = {} }, call) => tools[name]?.(args, call) ?? text(name),
  ...(NAME && everythingElse),
});
