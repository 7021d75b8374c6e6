// Polls the gateway, and has the view that the address names drawn.
import * as api from './api.js';
import { drawApprovals, forgetApprovals } from './approvals.js';
import { drawCalls, forgetCalls } from './calls.js';
import { announce, drawHeadline } from './headline.js';
import { drawPins, forgetPins } from './pins.js';
import { drawServers, forgetServers } from './servers.js';
import { part, show, write } from './text.js';

const REFRESH_MS = 750;

/** A background tab still refreshes, so that its title can show a fault or a held call. */
const HIDDEN_REFRESH_MS = 5000;

/** A new filter may have the gateway read its whole record, so not every key starts that. */
const TYPING_MS = 200;

const VIEWS = ['servers', 'calls', 'approvals', 'changes'];

/** Why signing in has failed, or ''. */
let signInProblem = '';
let rights = '';
let refreshes = 0;
let timer = 0;

/** Drops all that the page shows if it may now see other things than before. @param {string} current */
function setRights(current) {
  if (current !== rights) [forgetServers, forgetCalls, forgetApprovals, forgetPins].forEach((forget) => forget());
  rights = current;
}

/** @param {string} view Empty for none. */
function select(view) {
  for (const each of VIEWS) {
    part(document, `#${each}-view`).hidden = each !== view;
    part(document, `nav [href="#/${each}"]`).ariaCurrent = each === view ? 'page' : null;
  }
  if (view !== 'approvals') forgetApprovals();
  if (view !== 'changes') forgetPins();
}

async function load() {
  const overview = await api.overview();
  const [status, decisions] = overview.seesAll ? await Promise.all([api.status(), api.decisions()]) : [];
  return { overview, status, decisions };
}

/** @param {Awaited<ReturnType<typeof load>>} answers */
async function draw({ overview, status, decisions }) {
  const view = VIEWS.find((each) => decisions && location.hash === `#/${each}`) ?? 'servers';
  const gateway = status?.gateway;
  const now = Date.parse(overview.now);
  setRights(`${overview.seesAll} ${overview.mayDecide}`);
  select(view);
  drawHeadline(overview, decisions);
  part(document, 'main').classList.remove('stale');
  part(document, 'nav').hidden = !status;
  part(document, '#sign-in').hidden = true;
  part(document, '#endpoint').hidden = Boolean(gateway?.attachOnly);
  part(document, '#locked').hidden = overview.mayDecide;
  show(part(document, '#facts'), gateway && `Config: ${gateway.config}\nLog: ${gateway.log}\nVersion ${gateway.version}`);
  show(part(document, '#problem'), gateway ? gateway.configProblem && `The config is broken, so its last good settings are still in use. ${gateway.configProblem}` : signInProblem);
  if (view === 'calls') await drawCalls(overview.servers, now);
  else if (decisions && view === 'approvals') await drawApprovals(decisions.held, overview.mayDecide, now);
  else if (decisions && view === 'changes') await drawPins(decisions.pinsVersion, overview.mayDecide);
  else drawServers(overview, status?.servers ?? [], refresh);
}

/** @param {Error} error */
function drawError(error) {
  if (error.cause !== 401) {
    part(document, 'main').classList.add('stale');
    announce(error.cause === 0 ? 'The gateway does not answer' : 'This page cannot be updated', 'bad', 'No answer');
    show(part(document, '#problem'), error.cause === 0 ? 'What you see is how it was last. To find out why, run: mcpvisor status' : error.message);
    return;
  }
  setRights('');
  select('');
  announce('This gateway needs a token', 'bad', 'Locked');
  part(document, 'nav').hidden = part(document, '#locked').hidden = true;
  part(document, '#sign-in').hidden = false;
  show(part(document, '#facts'), '');
  show(part(document, '#problem'), signInProblem);
}

async function refresh() {
  clearTimeout(timer);
  const mine = ++refreshes;
  try {
    const answers = await load();
    if (mine === refreshes) await draw(answers);
  } catch (error) {
    if (mine === refreshes) drawError(/** @type {Error} */ (error));
  }
  if (mine === refreshes) timer = setTimeout(refresh, document.hidden ? HIDDEN_REFRESH_MS : REFRESH_MS);
}

async function enter() {
  signInProblem = await api.signIn().then(() => '', (error) => error.message);
  await refresh();
}

/** @param {Event} event */
async function enterWithToken(event) {
  event.preventDefault();
  const field = /** @type {HTMLInputElement} */ (part(document, '#sign-in input'));
  api.useToken(field.value.trim());
  field.value = '';
  signInProblem = await api.overview().then(() => '', (error) => error.message);
  await refresh();
}

write(part(document, '#endpoint'), `${location.origin}/mcp`);
part(document, '#sign-in').addEventListener('submit', enterWithToken);
part(document, '#filters').addEventListener('input', () => {
  clearTimeout(timer);
  timer = setTimeout(refresh, TYPING_MS);
});
document.addEventListener('visibilitychange', refresh);
addEventListener('hashchange', enter);
await enter();
