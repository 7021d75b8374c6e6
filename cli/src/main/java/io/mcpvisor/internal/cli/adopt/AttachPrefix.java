package io.mcpvisor.internal.cli.adopt;

import static java.util.stream.Collectors.toUnmodifiableSet;

import io.mcpvisor.internal.config.file.UserFolders;
import io.mcpvisor.internal.config.read.FlagSettingsReader;
import io.mcpvisor.internal.os.Platform;
import io.mcpvisor.internal.settings.Setting;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * The words before a server's own command in an adopted entry.
 *
 * @param launcher the words before {@code attach}
 * @param options the words between {@code attach} and {@code --}
 */
record AttachPrefix(List<String> launcher, List<String> options) {
  private static final Pattern LAUNCHER =
      Pattern.compile("(?is)(.*[/\\\\])?mcpvisor(\\.cmd)?|io\\.mcpvisor\\.internal\\.cli\\.Main");
  private static final Pattern RUNS_MCPVISOR =
      Pattern.compile(
          "(?i)(^|[\\s/\\\\\"'])(mcpvisor(\\.cmd|\\.jar)?|io\\.mcpvisor\\.internal\\.cli\\.Main)[\"']? +(attach|wrap|proxy|serve)( |$)");

  /** Matches what a client or a shell would expand, or a terminal would interpret. */
  private static final Pattern UNSAFE_IN_A_NAME =
      Pattern.compile("[$%{}`^&|<>\"\\p{Cntrl}]|^~|^$|^-(?=-$)");

  private static final List<String> MOVE_THE_HOME =
      List.of("HOME", "XDG_STATE_HOME", "LOCALAPPDATA", "MCPVISOR_HOME");

  /**
   * These options only affect supervision. Any other option may restrict or configure the server.
   */
  private static final Set<String> ONLY_SUPERVISE =
      Stream.concat(
              Stream.of("--name", "--home", "--share", "--no-saved-catalog"),
              Stream.of(
                      Setting.LAZY,
                      Setting.SPARE,
                      Setting.IDLE_TIMEOUT,
                      Setting.START_TIMEOUT,
                      Setting.CALL_TIMEOUT,
                      Setting.MAX_TIMEOUT_FACTOR,
                      Setting.WAIT_TIMEOUT,
                      Setting.LIST_TIMEOUT,
                      Setting.STOP_TIMEOUT,
                      Setting.RESTART_ON_EXIT,
                      Setting.MAX_RESTARTS,
                      Setting.RESTART_DELAY,
                      Setting.MAX_RESTART_DELAY,
                      Setting.STABLE_AFTER,
                      Setting.FAIL_AFTER,
                      Setting.FAILED_RETRY_INTERVAL,
                      Setting.START_COOLDOWN,
                      Setting.REPLAY,
                      Setting.RESTART_NOTICE,
                      Setting.RESTART_ON,
                      Setting.PROBE_INTERVAL,
                      Setting.PROBE_TIMEOUT,
                      Setting.PROBE_MISSES,
                      Setting.BUSY_GRACE,
                      Setting.KEEP_CHILDREN,
                      Setting.MAX_STDERR)
                  .map(FlagSettingsReader::nameOf))
          .collect(toUnmodifiableSet());

  /**
   * Builds the prefix for an entry. In a project's file it has no path that is specific to this
   * user.
   */
  static AttachPrefix forEntry(Entry entry, ClientFile file, Machine machine) {
    String name = UNSAFE_IN_A_NAME.matcher(entry.name()).replaceAll("_");
    List<String> options =
        new ArrayList<>(name.startsWith("-") ? List.of("--name=" + name) : List.of("--name", name));
    if (file.project() != null) {
      return new AttachPrefix(List.of("mcpvisor"), options);
    }
    // Clients pass only some of their variables to a server.
    Map<String, String> handedOn = Platform.variables(machine.environment());
    handedOn.remove("MCPVISOR_HOME");
    handedOn.remove("XDG_STATE_HOME");
    if (!UserFolders.state(handedOn).equals(machine.home())
        || MOVE_THE_HOME.stream().anyMatch(entry.env()::containsKey)) {
      Collections.addAll(options, "--home", machine.home().toString());
    }
    return new AttachPrefix(machine.launcher(), options);
  }

  /** Parses the prefix of a command, if it has one that is followed by a server's command. */
  static Optional<AttachPrefix> of(List<String> words, Machine machine) {
    int attach = words.indexOf("attach");
    int end = words.indexOf("--");
    if (attach < 1 || end < attach || end == words.size() - 1) {
      return Optional.empty();
    }
    List<String> launcher = words.subList(0, attach);
    // Without a launcher script, the words are java, its class path and our main class.
    boolean isOurs =
        launcher.equals(machine.launcher())
            || ((attach == 1 || launcher.get(1).equals("-cp"))
                && LAUNCHER.matcher(launcher.get(attach - 1)).matches());
    return isOurs
        ? Optional.of(new AttachPrefix(launcher, words.subList(attach + 1, end)))
        : Optional.empty();
  }

  /** Whether a command runs mcpvisor in any way, also through a shell or another program. */
  static boolean runsMcpvisor(List<String> words) {
    return LAUNCHER.matcher(words.get(0)).matches()
        || RUNS_MCPVISOR.matcher(String.join(" ", words)).find();
  }

  List<String> words() {
    return Stream.of(launcher, List.of("attach"), options, List.of("--"))
        .flatMap(List::stream)
        .toList();
  }

  /** Returns the options without which the server could do more, or would run differently. */
  List<String> restrictions() {
    return options.stream()
        .filter(word -> word.startsWith("-"))
        .map(
            word ->
                word.startsWith("--")
                    ? word.split("=", 2)[0]
                    : word.replaceFirst("(?s)(..).*", "$1"))
        .filter(option -> !ONLY_SUPERVISE.contains(option))
        .distinct()
        .toList();
  }
}
