// Keeps a copy of the program in a folder of the user's. npm and npx delete and move their own folders, but clients'
// entries, the service and a running gateway need paths that last.
//
//   bin/mcpvisor            the launcher that entries name; it runs the current release
//   releases/ID/            the program and its Java runtime
//   releases/current.json   names the current release
'use strict';
const fs = require('node:fs');
const os = require('node:os');
const path = require('node:path');

/** @typedef {{version: string, jarSha256: string, jarSeconds?: number}} Manifest */

const IS_WINDOWS = process.platform === 'win32';
const LAUNCHER = path.join('bin', IS_WINDOWS ? 'mcpvisor.cmd' : 'mcpvisor');
const OWN_APP = path.join(__dirname, '..', 'app');
const ABANDONED_AFTER_MS = 3_600_000;

/** @type {(file: string) => any} */
const readJson = (file) => JSON.parse(fs.readFileSync(file, 'utf8'));

/** @type {Manifest} */
const own = readJson(path.join(__dirname, '..', 'package.json'));

/** @returns {string | undefined} the folder of the package that has this system's Java runtime */
function systemPackage() {
  try {
    return path.dirname(require.resolve(`@mcpvisor/${process.platform}-${process.arch}/package.json`));
  } catch {
    return undefined;
  }
}

/** On macOS too this has no space in it, since some clients split a command there. */
function userFolder() {
  if (IS_WINDOWS) return path.join(process.env.LOCALAPPDATA || path.join(os.homedir(), 'AppData', 'Local'), 'Programs', 'mcpvisor');
  return path.resolve(process.env.XDG_DATA_HOME || path.join(os.homedir(), '.local', 'share'), 'mcpvisor');
}

/**
 * Copies the program, so that its folder appears whole or not at all.
 * @param {string} app
 * @param {string | undefined} system
 */
function copy(app, system) {
  fs.mkdirSync(path.dirname(app), { recursive: true, mode: 0o700 });
  const draft = fs.mkdtempSync(path.join(path.dirname(app), 'draft-'));
  try {
    fs.cpSync(OWN_APP, draft, { recursive: true });
    if (system) addRuntime(draft, system);
    // Not every package manager keeps the modes of files.
    for (const file of ['bin/mcpvisor', 'lib/tune', 'runtime/bin/java', 'runtime/lib/jspawnhelper'].map((name) => path.join(draft, name))) {
      if (fs.existsSync(file)) fs.chmodSync(file, 0o755);
    }
    fs.renameSync(draft, app);
  } catch (error) {
    if (!fs.existsSync(app)) throw error; // Otherwise another command was quicker.
  } finally {
    fs.rmSync(draft, { recursive: true, force: true });
  }
}

/**
 * The JVM uses a cache of classes only if the jar has the size and the time that it had when the cache was made.
 * @param {string} app
 * @param {string} system
 */
function addRuntime(app, system) {
  fs.cpSync(path.join(system, 'runtime'), path.join(app, 'runtime'), { recursive: true });
  const { jarSha256, jarSeconds } = /** @type {Manifest} */ (readJson(path.join(system, 'package.json')));
  if (jarSha256 === own.jarSha256 && jarSeconds) {
    fs.cpSync(path.join(system, 'lib'), path.join(app, 'lib'), { recursive: true });
    fs.utimesSync(path.join(app, 'lib', 'mcpvisor.jar'), jarSeconds, jarSeconds);
  }
}

/**
 * A client may start an entry with a PATH that has no Java. If there is none now either, the launcher says so.
 * @param {string} app
 */
function linkJava(app) {
  require('node:child_process').spawnSync('/bin/sh', ['-c', '. ./find-java.sh && find_java && ln -sf "$mcpvisor_java" java'], { cwd: path.join(app, 'lib'), stdio: 'ignore' });
}

/** @type {(folder: string, id: string) => string} */
function launcherText(folder, id) {
  if (IS_WINDOWS) return `@set "MCPVISOR_LAUNCHER_PATH=%~dp0mcpvisor.cmd" & "%~dp0..\\releases\\${id}\\bin\\mcpvisor.cmd" %*\r\n`;
  const quoted = `'${folder.replaceAll("'", "'\\''")}'`;
  return `#!/bin/sh\nmcpvisor_launcher=${quoted}/bin/mcpvisor\nmcpvisor_helper=$mcpvisor_launcher\nmcpvisor_app=${quoted}/releases/${id}\n. "$mcpvisor_app/bin/mcpvisor"\n`;
}

/** @type {(file: string, text: string) => void} */
function replace(file, text) {
  fs.mkdirSync(path.dirname(file), { recursive: true });
  fs.writeFileSync(`${file}.${process.pid}`, text, { mode: 0o755 });
  fs.renameSync(`${file}.${process.pid}`, file);
}

/**
 * Deletes the releases that are neither kept nor running. Windows refuses the rename while a program runs from that folder.
 * @param {string} releases
 * @param {(string | undefined)[]} kept
 */
function prune(releases, kept) {
  const running = IS_WINDOWS ? '' : require('node:child_process').spawnSync('ps', ['-Aww', '-o', 'args='], { encoding: 'utf8', maxBuffer: Infinity }).stdout;
  if (!IS_WINDOWS && !running) return;
  for (const name of fs.readdirSync(releases).filter((each) => !kept.includes(each) && !each.startsWith('current.json'))) {
    try {
      const folder = path.join(releases, name);
      if (running.includes(`releases/${name}/`)) continue;
      if (name.startsWith('draft-') && Date.now() - fs.statSync(folder).mtimeMs < ABANDONED_AFTER_MS) continue;
      fs.renameSync(folder, `${folder}.old`);
      fs.rmSync(`${folder}.old`, { recursive: true });
    } catch {
      // The next upgrade tries again.
    }
  }
}

/** @type {(note: string) => {id: string, version: string} | undefined} */
function currentRelease(note) {
  try {
    const { id, version } = readJson(note);
    return fs.existsSync(path.join(path.dirname(note), id)) ? { id, version: String(version) } : undefined;
  } catch {
    return undefined; // It is written anew.
  }
}

/** @type {(one: string, other: string) => boolean} */
function isOlder(one, other) {
  // The suffix puts a release after its pre-releases.
  const [first, second] = [one, other].map((version) => (version.includes('-') ? version : `${version}-zzz`));
  return first.localeCompare(second, 'en', { numeric: true }) < 0;
}

/**
 * Returns the program's folder and its launcher, after copying it if need be. An older package never replaces a newer one.
 * `javaHome` is set if no copy could be made, so that the program runs from the package itself.
 * @returns {{app: string, launcher: string, javaHome?: string}}
 */
function findProgram() {
  const system = systemPackage();
  const id = `${own.version}-${own.jarSha256.slice(0, 8)}${system ? `-${process.arch}` : ''}`;
  try {
    const folder = userFolder();
    const [app, launcher, note] = [path.join('releases', id), LAUNCHER, path.join('releases', 'current.json')].map((name) => path.join(folder, name));
    if (!fs.existsSync(app)) copy(app, system);
    if (!system && !IS_WINDOWS && !fs.existsSync(path.join(app, 'lib', 'java'))) linkJava(app);
    const current = fs.existsSync(launcher) ? currentRelease(note) : undefined;
    // A package without its runtime takes the place of one that has it only if it is newer, and has found a Java.
    const losesJava = current && !system && fs.existsSync(path.join(path.dirname(app), current.id, 'runtime')) && (own.version === current.version || (!IS_WINDOWS && !fs.existsSync(path.join(app, 'lib', 'java'))));
    if (!current || (current.id !== id && !isOlder(own.version, current.version) && !losesJava)) {
      replace(launcher, launcherText(folder, id));
      replace(note, JSON.stringify({ id, version: own.version }));
      if (current) prune(path.dirname(app), [id, current.id]);
    }
    return { app, launcher };
  } catch (error) {
    console.error(`mcpvisor runs from npm's folder, where an entry or a service may lose it, because it cannot be copied: ${/** @type {Error} */ (error).message}`);
    return { app: OWN_APP, launcher: path.join(OWN_APP, LAUNCHER), javaHome: system && path.join(system, 'runtime') };
  }
}

module.exports = { findProgram };
