// The conformance suite as a client of /mcp/servers/NAME.
import { describe, test } from 'node:test';
import { assertPassed, run, skip } from './conformance-suite.mjs';
import { Site, own } from './harness.mjs';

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
