package io.mcpvisor.internal.routing;

import static java.util.Objects.requireNonNull;

import io.mcpvisor.internal.call.Upstream;
import io.mcpvisor.internal.catalog.Catalog;
import io.mcpvisor.internal.client.HandshakeResult;
import io.mcpvisor.internal.json.Json;
import io.mcpvisor.internal.protocol.Apps;
import io.mcpvisor.internal.protocol.Task;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.Stream;

/** Computes the capabilities that the gateway declares for a group of servers. */
public final class CapabilityMerger {
  public static final Json ANNOUNCED = Json.object("listChanged", true);

  /** mcpvisor lists and cancels tasks itself, so it can offer all that 2025-11-25 defines. */
  private static final Json TASKS =
      Json.object("list", Json.EMPTY_OBJECT)
          .with("cancel", Json.EMPTY_OBJECT)
          .with("requests", Json.object("tools", Json.object("call", Json.EMPTY_OBJECT)));

  /** These capabilities are only containers, whose members each stand for themselves. */
  private static final List<String> CONTAINERS = List.of("extensions", "experimental");

  private CapabilityMerger() {}

  /**
   * Returns the servers' merged capabilities. A server that has had no handshake yet counts as
   * offering everything, because capabilities cannot be added later. Tasks are declared in the
   * forms of both eras. A server that is alone keeps all else that it declares.
   */
  public static Json of(List<Upstream> servers) {
    Predicate<Predicate<Catalog>> any =
        test ->
            servers.stream()
                .map(Upstream::catalog)
                .anyMatch(catalog -> catalog.handshakeResult() == null || test.test(catalog));
    Function<String, Json> plain =
        name -> any.test(catalog -> catalog.offers(name)) ? Json.EMPTY_OBJECT : Json.MISSING;
    // mcpvisor announces list changes itself, including those that a restart causes.
    Function<String, Json> listed =
        name -> plain.apply(name).isMissing() ? Json.MISSING : ANNOUNCED;
    boolean subscribable = any.test(catalog -> catalog.offers("resources", "subscribe"));
    Json merged =
        Json.object("tools", listed.apply("tools"))
            .with("prompts", listed.apply("prompts"))
            .with(
                "resources",
                subscribable ? ANNOUNCED.with("subscribe", true) : listed.apply("resources"))
            .with("completions", plain.apply("completions"))
            .with("logging", plain.apply("logging"));
    HandshakeResult alone = servers.size() == 1 ? servers.get(0).catalog().handshakeResult() : null;
    if (alone != null) {
      merged = overlay(alone.capabilities(), merged);
    } else if (servers.stream()
        .map(server -> server.catalog().handshakeResult())
        .anyMatch(own -> own != null && Apps.isExtensionIn(own.capabilities()))) {
      merged = merged.with("extensions", Json.object(Apps.EXTENSION, Apps.SETTINGS));
    }
    boolean hasTasks = any.test(catalog -> requireNonNull(catalog.handshakeResult()).offersTasks());
    return Task.withExtension(
        merged.update("tasks", own -> !hasTasks ? Json.MISSING : own.has("requests") ? own : TASKS),
        hasTasks);
  }

  /** Returns the names of a server's capabilities that a merged view does not declare. */
  public static Stream<String> missingIn(Json merged, Json own) {
    return own.fields().keySet().stream()
        .filter(name -> own.get(name).isPresent() && !name.equals("tasks"))
        .flatMap(
            name ->
                CONTAINERS.contains(name)
                    ? own.get(name).fields().keySet().stream()
                        .filter(member -> !merged.get(name).has(member))
                    : merged.has(name) ? Stream.empty() : Stream.of(name));
  }

  /** Puts our flags into a server's own capabilities. It leaves out what clients would refuse. */
  private static Json overlay(Json own, Json ours) {
    Json all = own;
    for (String name :
        List.of(
            "tools",
            "prompts",
            "resources",
            "completions",
            "logging",
            "tasks",
            "extensions",
            "experimental")) {
      Json capability = own.get(name).isObject() ? own.get(name) : ours.get(name);
      for (Map.Entry<String, Json> flag : ours.get(name).fields().entrySet()) {
        capability = capability.with(flag.getKey(), flag.getValue());
      }
      all =
          all.with(
              name,
              capability.update(
                  "subscribe", flag -> flag.kind() == Json.Kind.BOOLEAN ? flag : Json.MISSING));
    }
    return all;
  }
}
