// Runs the real launcher in a scratch home, and cleans up after each test. The official clients are
// imported on use, since each of many short processes would pay half a second for them.
import assert from 'node:assert/strict';
import { execFile, spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { fileURLToPath } from 'node:url';
import { Client as BareClient } from '../../../../gauntlet/client.mjs';
import { eventually } from '../../../../gauntlet/rig.mjs';

const here = (file) => fileURLToPath(new URL(file, import.meta.url));
export const ROOT = here('../../../../');
export const LAUNCHER = process.env.TESTED_LAUNCHER ?? path.join(ROOT, 'mcpvisor');
export const NODE_22 = process.env.NODE_22 ?? (parseInt(process.versions.node) >= 22 ? process.execPath : undefined);

/** A config entry for one of the servers in servers/. */
export const own = (name, entry = {}) => ({ command: process.execPath, args: [here(`servers/${name}.mjs`)], ...entry });

/** A config entry for one of the protocol's reference servers. */
export const official = (name, ...args) => ({
  command: process.execPath,
  args: [path.join(ROOT, `node_modules/@modelcontextprotocol/server-${name}/dist/index.js`), ...args],
});

/** This is generous, so that only a failing test reaches it. */
const LONGEST_WAIT_MS = 30_000;

/** Waits for a truthy value, and returns it. */
export async function until(probe) {
  const value = await eventually(LONGEST_WAIT_MS, probe);
  assert.ok(value, `never came true: ${probe}`);
  return value;
}

/** A zombie that ps marks with l still has threads, which keep its ports and pipes open. */
export const runs = (pid) => /^[^Z]|l/.test(spawnSync('ps', ['-o', 'stat=', '-p', pid], { encoding: 'utf8' }).stdout.trim());

/** Returns the path of a system program. If it is missing, the test is skipped, or fails if all suites are required. */
export function needs(t, program) {
  const found = spawnSync('sh', ['-c', 'command -v "$0"', program], { encoding: 'utf8' }).stdout.trim();
  assert.ok(found || !process.env.REQUIRE_ALL_SUITES, `${program} is not on the PATH`);
  if (!found) t.skip(`needs ${program} on the PATH`);
  return found;
}

export function assertSays({ code, stdout, stderr }, expectedCode, pattern) {
  assert.match(stderr, pattern);
  assert.doesNotMatch(stderr, /Exception|\tat /);
  assert.deepEqual([code, stdout], [expectedCode, '']);
}

export const texts = (result) => result.content.map((item) => item.text);

export const jsonLines = (file) => (fs.existsSync(file) ? fs.readFileSync(file, 'utf8').split('\n').slice(0, -1).map((line) => JSON.parse(line)) : []);

export class Site {
  dir = fs.realpathSync(fs.mkdtempSync(path.join(os.tmpdir(), 'mcpvisor-')));
  home = this.file('home');
  config = this.file('mcp.json');
  env = {
    ...Object.fromEntries(Object.entries(process.env).filter(([name]) => !/^(MCPVISOR_(SHARED|TOKEN|SECRET_KEY)|XDG_(CONFIG_HOME|CACHE_HOME|RUNTIME_DIR)|DBUS_SESSION_BUS_ADDRESS|CODEX_HOME|BROWSER|NODE_EXTRA_CA_CERTS)$/.test(name))),
    MCPVISOR_HOME: this.home,
    HOME: this.dir,
  };
  #cleanUps = [];

  constructor(test) {
    fs.mkdirSync(this.file('bin'));
    fs.symlinkSync(LAUNCHER, this.file('bin/mcpvisor'));
    this.env.PATH = `${this.file('bin')}:${process.env.PATH}`;
    // No test's alert may reach the real desktop.
    this.desktop = this.standIn('notify-send', 'osascript');
    test.after(async () => {
      for (const cleanUp of this.#cleanUps.reverse()) await cleanUp();
      if (this.address && runs(this.address.pid)) await this.cli('stop');
      fs.rmSync(this.dir, { recursive: true, force: true });
      assert.doesNotMatch(this.stderr ?? '', /internal error|\tat /);
    });
  }

  file(name) {
    return path.join(this.dir, name);
  }

  /** Puts programs on the PATH that only record their arguments. Returns a function that lists those calls. */
  standIn(...programs) {
    const calls = this.file(`${programs[0]}.calls`);
    const script = `#!${process.execPath}\nrequire('fs').appendFileSync(${JSON.stringify(calls)}, JSON.stringify(process.argv.slice(2)) + '\\n');`;
    programs.forEach((program) => fs.writeFileSync(this.file(`bin/${program}`), script, { mode: 0o755 }));
    return () => jsonLines(calls);
  }

  write(mcpServers, rest = {}) {
    fs.writeFileSync(this.config, JSON.stringify({ mcpServers, ...rest }));
  }

  /** Returns the address file of this home's gateway, however that gateway was started. */
  get address() {
    const file = path.join(this.home, 'gateway.json');
    return fs.existsSync(file) ? JSON.parse(fs.readFileSync(file)) : undefined;
  }

  onEnd(cleanUp) {
    this.#cleanUps.push(cleanUp);
  }

  /** Starts a program that ends with the test. Its output gathers in `stdoutText` and `stderrText`. */
  spawn(command, args, env = {}, cwd = this.dir) {
    const child = spawn(command, args, { env: { ...this.env, ...env }, cwd });
    Object.assign(child, { stdoutText: '', stderrText: '', ended: once(child, 'exit') });
    child.stdout.setEncoding('utf8').on('data', (text) => (child.stdoutText += text));
    child.stderr.setEncoding('utf8').on('data', (text) => (child.stderrText += text));
    this.onEnd(() => child.kill() && child.ended);
    return child;
  }

  get stderr() {
    return this.gateway?.stderrText;
  }

  /** Starts the gateway. A restart uses the same port as before. */
  async serve(mcpServers, rest = {}) {
    if (mcpServers) this.write(mcpServers, rest);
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
    return this.run(LAUNCHER, args);
  }

  /** Runs a line as someone would who pastes it into a shell. */
  shell(line) {
    return this.run('sh', ['-c', line]);
  }

  run(program, args, input = undefined) {
    return new Promise((resolve) => {
      const done = (error, stdout, stderr) => resolve({ code: error?.code ?? 0, stdout, stderr });
      execFile(program, args, { env: this.env, cwd: this.dir }, done).stdin.on('error', () => {}).end(input);
    });
  }

  setSecret(name, value) {
    return this.run(LAUNCHER, ['secret', 'set', name], value);
  }

  /** Creates a client's token, and returns the header that carries it. */
  async token(name, ...flags) {
    const { stdout } = await this.cli('token', 'create', name, ...flags);
    assert.match(stdout, /^\S+\n$/);
    return { authorization: `Bearer ${stdout.trim()}` };
  }

  /** Logs in as a user with no local browser does, by pasting the URL of the final redirect. */
  async login(...args) {
    const login = this.spawn(LAUNCHER, ['login', '--no-browser', ...args]);
    const closed = once(login, 'close');
    await until(() => login.stdoutText.includes('\n') || login.exitCode !== null);
    if (login.stdoutText.startsWith('http')) {
      const { headers } = await fetch(login.stdoutText.trim(), { redirect: 'manual' });
      login.stdin.write(`not this\n ${headers.get('location')}\r\n`);
    }
    return { code: (await closed)[0], stderr: login.stderrText };
  }

  /** Makes NAME.crt and NAME.key, for 127.0.0.1. */
  async certificate(name) {
    const made = await this.shell(
      `openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test -addext subjectAltName=IP:127.0.0.1 -keyout ${name}.key -out ${name}.crt`,
    );
    assert.equal(made.code, 0, made.stderr);
  }

  async control(route) {
    const { url, token } = this.address;
    return (await fetch(`${url}/control/${route}`, { headers: { authorization: `Bearer ${token}` } })).json();
  }

  async status(name) {
    return (await this.control('status')).servers.find((server) => server.name === name);
  }

  /** Returns the config with which a stdio client runs one of our commands. */
  stdio(args, cwd = this.dir) {
    return { command: LAUNCHER, args, cwd, stderr: 'pipe', env: JSON.parse(JSON.stringify(this.env)) };
  }

  /** Connects the official 1.x client over stdio. The command's stderr is collected in `stderrText`. */
  async stdioClient(args, { cwd, ...options } = {}) {
    const { StdioClientTransport } = await import('@modelcontextprotocol/sdk/client/stdio.js');
    const transport = new StdioClientTransport(this.stdio(args, cwd));
    let said = '';
    transport.stderr.on('data', (text) => (said += text));
    this.onEnd(() => transport.close());
    const client = await this.client({ ...options, transport });
    return Object.defineProperty(client, 'stderrText', { get: () => said });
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
    const { Client } = await import('@modelcontextprotocol/sdk/client/index.js');
    const { StreamableHTTPClientTransport } = await import('@modelcontextprotocol/sdk/client/streamableHttp.js');
    const client = new Client({ name: 'e2e', version: '1' }, { capabilities });
    prepare?.(client);
    await client.connect(transport ?? new StreamableHTTPClientTransport(new URL(this.url(route))));
    this.onEnd(() => client.close());
    return client;
  }

  /** The official client, 2.x, pinned to 2026-07-28. */
  async newClient({ route, capabilities = {}, prepare, transport } = {}) {
    const v2 = await import('@modelcontextprotocol/client');
    const client = new v2.Client({ name: 'e2e', version: '2' }, { capabilities, versionNegotiation: { mode: { pin: '2026-07-28' } } });
    prepare?.(client);
    await client.connect(transport ?? new v2.StreamableHTTPClientTransport(new URL(this.url(route))));
    this.onEnd(() => client.close());
    return client;
  }

  /** Starts one of the servers in servers/ over HTTP, and returns its process with its `url`. */
  async remote(name, transport, port = 0) {
    const child = this.spawn(process.execPath, [...own(name).args, transport, port]);
    child.url = await until(() => child.stdoutText.match(/http\S+/)?.[0]);
    return child;
  }

  /** A raw HTTP client, which hides nothing of what the gateway sends. */
  bare({ route, capabilities, ...options } = {}) {
    const client = new BareClient(this.url(route), { timeoutMs: LONGEST_WAIT_MS, ...options });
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
