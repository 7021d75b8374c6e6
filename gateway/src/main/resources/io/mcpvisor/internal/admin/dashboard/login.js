// Logs in to a remote server. The gateway runs the login, and the page shows its link.
import * as api from './api.js';

const POLL_MS = 400;

/** @param {string} server @param {HTMLElement} link @returns {Promise<string>} How it went. */
export async function logIn(server, link) {
  await api.beginLogin(server);
  try {
    for (;;) {
      const { url, done, error } = await api.loginState(server);
      if (done || error) return error ?? 'Logged in.';
      if (url && /^https?:/.test(url)) Object.assign(link, { href: url, hidden: false, textContent: `Go on at ${new URL(url).host}` });
      await new Promise((resolve) => setTimeout(resolve, POLL_MS));
    }
  } finally {
    link.hidden = true;
  }
}
