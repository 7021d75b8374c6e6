// Runs the protocol's own conformance suite.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { NODE_22, ROOT } from './harness.mjs';

export const SUITE = path.join(ROOT, 'node_modules/@modelcontextprotocol/conformance/dist/index.js');
export const skip = !NODE_22 && !process.env.REQUIRE_ALL_SUITES && 'needs Node 22, on the PATH or named by NODE_22';

/** Runs the suite, and returns each check that it ran as "scenario: check: status: reason". */
export async function run(site, ...args) {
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
export function assertPassed(t, all, leastScenarios) {
  const checks = all.filter(({ scenario }) => !/skills-/.test(scenario));
  const faults = checks.filter(({ status }) => status === 'FAILURE' || status === 'WARNING');
  assert.deepEqual(faults.map(({ scenario, id, errorMessage }) => `${scenario}: ${id}: ${errorMessage}`), []);
  const scenarios = new Set(checks.map(({ scenario }) => scenario)).size;
  const passed = checks.filter(({ status }) => status === 'SUCCESS').length;
  assert.ok(scenarios >= leastScenarios && passed >= scenarios, `only ${scenarios} scenarios and ${passed} checks ran`);
  t.diagnostic(`${scenarios} scenarios, ${passed} checks`);
}
