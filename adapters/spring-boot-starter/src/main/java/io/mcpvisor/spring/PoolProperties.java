package io.mcpvisor.spring;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.mcpvisor.ServerSpec;
import io.mcpvisor.SessionOptions;
import io.mcpvisor.config.McpConfig;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Collections;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.Supplier;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.context.properties.bind.Bindable;
import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.core.io.Resource;
import org.springframework.core.io.ResourceLoader;

/** Reads Spring AI's properties for connections, and those of mcpvisor. */
final class PoolProperties {
  // Spring binds no record whose constructor is private.
  record Program(
      @Nullable String command, @Nullable List<String> args, @Nullable Map<String, String> env) {}

  record Address(@Nullable String url, @Nullable String endpoint, @Nullable String sseEndpoint) {}

  private static final String CLIENT = "spring.ai.mcp.client.";
  private static final String SERVER = "spring.ai.mcp.server.";
  private static final Duration SPRING_AI_TIMEOUT = Duration.ofSeconds(20);

  private final Binder binder;
  private final ResourceLoader resources;
  private final Map<String, Object> defaults;
  private final Map<String, Map<String, Object>> settings = new HashMap<>();

  PoolProperties(Binder binder, ResourceLoader resources) {
    this.binder = binder;
    this.resources = resources;
    this.defaults = asSettings(bind("mcpvisor.defaults", Object.class));
    bind("mcpvisor.servers", Object.class)
        .forEach(
            (server, own) ->
                settings.put(server, asSettings(own instanceof Map<?, ?> map ? map : Map.of())));
  }

  /**
   * Spring AI's default timeout stands in only for an application that has nothing of mcpvisor's
   * own, in which another may be set.
   */
  SessionOptions addTo(@Nullable SessionOptions given) {
    boolean hasOwn = given != null || binder.bind("mcpvisor.config", String.class).isBound();
    Duration timeout =
        binder
            .bind(CLIENT + "request-timeout", Duration.class)
            .orElse(hasOwn ? null : SPRING_AI_TIMEOUT);
    SessionOptions options = requireNonNullElse(given, SessionOptions.defaults());
    if (timeout != null) {
      // The application's start waits for the first lists, so a timeout for slow tools must not
      // hold it up.
      Duration forLists = Collections.min(List.of(timeout, SPRING_AI_TIMEOUT));
      options =
          options
              .withServerDefault("callTimeout", timeout)
              .withServerDefault("waitTimeout", timeout)
              .withServerDefault("listTimeout", forLists);
    }
    if (isLazy()) {
      options = options.withServerDefault("lazy", true);
    }

    for (Map.Entry<String, Object> setting : defaults.entrySet()) {
      options = options.withServerDefault(setting.getKey(), setting.getValue());
    }
    Integer limit = binder.bind("mcpvisor.max-processes", Integer.class).orElse(null);
    return limit == null ? options : options.withMaxProcesses(limit);
  }

  /**
   * A connection that is wrong fails alone. A setting that is wrong fails the application's start,
   * since it may be a restriction.
   */
  Map<String, ServerSpec> servers() {
    Map<String, ServerSpec> servers = new LinkedHashMap<>();
    Stream.of("mcpvisor.config", CLIENT + "stdio.servers-configuration")
        .forEach(
            key -> binder.bind(key, String.class).ifBound(place -> servers.putAll(read(place))));
    bind(CLIENT + "stdio.connections", Program.class)
        .forEach((name, program) -> add(servers, name, () -> specOf(program)));
    bind(CLIENT + "streamable-http.connections", Address.class)
        .forEach(
            (name, address) ->
                add(
                    servers,
                    freeName(servers, name, "-http"),
                    () ->
                        ServerSpec.http(
                            urlOf(address.url, requireNonNullElse(address.endpoint, "/mcp")))));
    bind(CLIENT + "sse.connections", Address.class)
        .forEach(
            (name, address) ->
                add(
                    servers,
                    freeName(servers, name, "-sse"),
                    () ->
                        ServerSpec.sse(
                            urlOf(address.url, requireNonNullElse(address.sseEndpoint, "/sse")))));
    settings.forEach(
        (name, own) -> {
          if (!servers.containsKey(name)) {
            throw new IllegalArgumentException(
                "mcpvisor.servers."
                    + name
                    + " names no connection. The names are: "
                    + String.join(", ", servers.keySet())
                    + ".");
          }
          own.forEach(
              (setting, value) ->
                  servers.computeIfPresent(
                      name, (unused, spec) -> spec.withSetting(setting, value)));
        });
    return servers;
  }

  boolean isLazy() {
    return flag("mcpvisor.defaults.lazy", !flag(CLIENT + "initialized", true));
  }

  /** Spring AI's MCP server offers every callback bean, except those of Spring AI's own client. */
  boolean wouldExposeToolsUnasked() {
    return flag(SERVER + "enabled", true)
        && flag(SERVER + "tool-callback-converter", true)
        && !flag(SERVER + "expose-mcp-client-tools", false);
  }

  private boolean flag(String key, boolean fallback) {
    return binder.bind(key, Boolean.class).orElseGet(() -> fallback);
  }

  /** In Spring AI, each transport has names of its own. */
  private String freeName(Map<String, ServerSpec> servers, String name, String suffix) {
    if (servers.containsKey(name) && settings.containsKey(name)) {
      throw new IllegalArgumentException(
          "mcpvisor.servers."
              + name
              + " could mean either of two connections. Give one of them another name.");
    }
    return servers.containsKey(name) ? freeName(servers, name + suffix, suffix) : name;
  }

  private static void add(Map<String, ServerSpec> servers, String name, Supplier<ServerSpec> spec) {
    try {
      servers.put(name, spec.get());
    } catch (IllegalArgumentException e) {
      servers.put(name, ServerSpec.invalid(String.valueOf(e.getMessage())));
    }
  }

  private static ServerSpec specOf(Program program) {
    ServerSpec spec =
        ServerSpec.stdio(
            requireNonNullElse(program.command, ""),
            requireNonNullElse(program.args, List.<String>of()).toArray(String[]::new));
    for (Map.Entry<String, String> variable :
        requireNonNullElse(program.env, Map.<String, String>of()).entrySet()) {
      spec = spec.withEnv(variable.getKey(), variable.getValue());
    }
    return spec;
  }

  /** The endpoint is resolved against the URL as a link is, which is what Spring AI does. */
  private static String urlOf(@Nullable String url, String endpoint) {
    String base = requireNonNullElse(url, "");
    ServerSpec unused =
        ServerSpec.http(base); // Its error does not quote the URL, which may hold a secret.
    return URI.create(base.matches("\\w+://[^/]*") ? base + "/" : base)
        .resolve(endpoint)
        .toString();
  }

  private Map<String, ServerSpec> read(String place) {
    try {
      Resource resource =
          resources.getResource(
              !place.contains(":") && Files.exists(Path.of(place)) ? "file:" + place : place);
      if (resource.isFile()) {
        return McpConfig.read(resource.getFile().toPath());
      }
      // A file in a jar has no path. Its copy gets a folder of its own, so that no stranger's .env
      // lies beside it.
      Path copy =
          Files.createTempDirectory("mcpvisor")
              .resolve(requireNonNullElse(resource.getFilename(), "mcp.json"));
      try {
        return McpConfig.read(Files.write(copy, resource.getContentAsByteArray()));
      } finally {
        Files.deleteIfExists(copy);
        Files.delete(requireNonNull(copy.getParent()));
      }
    } catch (IOException e) {
      throw new UncheckedIOException(
          "Cannot read the MCP servers in " + place + ". Check that path.", e);
    }
  }

  private <T> Map<String, T> bind(String key, Class<T> type) {
    return binder.bind(key, Bindable.mapOf(String.class, type)).orElseGet(Map::of);
  }

  /**
   * Turns call-timeout into callTimeout, and the numbered map that Spring makes of a list into a
   * list.
   */
  private static Map<String, Object> asSettings(Map<?, ?> written) {
    Map<String, Object> settings = new LinkedHashMap<>();
    written.forEach(
        (key, value) ->
            settings.put(
                Pattern.compile("-(.)")
                    .matcher(key.toString())
                    .replaceAll(letter -> letter.group(1).toUpperCase(Locale.ROOT)),
                value instanceof Map<?, ?> items && items.containsKey("0")
                    ? List.copyOf(items.values())
                    : value));
    return settings;
  }
}
