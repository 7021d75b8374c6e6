package io.mcpvisor.config;

import io.mcpvisor.ServerSpec;
import io.mcpvisor.internal.config.file.ConfigException;
import io.mcpvisor.internal.config.read.Config;
import io.mcpvisor.internal.config.read.ConfigReader;
import io.mcpvisor.internal.config.read.LastGoodEntries;
import io.mcpvisor.internal.rule.Action;
import io.mcpvisor.internal.rule.Rules;
import io.mcpvisor.internal.settings.Endpoint;
import io.mcpvisor.internal.settings.Mistake;
import io.mcpvisor.internal.settings.ReplayPolicy;
import io.mcpvisor.internal.settings.SecretMasker;
import io.mcpvisor.internal.settings.ServerDefinition;
import io.mcpvisor.internal.settings.Setting;
import java.io.IOException;
import java.lang.System.Logger;
import java.nio.file.Path;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.TreeSet;

/**
 * Reads a user's {@code mcp.json}, or the file of any client that the gateway reads, in JSON, TOML
 * or YAML.
 *
 * <pre>{@code
 * try (McpPool pool = McpPool.create()) {
 *   pool.connectAll(McpConfig.read(Path.of("mcp.json")));
 * }
 * }</pre>
 */
public final class McpConfig {
  private static final Logger LOGGER = System.getLogger("io.mcpvisor");

  private McpConfig() {}

  /**
   * Reads a file, with this JVM's environment variables and those of a {@code .env} beside it.
   * Warnings go to the logger {@code io.mcpvisor}.
   *
   * <p>An entry that is wrong becomes an {@linkplain ServerSpec#invalid invalid} spec. So does one
   * with a rule, a pin, a sandbox or a secret, since only the gateway can honour those.
   *
   * @param file the config
   * @return each server by its name, in the file's order
   * @throws IllegalArgumentException if the file as a whole cannot be read
   */
  public static Map<String, ServerSpec> read(Path file) {
    Config config;
    try {
      config =
          ConfigReader.read(
              file,
              System.getenv(),
              name -> {
                throw new IOException(
                    "only the gateway has a store of secrets. Use a variable in its place");
              });
    } catch (ConfigException e) {
      throw new IllegalArgumentException(e.getMessage());
    }
    config.warnings().forEach(warning -> LOGGER.log(Logger.Level.WARNING, warning));
    Map<String, ServerSpec> specs = new LinkedHashMap<>();
    for (ServerDefinition server : new LastGoodEntries().follow(config)) {
      ServerSpec spec;
      try {
        spec = specOf(server, config.rules());
      } catch (IllegalArgumentException e) {
        spec =
            ServerSpec.invalid(String.valueOf(e.getMessage()))
                .withSetting("disabled", server.settings().get(Setting.DISABLED));
      }
      specs.put(server.name(), spec);
    }
    return Collections.unmodifiableMap(specs);
  }

  private static ServerSpec specOf(ServerDefinition server, Rules rules) {
    Mistake mistake = server.settings().mistake();
    if (mistake != null) {
      throw new IllegalArgumentException(mistake.message());
    } else if (rules
        .all()
        .anyMatch(rule -> rule.action() != Action.ALLOW && rule.covers(server.name()))) {
      throw new IllegalArgumentException(
          "A rule restricts this server, and only the gateway applies rules. Connect to the gateway in its place.");
    }
    ServerSpec spec = specOf(server.endpoint());
    SecretMasker masker = new SecretMasker(server, Map.of());
    for (String value : new TreeSet<>(server.variables().values())) {
      spec = masker.mask(value).equals(value) ? spec : spec.withSecret(value);
    }
    // A default that the entry names must win over the pool's default too.
    Map<String, Object> settings = new TreeMap<>(server.settings().atDefault());
    // The reader writes the first for every entry, and the library has no pins.
    settings.keySet().removeAll(List.of(Setting.DISABLED.name(), Setting.PIN.name()));
    settings.putAll(server.settings().written());
    for (Map.Entry<String, Object> setting : settings.entrySet()) {
      Object value = setting.getValue();
      spec =
          spec.withSetting(
              setting.getKey(),
              value instanceof ReplayPolicy replay
                  ? (replay.enabled() ? replay.tools() : false)
                  : value instanceof Optional<?> text ? text.orElseThrow() : value);
    }
    return spec;
  }

  private static ServerSpec specOf(Endpoint endpoint) {
    if (endpoint instanceof Endpoint.Command command && command.sandbox() == null) {
      ServerSpec spec = ServerSpec.stdio(command.program(), command.args().toArray(String[]::new));
      for (Map.Entry<String, String> variable : command.env().entrySet()) {
        spec = spec.withEnv(variable.getKey(), variable.getValue());
      }
      return command.cwd() == null ? spec : spec.withCwd(command.cwd());
    } else if (endpoint instanceof Endpoint.Remote remote) {
      String url = remote.url().toString();
      ServerSpec spec = remote.sseFirst() ? ServerSpec.sse(url) : ServerSpec.http(url);
      for (Map.Entry<String, String> header : remote.headers().entrySet()) {
        spec = spec.withHeader(header.getKey(), header.getValue());
      }
      return remote.caFile() == null ? spec : spec.withCaFile(remote.caFile());
    }
    throw new IllegalArgumentException(
        endpoint instanceof Endpoint.Invalid invalid
            ? invalid.problem()
            : "It asks for a sandbox, which only the gateway has. Connect to the gateway in its place.");
  }
}
