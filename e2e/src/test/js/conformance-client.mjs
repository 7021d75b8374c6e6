// The client for the conformance suite's client scenarios. It starts a gateway for the URL that the suite gives, and then uses
// everything that the gateway offers.
import { ElicitRequestSchema } from '@modelcontextprotocol/sdk/types.js';
import { Site } from './harness.mjs';

const context = JSON.parse(process.env.MCP_CONFORMANCE_CONTEXT ?? '{}');
let cleanUp;
const site = new Site({ after: (action) => (cleanUp = action) });
try {
  // The client below is of 2025, and a server that speaks both eras would be spoken to in that one.
  const pin = process.env.MCP_CONFORMANCE_PROTOCOL_VERSION === '2026-07-28' ? { protocolVersion: '2026-07-28' } : {};
  await site.ready({ suite: { url: process.argv.at(-1), ...pin } });
  const client = await site.client({
    route: '/mcp/servers/suite',
    capabilities: { elicitation: { form: { applyDefaults: true } } },
    prepare: (c) => c.setRequestHandler(ElicitRequestSchema, () => ({ action: 'accept', content: {} })),
  });
  const offers = client.getServerCapabilities();
  const { tools } = offers.tools ? await client.listTools() : { tools: [] };
  const schema = tools.find((tool) => tool.name === 'json_schema_2020_12_tool')?.inputSchema;
  const everyTool = tools.map(({ name }) => ({ name, arguments: { a: 2, b: 3, region: 'north', schema } }));
  for (const call of context.toolCalls ?? everyTool) await client.callTool(call).catch(console.error);
  for (const { uri } of offers.resources ? (await client.listResources()).resources : []) await client.readResource({ uri });
  for (const { name } of offers.prompts ? (await client.listPrompts()).prompts : []) await client.getPrompt({ name });
} finally {
  console.error(site.stderr);
  await cleanUp();
}
