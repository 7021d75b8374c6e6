// Compares the library with the MCP Java SDK and langchain4j-mcp. Run mvn install -DskipTests first.
// Usage: node gauntlet/library.mjs [recovery] [orphans] [speed]
import { execFile, execFileSync } from 'node:child_process';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';

const CLIENTS = ['mcpvisor', 'sdk', 'langchain4j'];
const LIMIT_SECONDS = 120;
const cwd = path.join(import.meta.dirname, 'library');
const folder = fs.mkdtempSync(path.join(os.tmpdir(), 'mcpvisor-library-'));
execFileSync('mvn', ['-B', '-q', 'compile', 'org.apache.maven.plugins:maven-dependency-plugin:3.8.1:build-classpath', '-Dmdep.outputFile=target/jars'], { cwd, stdio: 'inherit' });
const classPath = `target/classes:${fs.readFileSync(`${cwd}/target/jars`, 'utf8')}`;

/** Returns the figures that a scenario printed, and how many of its processes ran 5 s after its end. */
async function run(client, scenario, faults = 'none') {
  const journal = `${folder}/${client}-${scenario}`;
  const args = ['-cp', classPath, 'Clients', client, scenario, '../faulty-server.mjs', journal, faults];
  const printed = await new Promise((done) => execFile('java', args, { cwd, timeout: LIMIT_SECONDS * 1000, killSignal: 'SIGKILL', maxBuffer: 1 << 28 }, (_, stdout) => done(stdout)));
  await sleep(faults === 'none' ? 0 : 5000);
  const pids = fs.readFileSync(journal, 'utf8').match(/(?<=(start|child) )\d+/g);
  const left = pids.filter((pid) => fs.existsSync(`/proc/${pid}/exe`));
  left.forEach((pid) => process.kill(Number(pid), 'SIGKILL'));
  return { figures: printed.split(/\s+/).filter(Boolean).map(Number), left: left.length };
}

const row = (title, cells) => console.log(`| ${title} | ${cells.join(' | ')} |`);
const together = (scenario, faults) => Promise.all(CLIENTS.map((client) => run(client, scenario, faults)));
const parts = {
  async recovery() {
    const seconds = ({ figures }) => (figures.length ? `${(figures[0] / 1000).toFixed(2)} s` : `none in ${LIMIT_SECONDS} s`);
    const hangs = together('STOP');
    await sleep(5000); // JVMs that start at once would slow each other's recovery.
    const idleHangs = together('STOP-IDLE');
    await sleep(5000);
    const kills = CLIENTS.map((client, i) => sleep(i * 4000).then(() => run(client, 'KILL')));
    row('The next answer after a kill', (await Promise.all(kills)).map(seconds));
    row('The next answer after a hang, with a call at once', (await hangs).map(seconds));
    row('The time of a call that comes 40 s after a hang', (await idleHangs).map(seconds));
  },
  async orphans() {
    row('Processes left after `close`', (await together('close', 'child,stubborn')).map(({ left }) => left));
    row('Processes left after a kill of the JVM', (await together('halt', 'child,stubborn')).map(({ left }) => left));
  },
  async speed() {
    for (const threads of ['1', '16']) {
      const results = [];
      for (const client of CLIENTS) results.push((await run(client, threads)).figures);
      row(`Calls a second, threads: ${threads}`, results.map(([calls]) => calls));
      row(`Bytes allocated for a call, threads: ${threads}`, results.map(([, bytes]) => bytes));
    }
  },
};

row('', CLIENTS);
for (const part of process.argv.length > 2 ? process.argv.slice(2) : Object.keys(parts)) await parts[part]();
fs.rmSync(folder, { recursive: true });
