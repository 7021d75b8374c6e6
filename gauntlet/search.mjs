#!/usr/bin/env node
// How well and how quickly search_tools finds tools, through the real endpoint. See README.md.
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { fileURLToPath } from 'node:url';
import { Rig, commandLine, eventually, expect, median, status } from './rig.mjs';

const LISTING_SERVER = fileURLToPath(new URL('../e2e/src/test/js/servers/listing.mjs', import.meta.url));
const options = commandLine({ model: { type: 'string' }, every: { type: 'string', default: '1' } });
const [folder] = options.only;
expect(folder, 'Usage: search.mjs FOLDER [--model JAR] [--every N]');

function read(name) {
  const found = fs.readdirSync(folder, { recursive: true }).find((file) => path.basename(file) === name);
  expect(found, `${folder} has no file ${name}`);
  return fs.readFileSync(path.join(folder, found), 'utf8');
}

/** A set has `tools`, each with its `server`, and `queries`, each with the `relevant` pairs of server and tool. */
function mcpproxy() {
  const tools = JSON.parse(read('corpus_v2.tools.json')).tools.map(({ server, tool, description, schema }) => ({ server, name: tool, description, inputSchema: schema }));
  const relevant = (labels) => labels.filter(({ relevance }) => relevance > 0).map((label) => label.tool_id.split(':'));
  return { tools, queries: JSON.parse(read('retrieval_golden_v1.json')).queries.map(({ query, labels }) => ({ query, relevant: relevant(labels) })) };
}

function metaTool() {
  const plain = (name) => name.replace(/[^\w-]/g, '_');
  const tools = Object.entries(JSON.parse(read('plugin_des.json'))).map(([name, description]) => ({ server: 's', name: plain(name), description }));
  const rows = [...read('all_clean_data.csv').matchAll(/(?:"((?:[^"]|"")*)"|([^,\n]*)),([^\r\n]*)\r?(?:\n|$)/g)].slice(1);
  const queries = rows.map(([, quoted, bare, tool]) => ({ query: quoted?.replaceAll('""', '"') ?? bare, relevant: [['s', plain(tool)]] }));
  return { tools, queries: queries.filter((_, index) => index % Number(options.every) === 0) };
}

async function withGateway(tools, model, use) {
  const rig = new Rig(options);
  const mcpServers = {};
  for (const name of new Set(tools.map(({ server }) => server))) {
    fs.writeFileSync(rig.file(name), JSON.stringify({ tools: tools.filter(({ server }) => server === name).map((tool) => ({ ...tool, server: undefined })) }));
    mcpServers[name] = { command: process.execPath, args: [LISTING_SERVER], env: { SPEC: rig.file(name), GAUNTLET_RIG: rig.dir } };
  }
  fs.writeFileSync(rig.config, JSON.stringify({ mcpServers, mcpvisor: { searchModel: model && path.resolve(model) } }));
  try {
    await rig.launch();
    await eventually(60_000, async () => (await fetch(rig.url('/health/ready'))).ok);
    const client = await rig.client({ route: '/mcp?mode=search' }).open();
    return await use(async (query) => JSON.parse((await client.call('search_tools', { query, limit: 5 })).text), rig);
  } finally {
    await rig.close();
  }
}

async function timed(action) {
  const began = performance.now();
  await action();
  return Number((performance.now() - began).toFixed(1));
}

/** A query's recall is the share of its relevant tools that are among the first k. */
const recall = ({ tools, queries }) =>
  withGateway(tools, options.model, async (search, rig) => {
    const firstMs = await timed(() => search('first'));
    const sums = { 1: 0, 5: 0 };
    const times = [];
    for (const { query, relevant } of queries) {
      let found;
      times.push(await timed(async () => (found = await search(query))));
      expect(Boolean(found.byMeaning) === Boolean(options.model), 'the model took no part');
      for (const k of [1, 5]) sums[k] += relevant.filter((pair) => found.tools.slice(0, k).some(({ name }) => name === pair.join('__'))).length / relevant.length;
    }
    const model = rig.processes().find((pid) => fs.readFileSync(`/proc/${pid}/cmdline`, 'utf8').includes('\0-jar\0'));
    const percent = (sum) => Number(((100 * sum) / queries.length).toFixed(1));
    return { queries: queries.length, recallAt1: percent(sums[1]), recallAt5: percent(sums[5]), firstMs, medianMs: median(times), modelRssMiB: model && Math.round(status(model, 'VmRSS') / 1024) };
  });

/** Makes 10,000 tools on 20 servers, each from one tool of either set and a word of its own. */
function scale(real, other) {
  const tools = Array.from({ length: 10_000 }, (_, i) => {
    const tool = real.tools[i % real.tools.length];
    return { ...tool, server: `s${i % 20}`, name: `${tool.name}_${i}`, description: `${tool.description} ${other.tools[i % other.tools.length].description} w${i.toString(36)}` };
  });
  return withGateway(tools, undefined, async (search, rig) => {
    const liveBytes = () => Number(execFileSync('jcmd', [String(rig.gateway.pid), 'GC.class_histogram'], { encoding: 'utf8' }).match(/Total +\d+ +(\d+)/)[1]);
    await (await rig.client().open()).tools();
    const before = liveBytes();
    const firstMs = await timed(() => search('first'));
    const times = [];
    for (let i = 0; i < 2000; i++) times.push(await timed(() => search(real.queries[i % real.queries.length].query)));
    const list = await fetch(rig.url('/mcp?mode=search'), { method: 'POST', body: '{"jsonrpc":"2.0","id":1,"method":"tools/list"}' });
    return { firstMs, medianMs: median(times), indexMiB: Number(((liveBytes() - before) / (1 << 20)).toFixed(1)), listBytes: (await list.text()).length };
  });
}

const sets = { mcpproxy: mcpproxy(), metaTool: metaTool() };
for (const [name, set] of Object.entries(sets)) console.log(name, JSON.stringify(await recall(set)));
if (!options.model) console.log('10,000 tools', JSON.stringify(await scale(sets.mcpproxy, sets.metaTool)));
process.exit(0);
