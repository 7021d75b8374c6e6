package io.mcpvisor.internal.registry;

import static org.assertj.core.api.Assertions.assertThat;

import io.mcpvisor.Scope;
import io.mcpvisor.ServerState;
import io.mcpvisor.internal.call.FakeUpstream;
import io.mcpvisor.internal.call.Status;
import io.mcpvisor.internal.catalog.Catalog;
import io.mcpvisor.internal.protocol.ListKind;
import io.mcpvisor.internal.settings.Endpoint;
import io.mcpvisor.internal.settings.ServerDefinition;
import io.mcpvisor.internal.settings.Setting;
import java.io.IOException;
import java.nio.file.Files;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;

class ServerRegistryTest extends RegistryTestBase {
  private static final ServerDefinition A = remote("a", Scope.SHARED);
  private static final ServerDefinition B = remote("b", Scope.SHARED);

  private Set<String> toolsOf(String server) {
    return registry.get(server).catalog().entries(ListKind.TOOLS).keySet();
  }

  @Test
  void onlySharedServersThatAreNotLazyStart() {
    configure(A, B.with(B.settings().with(Setting.LAZY, true)), remote("c", Scope.SESSION));
    assertThat(registry.all())
        .extracting(server -> server.status().state())
        .containsExactly(ServerState.READY, ServerState.IDLE, ServerState.IDLE);
    assertThat(connections).hasSize(1);
  }

  @Test
  void twoEqualEntriesAreTwoServers() {
    configure(A, B.at(A.endpoint()));
    assertThat(connections).hasSize(2);
  }

  @Test
  void aNewOrderOrTimeoutRestartsNothing() {
    configure(A, B);
    configure(B, A.with(A.settings().with(Setting.CALL_TIMEOUT, Duration.ofSeconds(7))));
    assertThat(registry.names()).containsExactly("b", "a");
    assertThat(registry.get("a").primary().definition().settings().get(Setting.CALL_TIMEOUT))
        .hasSeconds(7);
    assertThat(connections).hasSize(2).noneMatch(connection -> connection.stopped);
  }

  @Test
  void aRemovedServerStopsAndTheOthersRunOn() {
    configure(A, B);
    configure(B);
    assertThat(registry.get("a")).isNull();
    assertThat(connections)
        .extracting(connection -> connection.stopped)
        .containsExactly(true, false);
    assertThat(log).contains("Stopping \"a\": it was removed from the config.");
  }

  @Test
  void aChangedServerKeepsItsToolsAndStartsWhenTheOldOneIsGone() {
    configure(A);
    FakeConnection old = connections.get(0);
    old.lingers = true;
    configure(A.at(B.endpoint()));
    assertThat(connections).containsExactly(old);
    assertThat(old.stopped).isTrue();
    assertThat(toolsOf("a")).containsExactly("echo");
    CompletableFuture<Status> started = registry.get("a").primary().start();
    old.events.gone();
    assertThat(started.join().state()).isEqualTo(ServerState.READY);
    assertThat(connections).hasSize(2);
  }

  @Test
  void aServerThatIsNoLongerLazyStarts() {
    configure(A.with(A.settings().with(Setting.LAZY, true)));
    configure(A);
    assertThat(registry.get("a").status().state()).isEqualTo(ServerState.READY);
  }

  @Test
  void aSavedCatalogIsReadByPrepareAndOnlyForTheSameProgram() throws IOException {
    ServerDefinition same = command("same", Scope.SHARED);
    Catalog saved = new FakeUpstream("any", "saved").catalog();
    catalogs.save(same, saved);
    catalogs.save(command("other", Scope.SHARED, "--old"), saved);
    fileWriter.close();
    ServerRegistry.Update update =
        registry.prepare(List.of(same, command("other", Scope.SHARED, "--new")));
    Files.move(folder.resolve("catalogs"), folder.resolve("moved"));
    registry.apply(update);
    assertThat(toolsOf("same")).containsExactly("saved");
    assertThat(toolsOf("other")).isEmpty();
  }

  @Test
  void aCatalogIsReadAgainOnlyIfItsServerLeftTheConfig() {
    assertThat(registry.prepare(List.of(A)).savedCatalogs()).containsOnlyKeys("a");
    assertThat(registry.prepare(List.of(B, A)).savedCatalogs()).containsOnlyKeys("b");
    registry.prepare(List.of(B));
    assertThat(registry.prepare(List.of(B, A)).savedCatalogs()).containsOnlyKeys("a");
  }

  @Test
  void anInvalidEntryIsReportedUnlessItIsDisabled() {
    Endpoint invalid = new Endpoint.Invalid("it has no command");
    configure(A.at(invalid), B.at(invalid).with(B.settings().with(Setting.DISABLED, true)));
    assertThat(log).containsExactly("a: invalid: it has no command");
  }

  @Test
  void aRemoteServerWithOneEraKeepsOneSessionForClientsOfBoth() {
    configure(remote("old", Scope.SHARED));
    ConfiguredServer server = registry.get("old");
    server.primary().start().join();
    assertThat(List.of(server.sharedWith(false), server.sharedWith(true)))
        .containsOnly(server.primary());
    assertThat(connections).hasSize(1);
  }
}
