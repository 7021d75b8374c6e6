// The conformance suite's scenarios for logging in.
import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import path from 'node:path';
import { describe, test } from 'node:test';
import { SUITE, assertPassed, run, skip } from './conformance-suite.mjs';
import { NODE_22, ROOT, Site } from './harness.mjs';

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
