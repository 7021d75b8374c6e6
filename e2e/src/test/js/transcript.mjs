// Drives one of the protocol's reference servers with an official client, and returns all that the client saw.
import { setTimeout as sleep } from 'node:timers/promises';
import { pathToFileURL } from 'node:url';
import { CallToolResultSchema, CreateMessageRequestSchema, ElicitRequestSchema, ListRootsRequestSchema } from '@modelcontextprotocol/sdk/types.js';

export const capabilities = { sampling: { tools: {} }, elicitation: { form: {}, url: {} } };

const entity = { name: 'mcpvisor', entityType: 'program', observations: ['restarts servers ✓'] };

/** The calls for each server. They leave its state as they found it. */
const calls = (folder) => ({
  everything: [
    ['echo', { message: 'é 😀 \u2028 "quoted"' }],
    ['get-sum', { a: 1e21, b: 0.1 }],
    ['get-sum', { a: 'one' }],
    ['get-annotated-message', { messageType: 'error', includeImage: true }],
    ['get-resource-links', { count: 2 }],
    ['get-resource-reference', { resourceType: 'Text', resourceId: 1 }],
    ['get-structured-content', { location: 'Chicago' }],
    ['get-tiny-image', {}],
    ['trigger-long-running-operation', { duration: 0.3, steps: 3 }],
    ['trigger-sampling-request', { prompt: 'why' }],
    ['trigger-elicitation-request', {}],
  ],
  filesystem: [
    ['write_file', { path: `${folder}/a.txt`, content: 'one\r\ntwo\n' }],
    ['edit_file', { path: `${folder}/a.txt`, edits: [{ oldText: 'two', newText: 'three' }] }],
    ['read_text_file', { path: `${folder}/a.txt` }],
    ['read_text_file', { path: '/outside/of/its/folder' }],
    ['directory_tree', { path: folder }],
    ['list_allowed_directories', {}],
  ],
  memory: [
    ['create_entities', { entities: [entity] }],
    ['search_nodes', { query: 'restarts' }],
    ['add_observations', { observations: [{ entityName: 'nobody', contents: ['x'] }] }],
    ['delete_entities', { entityNames: [entity.name] }],
    ['read_graph', {}],
  ],
});

/** Returns the function that prepares a client of either release, and the list of what that client is asked. The client offers `root`, if that is given. */
export function answering(root) {
  const asked = [];
  const prepare = (client) => {
    const isFirstRelease = 'experimental' in client;
    const answer = (schema, result) =>
      client.setRequestHandler(isFirstRelease ? schema : schema.shape.method.value, ({ method, params }) => (asked.push({ method, params }), result));
    answer(CreateMessageRequestSchema, { role: 'assistant', model: 'scripted', content: { type: 'text', text: 'forty-two' } });
    answer(ElicitRequestSchema, { action: 'accept', content: { name: 'A name' } });
    if (root) client.setRequestHandler(ListRootsRequestSchema, () => ({ roots: [{ uri: pathToFileURL(root).href }] }));
  };
  return { asked, prepare };
}

/** `prefix` is what a merged view puts before each name. It is left out of the transcript. */
export async function transcriptOf(client, { server, folder, asked, prefix = '' }) {
  const isFirstRelease = 'experimental' in client;
  const seen = { capabilities: client.getServerCapabilities(), serverInfo: client.getServerVersion(), instructions: client.getInstructions() };
  const note = async (step, promise) => (seen[step] = await promise.catch(({ code, message }) => ({ code, message })));
  // Progress is taken from the transport, because the client drops what it reads together with the reply.
  const { onmessage } = client.transport;
  seen.progress = [];
  client.transport.onmessage = (message, ...rest) => {
    if (message.method === 'notifications/progress') seen.progress.push([message.params.progress, message.params.total]);
    onmessage(message, ...rest);
  };
  await sleep(100); // The everything server adds tools just after its handshake.
  await note('tools', client.listTools());
  if (seen.capabilities.resources) await note('resources', client.listResources());
  for (const [index, [name, args]] of calls(folder)[server].entries()) {
    const options = { onprogress: () => {} };
    await note(`call ${index} ${name}`, client.callTool({ name: prefix + name, arguments: args }, ...(isFirstRelease ? [undefined, options] : [options])));
  }
  if (server === 'everything') {
    await note('prompts', client.listPrompts());
    await note('templates', client.listResourceTemplates());
    await note('prompt', client.getPrompt({ name: `${prefix}args-prompt`, arguments: { city: 'Oslo' } }));
    await note('bad prompt', client.getPrompt({ name: `${prefix}args-prompt`, arguments: {} }));
    await note('completion', client.complete({ ref: { type: 'ref/prompt', name: `${prefix}completable-prompt` }, argument: { name: 'department', value: 'E' } }));
    await note('read', client.readResource({ uri: seen.resources.resources[0].uri }));
    await note('read by template', client.readResource({ uri: 'demo://resource/dynamic/text/7' }));
    await note('read nothing', client.readResource({ uri: 'demo://no/such' }));
    if (isFirstRelease) await note('task', research(client, prefix));
  }
  const text = JSON.stringify({ ...seen, asked })
    .replace(/\d{4}-\d\d-\d\dT[\d:.]+Z|\d+:\d\d:\d\d\s[AP]M/g, 'TIME')
    .replace(/"taskId":"[^"]*"/g, '"taskId":"ID"');
  return JSON.parse(prefix ? text.replaceAll(`"name":"${prefix}`, '"name":"') : text);
}

/** Runs the everything server's task, which asks a question on its way. */
async function research(client, prefix) {
  const { tasks } = client.experimental;
  const call = { name: `${prefix}simulate-research-query`, arguments: { topic: 'python', ambiguous: true } };
  const seen = [];
  for await (const event of tasks.callToolStream(call, CallToolResultSchema, { task: { ttl: 60_000 } })) {
    if (event.type !== 'taskStatus') seen.push(event.error ? String(event.error) : event);
  }
  return [...seen, await tasks.getTask(seen[0].task.taskId), (await tasks.listTasks()).tasks];
}
