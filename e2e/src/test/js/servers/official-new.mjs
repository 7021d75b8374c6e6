// A server on the official SDK 2.x that refuses old revisions: node official-new.mjs [stdio|http] [PORT]
import http from 'node:http';
import { McpServer, createMcpHandler, inputRequired } from '@modelcontextprotocol/server';
import { serveStdio } from '@modelcontextprotocol/server/stdio';
import { FORM, NOTE, SAMPLE, listen, offerCommonParts } from './official.mjs';
import { text } from './wire.mjs';

const [transportName = 'stdio', port] = process.argv.slice(2);
const handler = transportName === 'http' && createMcpHandler(create, { legacy: 'reject' });

function create() {
  const mcp = new McpServer({ name: 'new', version: '2' }, { capabilities: { resources: { subscribe: true } } });
  offerCommonParts(mcp, ({ mcpReq }) => mcpReq);
  mcp.registerTool('interview', {}, ({ mcpReq }) => {
    const { who, thought } = mcpReq.inputResponses ?? {};
    if (thought) return text(`${mcpReq.requestState()}: ${thought.content.text}`);
    if (who) return inputRequired({ inputRequests: { thought: inputRequired.createMessage(SAMPLE) }, requestState: who.content.name });
    return inputRequired({ inputRequests: { who: inputRequired.elicit(FORM) } });
  });
  mcp.registerTool('touch', {}, async () => text(handler ? handler.notify.resourceUpdated(NOTE) : await mcp.server.sendResourceUpdated({ uri: NOTE })));
  return mcp;
}

async function overHttp(request, response) {
  const gone = new AbortController();
  response.on('close', () => response.writableEnded || gone.abort());
  const body = request.method === 'POST' ? Buffer.concat(await request.toArray()) : undefined;
  const { method, headers } = request;
  const answer = await handler.fetch(new Request(`http://127.0.0.1${request.url}`, { method, headers, body, signal: gone.signal }));
  response.writeHead(answer.status, Object.fromEntries(answer.headers));
  for await (const chunk of answer.body ?? []) response.write(chunk);
  response.end();
}

if (handler) listen(http.createServer(overHttp), port);
else serveStdio(create, { legacy: 'reject' });
