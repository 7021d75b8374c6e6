// Offers what the JSON file SPEC says, in the eras that it names. Each tool answers with what the
// server was told about its client.
import fs from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { send, serve, text } from './wire.mjs';

const META = 'io.modelcontextprotocol/';
const { eras = ['old'], capabilities = { tools: {} }, tools = [], instructions, result, listResult, listDelay = 0, listsNothing } = JSON.parse(fs.readFileSync(process.env.SPEC));
let handshake;
let knocks = 0;

serve({
  ...(eras.includes('old') && {
    initialize: (params) => ({ protocolVersion: (handshake = params).protocolVersion, capabilities, serverInfo: { name: 'listing', version: '1' }, instructions }),
  }),
  ...(eras.includes('new') && { 'server/discover': () => ({ supportedVersions: ['2026-07-28'], capabilities, instructions }) }),
  ping: () => ({}),
  'tools/list': () => (fs.existsSync(`${process.env.SPEC}.down`) ? Promise.reject(new Error('my API is down')) : listsNothing ? new Promise(() => {}) : sleep(listDelay, { tools: tools.map((tool) => ({ inputSchema: { type: 'object' }, ...tool })), ...listResult })),
  'tools/call': ({ name, _meta }) => (name === 'never' ? new Promise(() => {}) : {
    ...text(JSON.stringify(handshake ?? { protocolVersion: _meta[`${META}protocolVersion`], capabilities: _meta[`${META}clientCapabilities`] })),
    called: name,
    ...result,
  }),
  'resources/list': () => ({ resources: [{ uri: 'acme://one', name: 'one' }] }),
  'resources/subscribe': ({ uri }) => {
    if (uri !== 'acme://one') throw new Error('no such resource');
    setImmediate(() => send({ method: 'notifications/resources/updated', params: { uri } }));
    return {};
  },
  'completion/complete': () => ({ completion: { values: ['one'] } }),
  'acme/replace': ({ tools: others }) => (tools.splice(0, Infinity, ...others), send({ method: 'notifications/tools/list_changed' }), {}),
  'acme/knocks': () => ({ knocks }),
  'acme/echo': (params) => params,
  'notifications/acme/knock': () => void (knocks++, send({ method: 'notifications/acme/knocked' })),
});
