package io.mcpvisor.internal.settings;

import io.mcpvisor.internal.os.Platform;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Decides which of mcpvisor's variables a server inherits. */
public final class InheritedVariables {
  /**
   * In {@code envFilter}, this stands for the variables that describe the user, the system, the
   * desktop, the network and where programs are.
   */
  public static final String SYSTEM = "@system";

  private static final List<String> OF_THE_SYSTEM =
      List.of(
          """
          PATH HOME USER LOGNAME SHELL TERM TMPDIR TZ LANG LANGUAGE LC_*
          PATHEXT COMSPEC SYSTEMROOT SYSTEMDRIVE WINDIR TEMP TMP USERNAME USERPROFILE USERDOMAIN
          HOMEDRIVE HOMEPATH APPDATA LOCALAPPDATA PROGRAMDATA PROGRAMFILES* PROCESSOR_*
          DISPLAY WAYLAND_DISPLAY XAUTHORITY DBUS_SESSION_BUS_ADDRESS XDG_*
          HTTP_PROXY HTTPS_PROXY ALL_PROXY NO_PROXY http_proxy https_proxy all_proxy no_proxy
          SSL_CERT_FILE SSL_CERT_DIR NODE_EXTRA_CA_CERTS REQUESTS_CA_BUNDLE CURL_CA_BUNDLE
          JAVA_HOME DOTNET_ROOT GOPATH GOROOT CARGO_HOME RUSTUP_HOME NVM_DIR VOLTA_HOME PNPM_HOME
          PYENV_ROOT VIRTUAL_ENV CONDA_PREFIX PYTHONPATH NODE_PATH LD_LIBRARY_PATH
          DOCKER_HOST DOCKER_CONTEXT PLAYWRIGHT_BROWSERS_PATH MCPVISOR_HOME
          npm_config_registry NPM_CONFIG_REGISTRY npm_config_cache NPM_CONFIG_CACHE
          """
              .strip()
              .split("\\s+", -1));

  /** The variables that a server inherits with {@code inheritParentEnv: false}. */
  private static final Pattern BASIC =
      Pattern.compile(
          "(?i)PATH|HOME|USER|LOGNAME|SHELL|TERM|TMPDIR|TZ|LANG|LANGUAGE|LC_\\w+|(HTTPS?|ALL|NO)_PROXY"
              + "|PATHEXT|COMSPEC|SYSTEMROOT|SYSTEMDRIVE|WINDIR|TE?MP|USERNAME|USERPROFILE"
              + "|HOMEDRIVE|HOMEPATH|(LOCAL)?APPDATA|PROGRAMFILES|PROCESSOR_ARCHITECTURE");

  private InheritedVariables() {}

  /** Returns a changeable copy of the variables that pass the settings. */
  public static Map<String, String> of(Settings settings, Map<String, String> environment) {
    Map<String, String> inherited = Platform.variables(environment);
    if (!settings.get(Setting.INHERIT_PARENT_ENV)) {
      inherited.keySet().removeIf(name -> !BASIC.matcher(name).matches());
    }
    List<String> filter =
        settings.get(Setting.ENV_FILTER).stream()
            .flatMap(
                pattern -> pattern.equals(SYSTEM) ? OF_THE_SYSTEM.stream() : Stream.of(pattern))
            .map(InheritedVariables::comparable)
            .toList();
    // PATH stays unless it is denied by name, because few programs start without it.
    inherited
        .keySet()
        .removeIf(
            name ->
                !NamePatterns.admits(filter, comparable(name))
                    && !(comparable(name).equals("PATH") && !deniesPath(settings)));
    return inherited;
  }

  public static boolean deniesPath(Settings settings) {
    return settings.get(Setting.ENV_FILTER).stream()
        .anyMatch(pattern -> comparable(pattern).equals("!PATH"));
  }

  /**
   * Returns the filter with which a server inherits the system's variables, and those that it asks
   * for as "docker run -e NAME" does.
   */
  public static List<String> fewFor(List<String> args) {
    return Stream.concat(
            Stream.of(SYSTEM), args.stream().filter(word -> word.matches("[A-Z_][A-Z0-9_]*")))
        .distinct()
        .toList();
  }

  /**
   * Limits a server to {@link #fewFor few}, unless its {@code envFilter} already lists what it
   * inherits.
   */
  public static ServerDefinition limit(ServerDefinition server) {
    List<String> filter = server.settings().get(Setting.ENV_FILTER);
    if (!(server.endpoint() instanceof Endpoint.Command command)
        || filter.stream().anyMatch(pattern -> !pattern.startsWith("!"))) {
      return server;
    }
    return server.with(
        server
            .settings()
            .with(
                Setting.ENV_FILTER,
                Stream.concat(filter.stream(), fewFor(command.args()).stream()).toList()));
  }

  private static String comparable(String name) {
    return Platform.isWindows() ? name.toUpperCase(Locale.ROOT) : name;
  }
}
