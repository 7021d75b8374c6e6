// The protocol's own conformance suite: through /mcp/servers/NAME, and with the gateway as the client.
import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { describe, test } from 'node:test';
import { NODE_22, ROOT, Site, own } from './harness.mjs';

const SUITE = path.join(ROOT, 'node_modules/@modelcontextprotocol/conformance/dist/index.js');
const skip = !NODE_22 && !process.env.REQUIRE_ALL_SUITES && 'needs Node 22, on the PATH or named by NODE_22';

/** Runs the suite, and returns each check that it ran as "scenario: check: status: reason". */
async function run(site, ...args) {
  const results = fs.mkdtempSync(site.file('results-'));
  const suite = site.spawn(NODE_22, [SUITE, ...args, '-o', results]);
  await suite.ended;
  const files = fs.readdirSync(results, { recursive: true }).filter((file) => file.endsWith('checks.json'));
  assert.ok(files.length, suite.stdoutText + suite.stderrText);
  return files.flatMap((file) => {
    const scenario = file.replace(/-\d{4}-\d\d-\d\dT.*/, '');
    return JSON.parse(fs.readFileSync(path.join(results, file))).map((check) => ({ scenario, ...check }));
  });
}

/** The servers of these tests have no skills. */
function assertPassed(t, all, leastScenarios) {
  const checks = all.filter(({ scenario }) => !/skills-/.test(scenario));
  const faults = checks.filter(({ status }) => status === 'FAILURE' || status === 'WARNING');
  assert.deepEqual(faults.map(({ scenario, id, errorMessage }) => `${scenario}: ${id}: ${errorMessage}`), []);
  const scenarios = new Set(checks.map(({ scenario }) => scenario)).size;
  const passed = checks.filter(({ status }) => status === 'SUCCESS').length;
  assert.ok(scenarios >= leastScenarios && passed >= scenarios, `only ${scenarios} scenarios and ${passed} checks ran`);
  t.diagnostic(`${scenarios} scenarios, ${passed} checks`);
}

describe('server scenarios', { skip }, () => {
  for (const [revision, era, scenarios] of [['2025-11-25', 'old', 33], ['2025-11-25', 'new', 33], ['2026-07-28', 'new', 40]]) {
    test(`of ${revision}, in front of a server of the ${era} era`, async (t) => {
      const site = await new Site(t).ready({ tested: own('conformance', { env: { ERA: era } }) });
      const url = site.url('/mcp/servers/tested');
      assertPassed(t, await run(site, 'server', '--url', url, '--suite', 'all', '--spec-version', revision), scenarios);
    });
  }
});

describe('task scenarios', { skip }, () => {
  const scenarios = ['lifecycle', 'capability-negotiation', 'wire-fields', 'request-state-removal', 'mrtr-input', 'request-headers', 'dispatch-and-envelope', 'required-task-error'];
  // Only a new server can ask for input before it makes its task.
  for (const [era, names] of [['old', scenarios], ['new', [...scenarios, 'mrtr-composition']]]) {
    test(`in front of a server of the ${era} era`, async (t) => {
      const site = await new Site(t).ready({ tested: own('tasks', { env: { ERA: era } }) });
      const flags = ['--url', site.url('/mcp/servers/tested'), '--spec-version', '2026-07-28', '--force'];
      const checks = await Promise.all(names.map((name) => run(site, 'server', ...flags, '--scenario', `tasks-${name}`)));
      assertPassed(t, checks.flat(), names.length);
    });
  }
});

describe('client scenarios', { skip }, () => {
  const command = `${process.execPath} ${path.join(ROOT, 'e2e/src/test/js/conformance-client.mjs')}`;
  const scenarios = {
    '2025-11-25': ['initialize', 'tools_call', 'elicitation-sep1034-client-defaults', 'sse-retry', 'json-schema-2020-12-preservation'],
    '2026-07-28': [
      'tools_call',
      'request-metadata',
      'sep-2322-client-request-state',
      'http-standard-headers',
      'http-custom-headers',
      'http-invalid-tool-headers',
      'json-schema-ref-no-deref',
      'json-schema-2020-12-preservation',
    ],
  };
  for (const [revision, names] of Object.entries(scenarios)) {
    for (const name of names) {
      test(`${name} on ${revision}`, async (t) => {
        assertPassed(t, await run(new Site(t), 'client', '--command', command, '--scenario', name, '--spec-version', revision), 1);
      });
    }
  }
});

describe('auth scenarios', { skip }, () => {
  const command = `${process.execPath} ${path.join(ROOT, 'e2e/src/test/js/conformance-login.mjs')}`;
  const listed = skip ? '' : spawnSync(NODE_22, [SUITE, 'list', '--client'], { encoding: 'utf8' }).stdout;
  // Each scenario runs on the newest revision that has it. Of the auth extensions, mcpvisor supports only client credentials.
  const scenarios = [...listed.matchAll(/(auth\/\S+) \[.*?(\d{4}-\d\d-\d\d)\]/g)].map(([, name, revision]) => [name, '--spec-version', revision]);
  test('are all there', () => assert.equal(scenarios.length, 27));
  for (const [name, ...flags] of [...scenarios, ['auth/scope-step-up', '--spec-version', '2025-11-25'], ['auth/client-credentials-basic']]) {
    test(`${name} ${flags[1] ?? ''}`, async (t) => {
      assertPassed(t, await run(new Site(t), 'client', '--command', command, '--scenario', name, '--timeout', '90000', ...flags), 1);
    });
  }
});
