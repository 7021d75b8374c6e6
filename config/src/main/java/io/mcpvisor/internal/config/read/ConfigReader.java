package io.mcpvisor.internal.config.read;

import static java.util.Objects.requireNonNullElse;
import static java.util.function.Predicate.not;

import io.mcpvisor.internal.config.dialect.ClientVariables;
import io.mcpvisor.internal.config.dialect.Dialect;
import io.mcpvisor.internal.config.dialect.DotEnv;
import io.mcpvisor.internal.config.dialect.KnownClient;
import io.mcpvisor.internal.config.dialect.OffSwitches;
import io.mcpvisor.internal.config.dialect.SecretSource;
import io.mcpvisor.internal.config.dialect.UnknownKeys;
import io.mcpvisor.internal.config.dialect.VariableExpander;
import io.mcpvisor.internal.config.file.ConfigException;
import io.mcpvisor.internal.config.file.ConfigNode;
import io.mcpvisor.internal.config.file.ConfigParser;
import io.mcpvisor.internal.config.file.NeighbourFiles;
import io.mcpvisor.internal.config.file.TextFile;
import io.mcpvisor.internal.config.filter.Presets;
import io.mcpvisor.internal.config.filter.TagFilter;
import io.mcpvisor.internal.os.Platform;
import io.mcpvisor.internal.rule.Rule;
import io.mcpvisor.internal.rule.Rules;
import io.mcpvisor.internal.settings.Endpoint;
import io.mcpvisor.internal.settings.ServerDefinition;
import io.mcpvisor.internal.settings.Setting;
import io.mcpvisor.internal.settings.Settings;
import io.mcpvisor.internal.text.DidYouMean;
import io.mcpvisor.internal.text.Text;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Reads a config file of any dialect, and the files beside it. */
public final class ConfigReader {
  private static final String DEFAULTS = "serverDefaults";
  private static final String GATEWAY = "mcpvisor";
  private static final List<String> LISTS_OF_SERVERS =
      List.of(
          "mcpServers",
          "mcpTemplates",
          "mcp_servers",
          "context_servers",
          "servers",
          "mcp",
          "mcp.servers",
          "projects");

  private final Path file;
  private final Path folder;
  private final Map<String, String> variables = Platform.variables(Map.of());
  private final Map<String, String> onlyInEnvironment;
  private final Set<Path> sources = new LinkedHashSet<>();
  private final Set<String> warnings = new LinkedHashSet<>();
  private final @Nullable KnownClient owner;
  private final SecretSource secrets;

  public ConfigReader(Path file, Map<String, String> environment) throws ConfigException {
    this(file, environment, null);
  }

  /**
   * {@code owner} is the client that the file belongs to; if null, it is inferred from the file.
   */
  public ConfigReader(Path file, Map<String, String> environment, @Nullable KnownClient owner)
      throws ConfigException {
    this(file, environment, owner, SecretSource.NONE);
  }

  public ConfigReader(
      Path file, Map<String, String> environment, @Nullable KnownClient owner, SecretSource secrets)
      throws ConfigException {
    this.secrets = secrets;
    this.owner = owner;
    this.file = file;
    this.folder = requireNonNullElse(file.toAbsolutePath().normalize().getParent(), file);
    Path dotEnv = DotEnv.beside(file);
    sources.addAll(List.of(file, dotEnv));
    if (Files.isRegularFile(dotEnv)) {
      variables.putAll(DotEnv.read(dotEnv, warnings::add));
    }
    onlyInEnvironment = Platform.variables(environment);
    onlyInEnvironment.keySet().removeIf(variables::containsKey);
    variables.putAll(environment);
  }

  /**
   * Reads a file, with variables from {@code environment} and then from a {@code .env} beside it.
   *
   * @throws ConfigException if the file as a whole cannot be used
   */
  public static Config read(Path file, Map<String, String> environment) throws ConfigException {
    return read(file, environment, SecretSource.NONE);
  }

  public static Config read(Path file, Map<String, String> environment, SecretSource secrets)
      throws ConfigException {
    Config config = new ConfigReader(file, environment, null, secrets).config(Map.of());
    String problem = config.problem();
    if (problem != null) {
      throw new ConfigException(problem);
    }
    return config;
  }

  /** Returns the server that an entry would define if it were in this file. */
  public static ServerDefinition defineFor(
      Path file, Map<String, String> environment, String name, ConfigNode entry) {
    try {
      return new ConfigReader(file, environment).define(name, entry);
    } catch (ConfigException e) {
      return new ServerDefinition(name, new Endpoint.Invalid(e.getMessage()), Settings.DEFAULTS);
    }
  }

  public Path file() {
    return file;
  }

  public Path folder() {
    return folder;
  }

  public ConfigNode root() throws ConfigException {
    return parse(file);
  }

  public Set<String> warnings() {
    return warnings;
  }

  /** Whether the file has a list of servers, which a client's settings file need not have. */
  public boolean hasServers() throws ConfigException {
    ConfigNode root = parse(file);
    return root.items() != null
        || Dialect.isBareMap(root)
        || LISTS_OF_SERVERS.stream()
            .anyMatch(
                key ->
                    root.get(key) != null
                        && (!key.equals("projects") || root.get("mcpServers") != null));
  }

  /**
   * Returns the entries for use in any project. What one project disables is disabled in all of
   * them.
   */
  public Map<String, ConfigNode> entries() throws ConfigException {
    ConfigNode root = parse(file);
    return entries(dialectOf(root), root, true);
  }

  public Dialect dialectOf(ConfigNode root) throws ConfigException {
    Dialect dialect = Dialect.of(file, root, warnings::add);
    return owner == null ? dialect : dialect.ownedBy(owner);
  }

  /** Returns each entry in mcpvisor's keys, with the client's other settings applied to it. */
  public Map<String, ConfigNode> entries(Dialect dialect, ConfigNode root, boolean forAnyProject)
      throws ConfigException {
    NeighbourFiles neighbours = new NeighbourFiles(folder, sources::add, warnings::add);
    OffSwitches switches = new OffSwitches(dialect, root, neighbours, forAnyProject);
    ClientVariables clientVariables =
        new ClientVariables(
            dialect, root, neighbours, newVariables().projectOfTheFile().orElse(null));
    Map<String, ConfigNode> entries = new LinkedHashMap<>();
    dialect
        .entries(root, warnings::add)
        .forEach(
            (name, entry) -> {
              if (switches.excludes(name)) {
                warnings.add(
                    entry.says(
                        "is left out, as \"mcp.allowed\" or \"mcp.excluded\" asks. Change that list to use it."));
              } else {
                entries.put(name, switches.applyTo(name, clientVariables.resolve(entry)));
              }
            });
    return entries;
  }

  public ServerDefinition define(String name, ConfigNode entry) {
    return new EntryReader(newVariables(), warnings::add).read(name, entry);
  }

  /** Whether the entry uses a variable that has no value here, and no default. */
  public boolean hasUnsetVariable(ConfigNode entry) {
    VariableExpander expander = newVariables();
    new EntryReader(expander, warning -> {}).read("entry", entry);
    return expander.foundUnset();
  }

  /** Throws if the key {@code mcpServers} is mistyped, although the file has other servers. */
  void refuseMistypedList() throws ConfigException {
    ConfigNode root = parse(file);
    List<String> others =
        root.membersOrNone().keySet().stream().filter(not(LISTS_OF_SERVERS::contains)).toList();
    Optional<String> mistyped = DidYouMean.nearest("mcpServers", others);
    if (root.get("mcpServers") == null && mistyped.isPresent()) {
      throw root.wrong("has no \"mcpServers\" object. Rename " + Text.quoted(mistyped.get()) + ".");
    }
  }

  /** Reads the file. {@code lastPresets} stand in for presets that cannot be read. */
  Config config(Map<String, TagFilter> lastPresets) throws ConfigException {
    ConfigNode root = parse(file);
    Dialect dialect = dialectOf(root);
    boolean isOneMcp = dialect.name().equals(Dialect.ONE_MCP);
    if (root.get("mcpServers") != null) {
      UnknownKeys.report(
          root, List.of("mcpServers", "mcpTemplates", "sandbox", DEFAULTS, GATEWAY), warnings::add);
    }
    List<ServerDefinition> servers = new ArrayList<>();
    Map<String, ConfigNode> entries = entries(dialect, root, false);
    entries.forEach((name, entry) -> servers.add(define(name, entry)));
    if (servers.isEmpty()) {
      warnings.add(
          root.says(
              "has no servers, so there is nothing to serve. Add one with mcpvisor mcp add, or run mcpvisor import."));
    }
    Settings gateway = Settings.DEFAULTS.with(Setting.ONE_MCP_NAMES, isOneMcp);
    VariableExpander ofTheGateway = newVariables();
    ConfigNode section = root.get(GATEWAY);
    AlertConfig alerting = AlertConfig.DEFAULT;
    Rules rules = RuleReader.read(root, warnings::add);
    String problem =
        rules.all().map(Rule::problem).filter(Objects::nonNull).findFirst().orElse(null);
    if (section != null) {
      try {
        gateway = gatewaySettings(section, ofTheGateway, gateway);
        ConfigNode alerts = section.get("alerts");
        alerting =
            alerts == null ? alerting : AlertConfig.read(alerts, ofTheGateway, warnings::add);
      } catch (ConfigException e) {
        problem = e.getMessage();
      }
    }
    Set<String> used = new TreeSet<>(ofTheGateway.used().keySet());
    servers.forEach(server -> used.addAll(server.variables().keySet()));
    used.removeIf(name -> !onlyInEnvironment.containsKey(name));
    Presets presets = new Presets(file);
    sources.add(presets.file());
    Map<String, TagFilter> filters = new LinkedHashMap<>();
    Map<String, String> listen = Map.of();
    try {
      listen = isOneMcp ? listen() : listen;
      presets.read(warnings::add).forEach((name, preset) -> filters.put(name, preset.filter()));
    } catch (ConfigException e) {
      problem = e.getMessage();
      filters.putAll(lastPresets);
    }
    return new Config(
        file,
        dialect.name(),
        List.copyOf(servers),
        gateway,
        alerting,
        rules,
        filters,
        listen,
        List.copyOf(sources),
        used,
        List.copyOf(warnings),
        review(dialect, root, entries),
        problem);
  }

  private Settings gatewaySettings(ConfigNode section, VariableExpander expander, Settings base)
      throws ConfigException {
    section.object("{\"maxMessageSize\": \"64MiB\"}");
    UnknownKeys.reportAll(
        section,
        Stream.concat(
                Setting.OF_THE_GATEWAY.stream().map(Setting::name), Stream.of("alerts", "rules"))
            .toList(),
        warnings::add);
    return new SettingsReader(expander, warnings::add).read(section, Setting.OF_THE_GATEWAY, base);
  }

  /** Reviews each entry. If the key of the defaults is mistyped, they count as they were meant. */
  private Map<String, EntryReview> review(
      Dialect dialect, ConfigNode root, Map<String, ConfigNode> entries) throws ConfigException {
    String key = DidYouMean.nearest(DEFAULTS, root.membersOrNone().keySet()).orElse(DEFAULTS);
    ConfigNode mistyped = key.equals(DEFAULTS) ? null : root.get(key);
    Map<String, ConfigNode> meant =
        mistyped == null || mistyped.members() == null
            ? entries
            : entries(dialect, root.with(DEFAULTS, mistyped), false);
    Map<String, EntryReview> reviews = new LinkedHashMap<>();
    meant.forEach(
        (name, entry) -> reviews.put(name, new EntryReviewer(newVariables()).review(name, entry)));
    if (mistyped != null) {
      String warning = mistyped.says("is not a setting." + DidYouMean.hint(key, List.of(DEFAULTS)));
      reviews.replaceAll((name, review) -> review.withTypo(key, warning));
    }
    root.membersOrNone()
        .forEach(
            (other, value) -> {
              boolean restricts =
                  EntryReview.RESTRICTIONS.stream()
                      .anyMatch(each -> value.get(each.name()) != null);
              if (restricts && !other.equals(key)) {
                String warning =
                    value.says("is not a setting. Defaults belong in \"" + DEFAULTS + "\".");
                reviews.replaceAll((name, review) -> review.withUnknownKey(other, warning));
              }
            });
    return reviews;
  }

  /** Returns the host and port from 1MCP's {@code config.toml} beside the file. */
  public Map<String, String> listen() throws ConfigException {
    Path toml = folder.resolve("config.toml");
    Map<String, String> listen = new HashMap<>();
    if (Files.isRegularFile(toml)) {
      ConfigNode settings = parse(toml);
      ConfigNode port = settings.get("port");
      if (port != null && !settings.textOf("port").matches("\\d{1,5}")) {
        throw port.wrong("must be a number, such as 3050.");
      }
      Stream.of("host", "port")
          .filter(key -> settings.get(key) != null)
          .forEach(key -> listen.put(key, settings.textOf(key)));
    }
    return listen;
  }

  private ConfigNode parse(Path path) throws ConfigException {
    return ConfigParser.parse(path, TextFile.read(path, warnings::add).text(), warnings::add);
  }

  private VariableExpander newVariables() {
    return new VariableExpander(variables, folder, sources::add, secrets);
  }
}
