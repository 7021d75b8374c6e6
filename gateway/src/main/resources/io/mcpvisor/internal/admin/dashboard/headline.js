// The one sentence that says how things stand, and the tab's title.
import { healthOf } from './health.js';
import { count, part, write } from './text.js';

/** @param {string} text @param {'bad' | 'doubt' | ''} tone @param {string} brief A word for the tab; empty if all is well. */
export function announce(text, tone = '', brief = '') {
  write(part(document, '#verdict'), text);
  part(document, '#verdict').className = tone;
  document.title = brief ? `${brief} – mcpvisor` : 'mcpvisor';
}

/** @param {import('./api.js').Overview} overview @param {import('./api.js').Decisions} [decisions] */
export function drawHeadline({ servers, now, configIsBroken }, decisions) {
  const kinds = servers.map((server) => healthOf(server, Date.parse(now)).kind).filter((kind) => kind !== 'disabled');
  const [faults, unstable, starting] = ['fault', 'unstable', 'starting'].map((wanted) => kinds.filter((kind) => kind === wanted).length);
  const some = (/** @type {number} */ number) => `${number} of ${count(kinds.length, 'server')} ${number === 1 ? 'is' : 'are'}`;
  const held = decisions?.held.length ?? 0;
  if (held > 0) announce(`${count(held, 'call')} ${held === 1 ? 'waits' : 'wait'} for approval`, 'doubt', `${held} to approve`);
  else if (faults > 0) announce(`${some(faults)} at fault`, 'bad', `${faults} at fault`);
  else if (configIsBroken) announce('The config is broken', 'bad', 'Broken config');
  else if (unstable > 0) announce(`${some(unstable)} unstable`, 'doubt', `${unstable} unstable`);
  else if (decisions?.pendingPins) announce('Changed tools are withheld', 'doubt', 'Changed tools');
  else if (starting > 0) announce(`${some(starting)} starting`);
  else if (kinds.length === 0) announce('No server is enabled');
  else announce(kinds.length === 1 ? 'The server is fine' : `All ${kinds.length} servers are fine`);
  const badges = { servers: faults + unstable, approvals: held, changes: decisions?.pendingPins };
  for (const [view, number] of Object.entries(badges)) write(part(document, `nav [href="#/${view}"] b`), number ? String(number) : '');
}
