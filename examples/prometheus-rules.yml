# Alert rules for Prometheus. Name this file under rule_files, and scrape the gateway as:
#
#   scrape_configs:
#     - job_name: mcpvisor
#       static_configs: [{ targets: ["127.0.0.1:3050"] }]
groups:
  - name: mcpvisor
    rules:
      - alert: McpGatewayDown
        expr: up{job="mcpvisor"} == 0
        for: 1m
        labels: { severity: critical }
        annotations: { summary: "The gateway at {{ $labels.instance }} does not answer." }

      - alert: McpServerDown
        expr: mcpvisor_server_fault == 1 and mcpvisor_server_optional == 0
        for: 1m
        labels: { severity: critical }
        annotations: { summary: "The MCP server {{ $labels.server }} is at fault." }

      - alert: McpServerKeepsCrashing
        expr: increase(mcpvisor_server_restarts_total[10m]) >= 3 and mcpvisor_server_fault == 0
        labels: { severity: warning }
        annotations: { summary: "The MCP server {{ $labels.server }} is restarted again and again." }

      - alert: McpCallsAreLost
        expr: >
          sum without (outcome) (rate(mcpvisor_calls_total{outcome=~"not-sent|unknown"}[5m]))
          / sum without (outcome) (rate(mcpvisor_calls_total[5m])) > 0.05
        for: 5m
        labels: { severity: warning }
        annotations: { summary: "More than 5% of the calls to {{ $labels.server }} get no answer." }

      - alert: McpConfigBroken
        expr: mcpvisor_config_broken == 1
        for: 5m
        labels: { severity: warning }
        annotations: { summary: "The gateway's config cannot be read, and the last good one is in use." }
