package io.mcpvisor.internal.cli.options;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.mcpvisor.internal.bridge.Bridge;
import io.mcpvisor.internal.config.dialect.SecretSource;
import io.mcpvisor.internal.config.file.ConfigException;
import io.mcpvisor.internal.config.read.FlagSettingsReader;
import io.mcpvisor.internal.settings.Endpoint;
import io.mcpvisor.internal.settings.ServerDefinition;
import io.mcpvisor.internal.settings.Setting;
import io.mcpvisor.internal.settings.Settings;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Model.OptionSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.Spec;

/**
 * The options that define the server of {@code wrap} and {@code attach}: command, name and
 * settings.
 */
public final class ServerOptions {
  /** The settings that get a flag. The excluded ones only apply to a server in a config. */
  private static final List<Setting<?>> SETTINGS =
      Setting.OF_A_SERVER.stream()
          .filter(
              setting ->
                  !Set.of(
                          Setting.SCOPE,
                          Setting.LAZY,
                          Setting.TAGS,
                          Setting.LISTED_TOOLS,
                          Setting.DISABLED,
                          Setting.OPTIONAL)
                      .contains(setting))
          .toList();

  /** For these programs, the first argument is a better name for the server than the program is. */
  private static final Pattern RUNNER =
      Pattern.compile("(?i)npx|bunx|pnpx|uvx|node|bun|python[\\d.]*");

  @Parameters(
      paramLabel = "COMMAND",
      arity = "1..*",
      description = "The server's program and its arguments.")
  private List<String> command = new ArrayList<>();

  @Option(names = "--name", paramLabel = "NAME", description = "The server's name in messages.")
  private @Nullable String name;

  @Option(
      names = {"-e", "--env"},
      paramLabel = "NAME=VALUE",
      description = "An environment variable for the server.")
  private Map<String, String> env = new LinkedHashMap<>();

  @Option(
      names = "--secret",
      paramLabel = "VARIABLE[=NAME]",
      description = "A variable whose value is the secret NAME, or the secret of its own name.")
  private List<String> secrets = new ArrayList<>();

  @Mixin private SandboxOptions sandbox = new SandboxOptions();

  @Option(names = "--cwd", paramLabel = "FOLDER", description = "The server's working folder.")
  private @Nullable Path cwd;

  @Spec(Spec.Target.MIXEE)
  private @Nullable CommandSpec spec;

  /** Builds the command line for a command that has these options, with a flag for each setting. */
  public static CommandLine commandLineOf(Object owner) {
    CommandLine command = new CommandLine(owner).setStopAtPositional(true).setExpandAtFiles(false);
    for (Setting<?> setting : SETTINGS) {
      OptionSpec.Builder flag =
          OptionSpec.builder(FlagSettingsReader.nameOf(setting))
              .type(List.class)
              .auxiliaryTypes(String.class)
              .paramLabel(label(setting))
              .description(defaultOf(setting));
      command
          .getCommandSpec()
          .addOption(
              setting.type() == Setting.Type.FLAG
                  ? flag.arity("0..1").fallbackValue("true").build()
                  : flag.build());
    }

    command
        .getCommandSpec()
        .usageMessage()
        .customSynopsis("mcpvisor " + command.getCommandName() + " [OPTIONS] -- COMMAND...");
    return command;
  }

  /** Returns the server's definition for a client that works in {@code folder}. */
  public ServerDefinition toDefinition(Path folder, Map<String, String> environment)
      throws ConfigException {
    Settings settings = Bridge.defaults();
    for (Setting<?> setting : SETTINGS) {
      OptionSpec flag = requireNonNull(spec).findOption(FlagSettingsReader.nameOf(setting));
      List<String> values = flag.getValue();
      settings = values == null ? settings : FlagSettingsReader.with(settings, setting, values);
    }

    Endpoint program =
        new Endpoint.Command(
            command.get(0),
            command.subList(1, command.size()),
            env,
            cwd == null ? folder : folder.resolve(cwd),
            sandbox.toSandbox(environment),
            secretsByVariable());
    return new ServerDefinition(requireNonNullElse(name, nameOf(command)), program, settings);
  }

  private Map<String, String> secretsByVariable() throws ConfigException {
    if (Stream.concat(command.stream(), env.values().stream())
        .anyMatch(word -> word.contains("${secret:"))) {
      throw new ConfigException(
          "${secret:NAME} is not filled in on a command line, which every program on the machine can read. Pass the secret in a variable, with --secret VARIABLE=NAME.");
    }
    Map<String, String> names = new HashMap<>();
    for (String flag : secrets) {
      String[] pair = flag.split("=", 2);
      if (pair[0].isEmpty() || !SecretSource.isName(pair[pair.length - 1])) {
        throw new ConfigException(
            "--secret takes VARIABLE or VARIABLE=NAME, where NAME is a name from mcpvisor secret list.");
      }
      names.put(pair[0], pair[pair.length - 1]);
    }
    return names;
  }

  public static String nameOf(List<String> command) {
    String program = baseName(command.get(0));
    String first =
        command.stream()
            .skip(1)
            .filter(word -> !word.matches("-y|--yes|-m|-u"))
            .findFirst()
            .orElse("-");
    String named =
        RUNNER.matcher(program).matches()
                && first.matches("[\\w@./\\\\:][\\w@./\\\\: -]*")
                && !first.contains("://")
            ? first
            : "";
    return named.startsWith("@")
        ? named.replaceFirst("(?<=.)@.*", "")
        : named.isEmpty() ? program : baseName(named);
  }

  private static String baseName(String path) {
    return path.replaceFirst("(?s)^.*[/\\\\]", "")
        .replaceFirst("(?is)(?<=.)(@.*|\\.(exe|cmd|bat|[cm]?js|py))$", "");
  }

  private static String label(Setting<?> setting) {
    return switch (setting.type()) {
      case DURATION, DELAY -> "DURATION";
      case SIZE, MEMORY -> "SIZE";
      case COUNT, COUNT_OR_UNLIMITED -> "COUNT";
      case FLAG -> "BOOLEAN";
      case PATTERNS -> "REGEX";
      case NAMES, REPLAY -> "A,B";
      case TEXTS -> "TOOL=TEXT";
      case REVISION -> "DATE";
      case TEXT, SCOPE, PATH, PATHS -> "TEXT";
    };
  }

  private static String defaultOf(Setting<?> setting) {
    boolean isPlain =
        setting.fallback() instanceof Duration
            || setting.fallback() instanceof Integer
            || setting.fallback() instanceof Boolean;
    return "The setting "
        + setting.name()
        + (isPlain && !Bridge.defaults().has(setting)
            ? ". Default: " + Settings.DEFAULTS.amount(setting) + "."
            : ".");
  }
}
