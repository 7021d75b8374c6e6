// Judges a server from its state and its incidents.
import { count, duration } from './text.js';

/** A server that fails this often is not fine, although it is up most of the time. */
const UNSTABLE = [
  { incidents: 2, withinMs: 60_000 },
  { incidents: 3, withinMs: 10 * 60_000 },
];

/**
 * @param {import('./api.js').Server} server @param {number} now
 * @returns {{kind: 'fault' | 'unstable' | 'starting' | 'fine' | 'idle' | 'disabled', words: string}}
 */
export function healthOf({ state, fault, since, incidents }, now) {
  const age = now - Date.parse(since);
  const words = age < 1000 ? state : `${state} for ${duration(age)}`;
  const within = (/** @type {number} */ ms) => incidents.filter(({ at }) => now - Date.parse(at) < ms).length;
  const unstable = UNSTABLE.findLast((limit) => within(limit.withinMs) >= limit.incidents);
  if (state === 'disabled') return { kind: 'disabled', words: state };
  if (state === 'restarting' && incidents.every(({ endedAt }) => endedAt)) return { kind: 'starting', words: 'restarting on request' };
  if (fault) return { kind: 'fault', words };
  if (unstable) return { kind: 'unstable', words: `${state}, after ${count(within(unstable.withinMs), 'failure')} in ${duration(unstable.withinMs)}` };
  return { kind: state === 'ready' ? 'fine' : state === 'starting' ? 'starting' : 'idle', words };
}

/** @param {import('./api.js').Server} server @param {number} now */
export function nextStep({ attempting, nextAttempt, state }, now) {
  if (attempting) return 'An attempt is under way.';
  if (nextAttempt) return `The next attempt is in ${duration(Date.parse(nextAttempt) - now)}.`;
  if (state === 'unresponsive') return 'It is replaced once no call can be keeping it busy.';
  if (state === 'needs-auth') return 'It needs a login, or other credentials in its entry.';
  return state === 'invalid' ? 'Correct its entry, and it starts by itself.' : 'It stays down until someone acts.';
}
