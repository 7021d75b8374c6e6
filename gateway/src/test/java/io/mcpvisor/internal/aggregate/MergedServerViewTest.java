package io.mcpvisor.internal.aggregate;

import static org.assertj.core.api.Assertions.assertThat;

import io.mcpvisor.ServerState;
import io.mcpvisor.internal.call.FakeUpstream;
import io.mcpvisor.internal.call.Status;
import io.mcpvisor.internal.call.Upstream;
import io.mcpvisor.internal.client.HandshakeResult;
import io.mcpvisor.internal.json.Json;
import io.mcpvisor.internal.protocol.ListKind;
import io.mcpvisor.internal.protocol.Revision;
import io.mcpvisor.internal.routing.Route;
import io.mcpvisor.internal.routing.ServerView;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class MergedServerViewTest {
  private final FakeUpstream git = new FakeUpstream("git", "log", "search");
  private final FakeUpstream docs = new FakeUpstream("docs", "search");
  private List<Upstream> servers = List.of(git, docs);
  private final MergedServerView view = new MergedServerView(() -> servers, false);

  private static List<String> toolNames(ServerView view) {
    return view.entries(ListKind.TOOLS).stream().map(tool -> tool.get("name").text()).toList();
  }

  private Route route(String tool) {
    return view.route(ListKind.TOOLS, tool);
  }

  private static void setState(FakeUpstream server, ServerState state) {
    server.status = new Status(server.name(), state, Instant.EPOCH, null, 0, null, false, null);
  }

  @Test
  void toolsAreListedInTheOrderOfTheConfigAndRoutedByTheirPrefix() {
    assertThat(toolNames(view)).containsExactly("git__log", "git__search", "docs__search");
    assertThat(route("git__search")).isEqualTo(new Route(git, "search"));
    assertThat(route("docs__search")).isEqualTo(new Route(docs, "search"));
    assertThat(route("search")).isNull();
    assertThat(route("docs__log")).isNull();
  }

  @Test
  void promptsHaveTheirOwnTableAndOnlyTheirNameChanges() {
    git.catalog =
        git.catalog.with(
            ListKind.PROMPTS,
            Map.of("review", Json.object("name", "review").with("title", "Review")));
    assertThat(view.entries(ListKind.PROMPTS))
        .singleElement()
        .hasToString("{\"name\":\"git__review\",\"title\":\"Review\"}");
    assertThat(view.route(ListKind.PROMPTS, "git__review")).isEqualTo(new Route(git, "review"));
    assertThat(route("git__review")).isNull();
  }

  @ParameterizedTest
  @CsvSource({"false, git__log", "true, git_1mcp_log"})
  void bothStylesOfNameCanBeCalledWhicheverIsListed(boolean oneMcpNames, String listed) {
    MergedServerView styled = new MergedServerView(() -> servers, oneMcpNames);
    assertThat(toolNames(styled)).hasSize(3).startsWith(listed);
    assertThat(styled.route(ListKind.TOOLS, "git__log")).isEqualTo(new Route(git, "log"));
    assertThat(styled.route(ListKind.TOOLS, "git_1mcp_log")).isEqualTo(new Route(git, "log"));
  }

  @Test
  void aListedNameWinsOverAnotherToolsAlias() {
    FakeUpstream aliased = new FakeUpstream("a", "b__c");
    FakeUpstream listed = new FakeUpstream("a_1mcp_b", "c");
    servers = List.of(aliased, listed);
    assertThat(route("a_1mcp_b__c")).isEqualTo(new Route(listed, "c"));
  }

  @Test
  void clashingNamesAreToldApartAndDoNotMoveWhenTheRivalIsDisabled() {
    FakeUpstream shorter = new FakeUpstream("a", "b__c");
    FakeUpstream longer = new FakeUpstream("a__b", "c");
    servers = List.of(shorter, longer);
    String hashed = toolNames(view).get(0);
    assertThat(hashed).matches("a__b__c_[0-9a-f]{8}");
    assertThat(route(hashed)).isEqualTo(new Route(shorter, "b__c"));
    assertThat(route("a__b__c")).isEqualTo(new Route(longer, "c"));

    FakeUpstream disabled = new FakeUpstream("a__b", "c");
    setState(disabled, ServerState.DISABLED);
    servers = List.of(shorter, disabled);
    assertThat(toolNames(view)).containsExactly(hashed);
    assertThat(route("a__b__c")).isNull();
  }

  @Test
  void namesThatDifferOnlyInForbiddenCharactersStayDistinct() {
    servers = List.of(new FakeUpstream("my notes", "a.b", "a/b", "x".repeat(70)));
    assertThat(toolNames(view))
        .allMatch(name -> name.matches("[A-Za-z0-9_-]{1,48}"))
        .map(name -> route(name).name())
        .containsExactly("a.b", "a/b", "x".repeat(70));
  }

  @Test
  void theViewFollowsChangesOfCatalogsAndOfServers() {
    assertThat(route("git__log")).isNotNull();
    git.catalog = new FakeUpstream("git", "blame").catalog;
    assertThat(route("git__log")).isNull();
    assertThat(toolNames(view)).containsExactly("git__blame", "docs__search");
    servers = List.of(docs);
    assertThat(toolNames(view)).containsExactly("docs__search");
  }

  @Test
  void aServerThatIsDownKeepsItsToolsListed() {
    setState(docs, ServerState.FAILED);
    assertThat(toolNames(view)).contains("docs__search");
  }

  @Test
  void anUnlistedNameHasTheServerOfItsPrefixAsCandidate() {
    assertThat(view.candidates("git__new")).containsExactly(git);
    assertThat(view.candidates("docs_1mcp_new")).containsExactly(docs);
    assertThat(view.candidates("other__new")).isEmpty();
  }

  @Test
  void aSessionsViewRoutesToItsOwnProcess() {
    FakeUpstream own = new FakeUpstream("git", "log");
    ServerView ofSession = view.with(server -> server.equals(git) ? own : server);
    assertThat(ofSession.route(ListKind.TOOLS, "git__log").server()).isSameAs(own);
    assertThat(route("git__log").server()).isSameAs(git);
  }

  @Test
  void aSessionsViewSharesTheTableWhileItsListsAgree() {
    FakeUpstream own = new FakeUpstream("git", "log", "search");
    ServerView ofSession = view.with(server -> server.equals(git) ? own : server);
    assertThat(ofSession.entries(ListKind.TOOLS)).isSameAs(view.entries(ListKind.TOOLS));

    own.catalog = new FakeUpstream("git", "blame").catalog;
    assertThat(toolNames(ofSession)).containsExactly("git__blame", "docs__search");
    assertThat(ofSession.route(ListKind.TOOLS, "git__blame")).isEqualTo(new Route(own, "blame"));
    assertThat(ofSession.route(ListKind.TOOLS, "git__log")).isNull();
    assertThat(route("git__blame")).isNull();
  }

  @Test
  void aChangeOfOneServerDoesNotRebuildTheRoutesOfAnother() {
    Route before = route("docs__search");
    git.catalog = new FakeUpstream("git", "blame").catalog;
    assertThat(route("docs__search")).isSameAs(before);
  }

  @Test
  void theHandshakeCombinesCapabilitiesAndInstructions() {
    docs.catalog =
        docs.catalog.with(
            new HandshakeResult(
                Revision.LATEST_STATEFUL,
                Json.object("prompts", Json.EMPTY_OBJECT),
                Json.MISSING,
                "Search first."));
    HandshakeResult merged = view.handshakeResult();
    assertThat(merged.capabilities().fields()).containsOnlyKeys("tools", "prompts", "resources");
    assertThat(merged.instructions())
        .contains("\"docs\"")
        .endsWith("Search first.")
        .doesNotContain("git");
  }

  @ParameterizedTest
  @ValueSource(ints = {2, 3, 30})
  void eachServersInstructionsBeginWithinWhatClientsKeepAndFollowInFull(int count) {
    List<String> texts =
        IntStream.range(0, count)
            .mapToObj(i -> "Rule " + i + "." + " And more.".repeat(i % 2 == 0 ? 210 : 1))
            .toList();
    servers =
        texts.stream()
            .<Upstream>map(
                text -> {
                  FakeUpstream server = new FakeUpstream("s" + texts.indexOf(text));
                  server.catalog =
                      server.catalog.with(server.catalog.handshakeResult().withInstructions(text));
                  return server;
                })
            .toList();
    String merged = view.handshakeResult().instructions();
    assertThat(merged).contains(texts);
    assertThat(merged.substring(0, 2048))
        .contains(texts.stream().map(text -> text.substring(0, 17)).toList());
  }

  @Test
  void aPageThatTwoServersToolsNameGetsAUiUriForEach() {
    String page = "ui://widget/app.html";
    Map<String, Json> tools =
        Map.of("show", Json.object("_meta", Json.object("ui/resourceUri", page)));
    git.catalog = git.catalog.with(ListKind.TOOLS, tools);
    assertThat(view.expose(git, page)).isEqualTo(page);
    docs.catalog = docs.catalog.with(ListKind.TOOLS, tools);
    for (Upstream server : servers) {
      assertThat(view.expose(server, page)).startsWith("ui://");
      assertThat(view.locate(view.expose(server, page)).routes())
          .containsExactly(new Route(server, page));
    }
    assertThat(view.locate("mcpvisor://docs/" + page).routes())
        .containsExactly(new Route(docs, page));
  }
}
