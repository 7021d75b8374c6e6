// What a person does to the page: pressing a button, and reading a list that must then keep still.
import { write } from './text.js';

const OUTCOME_MS = 10_000;
const STILL_MS = 3000;

/**
 * Runs the action for each press, but not while it still runs. Its words, or its error, show in `outcome` for a while.
 * @param {HTMLElement} button @param {HTMLElement} outcome @param {() => Promise<string | void>} action
 */
export function onPress(button, outcome, action) {
  button.addEventListener('click', async () => {
    if (button.ariaDisabled === 'true') return;
    button.ariaDisabled = 'true'; // A button that is really disabled would lose the focus.
    const words = (await action().catch((/** @type {Error} */ error) => `That failed. ${error.message}`)) ?? '';
    button.ariaDisabled = null;
    write(outcome, words);
    setTimeout(() => outcome.textContent === words && write(outcome, ''), OUTCOME_MS);
  });
}

/** Returns a test of whether someone points at the list, or has just touched it. Its rows must not move then. @param {HTMLElement} list */
export function watchUse(list) {
  let usedAt = -Infinity;
  for (const type of ['pointerdown', 'keydown']) list.addEventListener(type, () => (usedAt = performance.now()));
  return () => performance.now() - usedAt < STILL_MS || (matchMedia('(hover: hover)').matches && list.matches(':hover'));
}
