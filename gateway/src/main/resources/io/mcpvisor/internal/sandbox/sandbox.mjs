// Runs one server inside sandbox-runtime, and says what the sandbox has denied. SandboxLaunch.java starts it.
import { execFileSync, spawn } from 'node:child_process';
import { createHash } from 'node:crypto';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { pathToFileURL } from 'node:url';

/**
 * @typedef {object} Policy
 * @property {string} library the folder of sandbox-runtime
 * @property {string[]} command
 * @property {{allowWrite: string[], allowRead: string[], denyRead: string[], denyWrite: string[]}} filesystem
 * @property {{allowedDomains: string[], deniedDomains: string[]}} network
 * @property {string[]} guardedFiles files and folders whose replacement ends the sandbox
 * @property {string[]} busyFiles files that clients replace so often that a restart each time would make the server useless
 * @property {string} placeholderNotes a folder that no server can reach, with a link to each path where a placeholder may stand
 * @property {string} gatewayFile
 */

/** @type {Policy} */
const policy = JSON.parse(process.env.MCPVISOR_SANDBOX ?? '');
/** @type {Record<string, string>} */
const variables = JSON.parse(process.env.MCPVISOR_SANDBOX_VARIABLES ?? '');
delete process.env.MCPVISOR_SANDBOX;
delete process.env.MCPVISOR_SANDBOX_VARIABLES;
process.title = 'mcpvisor sandbox';

const ENDING = 'mcpvisor ending';
const OLDEST_PATCH = 78;
const DEFAULT_PORT = '3050';
const gatewayPorts = new Set([DEFAULT_PORT]);
/** @type {import('node:child_process').ChildProcess | undefined} */
let server;

/** @type {(cause: string) => never} */
const fail = (cause) => {
  fs.writeSync(2, `\nError: ${cause}\n`);
  exit(70);
};

/** @param {string} word */
const quote = (word) => `'${word.replaceAll("'", "'\\''")}'`;

/** A gateway may start, or move to another port, while the server runs. So this is asked for each connection. */
function deniedDomains() {
  try {
    const { url, publicUrl = url, attachPort } = JSON.parse(fs.readFileSync(policy.gatewayFile, 'utf8'));
    for (const port of [...[url, publicUrl].map((each) => each.match(/:(\d+)$/)?.[1]), attachPort]) if (port) gatewayPorts.add(String(port));
  } catch {
    // No gateway runs.
  }
  return [...policy.network.deniedDomains, ...[...gatewayPorts].map((port) => `*:${port}`)];
}

/** npx needs its registry. npm is asked outside the server's folder, where the server could have written an .npmrc. */
function registries() {
  const [program] = policy.command;
  if (path.basename(program) !== 'npx') return [];
  const named = Object.entries(variables).find(([name]) => name.toLowerCase() === 'npm_config_registry')?.[1];
  const url = new URL(named ?? execFileSync(path.join(path.dirname(program), 'npm'), ['config', 'get', 'registry'], { cwd: '/', encoding: 'utf8', stdio: ['ignore', 'pipe', 'inherit'] }));
  return [`${url.hostname}:${url.port || (url.protocol === 'http:' ? 80 : 443)}`];
}

/**
 * Returns the shell's command, and the variables that carry the server's own past the programs that build the sandbox.
 * @param {string[]} allowedDomains
 */
function innerCommand(allowedDomains) {
  // The sandbox has a loopback of its own, so a host that NO_PROXY names could not be reached.
  if (allowedDomains.some((domain) => /^(\*(:|$)|localhost|[\d.]+(:|$)|\[)/.test(domain))) Object.assign(variables, { NO_PROXY: '', no_proxy: '' });
  const carried = Object.entries(variables).filter(([name]) => /^[A-Za-z_]\w*$/.test(name) && !/^(BASHOPTS|SHELLOPTS|E?UID|PPID)$/.test(name));
  const odd = Object.entries(variables).filter(([name]) => /[.-]/.test(name) && !name.startsWith('BASH_FUNC_'));
  return {
    line: `${carried.map((_, i) => `export "$MCPVISOR_V${i}"; unset MCPVISOR_V${i}; `).join('')}exec ${policy.command.map(quote).join(' ')}`,
    carriers: Object.fromEntries([...odd, ...carried.map(([name, value], i) => [`MCPVISOR_V${i}`, `${name}=${value}`])]),
  };
}

/**
 * Linux drops the mount that guards a file when another program replaces or deletes that file.
 * @param {string[]} hidden what denyRead names, with its patterns expanded
 * @param {(file: string) => void} onLost
 */
function watchGuardedFiles(hidden, onLost) {
  /** @param {string} file */
  const stat = (file) => (fs.existsSync(file) ? fs.statSync(file, { throwIfNoEntry: false }) : undefined);
  /** @type {(file: string) => string} */
  const mountPoint = (file) => (fs.existsSync(path.dirname(file)) ? file : mountPoint(path.dirname(file)));
  /** @param {string} file */
  const isReplaceable = (file) => stat(file)?.isFile() || (stat(file) && attempt(() => (fs.accessSync(path.dirname(file), fs.constants.W_OK), true)));
  const files = new Set([
    ...policy.guardedFiles.filter((file) => fs.existsSync(path.dirname(file))),
    ...hidden.filter((file) => isReplaceable(file) && !policy.busyFiles.includes(file)),
    ...policy.filesystem.denyWrite.map(mountPoint),
  ]);
  const inodes = new Map([...files].map((file) => [file, stat(file)?.ino]));
  for (const folder of new Set([...files].map((file) => path.dirname(file)))) {
    fs.watch(folder, (_, name) => {
      const file = path.join(folder, name ?? '');
      const now = inodes.has(file) ? stat(file) : undefined;
      // The sandbox itself creates an empty file or folder in place of one that is missing.
      if (now && !inodes.get(file) && (now.isDirectory() || !now.size)) inodes.set(file, now.ino);
      else if (inodes.has(file) && (!now || now.ino !== inodes.get(file))) onLost(file);
    }).unref();
  }
}

/** @type {(folders: string[]) => (file: string) => boolean} */
const isWithin = (folders) => (file) => folders.some((folder) => `${file}/`.startsWith(path.join(folder, '/')));

/** Returns the folders where other sandboxes may write, and so rely on the placeholders. */
function foldersOfOthers() {
  return fs.readdirSync('/proc').flatMap((pid) => {
    try {
      const variable = /^\d+$/.test(pid) && Number(pid) !== process.pid && fs.readFileSync(`/proc/${pid}/environ`, 'utf8').match(/(?:^|\0)MCPVISOR_SANDBOX=([^\0]*)/);
      return variable && !fs.readFileSync(`/proc/${pid}/cmdline`, 'utf8').startsWith(ENDING) ? JSON.parse(variable[1]).filesystem.allowWrite : [];
    } catch {
      return []; // The process has ended, or is another user's.
    }
  });
}

/** A guarded path that is missing gets an empty file or folder. sandbox-runtime forgets those if it is killed, or is not the last to end. */
function notePlaceholders() {
  fs.mkdirSync(policy.placeholderNotes, { recursive: true });
  for (let file of policy.filesystem.denyWrite.filter(isWithin(policy.filesystem.allowWrite.filter(fs.existsSync)))) {
    for (; !fs.existsSync(file); file = path.dirname(file)) {
      attempt(() => fs.symlinkSync(file, path.join(policy.placeholderNotes, createHash('sha256').update(file).digest('hex'))));
    }
  }
}

/** @param {string[]} inUse */
function removePlaceholders(inUse) {
  const notes = fs.readdirSync(policy.placeholderNotes).map((name) => path.join(policy.placeholderNotes, name));
  const files = notes.map((note) => ({ note, file: attempt(() => fs.readlinkSync(note)) ?? '' }));
  for (const { note, file } of files.filter((each) => !isWithin(inUse)(each.file)).sort((a, b) => b.file.length - a.file.length)) {
    attempt(() => removeIfPlaceholder(file));
    fs.rmSync(note, { force: true });
  }
}

/** A later sandbox may have put placeholders into a folder that is one itself. @param {string} file */
function removeIfPlaceholder(file) {
  const isFolder = fs.lstatSync(file).isDirectory();
  for (const each of isFolder ? fs.readdirSync(file).map((name) => path.join(file, name)) : [file]) {
    const stat = fs.lstatSync(each);
    if (stat.isFile() && !stat.size && !(stat.mode & 0o222)) fs.unlinkSync(each);
  }
  if (isFolder) fs.rmdirSync(file);
}

/** Another sandbox may have taken the same step, and a folder may have been filled. @template T @param {() => T} step */
function attempt(step) {
  try {
    return step();
  } catch {
    return undefined;
  }
}

/** @type {(code: number) => never} */
function exit(code) {
  server?.kill('SIGKILL');
  process.title = ENDING; // Of two that end at once, at least one then sees that the other is ending.
  fs.rmSync(path.join(os.tmpdir(), `srt-mux-${process.pid}-0.sock`), { force: true });
  if (process.platform === 'linux') {
    const inUse = foldersOfOthers();
    // At the exit, sandbox-runtime deletes its placeholders. Only the last sandbox in a folder may do that.
    if ([process.cwd(), ...policy.filesystem.denyWrite].filter(isWithin(policy.filesystem.allowWrite)).some(isWithin(inUse))) process.removeAllListeners('exit');
    process.on('exit', () => attempt(() => removePlaceholders(inUse)));
  }
  process.exit(code);
}

async function run() {
  const { version } = JSON.parse(fs.readFileSync(`${policy.library}/package.json`, 'utf8'));
  if (version.startsWith('0.0.') && parseInt(version.slice(4)) < OLDEST_PATCH) fail(`sandbox-runtime ${version} is too old. Run: npm install -g @anthropic-ai/sandbox-runtime`);
  const { SandboxManager: sandbox } = await import(pathToFileURL(`${policy.library}/dist/index.js`).href);
  // A warning says that a part of the confinement would be missing.
  const { errors, warnings } = sandbox.checkDependencies();
  if (errors.length + warnings.length) fail(`the sandbox cannot confine this server: ${[...errors, ...warnings].join(', ')}. On Linux, install bubblewrap, socat and ripgrep.`);

  const allowedDomains = [...policy.network.allowedDomains, ...registries()];
  const network = { allowedDomains, get deniedDomains() { return deniedDomains(); } };
  await sandbox.initialize({ filesystem: policy.filesystem, network }, undefined, true);
  const skipped = sandbox.getLinuxGlobPatternWarnings().filter((/** @type {string} */ pattern) => !policy.filesystem.denyRead.includes(pattern) || /^\/[^/]*[*?[]/.test(pattern));
  if (skipped.length) fail(`the sandbox cannot apply ${skipped.join(', ')}. Name a folder or a file.`);

  process.on('exit', () => {
    server?.kill('SIGKILL');
    sandbox.cleanupAfterCommand();
  });
  process.on('SIGTERM', () => exit(128 + os.constants.signals.SIGTERM));
  if (process.platform === 'linux') {
    watchGuardedFiles(sandbox.getFsReadConfig().denyOnly, (file) => fail(`the sandbox has ended, because ${file} was replaced and would no longer be guarded.`));
    notePlaceholders();
  }

  const { line, carriers } = innerCommand(allowedDomains);
  const wrapped = await sandbox.wrapWithSandbox(line);
  server = spawn('/bin/bash', ['-c', process.platform === 'linux' ? `exec ${wrapped}` : wrapped], { stdio: ['inherit', 'inherit', 'pipe'], env: { ...process.env, ...carriers } });
  // Only the server may hold these, so that mcpvisor sees when it closes one.
  [0, 1].forEach((descriptor) => fs.closeSync(descriptor));
  [0, 1].forEach(() => fs.openSync('/dev/null', 'r+'));

  let stderr = '';
  server.stderr?.on('data', (/** @type {Buffer} */ bytes) => (stderr = (stderr + bytes).slice(-8192))).pipe(process.stderr);
  const told = new Set();
  sandbox.getSandboxViolationStore().subscribe((/** @type {{line: string}[]} */ all) => {
    const denial = all.at(-1)?.line;
    if (denial && told.size < 100 && !told.has(denial) && told.add(denial)) console.error(`[mcpvisor] The sandbox says: ${denial}`);
  });
  server.on('close', (code, signal) => {
    const cause = code ? explain(stderr, [...told]) : undefined;
    process.stderr.write(cause ? `Error: ${cause}\n` : '', () => exit(signal ? 128 + os.constants.signals[signal] : (code ?? 1)));
  });
}

/**
 * Returns what the sandbox has to do with a server's death, if that can be told.
 * @param {string} stderr
 * @param {string[]} denials
 */
function explain(stderr, denials) {
  if (/^(bwrap|apply-seccomp): /m.test(stderr)) return `the sandbox could not be built (${stderr.trim().split('\n').at(-1)}). It needs a system that allows unprivileged user namespaces.`;
  const hidden = policy.filesystem.denyRead.find((each) => stderr.includes(each));
  if (hidden) return `it has exited after it named ${hidden}, which its sandbox hides.`;
  const host = denials.findLast((each) => each.includes('network-outbound'))?.match(/network-outbound (\S+)/)?.[1];
  if (host) return `it has exited after its sandbox denied it ${host}. To allow that, add it to sandbox.network.allowedDomains${policy.network.deniedDomains.length ? ', and see that deniedDomains does not cover it' : ''}.`;
  const refusal = stderr.split('\n').findLast((each) => /EROFS|read-only file system|operation not permitted/i.test(each));
  const missing = policy.filesystem.allowWrite.find((each) => !fs.existsSync(each));
  const cure = missing ? `Only a path that exists can be made writable, so create ${missing}` : 'If that is a write, add the folder to sandbox.filesystem.allowWrite';
  return refusal && `it has exited after its sandbox refused it: ${refusal.trim().slice(0, 160)}. ${cure}.`;
}

run().catch((error) => fail(`the sandbox could not be built: ${error.message}`));
