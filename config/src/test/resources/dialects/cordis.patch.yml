- id: clock
  name: some-other-plugin
  config:
    now: !!js Date.now()
- insert:
    - id: mcp-code
      name: '@deepseek-ai/dsh-mcp-client'
      config:
        serverName: code
        transport: stdio
        command: npx
        args: [-y, code-server]
        env:
          K: !!js process.env.KEY
        toolCallTimeoutMs: 60000
    - id: mcp-web
      name: '@deepseek-ai/dsh-mcp-client'
      config:
        serverName: web
        transport: streamable-http
        url: https://web.example/mcp
        headers:
          Authorization: !!js '`Bearer ${process.env.KEY}`'
