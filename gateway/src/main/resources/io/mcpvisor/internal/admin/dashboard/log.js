// The end of a server's log. Lines are only added, so that the scroll position and a selection stay.
import * as api from './api.js';
import { element, moment, part, show } from './text.js';

const KEPT_LINES = 1000;

export class LogPane {
  #root;
  #server;
  #isLoading = false;

  /** The time of the last line, and how many of the lines that are shown have this time. */
  #last = { time: '', count: 0 };

  /** @param {HTMLElement} root @param {api.ServerKey} server */
  constructor(root, server) {
    this.#root = root;
    this.#server = server;
  }

  async update() {
    const pane = part(this.#root, 'pre');
    if (this.#isLoading || !this.#root.hasAttribute('open') || (this.#isRead() && pane.children.length > 2 * KEPT_LINES)) return;
    this.#isLoading = true;
    const { lines, more } = await api.log(this.#server, this.#last.time).finally(() => (this.#isLoading = false));
    const isRead = this.#isRead();
    const timeOf = (/** @type {string} */ line) => line.split(' ', 1)[0];
    if (more) pane.append(element('div.faint', '… Lines are left out here. For all of them, run mcpvisor logs with its name.'));
    for (const line of lines.slice(more ? 0 : this.#last.count)) {
      pane.append(element('div', `${moment(timeOf(line))} ${line.slice(`${timeOf(line)} [${this.#server.name}] `.length)}`));
    }
    const time = timeOf(lines.at(-1) ?? this.#last.time);
    this.#last = { time, count: lines.filter((line) => timeOf(line) === time).length };
    pane.hidden = pane.children.length === 0;
    show(part(this.#root, 'p'), pane.hidden ? 'The log has no line about this server.' : '');
    if (isRead) return;
    while (pane.children.length > KEPT_LINES) pane.firstElementChild?.remove();
    pane.scrollTop = pane.scrollHeight;
  }

  #isRead() {
    const pane = part(this.#root, 'pre');
    const selection = getSelection();
    return pane.scrollHeight - pane.scrollTop - pane.clientHeight >= 8 || Boolean(selection && !selection.isCollapsed && pane.contains(selection.anchorNode));
  }
}
