// The gateway's API. Requests carry this browser's token, if it has one.
import { parse } from './json.js';

/** @typedef {{summary: string, stderr?: string}} Cause */
/** @typedef {{at: string, endedAt: string | null}} Period */
/** @typedef {Period & {recoveredInMs: number | null, cause: Cause, lastCause?: Cause}} Incident */
/**
 * @typedef {object} Server What anyone may see of a server.
 * @property {string} name
 * @property {number} [id] Tells apart the attached servers of one name. Only the owner sees those.
 * @property {string} [client]
 * @property {string} [folder]
 * @property {string} state
 * @property {string} since
 * @property {boolean} fault
 * @property {boolean} optional
 * @property {boolean} attempting
 * @property {string | null} nextAttempt
 * @property {number} restarts
 * @property {number} tools
 * @property {boolean} toolsKnown
 * @property {{from: string, to: string}[]} watched
 * @property {Period[]} incidents
 */
/** @typedef {{name: string, id?: number, state: string, pid: number | null, mistake?: string, lastFailure: (Cause & {at: string}) | null}} Detail */
/** @typedef {{version: string, config: string, log: string, attachOnly: boolean, configProblem?: string}} Gateway */
/** @typedef {{now: string, servers: Server[], configIsBroken: boolean, seesAll: boolean, mayDecide: boolean}} Overview */
/** @typedef {{name: string, description: string, state?: string, inputSchema?: any}} Tool */
/** @typedef {{client: string, clientName?: string, folder?: string, server: string | null, tool: string, at: string}} Caller */
/**
 * @typedef {Caller & {id?: string, outcome: string, ms?: number, error?: string, argumentsSize?: number, resultSize?: number,
 *   waited?: boolean, replayed?: boolean, approved?: boolean, arguments?: unknown, result?: unknown}} Call
 */
/** @typedef {Caller & {id: string, expiresAt: string, hasSession: boolean, rules: unknown[], argumentsText: string}} Held */
/** @typedef {{server: string, at: string, pending: boolean, digest?: string, changes: {tool: string | null, kind: string, diff: string[]}[]}} Pins */
/** @typedef {{held: string[], pendingPins: number, pinsVersion: number}} Decisions */
/** @typedef {{from: string, calls: number, failed: number, p50Ms?: number, p95Ms?: number}} Figures */
/** @typedef {{bytes: number, tokens: number, tools: {name: string, tokens: number, calls: number}[]}} Sizes */
/** @typedef {{name: string, id?: number}} ServerKey */

const TOKEN = 'mcpvisor-token';

/** A frozen gateway still accepts connections, so requests need a timeout. */
const TIMEOUT_MS = 4000;

/**
 * An error's cause is the HTTP status, or 0 if there was no answer.
 * @param {string} path
 * @param {RequestInit} [options]
 * @returns {Promise<any>}
 */
async function request(path, options = { signal: AbortSignal.timeout(TIMEOUT_MS) }) {
  const token = localStorage.getItem(TOKEN);
  const headers = { 'content-type': 'application/json', ...(token && { authorization: `Bearer ${token}` }), ...options.headers };
  let response, body;
  try {
    response = await fetch(path, { ...options, headers });
    body = parse(await response.text());
  } catch {
    throw new Error('The gateway does not answer.', { cause: 0 });
  }
  if (response.status === 401 && localStorage.getItem(TOKEN) === token) localStorage.removeItem(TOKEN);
  if (!response.ok) throw new Error(body.error.message, { cause: response.status });
  return body;
}

/** @param {string} route @param {Record<string, string>} query */
const view = (route, query = {}) => request(`/control/${route}?${new URLSearchParams(query)}`);

/** @param {string} route @param {Record<string, string>} query */
const act = (route, query) => request(`/control/${route}?${new URLSearchParams(query)}`, { method: 'POST' });

/** @param {ServerKey} server */
const about = ({ name, id = 0 }) => ({ server: name, id: String(id) });

/** Exchanges the one-time ticket in the link from `mcpvisor open` for a token. */
export async function signIn() {
  const ticket = new URLSearchParams(location.hash.slice(1)).get('ticket');
  if (ticket === null) return;
  history.replaceState(null, '', '/');
  useToken((await request('/dashboard/token', { method: 'POST', headers: { 'mcpvisor-ticket': ticket } })).token);
}

/** @param {string} token */
export const useToken = (token) => localStorage.setItem(TOKEN, token);

/** @returns {Promise<Overview>} */
export const overview = () => request('/dashboard/servers');

/** @returns {Promise<{gateway: Gateway, servers: Detail[]}>} */
export const status = () => view('status');

/** @returns {Promise<Decisions>} */
export const decisions = () => view('decisions');

/** @param {ServerKey} server @param {string} [tool] Asks for this one alone, with its schema. @returns {Promise<Tool[]>} */
export const tools = async (server, tool) => (await request(`/dashboard/tools?${new URLSearchParams({ ...about(server), ...(tool && { tool }) })}`)).tools;

/** @param {ServerKey} server @returns {Promise<Incident[]>} */
export const incidents = async (server) => (await view('incidents', about(server))).incidents;

/** @param {ServerKey} server @param {string} from @returns {Promise<{lines: string[], more: boolean}>} */
export const log = (server, from) => view('log', { ...about(server), from });

/** @param {Record<string, string>} query @returns {Promise<{now: string, version: number, open: Call[], calls: Call[], more: boolean, dropped: number}>} */
export const calls = (query) => view('calls', query);

/** @param {string} server @param {number} since @returns {Promise<{periodMs: number, periods: Figures[]}>} */
export const callHistory = (server, since) => view('call-history', { server, since: String(since) });

/** @param {ServerKey} server @returns {Promise<Sizes | undefined>} Nothing for a disabled server. */
export const sizes = async (server) => (await view('sizes', about(server))).servers[0];

/** @param {string} id @returns {Promise<Held | undefined>} */
export const held = async (id) => (await view('approvals', { id })).approvals[0];

/** @returns {Promise<Pins[]>} */
export const pins = async () => (await view('pins')).servers;

/** @param {ServerKey} server @returns {Promise<Detail>} */
export const restart = (server) => act('restart', about(server));

/** @param {string} id @param {boolean} forSession */
export const approve = (id, forSession) => act('approve', { id, ...(forSession && { session: 'true' }) });

/** @param {string} id */
export const deny = (id) => act('deny', { id });

/** @param {string} server @param {string} digest Names the changes that the person has seen. */
export const acceptPins = (server, digest) => act('accept-pins', { server, digest });

/** @param {string} server @param {boolean} on @param {string} [tool] */
export const turn = (server, on, tool) => act('switch', { server, to: on ? 'on' : 'off', ...(tool && { tool }) });

/** @param {string} server */
export const beginLogin = (server) => act('login', { server });

/** @param {string} server @returns {Promise<{url?: string, done?: boolean, error?: string}>} */
export const loginState = (server) => view('login-state', { server });

/**
 * Calls a tool as a client would, so the rules apply and the call is recorded.
 * @param {string} server @param {string} tool
 * @param {string} argumentsText JSON, which is sent as it is, since parsing would round a long number.
 * @returns {Promise<{result?: any, error?: {message: string}}>}
 */
export const callTool = (server, tool, argumentsText) =>
  request(`/mcp/servers/${encodeURIComponent(server)}?session=dashboard`, {
    method: 'POST',
    headers: { accept: 'application/json', 'mcp-protocol-version': '2025-11-25' },
    body: `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":${JSON.stringify(tool)},"arguments":${argumentsText}}}`,
  });
