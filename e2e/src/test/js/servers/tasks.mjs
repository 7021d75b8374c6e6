// A server whose tools run as tasks, in the form of ERA: "old" or "new". The tools have the names that
// the conformance suite's task scenarios call. Each run of a tool adds a line to the file RUNS.
import fs from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { ask, failure, send, serve, text } from './wire.mjs';

const isNew = process.env.ERA === 'new';
const META = 'io.modelcontextprotocol/';
const extensions = { [`${META}tasks`]: {} };
const tasks = new Map();
const form = (message) => ({ method: 'elicitation/create', params: { message, requestedSchema: { type: 'object', properties: { name: { type: 'string' } } } } });

const tools = {
  greet: { run: ({ name }) => text(`Hello, ${name}!`) },
  slow_compute: { taskSupport: 'optional', run: ({ seconds = 0 }) => sleep(seconds * 1000, text('Computed.')) },
  failing_job: { taskSupport: 'required', run: () => sleep(200, { ...text('The job failed.'), isError: true }) },
  protocol_error_job: { taskSupport: 'optional', run: () => Promise.reject(failure(-32603, 'The job broke.')) },
  confirm_delete: { taskSupport: 'optional', run: async (_, task) => text(JSON.stringify(await input(task, 'confirm'))) },
  multi_input: { taskSupport: 'optional', run: async (_, task) => text(JSON.stringify(await Promise.all([input(task, 'name'), input(task, 'confirm')]))) },
  test_tool_with_task: { taskSupport: 'required', run: ({ name }) => text(`Hello, ${name}!`) },
};

const isTerminal = ({ state }) => !['working', 'input_required'].includes(state.status);

function change(task, status) {
  if (isTerminal(task)) return;
  Object.assign(task.state, { status, lastUpdatedAt: new Date().toISOString() });
  if (!isNew) send({ method: 'notifications/tasks/status', params: task.state });
}

async function input(task, key) {
  const request = form(`Please give ${key}`);
  task.inputRequests[key] = request;
  change(task, 'input_required');
  const answer = isNew
    ? await new Promise((resolve) => (task.waiting[key] = resolve))
    : (await ask({ ...request, params: { ...request.params, _meta: { [`${META}related-task`]: { taskId: task.state.taskId } } } })).result;
  delete task.inputRequests[key];
  if (!Object.keys(task.inputRequests).length) change(task, 'working');
  return answer;
}

function start(run, args) {
  const now = new Date().toISOString();
  const times = isNew ? { ttlMs: 60_000, pollIntervalMs: 100 } : { ttl: 60_000, pollInterval: 100 };
  const task = { state: { taskId: `task-${tasks.size + 1}`, status: 'working', createdAt: now, lastUpdatedAt: now, ...times }, inputRequests: {}, waiting: {} };
  tasks.set(task.state.taskId, task);
  task.done = sleep(0)
    .then(() => run(args, task))
    .then((result) => ({ result }), ({ code, message }) => ({ error: { code, message } }))
    .then((outcome) => {
      if (!isTerminal(task)) task.outcome = outcome;
      change(task, outcome.error || (!isNew && outcome.result.isError) ? 'failed' : 'completed');
    });
  return isNew ? { resultType: 'task', ...task.state } : { task: task.state };
}

function find({ taskId }) {
  if (!tasks.has(taskId)) throw failure(-32602, 'Task not found');
  return tasks.get(taskId);
}

const declares = ({ _meta }) => _meta[`${META}clientCapabilities`].extensions?.[`${META}tasks`];

const ofBothEras = {
  'tools/list': () => ({
    tools: Object.entries(tools).map(([name, { taskSupport }]) => ({
      name,
      description: `The ${name}`,
      inputSchema: { type: 'object' },
      ...(!isNew && taskSupport && { execution: { taskSupport } }),
    })),
  }),
  'tools/call'(params) {
    const { name, arguments: args = {}, inputResponses } = params;
    const { run, taskSupport } = tools[name];
    const asTask = taskSupport && (isNew ? declares(params) : params.task);
    if (!asTask && taskSupport === 'required') throw failure(isNew ? -32021 : -32601, 'This tool needs a task', { requiredCapabilities: { extensions } });
    if (isNew && name === 'test_tool_with_task' && !inputResponses) return { resultType: 'input_required', inputRequests: { user_name: form('Your name?') } };
    if (process.env.RUNS) fs.appendFileSync(process.env.RUNS, `${JSON.stringify(name)}\n`);
    return asTask ? start(run, { ...args, ...inputResponses?.user_name?.content }) : run(args);
  },
};

const ofOldEra = {
  initialize: () => ({
    protocolVersion: '2025-11-25',
    capabilities: { tools: {}, tasks: { list: {}, cancel: {}, requests: { tools: { call: {} } } } },
    serverInfo: { name: 'tasks', version: '1' },
  }),
  ping: () => ({}),
  'tasks/get': (params) => find(params).state,
  'tasks/list': () => ({ tasks: [...tasks.values()].map(({ state }) => state) }),
  async 'tasks/result'(params) {
    await find(params).done;
    const { result, error } = find(params).outcome ?? { error: { code: -32603, message: 'The task was cancelled' } };
    if (error) throw failure(error.code, error.message);
    return result;
  },
  'tasks/cancel'(params) {
    if (isTerminal(find(params))) throw failure(-32602, 'The task has ended');
    change(find(params), 'cancelled');
    return find(params).state;
  },
};

const ofNewEra = {
  'server/discover': () => ({ supportedVersions: ['2026-07-28'], capabilities: { tools: {}, extensions } }),
  'tasks/get'(params) {
    const { state, outcome, inputRequests } = find(params);
    return { ...state, ...outcome, ...(state.status === 'input_required' && { inputRequests }) };
  },
  'tasks/update'(params) {
    Object.entries(params.inputResponses ?? {}).forEach(([key, answer]) => find(params).waiting[key]?.(answer));
    return {};
  },
  'tasks/cancel': (params) => (change(find(params), 'cancelled'), {}),
};

serve({ ...ofBothEras, ...(isNew ? ofNewEra : ofOldEra) });
