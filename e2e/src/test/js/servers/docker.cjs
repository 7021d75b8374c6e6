// Stands in for Docker's client, as its reference describes run, stop and rm. The engine is the folder
// DOCKER_HOST, where a container stays running until it is stopped, whatever becomes of this client.
const { spawnSync } = require('node:child_process');
const { randomBytes } = require('node:crypto');
const fs = require('node:fs');
const path = require('node:path');

const words = process.argv.slice(2).flatMap((word) => (word.startsWith('--') ? word.split(/=(.*)/, 2) : word));
const file = (id, kind) => path.join(process.env.DOCKER_HOST, `${id}.${kind}`);

function refuse(why) {
  console.error(`docker: ${why}`);
  process.exit(125);
}

function options(...withValues) {
  const given = {};
  while (words[0].startsWith('-')) {
    const name = words.shift();
    given[name] = withValues.includes(name) ? words.shift() : true;
  }
  return given;
}

const runImage = () => process.exit(spawnSync(words[0], words.slice(1), { stdio: 'inherit' }).status);

const commands = {
  container: () => commands[words.shift()](),
  compose: () => (words.shift(), options()['--cidfile'] ? refuse('unknown flag: --cidfile') : runImage()),
  run() {
    const { '--name': name = '', '--cidfile': idFile } = options('--name', '--cidfile');
    const names = fs.readdirSync(process.env.DOCKER_HOST).filter((each) => each.endsWith('.name'));
    if (idFile && fs.existsSync(idFile)) refuse('container ID file found');
    if (name && names.some((each) => fs.readFileSync(path.join(process.env.DOCKER_HOST, each), 'utf8') === name)) refuse('the name is in use');
    const id = randomBytes(32).toString('hex');
    fs.writeFileSync(file(id, 'name'), name);
    fs.writeFileSync(file(id, 'running'), '');
    if (idFile) fs.writeFileSync(idFile, id);
    runImage();
  },
  stop: () => options('-t') && fs.rmSync(file(words[0], 'running')),
  rm: () => options() && ['running', 'name'].forEach((kind) => fs.rmSync(file(words[0], kind), { force: true })),
};

options('--log-level');
commands[words.shift()]();
