// The client of the conformance suite's auth scenarios: a gateway in front of the URL that the suite
// gives, and a person who runs `login` when a call says so.
import { Site } from './harness.mjs';

const { client_id: clientId, client_secret: clientSecret, issuer } = JSON.parse(process.env.MCP_CONFORMANCE_CONTEXT ?? '{}');
const grant = process.env.MCP_CONFORMANCE_SCENARIO.includes('client-credentials') ? 'client_credentials' : undefined;
const oauth = { clientId, clientSecret, issuer, grant, clientMetadataUrl: 'https://conformance-test.local/client-metadata.json' };
let cleanUp;
const site = new Site({ after: (action) => (cleanUp = action) });
try {
  await site.serve({ suite: { url: process.argv.at(-1), oauth } });
  const client = await site.bare({ route: '/mcp/servers/suite' });
  let reply = await client.call('test-tool');
  for (let logins = 0; logins < 3 && reply.said.includes('mcpvisor login suite'); logins++) {
    const { stderr } = await site.login('suite');
    console.error(stderr);
    if (stderr.includes('Cannot log in')) break;
    reply = await client.call('test-tool');
  }
  console.error(reply.said);
  process.exitCode = reply.ok ? 0 : 1;
} finally {
  await cleanUp();
}
