package io.mcpvisor.internal.config.read;

import io.mcpvisor.internal.config.dialect.VariableExpander;
import io.mcpvisor.internal.config.filter.TagFilter;
import io.mcpvisor.internal.rule.Rules;
import io.mcpvisor.internal.settings.Endpoint;
import io.mcpvisor.internal.settings.ServerDefinition;
import io.mcpvisor.internal.settings.Settings;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A parsed config. A server whose entry is wrong is included, as invalid.
 *
 * @param dialect the tool whose format the file has
 * @param gateway the settings of the gateway itself
 * @param listen the {@code host} and {@code port} from 1MCP's {@code config.toml}
 * @param sources every file that the config depends on, including those that do not exist
 * @param variables the names of the variables that come from the environment, and not from a file
 * @param reviews what may be a mistake in each server's entry
 * @param problem why the gateway's own settings, its presets or a rule could not be read; only
 *     {@link ConfigRereader} tolerates that
 */
public record Config(
    Path file,
    String dialect,
    List<ServerDefinition> servers,
    Settings gateway,
    AlertConfig alerting,
    Rules rules,
    Map<String, TagFilter> presets,
    Map<String, String> listen,
    List<Path> sources,
    Set<String> variables,
    List<String> warnings,
    Map<String, EntryReview> reviews,
    @Nullable String problem) {

  public Config withGateway(Settings other) {
    return new Config(
        file, dialect, servers, other, alerting, rules, presets, listen, sources, variables,
        warnings, reviews, problem);
  }

  public Config withServers(List<ServerDefinition> others) {
    return new Config(
        file, dialect, others, gateway, alerting, rules, presets, listen, sources, variables,
        warnings, reviews, problem);
  }

  /**
   * Returns whether a server or the webhook lacks a secret that may become readable with no change
   * to a file, as when a keychain is unlocked.
   */
  public boolean awaitsSecrets() {
    Stream<String> problems =
        servers.stream()
            .map(
                server ->
                    server.endpoint() instanceof Endpoint.Invalid invalid ? invalid.problem() : "");
    return Stream.concat(problems, warnings.stream())
        .anyMatch(text -> VariableExpander.isAboutSecret(text) && text.contains("cannot be read"));
  }
}
