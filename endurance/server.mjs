// An MCP server that notes each call in the file JOURNAL before it acts on it. It speaks stdio, or
// Streamable HTTP when HTTP_PORT is set. NAME signs its answers; TOOLS is how many tools it lists.
import { randomUUID } from 'node:crypto';
import fs from 'node:fs';
import http from 'node:http';
import readline from 'node:readline';
import { setTimeout as sleep } from 'node:timers/promises';
import { alive } from '../gauntlet/rig.mjs';

const { JOURNAL, HTTP_PORT, NAME, SOLE_COPY, WORDY, TOOLS = 0 } = process.env;
const PAGE = 200;
const MIB = Buffer.alloc(1 << 20, 'x');
const journal = fs.openSync(JOURNAL, 'a');
const record = (line) => fs.writeSync(journal, `${line}\n`);
const text = (value) => ({ content: [{ type: 'text', text: String(value) }] });

record(`start ${process.pid}`);
if (SOLE_COPY) {
  const last = fs.existsSync(SOLE_COPY) && fs.readFileSync(SOLE_COPY, 'utf8');
  if (last && alive(last) && fs.readFileSync(`/proc/${last}/environ`, 'utf8').includes(SOLE_COPY)) record(`twin ${last}`);
  fs.writeFileSync(SOLE_COPY, String(process.pid));
}

async function work({ token, ms = 0, padding = '' }, { meta, send }) {
  record(`run ${token}`);
  if (meta?.progressToken !== undefined) {
    send({ method: 'notifications/progress', params: { progressToken: meta.progressToken, progress: 1, message: token } });
  }
  if (ms) await sleep(ms);
  return text(`${NAME} ${token} ${padding}`);
}

let edition = 0;
const tools = {
  write: work,
  read: work,
  echo: ({ message }) => text(message),
  weigh: ({ padding }) => text(padding.length),
  fill: ({ bytes }) => text('x'.repeat(bytes)),
  big: () => text('@BIG@'),
  change(_, { send }) {
    edition++;
    send({ method: 'notifications/tools/list_changed' });
    return text(edition);
  },
  async chatter({ count }, { meta, send }) {
    for (let progress = 1; progress <= count; progress++) {
      await send({ method: 'notifications/progress', params: { progressToken: meta.progressToken, progress, message: 'x'.repeat(4000) } });
    }
    record('chattered');
    return text('done');
  },
};
const names = Object.keys(tools);
while (names.length < TOOLS) names.push(`filler_${names.length}`);

const methods = {
  initialize: () => ({ protocolVersion: '2025-06-18', capabilities: { tools: { listChanged: true } }, serverInfo: { name: NAME, version: '1' } }),
  ping: () => ({}),
  'tools/list'({ cursor = 0 }) {
    const end = Number(cursor) + PAGE;
    const describe = (name) => ({
      name,
      description: `The ${name} tool, edition ${edition}. ${'It is described at the usual length. '.repeat(WORDY ? 25 : 5)}`,
      inputSchema: { type: 'object', properties: { path: { type: 'string', description: 'Where to look' } } },
      annotations: { readOnlyHint: name === 'read' },
    });
    return { tools: names.slice(Number(cursor), end).map(describe), nextCursor: end < names.length ? String(end) : undefined };
  },
  'tools/call': ({ name, arguments: args = {}, _meta: meta }, send) => (tools[name] ?? tools.echo)(args, { meta, send }),
};

/** `write` takes the pieces of one message, and resolves when there is room for more. */
async function handle({ id, method, params = {} }, write) {
  if (id === undefined || !method) return;
  const send = (message) => {
    const [head, tail] = JSON.stringify({ jsonrpc: '2.0', ...message }).split('@BIG@');
    // The same buffer again and again, so that many large results cost this process nothing.
    return write(tail === undefined ? [head] : [head, ...Array(params.arguments.mib).fill(MIB), tail]);
  };
  if (methods[method]) send({ id, result: await methods[method](params, send) });
  else send({ id, error: { code: -32601, message: 'Method not found' } });
}

const writer = (stream, before, after) => (pieces) => {
  [before, ...pieces].forEach((piece) => stream.write(piece));
  return new Promise((written) => stream.write(after, written));
};

if (HTTP_PORT) {
  const sessions = new Set();
  const serve = async (request, response) => {
    if (request.method !== 'POST') return response.writeHead(405).end();
    const message = JSON.parse(Buffer.concat(await request.toArray()));
    let session = request.headers['mcp-session-id'];
    if (message.method === 'initialize') sessions.add((session = randomUUID()));
    if (!sessions.has(session)) return response.writeHead(session ? 404 : 400).end();
    if (message.id === undefined) return response.writeHead(202).end();
    response.writeHead(200, { 'content-type': 'text/event-stream', 'mcp-session-id': session });
    await handle(message, writer(response, 'data: ', '\n\n'));
    response.end();
  };
  http.createServer((request, response) => serve(request, response).catch(() => response.destroy())).listen(Number(HTTP_PORT), '127.0.0.1');
} else {
  process.stdout.on('error', () => {});
  readline
    .createInterface({ input: process.stdin })
    .on('line', (line) => line.endsWith('}') && handle(JSON.parse(line), writer(process.stdout, '', '\n')))
    .on('close', () => process.exit(0));
}
