package io.mcpvisor;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import io.mcpvisor.internal.call.Status;
import io.mcpvisor.internal.json.Json;
import io.mcpvisor.internal.protocol.ListKind;
import io.mcpvisor.internal.protocol.Task;
import io.mcpvisor.internal.routing.ToolNamer;
import io.mcpvisor.internal.settings.Setting;
import io.mcpvisor.internal.supervision.Supervisor;
import io.mcpvisor.internal.transport.FailureCause;
import java.time.Duration;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** Gives one named server's lists. Thread-safe. */
final class ServerLists {
  /** How long a list waits for a change that its server has announced. */
  private static final Duration SETTLE_WAIT = Duration.ofSeconds(1);

  private final ServerHandle handle;

  /** The one wait for the server's first list, which all requests for the session's tools share. */
  @GuardedBy("this")
  private @Nullable CompletableFuture<Void> firstWait;

  ServerLists(ServerHandle handle) {
    this.handle = handle;
  }

  /** Returns the last known list, even if the server is down. If there is none, this starts it. */
  CompletableFuture<Collection<Json>> list(ListKind kind) {
    Supervisor server = handle.server();
    if (server.status().state() == ServerState.DISABLED) {
      return CompletableFuture.failedFuture(
          handle.notSent(handle.lastStatus(), FailureCause.of("it is disabled in its settings")));
    }
    handle.retryWithNewHeaders(Duration.ZERO);
    CompletableFuture<?> current =
        server.catalog().knows(kind) ? settled(kind) : within(Setting.WAIT_TIMEOUT, kind);
    return current.thenApply(
        done -> {
          FailureCause problem = server.listProblem(kind);
          if (!server.catalog().knows(kind)
              || (problem != null && server.catalog().entries(kind).isEmpty())) {
            Status status = handle.lastStatus();
            throw handle.notSent(
                status,
                problem != null
                    ? problem
                    : status.lastFailure() != null
                        ? status.lastFailure().cause()
                        : FailureCause.of("it has not listed its " + kind.field() + " yet"));
          }
          return server.catalog().entries(kind).values();
        });
  }

  /**
   * Returns the tools that are known, and never fails. A server that has never listed any delays
   * this only once.
   */
  CompletableFuture<Collection<Json>> knownTools() {
    Supervisor server = handle.server();
    return (server.catalog().knows(ListKind.TOOLS) ? settled(ListKind.TOOLS) : awaitFirstTools())
        .thenApply(done -> server.catalog().entries(ListKind.TOOLS).values());
  }

  private synchronized CompletableFuture<Void> awaitFirstTools() {
    boolean retries =
        handle.retryWithNewHeaders(
            handle.server().definition().settings().get(Setting.START_COOLDOWN));
    if (firstWait == null || retries) {
      firstWait = within(Setting.LIST_TIMEOUT, ListKind.TOOLS);
    }
    return firstWait;
  }

  private CompletableFuture<Void> settled(ListKind kind) {
    return handle.runtime.within(SETTLE_WAIT, handle.server().settle(kind));
  }

  private CompletableFuture<Void> within(Setting<Duration> limit, ListKind kind) {
    Supervisor server = handle.server();
    return handle.runtime.within(
        server.definition().settings().get(limit),
        handle
            .awaitStart(server.wake())
            .thenCompose(
                status ->
                    status.state() == ServerState.DISABLED
                        ? CompletableFuture.completedFuture(null)
                        : server.whenKnown(kind)));
  }

  /** Names a server's tools so that no other server of the session has those names. */
  static List<ToolDefinition> define(
      String server, List<String> allServers, Collection<Json> tools) {
    ToolNamer names = new ToolNamer(server, allServers);
    Map<String, ToolDefinition> byFunction = new LinkedHashMap<>();
    for (Json tool : tools) {
      if (!Task.isRequiredBy(tool)) { // This API has no tasks, so every call would fail.
        String function = names.exposed(tool.get("name").text(), byFunction::containsKey);
        byFunction.put(function, new ToolDefinition(server, function, tool));
      }
    }
    return List.copyOf(byFunction.values());
  }
}
