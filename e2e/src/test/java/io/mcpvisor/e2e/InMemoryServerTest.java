package io.mcpvisor.e2e;

import static io.mcpvisor.e2e.Fixtures.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.langchain4j.data.message.UserMessage;
import dev.langchain4j.service.tool.ToolProviderRequest;
import io.mcpvisor.CallOptions;
import io.mcpvisor.InMemoryServer;
import io.mcpvisor.McpException;
import io.mcpvisor.McpListener;
import io.mcpvisor.McpPool;
import io.mcpvisor.Scope;
import io.mcpvisor.ServerState;
import io.mcpvisor.ServerStatus;
import io.mcpvisor.ToolDefinition;
import io.mcpvisor.ToolResult;
import io.mcpvisor.langchain4j.PoolToolProvider;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import tools.jackson.databind.json.JsonMapper;

/** The library as its users test it: with a server that needs no process. */
class InMemoryServerTest {
  @AutoClose private final McpPool pool = McpPool.create();
  private final List<Object> bought = new CopyOnWriteArrayList<>();
  private final InMemoryServer shop =
      InMemoryServer.create()
          .addTool(
              "buy",
              arguments -> {
                bought.add(arguments);
                return "bought";
              });

  private ToolResult buy(String conversation) {
    return pool.callTool(
        "shop", "buy", Map.of(), CallOptions.defaults().withConversation(conversation));
  }

  @Test
  void aCrashDuringACallIsReportedAndNeverRepeated() {
    pool.connect("shop", shop.spec());
    shop.crashDuringNextCall();
    assertThatThrownBy(() -> buy("a"))
        .isInstanceOfSatisfying(
            McpException.OutcomeUnknown.class, e -> assertThat(e.mayHaveRun()).isTrue());
    assertThat(bought).hasSize(1);
    assertThat(buy("a").text()).isEqualTo("bought");
  }

  @Test
  void aServerThatHangsIsReplaced() {
    pool.connect("shop", shop.spec());
    shop.hang();
    eventually(() -> pool.status("shop").restarts() > 0);
    assertThat(buy("a").text()).isEqualTo("bought");
  }

  @Test
  void aRestartIsToldToEachConversationThatUsedTheServer() {
    pool.connect("shop", shop.spec());
    List.of("a", "b").forEach(this::buy);
    pool.restart("shop");
    assertThat(Stream.of("c", "a", "b", "a").map(id -> buy(id).stateLost()))
        .containsExactly(false, true, true, false);
  }

  @Test
  void serversThatCannotServeLeaveTheToolsOfTheOthers() {
    InMemoryServer broken = InMemoryServer.create().addTool("never", arguments -> "");
    broken.failToStart(true);
    Map<String, McpException> failures =
        pool.connectAll(
            Map.of(
                "shop",
                shop.spec(),
                "broken",
                broken.spec(),
                "off",
                Fixtures.TINY.withSetting("disabled", true)));
    assertThat(failures).containsOnlyKeys("broken");
    assertThat(failures.get("broken").mayHaveRun()).isFalse();
    assertThat(pool.listTools())
        .extracting(ToolDefinition::functionName)
        .containsExactly("shop__buy");
    assertThatThrownBy(() -> pool.listTools("off")).isInstanceOf(McpException.NotSent.class);
    assertThat(pool.connect("broken", shop.spec()).state()).isEqualTo(ServerState.READY);
  }

  @Test
  void aListenerHearsCallsAndChangedTools() {
    pool.connect("shop", shop.spec());
    pool.listTools("shop");
    List<String> heard = new CopyOnWriteArrayList<>();
    pool.addListener(
        new McpListener() {
          @Override
          public void callEnded(
              String server, String tool, Duration duration, ToolResult result, Throwable failure) {
            heard.add(tool + " " + result.text());
          }

          @Override
          public void toolsChanged(String server) {
            heard.add("tools " + pool.listTools(server).size());
          }
        });
    buy("a");
    shop.addTool("sell", arguments -> "sold");
    eventually(() -> heard.containsAll(List.of("buy bought", "tools 2")));
    assertThat(pool.tool("shop", "sell")).isPresent();
  }

  @Test
  void settingsAreWrittenAsInTheConfigAndATimeoutChangesWithoutARestart() {
    pool.connect(
        "shop", shop.spec().withSetting("maxRestarts", 3L).withSetting("scope", "session"));
    buy("a");
    pool.replace(
        "shop",
        shop.spec()
            .withSetting("maxRestarts", 3)
            .withScope(Scope.SESSION)
            .withSetting("callTimeout", "10m"));
    assertThat(buy("a").stateLost()).isFalse();
    assertThatThrownBy(() -> shop.spec().withSetting("callTimeout", "soon"))
        .hasMessageContaining("callTimeout");
  }

  @Test
  void missingArgumentsAreNoneAndAnEmptyNameIsRefused() {
    pool.connect("shop", shop.spec());
    pool.callTool("shop", "buy", (Map<String, ?>) null);
    assertThatThrownBy(() -> pool.callTool("shop", " ", Map.of()))
        .isInstanceOf(IllegalArgumentException.class);
    assertThat(bought).containsExactly(Map.of());
  }

  @Test
  void aStatusAndAResultAreValuesThatBecomeJson() {
    ServerStatus status = pool.connect("shop", shop.spec());
    assertThat(status).isEqualTo(pool.status("shop"));
    assertThat(status.serverInfo()).containsEntry("name", "in-memory");
    assertThat(status.capabilities()).containsKey("tools");
    assertThat(buy("a")).isEqualTo(buy("a"));
    assertThat(new JsonMapper().writeValueAsString(List.of(status, buy("a"))))
        .contains("\"state\":\"ready\"", "\"text\":\"bought\"");
  }

  @Test
  void langChain4jGetsTheChosenToolsUnderTheChosenNames() {
    shop.addTool(
        Map.of("name", "look", "annotations", Map.of("readOnlyHint", true)), arguments -> "");
    pool.connect("shop", shop.spec());
    var tools =
        PoolToolProvider.of(pool)
            .withFilter(tool -> tool.annotations().containsKey("readOnlyHint"))
            .withNameMapper(ToolDefinition::name)
            .provideTools(new ToolProviderRequest("chat", UserMessage.from("Hello")))
            .aiServiceTools();
    assertThat(tools)
        .singleElement()
        .satisfies(
            tool -> {
              assertThat(tool.name()).isEqualTo("look");
              assertThat(tool.toolSpecification().metadata()).containsEntry("readOnlyHint", true);
            });
  }

  @Test
  void eachOfManyToolsIsFoundAsSoonAsItIsAdded() {
    pool.connect("shop", shop.spec());
    buy("a");
    for (int i = 0; i < 16; i++) {
      shop.addTool("tool" + i, arguments -> "");
      assertThat(pool.tool("shop", "tool" + i)).isPresent();
    }
  }

  @Test
  void aChosenNameNeverTakesAnotherToolsFunctionName() {
    pool.connect("shop", shop.spec());
    pool.connect(
        "o",
        InMemoryServer.create()
            .addTool("buy", arguments -> "")
            .addTool("shop__buy", arguments -> "")
            .spec());
    assertThat(
            PoolToolProvider.of(pool)
                .withNameMapper(ToolDefinition::name)
                .provideTools(new ToolProviderRequest("chat", UserMessage.from("Hello")))
                .aiServiceTools())
        .extracting(tool -> tool.name())
        .containsExactlyInAnyOrder("shop__buy", "o__buy", "o__shop__buy");
  }
}
