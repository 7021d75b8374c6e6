#!/usr/bin/env node
// What the record of calls costs, and how quickly it is read. See README.md.
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import { Rig, commandLine, cpuMillis, expect, median } from './rig.mjs';

const WARM_UP_MS = 10_000;
const ROUND_MS = 1500;
const ROUNDS = 9;
const CLIENTS = 32;
const RECORD_FILE_BYTES = 10 << 20;

/** Starts a gateway, and returns a function that drives it and gives its CPU time per call. */
async function start(rig, audit) {
  fs.writeFileSync(rig.config, JSON.stringify({ mcpServers: { alpha: rig.server('alpha') }, mcpvisor: { audit } }));
  await rig.launch();
  const clients = [await rig.clientThatSees('alpha')];
  while (clients.length < CLIENTS) clients.push(await rig.client().open());
  return async (forMs) => {
    const [end, before] = [performance.now() + forMs, cpuMillis(rig.gateway.pid)];
    let calls = 0;
    const loop = async (client) => {
      for (; performance.now() < end; calls++) expect((await client.call(rig.tool('alpha', 'echo'), { message: 'hi' })).text === 'hi', 'a reply was wrong');
    };
    await Promise.all(clients.map(loop));
    return (1000 * (cpuMillis(rig.gateway.pid) - before)) / calls;
  };
}

/** Fills all three files with copies of a real line. Only the oldest call has failed, so all must be read. */
function timeReading(rig) {
  const file = rig.file('home/logs/audit.jsonl');
  const line = `${fs.readFileSync(file, 'utf8').split('\n', 1)[0]}\n`;
  const perFile = Math.floor(RECORD_FILE_BYTES / line.length);
  for (const age of ['', '.1']) fs.writeFileSync(file + age, line.repeat(perFile));
  fs.writeFileSync(`${file}.2`, line.replace('"ok"', '"error"') + line.repeat(perFile - 1));
  const time = (flag, expected) =>
    median(
      Array.from({ length: 5 }, () => {
        const began = performance.now();
        expect(execFileSync('./mcpvisor', ['calls', flag], { env: rig.env, encoding: 'utf8' }).includes(expected), `calls ${flag} missed something`);
        return Math.round(performance.now() - began);
      }),
    );
  return { recordedCalls: 3 * perFile, failedMs: time('--failed', 'error'), statsMs: time('--stats', String(3 * perFile)) };
}

const rigs = [new Rig(commandLine()), new Rig(commandLine())];
try {
  const gateways = [await start(rigs[0], false), await start(rigs[1], true)];
  for (const drive of gateways) await drive(WARM_UP_MS);
  const rounds = [];
  while (rounds.length < ROUNDS) rounds.push({ off: await gateways[0](ROUND_MS), on: await gateways[1](ROUND_MS) });
  const cpuUsPerCall = Object.fromEntries(['off', 'on'].map((key) => [key, Math.round(median(rounds.map((round) => round[key])))]));
  console.log(JSON.stringify({ cpuUsPerCall, ratio: Number(median(rounds.map(({ off, on }) => on / off)).toFixed(2)), ...timeReading(rigs[1]) }));
} finally {
  for (const rig of rigs) await rig.close();
}
process.exit(0);
