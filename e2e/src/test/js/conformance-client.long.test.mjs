// The conformance suite with the gateway as the client.
import path from 'node:path';
import { describe, test } from 'node:test';
import { assertPassed, run, skip } from './conformance-suite.mjs';
import { ROOT, Site } from './harness.mjs';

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
