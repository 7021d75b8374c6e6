package io.mcpvisor.internal.attach;

import static java.util.Objects.requireNonNullElse;

import io.mcpvisor.internal.json.Json;
import io.mcpvisor.internal.os.Platform;
import io.mcpvisor.internal.settings.Endpoint;
import io.mcpvisor.internal.settings.ServerDefinition;
import io.mcpvisor.internal.settings.Setting;
import io.mcpvisor.internal.settings.Settings;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * Everything that determines how an entry's server behaves. Entries with equal identities may share
 * a process.
 */
record EntryIdentity(Endpoint command, Settings settings, Map<String, String> variables) {
  /**
   * These variables differ between terminals or between runs of a client, and do not affect a
   * server.
   */
  static final Set<String> VOLATILE =
      Set.of(
          "_",
          "SHLVL",
          "PWD",
          "OLDPWD",
          "COLUMNS",
          "LINES",
          "GPG_TTY",
          "SSH_TTY",
          "SSH_CLIENT",
          "SSH_CONNECTION",
          "TERM_SESSION_ID",
          "ITERM_SESSION_ID",
          "WT_SESSION",
          "WINDOWID",
          "TMUX_PANE",
          "STY",
          "WINDOW",
          "KITTY_WINDOW_ID",
          "KITTY_PID",
          "WEZTERM_PANE",
          "ZELLIJ_PANE_ID",
          "GNOME_TERMINAL_SCREEN",
          "KONSOLE_DBUS_SESSION",
          "SECURITYSESSIONID",
          "XDG_SESSION_ID",
          "INVOCATION_ID",
          "JOURNAL_STREAM",
          "SYSTEMD_EXEC_PID",
          "VSCODE_PID",
          "OPENCODE_PID",
          "MCPVISOR_TREE");

  static EntryIdentity of(ServerDefinition server, Map<String, String> environment) {
    Map<String, String> variables = Platform.variables(environment);
    VOLATILE.forEach(variables::remove);
    return new EntryIdentity(server.endpoint(), server.settings(), variables);
  }

  /**
   * Returns a text that is the same in every run of the gateway. It contains secrets, so only its
   * keyed digest may be stored.
   */
  String toText() {
    Endpoint.Command program = (Endpoint.Command) command;
    List<String> settingsOfProcess =
        Setting.OF_A_PROCESS.stream()
            .map(setting -> String.valueOf(settings.get(setting)))
            .toList();
    return Json.of(
            List.of(
                program.program(),
                program.args(),
                program.env(),
                String.valueOf(program.cwd())
                    + (program.secrets().isEmpty() ? "" : program.secrets())
                    + requireNonNullElse(program.sandbox(), ""),
                variables,
                settingsOfProcess))
        .toString();
  }
}
