// The reference servers, directly and through each way in. The functions that are applied to a transcript
// before it is compared are the differences that docs/protocol.md lists.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import { test } from 'node:test';
import { StdioClientTransport as NewStdio } from '@modelcontextprotocol/client/stdio';
import { SSEClientTransport } from '@modelcontextprotocol/sdk/client/sse.js';
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js';
import { Site, official } from './harness.mjs';
import { answering, capabilities, transcriptOf } from './transcript.mjs';

/** A gateway announces the changes that a restart causes. */
function withListChanged(transcript) {
  const own = structuredClone(transcript.capabilities);
  for (const list of ['tools', 'prompts', 'resources']) if (own[list]) own[list].listChanged = true;
  return { ...transcript, capabilities: own };
}

/** A merged view has its own name, and puts a heading before each server's instructions. */
function merged(transcript, direct) {
  assert.ok(!direct.instructions || transcript.instructions.endsWith(direct.instructions));
  const { instructions, ...rest } = transcript;
  return { ...rest, serverInfo: direct.serverInfo, ...(instructions && { instructions: direct.instructions }) };
}

/** 2026-07-28 has tasks as an extension, and adds cache hints and the server's name to results. */
function withoutRevision(transcript) {
  const added = ['task', 'tasks', 'extensions', 'execution', 'ttlMs', 'cacheScope', 'resultType', 'io.modelcontextprotocol/serverInfo'];
  const isEmptyMeta = (key, value) => key === '_meta' && !Object.keys(value).length;
  // The older client puts the code before an error's message.
  const text = JSON.stringify(transcript).replace(/MCP error -\d+: /g, '');
  return JSON.parse(text, (key, value) => (added.includes(key) || isEmptyMeta(key, value) ? undefined : value));
}

for (const server of ['everything', 'filesystem', 'memory']) {
  test(`the ${server} server is the same through each way in`, async (t) => {
    const site = new Site(t);
    const folder = site.file('files');
    fs.mkdirSync(folder);
    const entry = official(server, ...(server === 'filesystem' ? [folder] : []));
    site.env.MEMORY_FILE_PATH = site.file('memory.jsonl');
    await site.ready({ shared: { ...entry, tags: ['shared'] }, own: { ...entry, scope: 'session' } });
    const command = ['--', entry.command, ...entry.args];
    const directly = { ...entry, env: site.stdio([]).env, stderr: 'ignore' };
    const run = async (connect, { root, prefix, ...options }) => {
      const { asked, prepare } = answering(root);
      const client = await site[connect]({ ...options, capabilities: { ...capabilities, ...(root && { roots: {} }) }, prepare });
      const transcript = await transcriptOf(client, { server, folder, asked, prefix });
      await client.close();
      return transcript;
    };
    const stdio = (args, Transport = StdioClientTransport) => ({ transport: new Transport(site.stdio(args, folder)) });
    // Only the everything server has no state that two runs would share, and only its task takes long.
    const inTurn = async (runs) => {
      if (server === 'everything') return Promise.all(runs.map((one) => one()));
      for (const one of runs) await one();
    };

    const direct = await run('client', { transport: new StdioClientTransport(directly) });
    assert.ok(direct.tools.tools.length > 5 && (server !== 'everything' || direct.asked.length === 3), JSON.stringify(direct.asked));
    const served = withListChanged(direct);
    await inTurn([
      async () => assert.deepEqual(await run('client', stdio(['wrap', ...command])), direct),
      async () => assert.deepEqual(await run('client', stdio(['attach', ...command])), direct),
      async () => assert.deepEqual(await run('client', { route: '/mcp/servers/own' }), served),
      async () => assert.deepEqual(await run('client', { transport: new SSEClientTransport(new URL(site.url('/sse/servers/own'))) }), served),
      async () => {
        // A session's process gets the folder of proxy as its root.
        const rooted = await run('client', { transport: new StdioClientTransport(directly), root: folder });
        assert.deepEqual(await run('client', stdio(['proxy', '--url', site.url('/mcp/servers/own')])), withListChanged(rooted));
      },
      async () => assert.deepEqual(await run('client', { route: '/mcp/servers/shared' }), served),
    ]);
    assert.deepEqual(merged(await run('client', { route: '/mcp?tags=shared', prefix: 'shared__' }), direct), served);

    // These servers do not speak 2026-07-28, so its client is compared with the older client's direct run.
    const translated = withoutRevision(served);
    assert.deepEqual(withoutRevision(await run('newClient', stdio(['wrap', ...command], NewStdio))), asksLess(translated));
    assert.deepEqual(withoutRevision(await run('newClient', { route: '/mcp/servers/shared' })), asksLess(translated));
  });
}

/** The newer client runs no task, and so is not asked the task's question. */
const asksLess = (transcript) => ({ ...transcript, asked: transcript.asked.slice(0, 2) });
