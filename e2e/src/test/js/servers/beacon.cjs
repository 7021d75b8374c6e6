// Tells a test that it lives, by a connection that ends with it. With a role, it also starts a child
// that ignores everything, and then serves MCP: node beacon.cjs ROLE [ARGUMENT...]
const { spawn } = require('node:child_process');

const [role = 'child', ...args] = process.argv.slice(2);
const link = require('node:net').connect(process.env.BEACON, '127.0.0.1');
link.on('error', () => process.exit(0)).on('close', () => process.exit(0));
link.resume().write(JSON.stringify({ role, owner: process.env.OWNER, pid: process.pid, parent: process.ppid }));

if (role !== 'child') {
  spawn(process.execPath, [__filename], { detached: true, stdio: 'ignore' });
  const tools = {
    args: () => args,
    env: () => process.env,
    pid: () => process.pid,
    die({ stderr }) {
      require('node:fs').writeSync(2, Buffer.from(stderr, 'hex'));
      process.exit(3);
    },
    echo: ({ message }) => message,
  };
  const methods = {
    initialize: () => ({ protocolVersion: '2025-06-18', capabilities: { tools: {} }, serverInfo: { name: role, version: '1' } }),
    'tools/list': () => ({ tools: Object.keys(tools).map((name) => ({ name })) }),
    'tools/call': ({ name, arguments: given }) => ({ content: [{ type: 'text', text: JSON.stringify(tools[name](given)) }] }),
  };
  require('node:readline')
    .createInterface({ input: process.stdin })
    .on('line', (line) => {
      const { id, method, params } = JSON.parse(line);
      const reply = methods[method] ? { result: methods[method](params) } : { error: { code: -32601, message: 'Method not found' } };
      if (id !== undefined) process.stdout.write(`${JSON.stringify({ jsonrpc: '2.0', id, ...reply })}\r\n`);
    });
}
