#!/usr/bin/env node
// Runs the benchmark for mcpvisor and for mcp-hub in turn, and prints the medians. See README.md.
import { execFileSync } from 'node:child_process';
import { fileURLToPath } from 'node:url';
import { median } from './rig.mjs';

const ROUNDS = 3;
const here = (file) => fileURLToPath(new URL(file, import.meta.url));
const PEER = ['--sse', '--launch', `'${process.execPath}' '${here('mcp-hub.mjs')}' {config} {port}`];

if (!process.env.PEERS) {
  console.error('PEERS must name the folder that mcp-hub is installed in. See gauntlet/README.md.');
  process.exit(2);
}

function bench(name, flags) {
  const line = execFileSync(process.execPath, [here('bench.mjs'), ...flags], { encoding: 'utf8' });
  process.stderr.write(`${name} ${line}`);
  return JSON.parse(line);
}

const rounds = Array.from({ length: ROUNDS }, () => [bench('mcpvisor', process.argv.slice(2)), bench('mcp-hub', PEER)]);
const row = (figure) => {
  const [mcpvisor, peer] = [0, 1].map((side) => median(rounds.map((round) => round[side][figure])));
  return [figure, { mcpvisor, 'mcp-hub': peer, ratio: mcpvisor && peer && Number((mcpvisor / peer).toFixed(2)) }];
};
console.table(Object.fromEntries(Object.keys(rounds[0][0]).map(row)));
