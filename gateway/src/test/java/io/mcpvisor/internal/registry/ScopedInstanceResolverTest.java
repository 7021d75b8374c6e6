package io.mcpvisor.internal.registry;

import static org.assertj.core.api.Assertions.assertThat;

import io.mcpvisor.Scope;
import io.mcpvisor.ServerState;
import io.mcpvisor.internal.aggregate.MergedServerView;
import io.mcpvisor.internal.buffer.ByteBudget;
import io.mcpvisor.internal.call.Principal;
import io.mcpvisor.internal.call.Status;
import io.mcpvisor.internal.call.Upstream;
import io.mcpvisor.internal.client.CallerKey;
import io.mcpvisor.internal.dispatch.ClientSession;
import io.mcpvisor.internal.dispatch.RequestContext;
import io.mcpvisor.internal.dispatch.SessionClaims;
import io.mcpvisor.internal.dispatch.SessionClient;
import io.mcpvisor.internal.json.Json;
import io.mcpvisor.internal.pool.Roots;
import io.mcpvisor.internal.protocol.ListKind;
import io.mcpvisor.internal.protocol.Message;
import io.mcpvisor.internal.protocol.Revision;
import io.mcpvisor.internal.routing.ServerView;
import io.mcpvisor.internal.session.ClosedSessions;
import io.mcpvisor.internal.session.SessionIdSigner;
import io.mcpvisor.internal.session.SessionStore;
import io.mcpvisor.internal.settings.Endpoint;
import io.mcpvisor.internal.settings.ServerDefinition;
import io.mcpvisor.internal.settings.Settings;
import io.mcpvisor.internal.storage.Home;
import io.mcpvisor.internal.storage.ManualLoop;
import io.mcpvisor.internal.supervision.Supervisor;
import java.io.IOException;
import java.nio.file.Files;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.junit.jupiter.api.Assertions;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** Tests the resolver together with the {@link SessionInstances} that it keeps. */
class ScopedInstanceResolverTest extends RegistryTestBase {
  private static final Message CALL =
      Message.of("tools/call", Json.object("name", "echo")).withId(Json.of(1));
  private static final Message ROOTS_CHANGED =
      Message.of("notifications/roots/list_changed", Json.MISSING);

  @AutoClose private final ManualLoop loop = new ManualLoop();
  private final ServerView view =
      new MergedServerView(
          () -> registry.all().stream().<Upstream>map(ConfiguredServer::primary).toList(), false);
  private SessionStore sessions;
  private ScopedInstanceResolver resolver;

  @BeforeEach
  void createResolver() throws IOException {
    Files.createDirectory(folder.resolve("one"));
    Files.createDirectory(folder.resolve("two"));
    Home home = new Home(folder);
    sessions =
        new SessionStore(
            SessionIdSigner.load(home.sessionKey(), log::add),
            new ClosedSessions(home.closedSessions(), fileWriter, log::add),
            Settings.DEFAULTS,
            loop.clock);
    resolver =
        new ScopedInstanceResolver(
            registry,
            sessions,
            new WorkspaceResolver(List.of(), loop.disk),
            session ->
                new SessionClient(session, session.offer(), Runnable::run, new ByteBudget(1 << 20)),
            loop.clock);
  }

  private void serve(ServerDefinition server) {
    configure(server);
    resolver.configChanged();
  }

  private RequestContext context(ClientSession session, String workspace) {
    return RequestContext.of(
        session, view, workspace == null ? null : folder.resolve(workspace).toString(), false);
  }

  /** Returns a new client that has a session and offers roots. */
  private RequestContext client(String workspace) {
    SessionClaims claims =
        SessionClaims.unsigned(
            loop.clock.now(),
            Revision.V2025_06_18,
            Json.object("roots", Json.EMPTY_OBJECT),
            Principal.ANYONE);
    return context(new ClientSession(claims, new CallerKey(), false), workspace);
  }

  private RequestContext sessionless(String workspace) {
    return context(sessions.perRequest(Principal.ANYONE, Revision.LATEST, ""), workspace);
  }

  /** Returns the supervisor that the client's next call would go to. */
  private Supervisor serverOf(RequestContext client) {
    List<Upstream> servers = new ArrayList<>();
    resolver.resolve(
        client, CALL, (own, request) -> servers.addAll(own.servers()), Assertions::fail);
    loop.runAll();
    return (Supervisor) servers.get(0);
  }

  private FakeConnection start(RequestContext client) {
    assertThat(serverOf(client).start().join().state()).isEqualTo(ServerState.READY);
    return connections.get(connections.size() - 1);
  }

  private void answerRoots(RequestContext client, String... names) {
    resolver.setRoots(client, Roots.of(Stream.of(names).map(folder::resolve).toList()));
    loop.runAll();
  }

  private void assertStandIn(RequestContext client, String hint) {
    assertThat(serverOf(client)).isSameAs(registry.all().get(0).primary());
    assertThat(serverOf(client).definition().endpoint().toString()).contains(hint);
  }

  @Test
  void sharedServersNeedNeitherRootsNorTheDisk() {
    serve(remote("a", Scope.SHARED));
    RequestContext client = client("one");
    List<ServerView> views = new ArrayList<>();
    resolver.resolve(client, CALL, (own, request) -> views.add(own), Assertions::fail);
    assertThat(views).containsExactly(view);
    assertThat(resolver.needsRoots(client, CALL)).isFalse();
  }

  @Test
  void aServerThatWaitsForItsStartHasNoProcess() {
    Status waiting =
        new Status("a", ServerState.RESTARTING, Instant.EPOCH, null, 1, null, true, null);
    assertThat(MonitoredServer.hasInstance(waiting)).isFalse();
  }

  @Test
  void eachSessionHasItsOwnProcessUntilItCloses() {
    serve(remote("a", Scope.SESSION));
    RequestContext ann = client("one");
    RequestContext bob = client("one");
    FakeConnection anns = start(ann);
    FakeConnection bobs = start(bob);
    start(ann);
    assertThat(connections).containsExactly(anns, bobs);
    assertThat(resolver.servedByAny(Set.of(serverOf(ann))).test(ann.session())).isTrue();
    assertThat(resolver.servedByAny(Set.of(serverOf(bob))).test(ann.session())).isFalse();
    ann.session().close();
    assertThat(List.of(anns.stopped, bobs.stopped)).containsExactly(true, false);
    assertThat(registry.get("a").processes()).isEqualTo(1);
  }

  @Test
  void aChangeOfTheStandInConcernsOnlySessionsWithNoProcessOfTheirOwn() {
    serve(remote("a", Scope.WORKSPACE));
    RequestContext placed = client("one");
    RequestContext unplaced = client(null);
    start(placed);
    var isConcerned = resolver.servedByAny(Set.of(registry.get("a").primary()));
    assertThat(isConcerned).accepts(unplaced.session()).rejects(placed.session());
  }

  @Test
  void aWorkspacesProcessIsSharedUntilItsLastSessionCloses() {
    serve(remote("a", Scope.WORKSPACE));
    RequestContext ann = client("one");
    RequestContext bob = client("two/../one");
    FakeConnection connection = start(ann);
    assertThat(serverOf(bob)).isSameAs(serverOf(ann)).isNotSameAs(serverOf(client("two")));
    ann.session().close();
    assertThat(connection.stopped).isFalse();
    bob.session().close();
    assertThat(connection.stopped).isTrue();
  }

  @Test
  void aCommandRunsInTheWorkspaceThatTheUrlOrElseTheFirstRootNames() {
    serve(command("a", Scope.WORKSPACE, "${workspaceFolderBasename}"));
    for (String inUrl : Arrays.asList("one", null)) {
      RequestContext client = client(inUrl);
      answerRoots(client, "two", "one");
      Endpoint.Command command = (Endpoint.Command) serverOf(client).definition().endpoint();
      String expected = inUrl == null ? "two" : "one";
      assertThat(command.cwd()).isEqualTo(folder.resolve(expected));
      assertThat(command.args()).containsExactly(expected);
    }
  }

  @Test
  void aClientThatLacksASessionOrAWorkspaceGetsTheStandIn() {
    serve(command("a", Scope.WORKSPACE));
    assertStandIn(client(null), "Add ?workspace=");
    assertStandIn(client("missing"), "Add ?workspace=");
    serve(command("b", Scope.SESSION));
    assertStandIn(sessionless("one"), "Mcpvisor-Session");
    serve(command("c", Scope.SESSION, "${workspaceFolder}"));
    assertStandIn(client(null), "lacks one of them");
  }

  @Test
  void aWorkspacesProcessOutlivesARequestWithNoSession() {
    serve(remote("a", Scope.WORKSPACE));
    RequestContext first = sessionless("one");
    FakeConnection connection = start(first);
    first.session().close();
    assertThat(start(sessionless("one"))).isSameAs(connection);
    assertThat(connection.stopped).isFalse();
  }

  @Test
  void aClientIsAskedForItsRootsOnceAndAgainAfterTheyChange() {
    serve(remote("a", Scope.SESSION));
    RequestContext client = client(null);
    assertThat(resolver.needsRoots(client, Message.of("initialize", Json.MISSING))).isFalse();
    assertThat(resolver.needsRoots(client, CALL)).isTrue();
    answerRoots(client, "one");
    assertThat(resolver.needsRoots(client, CALL)).isFalse();
    assertThat(resolver.needsRoots(client, ROOTS_CHANGED)).isTrue();
    assertThat(resolver.needsRoots(client, CALL)).isTrue();
  }

  @Test
  void aSessionsRunningProcessIsToldOfNewRoots() {
    serve(remote("a", Scope.SESSION));
    RequestContext client = client(null);
    answerRoots(client, "one", "two");
    FakeConnection connection = start(client);
    assertThat(connection.roots()).containsExactly("one", "two");
    answerRoots(client, "two");
    assertThat(connection.received).anyMatch(message -> message.is(ROOTS_CHANGED.method()));
    resolver.setRoots(client, Json.MISSING); // The client did not answer.
    assertThat(start(client).roots()).containsExactly("two");
    assertThat(connection.stopped).isFalse();
  }

  @Test
  void rootsThatArriveDuringTheHandshakeAreAnnouncedAfterIt() {
    serve(remote("a", Scope.SESSION));
    awake = new CompletableFuture<>();
    RequestContext client = client(null);
    serverOf(client).start();
    answerRoots(client, "one");
    awake.complete(null);
    assertThat(connections.get(0).received)
        .extracting(Message::method)
        .containsSubsequence("notifications/initialized", ROOTS_CHANGED.method());
  }

  @Test
  void aWorkspacesProcessHasOneRootAndStopsWhenItsClientMoves() {
    serve(remote("a", Scope.WORKSPACE));
    RequestContext client = client(null);
    answerRoots(client, "one", "two");
    FakeConnection first = start(client);
    assertThat(first.roots()).containsExactly("one");
    answerRoots(client, "two");
    assertThat(first.stopped).isTrue();
    assertThat(start(client).roots()).containsExactly("two");
  }

  @Test
  void aChangedEntryStopsTheSessionsProcessAndGivesItANewOne() {
    ServerDefinition before = remote("a", Scope.SESSION);
    serve(before);
    RequestContext client = client(null);
    FakeConnection old = start(client);
    Endpoint moved = remote("moved", Scope.SESSION).endpoint();
    serve(before.at(moved));
    assertThat(old.stopped).isTrue();
    assertThat(serverOf(client).definition().endpoint()).isEqualTo(moved);
  }

  @Test
  void laterClientsListTheToolsOfAnEarlierProcessWithNoStart() {
    serve(remote("a", Scope.SESSION));
    RequestContext first = client(null);
    start(first);
    resolver.catalogChanged(serverOf(first));
    assertThat(serverOf(client(null)).catalog().entries(ListKind.TOOLS)).containsOnlyKeys("echo");
    assertThat(connections).hasSize(1);
  }

  @Test
  void aSessionThatClosesWhileItWaitsForTheDiskGetsNoInstance() {
    serve(remote("a", Scope.SESSION));
    RequestContext client = client("one");
    resolver.resolve(client, CALL, (own, request) -> own.servers(), Assertions::fail);
    client.session().close();
    loop.runAll();
    assertThat(registry.get("a").statuses()).isEmpty();
  }

  @Test
  void aDiskThatHangsFailsTheRequestAndLeavesTheProcessRunning() {
    serve(remote("a", Scope.WORKSPACE));
    RequestContext client = client("one");
    FakeConnection connection = start(client);
    loop.hang();
    List<String> failures = new ArrayList<>();
    resolver.resolve(
        context(client.session(), "two"),
        CALL,
        (own, request) -> Assertions.fail("served"),
        failures::add);
    loop.timeOut();
    assertThat(failures).hasSize(1);
    assertThat(connection.stopped).isFalse();
  }
}
