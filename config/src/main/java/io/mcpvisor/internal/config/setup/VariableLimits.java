package io.mcpvisor.internal.config.setup;

import io.mcpvisor.internal.config.dialect.KnownClient;
import io.mcpvisor.internal.config.file.ConfigNode;
import io.mcpvisor.internal.settings.InheritedVariables;
import io.mcpvisor.internal.settings.Setting;
import io.mcpvisor.internal.settings.Settings;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;

/** The limits that each client puts on the environment variables that a server inherits. */
final class VariableLimits {
  /** Gemini CLI does not pass on variables that have these words in their names. */
  private static final List<String> SECRET_WORDS =
      List.of("TOKEN", "SECRET", "PASSW", "KEY", "AUTH", "CRED", "PRIVATE", "CERT");

  /** These words of a command line say nothing about which server it starts. */
  private static final Set<String> COMMON_WORDS =
      Set.of(
          "MCP",
          "MCPVISOR",
          "SERVER",
          "NPM",
          "NODE",
          "PYTHON",
          "DOCKER",
          "API",
          "APP",
          "HOME",
          "USER",
          "LOCAL",
          "TMP",
          "MY");

  private VariableLimits() {}

  /** Returns the settings with which the gateway does the same as this client. */
  static Settings of(KnownClient client) {
    return switch (client) {
      case CODEX, CLAUDE_DESKTOP -> Settings.DEFAULTS.with(Setting.INHERIT_PARENT_ENV, false);
      case GEMINI ->
          Settings.DEFAULTS.with(
              Setting.ENV_FILTER, SECRET_WORDS.stream().map(word -> "!*" + word + "*").toList());
      default -> Settings.DEFAULTS;
    };
  }

  /**
   * Returns the filter for an imported entry: the system's variables, and those of the user's that
   * seem meant for this server, within the client's limits.
   */
  static List<String> filterFor(
      String name, ConfigNode entry, Settings ofClient, Map<String, String> environment) {
    List<String> words = ServerNeeds.words(entry);
    List<String> parts =
        List.of(
            (name + " " + String.join(" ", words))
                .toUpperCase(Locale.ROOT)
                .split("[^A-Z0-9]+", -1));
    Stream<String> meant =
        environment.keySet().stream()
            .sorted()
            .filter(variable -> variable.matches("[A-Z][A-Z0-9]+_\\w+"))
            .filter(
                variable ->
                    parts.contains(variable.split("_", 2)[0])
                        && !COMMON_WORDS.contains(variable.split("_", 2)[0]));
    return Stream.of(
            InheritedVariables.fewFor(words).stream(),
            ServerNeeds.inheritedVariables(entry).stream(),
            meant,
            ofClient.get(Setting.ENV_FILTER).stream())
        .flatMap(each -> each)
        .distinct()
        .toList();
  }

  /**
   * Returns whether these are the settings that {@code import} writes, or once wrote, for this
   * client.
   */
  static boolean areAsImported(Settings served, KnownClient client) {
    List<String> filter = served.get(Setting.ENV_FILTER);
    return areSame(
        filter.contains(InheritedVariables.SYSTEM)
            ? served.with(
                Setting.ENV_FILTER,
                filter.stream().filter(pattern -> pattern.startsWith("!")).toList())
            : served,
        of(client));
  }

  static boolean areSame(Settings one, Settings other) {
    return one.get(Setting.INHERIT_PARENT_ENV).equals(other.get(Setting.INHERIT_PARENT_ENV))
        && one.get(Setting.ENV_FILTER).equals(other.get(Setting.ENV_FILTER));
  }
}
