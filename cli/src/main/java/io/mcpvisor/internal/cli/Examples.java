package io.mcpvisor.internal.cli;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import picocli.CommandLine;

/** Adds examples and exit codes to the end of each command's help. */
final class Examples {
  /** Each example starts with the command that it belongs to. */
  static final List<String> ALL =
      List.of(
          "serve --config examples/mcp.json",
          "serve --background --port 4000",
          "serve --host 0.0.0.0 --require-auth --tls-cert cert.pem --tls-key key.pem",
          "login docs",
          "login docs --no-browser",
          "logout docs",
          "token create ci --servers files,git --rate-limit 600",
          "secret set GITHUB_TOKEN",
          "secret list",
          "secret remove GITHUB_TOKEN",
          "secret unlock",
          "secret move --dry-run",
          "token list",
          "token revoke ci",
          "stop",
          "status",
          "status browser --json",
          "open",
          "restart browser",
          "restart --gateway",
          "wait browser --timeout 2m",
          "logs browser -f",
          "events -f --json",
          "calls --failed --since 1h",
          "calls github --slow 2s",
          "calls --stats",
          "approvals",
          "approve 3fa9c1d2",
          "approve 3fa9c1d2 --session",
          "deny 3fa9c1d2",
          "pins",
          "pins accept github",
          "doctor",
          "doctor browser --config ~/.cursor/mcp.json",
          "inspect files",
          "inspect files/read_file",
          "inspect --search rename a file",
          "inspect --size",
          "run files/list_directory --args '{\"path\": \".\"}'",
          "attach --name browser -- npx -y @playwright/mcp",
          "attach --name docs --lazy --share -- uvx some-docs-server",
          "attach --secret GITHUB_TOKEN --sandbox --allowed-domains api.github.com -- npx -y some-server",
          "wrap -- npx -y @playwright/mcp",
          "wrap --max-memory 2GiB --restart-on 'Target closed' -- npx -y @playwright/mcp",
          "proxy --tags web",
          "proxy --search",
          "proxy --url http://127.0.0.1:4000/mcp",
          "check --config ~/.claude.json",
          "check github/delete_repo --args '{\"repo\": \"site\"}'",
          "adopt",
          "adopt codex gemini --dry-run",
          "adopt --project . --yes",
          "adopt --undo",
          "import --dry-run",
          "setup cursor",
          "setup claude-code --proxy --dry-run",
          "setup cursor --undo",
          "mcp add files -- npx -y some-server",
          "mcp add docs --url https://example.com/mcp",
          "mcp list --tags web",
          "mcp remove docs",
          "mcp enable docs",
          "mcp disable docs",
          "mcp disable files/move_file",
          "preset create dev --filter 'web and not test'",
          "preset url dev",
          "service install --dry-run",
          "service status",
          "service uninstall",
          "uninstall --dry-run",
          "uninstall --purge",
          "completion bash");

  private static final List<String> FIRST_STEPS =
      List.of("adopt", "status", "serve --background", "doctor");

  private Examples() {}

  static void addTo(CommandLine command) {
    String name = command.getCommandSpec().qualifiedName();
    List<String> own =
        (command.getParent() == null ? FIRST_STEPS : ALL)
            .stream()
                .map(example -> "mcpvisor " + example)
                .filter(example -> (example + " ").startsWith(name + " "))
                .map(example -> "  " + example)
                .toList();
    List<String> footer = new ArrayList<>();
    if (!own.isEmpty()) {
      Collections.addAll(footer, "", "Examples:");
      footer.addAll(own);
    }
    Collections.addAll(
        footer,
        "",
        "Exit codes:",
        "  0 fine, 1 a fault, 2 wrong usage or config, 3 no gateway running");
    command.getCommandSpec().usageMessage().width(100).footer(footer.toArray(String[]::new));
  }
}
