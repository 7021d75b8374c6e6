// The manual's programs chat through a mock model, while one server is down and another is killed.
import assert from 'node:assert/strict';
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import http from 'node:http';
import { test } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';
import { ROOT, build } from './projects.mjs';

const SERVER = `${ROOT}/gauntlet/faulty-server.mjs`;

async function until(condition) {
  for (const end = Date.now() + 120_000; Date.now() < end; await sleep(50, null, { ref: false })) {
    const value = await condition();
    if (value) return value;
  }
  assert.fail(`This never became true: ${condition}`);
}

/** Speaks OpenAI's API. It calls the tools that the user's message lists, and then answers with their results. */
async function model(t) {
  const server = http.createServer(async (request, response) => {
    const { messages } = JSON.parse(Buffer.concat(await request.toArray()));
    const results = messages.filter(({ role }) => role === 'tool').map(({ content }) => content);
    const calls = Object.entries(JSON.parse(messages.find(({ role }) => role === 'user').content));
    const message = results.length
      ? { content: JSON.stringify(results) }
      : { content: null, tool_calls: calls.map(([name, values], i) => ({ id: `c${i}`, type: 'function', function: { name, arguments: JSON.stringify(values) } })) };
    const choice = { index: 0, message: { role: 'assistant', ...message }, finish_reason: results.length ? 'stop' : 'tool_calls' };
    response.writeHead(200, { 'content-type': 'application/json' });
    response.end(JSON.stringify({ id: '1', object: 'chat.completion', created: 1, model: 'mock', choices: [choice], usage: { prompt_tokens: 1, completion_tokens: 1, total_tokens: 2 } }));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  t.after(() => server.close().closeAllConnections());
  return `http://127.0.0.1:${server.address().port}`;
}

const serversIn = (folder) =>
  Object.fromEntries(['good', 'killed', 'down'].map((name) => [name, { command: process.execPath, args: [SERVER], env: { JOURNAL: `${folder}/${name}`, FAULTS: name === 'down' ? 'no-start' : 'none' } }]));

function run(t, { folder, classPath }, args, env = {}) {
  const app = spawn('java', ['-XX:TieredStopAtLevel=1', '-cp', classPath, ...args], { cwd: folder, env: { ...process.env, ...env } });
  const printed = { stdout: '', stderr: '' };
  for (const stream of ['stdout', 'stderr']) app[stream].on('data', (bytes) => (printed[stream] += bytes));
  t.after(() => {
    app.kill('SIGKILL');
    if (!t.passed) console.log(printed.stdout, printed.stderr);
  });
  return { app, printed };
}

const pids = (folder, name) => [...fs.readFileSync(`${folder}/${name}`, 'utf8').matchAll(/start (\d+)/g)].map((line) => Number(line[1]));

async function ridesOutAKill(folder, chat) {
  const during = chat({ killed__wait: { ms: 15_000 }, good__echo: { message: 'still here' } });
  await Promise.race([during, until(() => fs.existsSync(`${folder}/killed`) && fs.readFileSync(`${folder}/killed`, 'utf8').includes('wait'))]);
  process.kill(pids(folder, 'killed')[0], 'SIGKILL');
  const [lost, unharmed] = await during;
  assert.match(lost, /"killed"[^]*may have run/);
  assert.match(unharmed, /still here/);
  assert.match((await chat({ killed__echo: { message: 'back' } }))[0], /back/);
  assert.equal(fs.readFileSync(`${folder}/killed`, 'utf8').match(/wait/g).length, 1);
}

async function leavesNothing(folder, app) {
  await once(app, 'exit');
  for (const pid of [...pids(folder, 'good'), ...pids(folder, 'killed')]) assert.throws(() => process.kill(pid, 0));
}

for (const [boot, ai] of [['4.2.0', '2.0.2'], ['3.5.16', '1.1.2']]) {
  test(`Spring Boot ${boot} with Spring AI ${ai}`, async (t) => {
    const project = build(t, 'SpringAgent', {
      boms: [`org.springframework.boot:spring-boot-dependencies:${boot}`, `org.springframework.ai:spring-ai-bom:${ai}`],
      dependencies: ['io.mcpvisor:mcpvisor-spring-boot-starter', 'org.springframework.ai:spring-ai-starter-model-openai', 'org.springframework.boot:spring-boot-starter-web', 'org.springframework.boot:spring-boot-starter-actuator'],
    });
    const { down, ...connections } = serversIn(project.folder);
    fs.writeFileSync(`${project.folder}/mcp.json`, JSON.stringify({ mcpServers: { down } }));
    const properties = {
      server: { port: 0, address: '127.0.0.1' },
      spring: { ai: { openai: { 'base-url': await model(t), 'api-key': 'none' }, mcp: { client: { stdio: { connections } } } } },
      mcpvisor: { config: 'mcp.json' },
      management: { 'endpoints.web.exposure.include': 'health,metrics', 'endpoint.health.show-details': 'always' },
    };
    fs.writeFileSync(`${project.folder}/application.yml`, JSON.stringify(properties));
    const { app, printed } = run(t, project, ['example.SpringAgent']);
    const [, port] = await until(() => (assert.equal(app.exitCode, null), printed.stdout.match(/started on port (\d+)/)));
    const get = async (route, init) => (await fetch(`http://127.0.0.1:${port}${route}`, init)).json();

    await ridesOutAKill(project.folder, (calls) => get('/chat', { method: 'POST', body: JSON.stringify(calls) }));

    assert.match(printed.stdout, /WARN.*\[down\][^]*missing API key/);
    assert.match(printed.stdout, /WARN.*\[killed\]/);
    const { status, details } = (await get('/actuator/health')).components.mcpvisor;
    assert.deepEqual([status, details.good.state, details.killed.restarts], ['DOWN', 'ready', 1]);
    assert.match(details.down.cause, /code 7/);
    const figure = async (query) => (await get(`/actuator/metrics/mcpvisor.${query}`)).measurements[0].value;
    const queries = ['calls?tag=server:killed&tag=outcome:unknown', 'calls?tag=server:good&tag=outcome:ok', 'server.up?tag=server:down', 'server.up?tag=server:good', 'server.restarts?tag=server:killed', 'tool.call'];
    assert.deepEqual(await Promise.all(queries.map(figure)), [1, 1, 0, 1, 1, 3]);
    app.kill('SIGTERM');
    await leavesNothing(project.folder, app);
  });
}

test('LangChain4j', async (t) => {
  const project = build(t, 'LangChainAgent', { dependencies: ['io.mcpvisor:mcpvisor-langchain4j', 'io.mcpvisor:mcpvisor-config-reader', 'dev.langchain4j:langchain4j-open-ai:1.24.0'] });
  fs.writeFileSync(`${project.folder}/mcp.json`, JSON.stringify({ mcpServers: serversIn(project.folder) }));
  const { app, printed } = run(t, project, ['example.LangChainAgent'], { OPENAI_BASE_URL: await model(t), OPENAI_API_KEY: 'none' });
  const chat = async (calls) => {
    printed.stdout = '';
    app.stdin.write(`${JSON.stringify(calls)}\n`);
    await until(() => (assert.equal(app.exitCode, null), printed.stdout.endsWith('\n')));
    return JSON.parse(printed.stdout);
  };
  await ridesOutAKill(project.folder, chat);
  assert.match(printed.stderr, /WARNING: \[down\][^]*WARNING: \[killed\]/);
  app.stdin.end();
  await leavesNothing(project.folder, app);
});

test('plain Java, on the module path, with a local and a remote server', async (t) => {
  const { folder, classPath } = build(t, 'FirstCall', { dependencies: ['io.mcpvisor:mcpvisor-config-reader'] });
  const probe = http.createServer();
  await once(probe.listen(0, '127.0.0.1'), 'listening');
  const { port } = probe.address();
  await once(probe.close(), 'close');
  const remote = spawn(process.execPath, [SERVER], { env: { HTTP_PORT: port, JOURNAL: `${folder}/remote` } });
  t.after(() => remote.kill());
  await until(() => fs.existsSync(`${folder}/remote`) && fs.readFileSync(`${folder}/remote`, 'utf8').includes('listening'));
  const java = (...args) => execFileSync('java', ['-p', classPath.replace('target/classes:', ''), ...args], { cwd: folder, encoding: 'utf8' });
  for (const demo of [{ url: `http://127.0.0.1:${port}/mcp` }, serversIn(folder).good]) {
    fs.writeFileSync(`${folder}/mcp.json`, JSON.stringify({ mcpServers: { demo } }));
    assert.equal(java('--add-modules', 'io.mcpvisor.config', '-cp', 'target/classes', 'FirstCall'), 'Hello\n');
  }
  for (const module of ['io.mcpvisor', 'io.mcpvisor.config']) assert.deepEqual(java('--describe-module', module).match(/^exports .*/gm), [`exports ${module}`]);
});
