package io.mcpvisor.internal.search;

import io.mcpvisor.internal.call.CallRequest;
import io.mcpvisor.internal.call.Outcome;
import io.mcpvisor.internal.call.Principal;
import io.mcpvisor.internal.call.Upstream;
import io.mcpvisor.internal.catalog.Catalog;
import io.mcpvisor.internal.client.Caller;
import io.mcpvisor.internal.client.CallerKey;
import io.mcpvisor.internal.json.Json;
import io.mcpvisor.internal.policy.CallPipeline;
import io.mcpvisor.internal.pool.Pool;
import io.mcpvisor.internal.protocol.ListKind;
import io.mcpvisor.internal.protocol.Message;
import io.mcpvisor.internal.protocol.Revision;
import io.mcpvisor.internal.settings.Endpoint;
import io.mcpvisor.internal.settings.ServerDefinition;
import io.mcpvisor.internal.settings.Setting;
import io.mcpvisor.internal.settings.Settings;
import io.mcpvisor.internal.storage.Log;
import io.mcpvisor.internal.supervision.StateTransition;
import io.mcpvisor.internal.supervision.Supervisor;
import io.mcpvisor.internal.supervision.SupervisorListener;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;

/**
 * Runs the model of meaning as a supervised MCP server. So a fault in its native code cannot end
 * the gateway, and its memory is freed while nobody searches.
 */
public final class ModelProcess implements Embedder {
  private static final String NAME = "search model";

  private static final Settings SETTINGS =
      Settings.DEFAULTS
          .with(Setting.IDLE_TIMEOUT, Duration.ofMinutes(10))
          .with(Setting.CALL_TIMEOUT, Duration.ofMinutes(1))
          .with(Setting.PROTOCOL_VERSION, Optional.of(Revision.LATEST_STATEFUL.date()))
          .with(Setting.FAIL_AFTER, 2);

  private final Upstream server;
  private final CallPipeline pipeline;
  private final Caller caller = new Caller(this, new CallerKey(), Json.EMPTY_OBJECT, null, false);

  /** The process starts at the first search. {@code folder} takes the libraries that it unpacks. */
  public ModelProcess(Pool pool, Path jar, Path folder, Log log) {
    String java = Path.of(System.getProperty("java.home"), "bin", "java").toString();
    List<String> arguments =
        List.of(
            "-XX:+UseSerialGC",
            "-XX:TieredStopAtLevel=1",
            "-Xms16m",
            "-Xmx256m",
            "-jar",
            jar.toString(),
            folder.toString());
    ServerDefinition definition =
        new ServerDefinition(NAME, new Endpoint.Command(java, arguments, Map.of(), null), SETTINGS);
    this.server = pool.lease(definition, this, Catalog.UNKNOWN, new FaultLog(log)).server();
    this.pipeline = new CallPipeline(pool.memory().replies(), pool.clock());
  }

  @Override
  public CompletableFuture<List<byte[]>> embed(List<String> texts) {
    CompletableFuture<Outcome> outcome = new CompletableFuture<>();
    Json arguments = Json.object("texts", texts).with("scale", MeaningIndex.SCALE);
    Message request =
        Message.of("tools/call", Json.object("name", "embed").with("arguments", arguments))
            .withId(Json.of(1));
    pipeline.call(
        new CallRequest(Principal.ANYONE, caller, request, null, Runnable::run),
        CallPipeline.routerTo(server),
        outcome::complete);
    return outcome.thenApply(
        ended -> {
          List<Json> vectors =
              ended instanceof Outcome.Answered answered
                  ? answered.reply().result().get("structuredContent").get("vectors").items()
                  : List.of();
          if (vectors.size() != texts.size()) {
            throw new IllegalStateException("The search model has failed.");
          }
          return vectors.stream().map(vector -> Base64.getDecoder().decode(vector.text())).toList();
        });
  }

  private record FaultLog(Log log) implements SupervisorListener {
    @Override
    public void changed(StateTransition change) {
      if (change.to().isFault()) {
        log.warn(
            "Tools are searched by their words alone, because the model of the setting searchModel has failed: "
                + change.cause().brief());
      }
    }

    @Override
    public void catalogChanged(Supervisor server, Set<ListKind> lists) {}

    @Override
    public void printed(String server, String line) {
      log.printed(server, line);
    }

    @Override
    public void warned(String server, String warning) {
      log.about(server, warning);
    }
  }
}
