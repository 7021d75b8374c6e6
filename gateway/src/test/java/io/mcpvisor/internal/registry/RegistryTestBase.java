package io.mcpvisor.internal.registry;

import static org.assertj.core.api.Assertions.assertThat;

import io.mcpvisor.Scope;
import io.mcpvisor.internal.catalog.Pins;
import io.mcpvisor.internal.json.Json;
import io.mcpvisor.internal.pool.Pool;
import io.mcpvisor.internal.protocol.ErrorCode;
import io.mcpvisor.internal.protocol.ListKind;
import io.mcpvisor.internal.protocol.Message;
import io.mcpvisor.internal.settings.Endpoint;
import io.mcpvisor.internal.settings.ServerDefinition;
import io.mcpvisor.internal.settings.Setting;
import io.mcpvisor.internal.settings.Settings;
import io.mcpvisor.internal.storage.AsyncFileWriter;
import io.mcpvisor.internal.storage.Home;
import io.mcpvisor.internal.storage.SavedCatalogs;
import io.mcpvisor.internal.supervision.StateTransition;
import io.mcpvisor.internal.supervision.Supervisor;
import io.mcpvisor.internal.supervision.SupervisorListener;
import io.mcpvisor.internal.transport.FailureCause;
import io.mcpvisor.internal.transport.Transport;
import io.mcpvisor.internal.transport.stdio.ServerGuard;
import java.io.IOException;
import java.net.URI;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.io.TempDir;

/** A registry on a real pool. Remote servers are fakes, and commands are lazy and never started. */
abstract class RegistryTestBase implements SupervisorListener {
  /** One connection to a fake server that has the tool "echo". It answers once it is awake. */
  static final class FakeConnection implements Transport {
    final List<Message> received = new CopyOnWriteArrayList<>();
    final Listener events;
    volatile boolean stopped;
    volatile boolean lingers;
    private final CompletableFuture<?> awake;

    FakeConnection(Listener events, CompletableFuture<?> awake) {
      this.awake = awake;
      this.events = events;
    }

    /** Asks for the roots as a server does, and returns their names. */
    List<String> roots() {
      events.received(Message.of("roots/list", Json.MISSING).withId(Json.of("r")), UNRELATED);
      return names(received.get(received.size() - 1).result().get("roots"));
    }

    @Override
    public Delivery send(Message message) {
      received.add(message);
      if (message.isRequest()) {
        awake.thenRun(() -> events.received(replyTo(message), UNRELATED));
      }
      return () -> false;
    }

    private static Message replyTo(Message request) {
      Json hello =
          Json.object("protocolVersion", "2025-06-18")
              .with("capabilities", Json.object("tools", Json.EMPTY_OBJECT));
      return switch (request.method()) {
        case "initialize" -> Message.result(request.id(), hello);
        case "ping" -> Message.result(request.id(), Json.EMPTY_OBJECT);
        case "tools/list" ->
            Message.result(
                request.id(),
                Json.object(
                    "tools",
                    List.of(
                        Json.object("name", "echo")
                            .with("inputSchema", Json.object("type", "object")))));
        default -> Message.error(request.id(), ErrorCode.METHOD_NOT_FOUND, "Method not found");
      };
    }

    @Override
    public void stop(boolean gently) {
      stopped = true;
      events.closed(explain("it was stopped"));
      if (!lingers) {
        events.gone();
      }
    }

    @Override
    public FailureCause explain(String summary) {
      return FailureCause.of(summary);
    }
  }

  final List<FakeConnection> connections = new CopyOnWriteArrayList<>();
  final List<String> log = new CopyOnWriteArrayList<>();
  CompletableFuture<Object> awake = CompletableFuture.completedFuture(null);
  final Pool pool =
      new Pool(
          Settings.DEFAULTS,
          Map.of(),
          remote ->
              (server, events) -> {
                FakeConnection connection = new FakeConnection(events, this.awake);
                connections.add(connection);
                events.opened(null);
                return connection;
              },
          Pins.Source.NONE,
          ServerGuard.NONE);
  final AsyncFileWriter fileWriter = new AsyncFileWriter(log::add);
  Path folder;
  SavedCatalogs catalogs;
  ServerRegistry registry;

  @BeforeEach
  void createRegistry(@TempDir Path temporary) throws IOException {
    folder = temporary.toRealPath();
    catalogs = new SavedCatalogs(new Home(folder), fileWriter, log::add);
    registry = new ServerRegistry(pool, catalogs, this, log::add);
  }

  @AfterEach
  void closePool() {
    pool.close("the test has ended");
    fileWriter.close();
    assertThat(log).noneMatch(line -> line.contains("internal error"));
  }

  void configure(ServerDefinition... servers) {
    registry.apply(registry.prepare(List.of(servers)));
  }

  static ServerDefinition remote(String name, Scope scope) {
    Endpoint endpoint =
        new Endpoint.Remote(URI.create("http://127.0.0.1/" + name), Map.of(), false, null);
    return new ServerDefinition(name, endpoint, Settings.DEFAULTS.with(Setting.SCOPE, scope));
  }

  static ServerDefinition command(String name, Scope scope, String... args) {
    return new ServerDefinition(
        name,
        new Endpoint.Command("never-started", List.of(args), Map.of(), null),
        Settings.DEFAULTS.with(Setting.SCOPE, scope).with(Setting.LAZY, true));
  }

  static List<String> names(Json roots) {
    return roots.items().stream().map(root -> root.get("name").text()).toList();
  }

  @Override
  public void changed(StateTransition transition) {}

  @Override
  public void catalogChanged(Supervisor server, Set<ListKind> lists) {}

  @Override
  public void printed(String server, String line) {}

  @Override
  public void warned(String server, String warning) {
    log.add(server + ": " + warning);
  }
}
