package io.mcpvisor.internal.config.setup;

import io.mcpvisor.internal.config.dialect.ConfigLocator;
import io.mcpvisor.internal.config.dialect.Dialect;
import io.mcpvisor.internal.config.dialect.KnownClient;
import io.mcpvisor.internal.config.file.ConfigException;
import io.mcpvisor.internal.config.file.ConfigNode;
import io.mcpvisor.internal.config.read.ConfigReader;
import java.nio.file.Path;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** One file that is being imported, and what is known about its client. */
final class ImportSource {
  private final ConfigReader reader;
  private final ConfigNode root;
  private final Dialect dialect;
  private final Map<String, ConfigNode> entries;
  private final Map<String, String> environment;
  private @Nullable ClientRules rules;

  ImportSource(ConfigReader reader, Map<String, String> environment) throws ConfigException {
    this.reader = reader;
    this.environment = environment;
    this.root = reader.root();
    this.dialect = reader.dialectOf(root);
    this.entries = reader.entries(dialect, root, true);
  }

  ConfigReader reader() {
    return reader;
  }

  Dialect dialect() {
    return dialect;
  }

  Map<String, ConfigNode> entries() {
    return entries;
  }

  boolean isOneMcp() {
    return dialect.name().equals(Dialect.ONE_MCP);
  }

  /**
   * Whether the servers belong to one client. Those of 1MCP and of a plugin are for every client.
   */
  boolean isOfAClient() {
    return !isOneMcp() && !Dialect.isBareMap(root);
  }

  /**
   * Whether the client already has the gateway's entry, with no filter that hides imported servers.
   */
  boolean getsEveryServer() {
    ConfigNode ours = entries.get(ClientSetup.NAME);
    return ours != null
        && !ours.toJson().toString().matches("(?s).*(" + ImportPlan.TAG + "|(tags|preset)=).*");
  }

  Optional<String> ruleNaming(String server) {
    KnownClient client = dialect.client().orElse(null);
    if (rules == null && client != null) {
      rules = new ClientRules(client, reader.file(), environment);
    }
    return rules == null ? Optional.empty() : rules.naming(server);
  }

  /** Returns the project that an entry is limited to, or null if it applies to all projects. */
  @Nullable Path projectOf(ConfigNode entry) {
    if (entry.path().startsWith("projects.")) {
      return Path.of("").toAbsolutePath();
    }
    Path file = reader.file().toAbsolutePath().normalize();
    if (Dialect.isBareMap(root) || ConfigLocator.clients(environment).containsKey(file)) {
      return null;
    }
    return Stream.iterate(file.getParent(), Objects::nonNull, Path::getParent)
        .limit(3)
        .filter(folder -> ConfigLocator.project(folder).containsKey(file))
        .reduce((inner, outer) -> outer)
        .orElse(null);
  }

  Map<String, String> environment() {
    return environment;
  }
}
