#!/usr/bin/env node
// Measures the cost of eight entries that a client starts at once. See README.md.
import fs from 'node:fs';
import { Rig, commandLine, expect, median, pssMiB, sleep } from './rig.mjs';

const ENTRIES = 8;
const CALLS = 500;
const RUNS = 5;
const APP = 'cli/target/app';

/** Each way in which an entry can start its server. */
const WAYS = {
  alone: '{command}',
  attach: `${APP}/bin/mcpvisor attach -- {command}`,
  attachInJava:
    `java @${APP}/lib/jvm.options @${APP}/lib/bridge.options -XX:SharedArchiveFile=${APP}/lib/wrap.jsa -Dmcpvisor.launcher=${APP}/bin/mcpvisor ` +
    `-cp ${fs.realpathSync(APP)}/lib/mcpvisor.jar io.mcpvisor.internal.cli.Main attach -- {command}`,
  wrap: `${APP}/bin/mcpvisor wrap -- {command}`,
};

async function startAll(rig) {
  const start = performance.now();
  const clients = await Promise.all(Array.from({ length: ENTRIES }, () => rig.wrapped()));
  await Promise.all(clients.map((client) => client.tools()));
  return { clients, ms: performance.now() - start };
}

async function measure(rig) {
  const first = await startAll(rig);
  const latencies = [];
  for (const client of first.clients) {
    for (let call = 0; call < CALLS; call++) {
      const { text, ms } = await client.call('echo', { message: 'hi' });
      expect(text === 'hi', 'a reply was wrong or missing');
      latencies.push(ms * 1000);
    }
  }
  await sleep(2000);
  const servers = rig.journal('alpha', 'start').map(Number);
  const entries = first.clients.map(({ child }) => child.pid).filter((pid) => !servers.includes(pid));
  const others = rig.processes().filter((pid) => !servers.includes(pid) && !entries.includes(pid));
  const memory = { entryPssMiB: pssMiB(entries) / ENTRIES, otherPssMiB: pssMiB(others) };
  return { ...memory, firstStartMs: first.ms, nextStartMs: (await startAll(rig)).ms, p50Us: median(latencies) };
}

for (const [way, wrap] of Object.entries(WAYS)) {
  const runs = [];
  while (runs.length < RUNS) {
    const rig = new Rig({ ...commandLine(), wrap });
    try {
      runs.push(await measure(rig));
    } finally {
      await rig.close();
    }
  }
  const medians = Object.keys(runs[0]).map((figure) => [figure, Number(median(runs.map((run) => run[figure])).toFixed(1))]);
  console.log(JSON.stringify({ way, ...Object.fromEntries(medians) }));
}
process.exit(0);
