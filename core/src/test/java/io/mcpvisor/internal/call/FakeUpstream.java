package io.mcpvisor.internal.call;

import io.mcpvisor.ServerState;
import io.mcpvisor.internal.catalog.Catalog;
import io.mcpvisor.internal.catalog.ListDetails;
import io.mcpvisor.internal.client.HandshakeResult;
import io.mcpvisor.internal.json.Json;
import io.mcpvisor.internal.protocol.ListKind;
import io.mcpvisor.internal.protocol.Message;
import io.mcpvisor.internal.protocol.Revision;
import io.mcpvisor.internal.settings.Endpoint;
import io.mcpvisor.internal.settings.ServerDefinition;
import io.mcpvisor.internal.settings.Settings;
import io.mcpvisor.internal.transport.FailureCause;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;

/** A ready server with the tools that a test gives it. The test ends each of its calls. */
public final class FakeUpstream implements Upstream {
  /** A call that has reached the server. */
  public static final class Received {
    public final CallRequest request;
    public final CallListener listener;
    public String cancelReason;

    Received(CallRequest request, CallListener listener) {
      this.request = request;
      this.listener = listener;
    }

    public void answer(Json result, int generation) {
      listener.ended(
          new Outcome.Answered(
              Message.result(Json.of(1_000_001), result),
              new Generation(generation, Instant.EPOCH),
              false));
    }
  }

  public final List<Received> calls = new ArrayList<>();
  public final Map<String, Consumer<Message>> subscribers = new HashMap<>();
  public final Map<Object, String> logLevels = new HashMap<>();
  public Settings settings = Settings.DEFAULTS;
  public Catalog catalog;
  public Status status;
  public boolean busyStarting;
  public boolean answeredHandshake;
  public boolean changingEra;
  public boolean transparent;
  public final List<Message> notifications = new ArrayList<>();
  private final String name;

  public FakeUpstream(String name, String... tools) {
    this.name = name;
    this.status = new Status(name, ServerState.READY, Instant.EPOCH, 1L, 0, null, false, null);
    Json capabilities =
        Json.object("tools", Json.EMPTY_OBJECT).with("resources", Json.object("subscribe", true));
    catalog =
        Catalog.UNKNOWN.with(
            new HandshakeResult(Revision.LATEST_STATEFUL, capabilities, Json.MISSING, ""));
    ListKind.ALL.forEach(kind -> catalog = catalog.with(kind, Map.of()));
    Map<String, Json> entries = new LinkedHashMap<>();
    List.of(tools).forEach(tool -> entries.put(tool, Json.object("name", tool)));
    catalog = catalog.with(ListKind.TOOLS, entries);
  }

  public Received lastCall() {
    return calls.get(calls.size() - 1);
  }

  @Override
  public ServerDefinition definition() {
    return new ServerDefinition(
        name, new Endpoint.Command("fake", List.of(), Map.of(), null), settings);
  }

  @Override
  public Status status() {
    return status;
  }

  @Override
  public Catalog catalog() {
    return catalog;
  }

  @Override
  public CallHandle call(CallRequest request, CallListener listener) {
    Received call = new Received(request, listener);
    calls.add(call);
    return reason -> call.cancelReason = reason;
  }

  @Override
  public CompletableFuture<Status> start() {
    return CompletableFuture.completedFuture(status);
  }

  @Override
  public CompletableFuture<Status> wake() {
    return start();
  }

  @Override
  public CompletableFuture<Status> restart() {
    return start();
  }

  @Override
  public CompletableFuture<Void> freshen(ListKind kind) {
    return CompletableFuture.completedFuture(null);
  }

  @Override
  public boolean isBusyStarting(Duration within) {
    return busyStarting;
  }

  @Override
  public boolean hasAnsweredHandshake() {
    return answeredHandshake;
  }

  @Override
  public FailureCause listProblem(ListKind kind) {
    return null;
  }

  @Override
  public ListDetails details(ListKind kind) {
    return ListDetails.NONE;
  }

  @Override
  public CompletableFuture<Optional<Message>> subscribe(String uri, Consumer<Message> subscriber) {
    subscribers.put(uri, subscriber);
    return CompletableFuture.completedFuture(Optional.empty());
  }

  @Override
  public void unsubscribe(String uri, Consumer<Message> subscriber) {
    subscribers.remove(uri, subscriber);
  }

  @Override
  public void setLogLevel(Object who, String level) {
    logLevels.compute(who, (unused, old) -> level);
  }

  @Override
  public void sendNotification(Message notification) {
    notifications.add(notification);
  }

  @Override
  public void noteClient(boolean stateless) {}

  @Override
  public boolean isChangingEra() {
    return changingEra;
  }

  @Override
  public boolean isExclusive() {
    return transparent;
  }

  @Override
  public boolean isTransparent() {
    return transparent;
  }
}
