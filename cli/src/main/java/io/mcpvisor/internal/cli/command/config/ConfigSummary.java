package io.mcpvisor.internal.cli.command.config;

import io.mcpvisor.Scope;
import io.mcpvisor.internal.json.Json;
import io.mcpvisor.internal.settings.Endpoint;
import io.mcpvisor.internal.settings.OAuthClient;
import io.mcpvisor.internal.settings.ReplayPolicy;
import io.mcpvisor.internal.settings.SecretMasker;
import io.mcpvisor.internal.settings.ServerDefinition;
import io.mcpvisor.internal.settings.Setting;
import java.time.Duration;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/** Describes a server for users: what it runs, and each setting that its entry sets. */
final class ConfigSummary {
  private ConfigSummary() {}

  static Json of(ServerDefinition server, Map<String, String> environment) {
    SecretMasker secrets = new SecretMasker(server, environment);
    Json json =
        Json.object("name", server.name())
            .with("disabled", server.settings().get(Setting.DISABLED));
    if (server.endpoint() instanceof Endpoint.Command command) {
      json =
          json.with("type", "stdio")
              .with("command", secrets.mask(command.program()))
              .with("args", command.args().stream().map(secrets::mask).toList())
              .with("env", masked(command.env(), secrets))
              .with("cwd", command.cwd() == null ? null : secrets.mask(command.cwd().toString()))
              .with("sandbox", command.sandbox() == null ? null : command.sandbox().toJson());
    } else if (server.endpoint() instanceof Endpoint.Remote remote) {
      json =
          json.with("type", remote.sseFirst() ? "sse" : "http")
              .with("url", secrets.mask(remote.url().toString()))
              .with("headers", masked(remote.headers(), secrets))
              .with(
                  "caFile",
                  remote.caFile() == null ? null : secrets.mask(remote.caFile().toString()))
              .with("oauth", written(remote.oauth()));
    } else if (server.endpoint() instanceof Endpoint.Invalid invalid) {
      json = json.with("problem", invalid.problem());
    }
    for (Setting<?> setting : Setting.OF_A_SERVER) {
      if (server.settings().has(setting)) {
        json = json.with(setting.name(), written(server.settings().get(setting)));
      }
    }
    return json;
  }

  private static @Nullable Map<String, String> masked(
      Map<String, String> values, SecretMasker secrets) {
    Map<String, String> masked = new TreeMap<>(values);
    masked.replaceAll(secrets::mask);
    return masked.isEmpty() ? null : masked;
  }

  private static @Nullable Map<String, String> written(OAuthClient client) {
    Map<String, String> parts =
        new TreeMap<>(
            Map.of(
                "clientId",
                client.id(),
                "clientSecret",
                client.secret().isEmpty() ? "" : "***",
                "clientMetadataUrl",
                client.metadataUrl(),
                "scopes",
                String.join(" ", client.scopes()),
                "redirectUri",
                client.redirectUri(),
                "issuer",
                client.issuer(),
                "grant",
                client.actsAlone() ? "client_credentials" : ""));
    parts.values().removeIf(String::isEmpty);
    return parts.isEmpty() ? null : parts;
  }

  private static Object written(Object value) {
    if (value instanceof Duration time) {
      return time.toMillis() % 1000 == 0 ? time.toSeconds() + "s" : time.toMillis() + "ms";
    } else if (value instanceof ReplayPolicy replay) {
      return replay.enabled() ? new TreeSet<>(replay.tools()) : false;
    } else if (value instanceof Optional<?> text) {
      return text.orElseThrow();
    }
    return value instanceof Scope scope ? scope.name().toLowerCase(Locale.ROOT) : value;
  }
}
