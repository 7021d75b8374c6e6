// Runs the real launcher in a scratch home, and cleans up after each test.
import assert from 'node:assert/strict';
import { execFile, spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { fileURLToPath } from 'node:url';
import * as v2 from '@modelcontextprotocol/client';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StreamableHTTPClientTransport } from '@modelcontextprotocol/sdk/client/streamableHttp.js';
import { Client as BareClient } from '../../../../gauntlet/client.mjs';
import { eventually } from '../../../../gauntlet/rig.mjs';

const here = (file) => fileURLToPath(new URL(file, import.meta.url));
export const ROOT = here('../../../../');
export const LAUNCHER = path.join(ROOT, 'mcpvisor');

/** A config entry for one of the servers in servers/. */
export const own = (name, entry = {}) => ({ command: process.execPath, args: [here(`servers/${name}.mjs`)], ...entry });

/** A config entry for one of the protocol's reference servers. */
export const official = (name, ...args) => ({
  command: process.execPath,
  args: [path.join(ROOT, `node_modules/@modelcontextprotocol/server-${name}/dist/index.js`), ...args],
});

/** Waits for something to become true, and returns it. The limit only ends a test that has failed. */
export async function until(probe) {
  const value = await eventually(30_000, probe);
  assert.ok(value, `never came true: ${probe}`);
  return value;
}

export const runs = (pid) => /^[^Z]/.test(spawnSync('ps', ['-o', 'stat=', '-p', pid], { encoding: 'utf8' }).stdout.trim());

export const texts = (result) => result.content.map((item) => item.text);

export class Site {
  dir = fs.realpathSync(fs.mkdtempSync(path.join(os.tmpdir(), 'mcpvisor-')));
  home = this.file('home');
  config = this.file('mcp.json');
  env = { ...process.env, MCPVISOR_HOME: this.home, HOME: this.dir, XDG_CONFIG_HOME: undefined, CODEX_HOME: undefined };
  #cleanUps = [];

  constructor(test) {
    test.after(async () => {
      for (const cleanUp of this.#cleanUps.reverse()) await cleanUp();
      fs.rmSync(this.dir, { recursive: true, force: true });
      assert.doesNotMatch(this.stderr ?? '', /internal error|\tat /);
    });
  }

  file(name) {
    return path.join(this.dir, name);
  }

  onEnd(cleanUp) {
    this.#cleanUps.push(cleanUp);
  }

  /** Starts a program that ends with the test. Its output gathers in `stdoutText` and `stderrText`. */
  spawn(command, args, env = {}) {
    const child = spawn(command, args, { env: { ...this.env, ...env }, cwd: this.dir });
    Object.assign(child, { stdoutText: '', stderrText: '', ended: once(child, 'exit') });
    child.stdout.setEncoding('utf8').on('data', (text) => (child.stdoutText += text));
    child.stderr.setEncoding('utf8').on('data', (text) => (child.stderrText += text));
    this.onEnd(() => child.kill() && child.ended);
    return child;
  }

  get stderr() {
    return this.gateway?.stderrText;
  }

  /** Starts the gateway, on the port that it had before if it ran before. */
  async serve(mcpServers, rest = {}) {
    if (mcpServers) fs.writeFileSync(this.config, JSON.stringify({ mcpServers, ...rest }));
    return this.serveWith('--config', this.config, '--port', this.port ?? '0');
  }

  async serveWith(...args) {
    this.gateway = this.spawn(LAUNCHER, ['serve', ...args]);
    this.port = await until(() => {
      assert.equal(this.gateway.exitCode, null, this.stderr);
      return this.stderr.match(/127\.0\.0\.1:(\d+)\/mcp/)?.[1];
    });
    return this;
  }

  async ready(mcpServers, rest) {
    await this.serve(mcpServers, rest);
    await until(async () => (await fetch(this.url('/health/ready'))).ok);
    return this;
  }

  async stop(signal) {
    this.gateway.kill(signal);
    return (await this.gateway.ended)[0];
  }

  url(route = '/mcp') {
    return `http://127.0.0.1:${this.port}${route}`;
  }

  cli(...args) {
    return new Promise((resolve) => {
      execFile(LAUNCHER, args, { env: this.env, cwd: this.dir }, (error, stdout, stderr) =>
        resolve({ code: error?.code ?? 0, stdout, stderr }),
      );
    });
  }

  async status(name) {
    const { token } = JSON.parse(fs.readFileSync(path.join(this.home, 'gateway.json')));
    const response = await fetch(this.url('/control/status'), { headers: { authorization: `Bearer ${token}` } });
    return (await response.json()).servers.find((server) => server.name === name);
  }

  /** Kills a server, and returns when that process is dead. */
  async kill(name) {
    const pid = await until(async () => (await this.status(name)).pid);
    process.kill(pid, 'SIGKILL');
    await until(() => !runs(pid));
    return pid;
  }

  /** The official client, 1.x. `prepare` may set its handlers before it connects. */
  async client({ route, capabilities = {}, prepare, transport } = {}) {
    const client = new Client({ name: 'e2e', version: '1' }, { capabilities });
    prepare?.(client);
    await client.connect(transport ?? new StreamableHTTPClientTransport(new URL(this.url(route))));
    this.onEnd(() => client.close());
    return client;
  }

  /** The official client, 2.x, pinned to 2026-07-28. */
  async newClient({ route, capabilities = {}, prepare } = {}) {
    const client = new v2.Client({ name: 'e2e', version: '2' }, { capabilities, versionNegotiation: { mode: { pin: '2026-07-28' } } });
    prepare?.(client);
    await client.connect(new v2.StreamableHTTPClientTransport(new URL(this.url(route))));
    this.onEnd(() => client.close());
    return client;
  }

  /** Starts one of the servers in servers/ over HTTP, and returns its process with its `url`. */
  async remote(name, transport, port = 0) {
    const child = this.spawn(process.execPath, [...own(name).args, transport, port]);
    child.url = await until(() => child.stdoutText.match(/http\S+/)?.[0]);
    return child;
  }

  /** A client that shows the wire as it is. */
  bare({ route, capabilities, ...options } = {}) {
    const client = new BareClient(this.url(route), options);
    this.onEnd(() => client.drop());
    return client.open(capabilities);
  }

  post(body, headers = {}, route = undefined) {
    return fetch(this.url(route), {
      method: 'POST',
      body: typeof body === 'string' ? body : JSON.stringify(body),
      headers: { 'content-type': 'application/json', accept: 'application/json, text/event-stream', ...headers },
    });
  }
}

export const rpc = (method, params, id = 1) => ({ jsonrpc: '2.0', id, method, params });
