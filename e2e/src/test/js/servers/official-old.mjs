// A server on the official SDK 1.x: node official-old.mjs [stdio|http|json|sse] [PORT]
import { randomUUID } from 'node:crypto';
import http from 'node:http';
import { McpServer } from '@modelcontextprotocol/sdk/server/mcp.js';
import { SSEServerTransport } from '@modelcontextprotocol/sdk/server/sse.js';
import { StdioServerTransport } from '@modelcontextprotocol/sdk/server/stdio.js';
import { StreamableHTTPServerTransport } from '@modelcontextprotocol/sdk/server/streamableHttp.js';
import { SubscribeRequestSchema } from '@modelcontextprotocol/sdk/types.js';
import { FORM, NOTE, SAMPLE, listen, offerCommonParts } from './official.mjs';
import { text } from './wire.mjs';

const [transportName = 'stdio', port] = process.argv.slice(2);

function create() {
  const mcp = new McpServer({ name: 'old', version: '1' }, { capabilities: { resources: { subscribe: true } } });
  offerCommonParts(mcp, ({ signal, _meta, sendNotification }) => ({ signal, _meta, notify: sendNotification }));
  mcp.registerTool('interview', {}, async ({ requestId }) => {
    const related = { relatedRequestId: requestId };
    const { content } = await mcp.server.elicitInput(FORM, related);
    return text(`${content.name}: ${(await mcp.server.createMessage(SAMPLE, related)).content.text}`);
  });
  let subscribed = false;
  mcp.server.setRequestHandler(SubscribeRequestSchema, () => {
    subscribed = true;
    return {};
  });
  mcp.registerTool('touch', {}, async () => text(subscribed && (await mcp.server.sendResourceUpdated({ uri: NOTE }))));
  return mcp;
}

const sessions = new Map();

async function overSse(request, response) {
  const url = new URL(request.url, 'http://localhost');
  if (url.pathname === '/messages') return sessions.get(url.searchParams.get('sessionId')).handlePostMessage(request, response);
  if (request.method !== 'GET') return response.writeHead(404).end('Cannot POST');
  const transport = new SSEServerTransport('/messages', response);
  sessions.set(transport.sessionId, transport);
  return create().connect(transport);
}

async function overStreamableHttp(request, response) {
  let transport = sessions.get(request.headers['mcp-session-id']);
  if (!transport) {
    transport = new StreamableHTTPServerTransport({
      sessionIdGenerator: randomUUID,
      onsessioninitialized: (id) => sessions.set(id, transport),
      onsessionclosed: () => console.log('deleted'),
      enableJsonResponse: transportName === 'json',
    });
    await create().connect(transport);
  }
  return transport.handleRequest(request, response);
}

if (transportName === 'stdio') await create().connect(new StdioServerTransport());
else listen(http.createServer(transportName === 'sse' ? overSse : overStreamableHttp), port);
