#!/usr/bin/env node
// Runs mcpvisor from the user's copy of this package.
'use strict';
const fs = require('node:fs');
const path = require('node:path');
const { findProgram } = require('../lib/program.cjs');

const args = process.argv.slice(2);
const { app, launcher, javaHome } = findProgram();
const env = { ...process.env };

// npx puts mcpvisor on the PATH for this one run. adopt must not take that for an installation.
if (args[0] === 'adopt' && env.PATH) env.PATH = env.PATH.split(path.delimiter).filter((folder) => !folder.includes(`${path.sep}_npx${path.sep}`)).join(path.delimiter);

/** @returns {string[]} the command that runs mcpvisor, without its arguments */
function onUnix() {
  if (javaHome) Object.assign(env, { MCPVISOR_OUTER_JAVA_HOME: env.JAVA_HOME ?? '', JAVA_HOME: javaHome });
  // The launcher may name a newer release than this package's, which is the one to run.
  return ['/bin/sh', '-c', 'mcpvisor_launcher=$0 mcpvisor_helper=$0 mcpvisor_app=$1; shift; . "$mcpvisor_app/bin/mcpvisor"', launcher, app];
}

/** Does what bin/mcpvisor.cmd does, since cmd.exe would change some arguments. */
function onWindows() {
  const homes = [path.join(app, 'runtime'), javaHome, env.JAVA_HOME?.replaceAll('"', '')];
  const java = homes.map((home) => home && path.join(home, 'bin', 'java.exe')).find((file) => file && fs.existsSync(file)) ?? 'java.exe';
  const tuning = /^(serve|attach-gateway)$/.test(args[0]) ? 'serve' : /^(wrap|attach|attach-helper|proxy)$/.test(args[0]) ? 'bridge' : 'command';
  const lib = path.join(app, 'lib');
  const options = [`@${lib}\\jvm.options`, `@${lib}\\${tuning}.options`, ...(env.MCPVISOR_JAVA_OPTS?.match(/\S+/g) ?? [])];
  return [java, ...options, `-Dmcpvisor.launcher=${launcher}`, '-cp', `${lib}\\mcpvisor.jar`, 'io.mcpvisor.internal.cli.Main'];
}

const command = [...(process.platform === 'win32' ? onWindows() : onUnix()), ...args];

// From Node 22.15 on, no Node process has to stay.
if (process.platform !== 'win32' && 'execve' in process && typeof process.execve === 'function') process.execve(command[0], command, env);

const child = require('node:child_process').spawn(command[0], command.slice(1), { stdio: 'inherit', env });
for (const signal of /** @type {const} */ (['SIGHUP', 'SIGINT', 'SIGTERM'])) {
  // On Windows the child gets Ctrl-C from the console, and any signal from here would kill it at once.
  process.on(signal, () => process.platform === 'win32' || child.kill(signal));
}
child.on('error', (error) => {
  console.error(`mcpvisor could not start (${error.message}). It needs its package for this system, or Java 17 or later.`);
  process.exit(2);
});
child.on('exit', (code, signal) => process.exit(signal ? 128 + require('node:os').constants.signals[signal] : (code ?? 1)));
