// One server's row and its expandable details. A card is updated in place, which keeps the focus and the scroll position.
import { onPress } from './actions.js';
import * as api from './api.js';
import { Chart } from './chart.js';
import { healthOf, nextStep } from './health.js';
import { drawIncidents } from './incidents.js';
import { LogPane } from './log.js';
import { logIn } from './login.js';
import { drawStrip } from './strip.js';
import { count, fromTemplate, part, sentence, show, write } from './text.js';
import { ToolList } from './tools.js';

export class Card {
  root = fromTemplate('#card');
  name;
  rank = 0;
  #server;
  #chart;
  #tools;
  #log;
  #isDisabled = false;

  /** @param {api.ServerKey} server @param {() => void} refresh */
  constructor({ name, id }, refresh) {
    this.name = name;
    this.#server = { name, id };
    this.#chart = new Chart(this.#part('.history'), name);
    this.#tools = new ToolList(this.#part('.tools'), this.#server);
    this.#log = new LogPane(this.#part('.log'), this.#server);
    write(this.#part('.name'), name);
    this.#part('.restart').ariaLabel = `Restart ${name}`;
    const outcome = this.#part('.outcome');
    onPress(this.#part('.restart'), outcome, () => this.#restart().finally(refresh));
    onPress(this.#part('.login'), outcome, () => logIn(name, this.#part('.login-link')));
    onPress(this.#part('.turn'), outcome, () => api.turn(name, this.#isDisabled).then(() => 'Saved in the config.'));
    this.root.addEventListener('toggle', refresh, { capture: true });
  }

  get isOpen() {
    return this.#part('details').hasAttribute('open');
  }

  unfold() {
    this.#part('details').toggleAttribute('open', true);
  }

  /** @param {api.Server} server @param {api.Detail | undefined} detail Only for the owner. @param {boolean} mayDecide @param {number} now */
  update(server, detail, mayDecide, now) {
    const { state, restarts, tools, toolsKnown, optional } = server;
    const { kind, words } = healthOf(server, now);
    const failure = detail?.lastFailure;
    this.root.dataset.health = kind;
    write(this.#part('.state'), `${words}${optional ? ' (optional)' : ''}`);
    show(this.#part('.origin'), server.folder === undefined ? '' : `${server.client || 'a client'} in ${server.folder}`);
    write(this.#part('.figures'), [restarts > 0 && count(restarts, 'restart'), toolsKnown && count(tools, 'tool')].filter(Boolean).join(' · '));
    show(this.#part('.why'), (kind === 'fault' || kind === 'unstable') && failure ? sentence(failure.summary) : detail?.mistake);
    drawStrip(this.#part('.strip'), server, now);
    if (!this.isOpen) return;

    const mayChange = mayDecide && server.id === undefined; // An attached server belongs to its client's config.
    this.#isDisabled = state === 'disabled';
    write(this.#part('.next'), kind === 'fault' ? nextStep(server, now) : detail?.pid ? `Process ${detail.pid}` : '');
    show(this.#part('.turn'), mayChange ? `Switch ${this.#isDisabled ? 'on' : 'off'}` : '');
    show(this.#part('.how'), state === 'needs-auth' && !mayChange ? 'To log in, run mcpvisor login with its name.' : '');
    this.#part('.login').hidden = !mayChange || state !== 'needs-auth';
    this.#part('.restart').hidden = !detail || ['invalid', 'disabled', 'needs-auth'].includes(state);
    this.#part('.log').hidden = !detail;

    // The next refresh reports a gateway that is down.
    Promise.all([
      this.#tools.update(server, Boolean(detail), mayChange),
      detail && api.incidents(this.#server).then((incidents) => drawIncidents(this.root, incidents, now)),
      detail && this.#chart.update(now),
      detail && this.#log.update(),
    ]).catch(() => {});
  }

  async #restart() {
    write(this.#part('.outcome'), 'Restarting…');
    const { state, lastFailure } = await api.restart(this.#server);
    return state === 'ready' ? 'Restarted.' : state === 'idle' ? 'It has no process to restart.' : `It did not start: ${lastFailure?.summary}.`;
  }

  /** @param {string} selector */
  #part(selector) {
    return part(this.root, selector);
  }
}
