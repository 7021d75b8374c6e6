package io.mcpvisor.internal.search;

import static io.mcpvisor.internal.json.JsonText.json;
import static org.assertj.core.api.Assertions.assertThat;

import io.mcpvisor.internal.call.FakeUpstream;
import io.mcpvisor.internal.catalog.Catalog;
import io.mcpvisor.internal.json.Json;
import io.mcpvisor.internal.protocol.ListKind;
import io.mcpvisor.internal.routing.Route;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class ToolSearchTest {
  private final FakeUpstream server =
      serverWith(
          "{'name':'getUserById','description':'Returns one account.'}",
          "{'name':'listURLs'}",
          "{'name':'delete_branch','description':'Deletes a branch on GitHub.'}",
          "{'name':'create_branch','description':'Creates a branch.'}",
          "{'name':'convert','inputSchema':{'properties':{'zone':{'description':'An IANA timezone'}}}}",
          "{'name':'zh','description':'查询城市的天气预报'}",
          "{'name':'ja','description':'カレンダーに予定を追加します'}",
          "{'name':'fr','description':'Réserver un café'}");

  private static FakeUpstream serverWith(String... tools) {
    return offer(new FakeUpstream("s"), tools);
  }

  private static FakeUpstream offer(FakeUpstream server, String... tools) {
    Map<String, Json> byName = new LinkedHashMap<>();
    Stream.of(tools)
        .map(tool -> json(tool))
        .forEach(tool -> byName.put(tool.get("name").text(), tool));
    server.catalog = Catalog.UNKNOWN.with(ListKind.TOOLS, byName);
    return server;
  }

  private List<String> find(ToolSearch search, String query, Predicate<Route> admits, int limit) {
    return search.rank(List.of(server), query, admits, limit).join().tools().stream()
        .map(Route::name)
        .toList();
  }

  @ParameterizedTest
  @CsvSource({
    "user id,getUserById",
    "GETUSERBYID,getUserById",
    "url,listURLs",
    "deleting branches,delete_branch",
    "remove a branch,delete_branch",
    "make a branch,create_branch",
    "github,delete_branch",
    "timezones,convert",
    "北京天气,zh",
    "予定の追加,ja",
    "ｶﾚﾝﾀﾞｰ,ja",
    "CAFE,fr"
  })
  void theRightToolComesFirst(String query, String expected) {
    assertThat(find(new ToolSearch(null), query, route -> true, 1)).containsExactly(expected);
  }

  @ParameterizedTest
  @ValueSource(strings = {"", "the of", "zebra", "((*\\"})
  void aQueryThatSharesNoTermFindsNothing(String query) {
    assertThat(find(new ToolSearch(null), query, route -> true, 5)).isEmpty();
  }

  @Test
  void aToolWhoseNameIsAStopWordIsFoundByIt() {
    offer(server, "{'name':'about'}", "{'name':'read_about_page'}");
    assertThat(find(new ToolSearch(null), "about", route -> true, 5)).containsExactly("about");
  }

  @Test
  void aHiddenToolTakesNoPlaceAndAChangedListIsIndexedAgain() {
    ToolSearch search = new ToolSearch(null);
    assertThat(find(search, "delete branch", route -> !route.name().startsWith("delete"), 1))
        .containsExactly("create_branch");
    offer(server, "{'name':'prune_branch'}");
    assertThat(find(search, "delete branch", route -> true, 5)).containsExactly("prune_branch");
  }

  @Test
  void wordsDecideWhileTheModelFailsAndMeaningDoesAfterwards() {
    AtomicBoolean works = new AtomicBoolean();
    ToolSearch search =
        new ToolSearch(
            texts ->
                works.get()
                    ? CompletableFuture.completedFuture(
                        texts.stream()
                            .map(
                                text ->
                                    text.matches("(?s).*(account|person).*")
                                        ? new byte[] {127, 0}
                                        : new byte[] {0, 127})
                            .toList())
                    : CompletableFuture.failedFuture(new IllegalStateException()));
    assertThat(find(search, "person url", route -> true, 1)).containsExactly("listURLs");
    works.set(true);
    assertThat(find(search, "person url", route -> true, 1)).containsExactly("getUserById");
  }
}
