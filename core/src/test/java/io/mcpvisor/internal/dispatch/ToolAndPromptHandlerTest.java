package io.mcpvisor.internal.dispatch;

import static io.mcpvisor.internal.json.JsonText.json;
import static org.assertj.core.api.Assertions.assertThat;

import io.mcpvisor.ServerState;
import io.mcpvisor.internal.call.FakeUpstream;
import io.mcpvisor.internal.catalog.Catalog;
import io.mcpvisor.internal.client.CallerKey;
import io.mcpvisor.internal.json.Json;
import io.mcpvisor.internal.policy.CallRecord;
import io.mcpvisor.internal.protocol.Apps;
import io.mcpvisor.internal.protocol.ErrorCode;
import io.mcpvisor.internal.protocol.ListKind;
import io.mcpvisor.internal.protocol.Message;
import io.mcpvisor.internal.routing.SingleServerView;
import io.mcpvisor.internal.settings.Setting;
import io.mcpvisor.internal.settings.Settings;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ToolAndPromptHandlerTest extends DispatchTestBase {
  private static final String COMPLETE = "{'ref':{'type':'ref/prompt','name':'shop__greet'}}";

  @Test
  void aCallGoesToItsServerUnderThatServersName() {
    request("tools/call", "{'name':'bank__pay','arguments':{'sum':1.50}}");
    assertThat(bank.lastCall().request.message().params().toString())
        .isEqualTo("{\"name\":\"pay\",\"arguments\":{\"sum\":1.50}}");
    answer(bank, OK);
    assertThat(shop.calls).isEmpty();
    assertThat(records.get(0))
        .extracting(CallRecord::server, CallRecord::tool)
        .containsExactly("bank", "pay");
  }

  @Test
  void linksInAResultGetTheClientsUris() {
    RecordingResponder client = request("tools/call", BUY);
    answer(
        shop,
        json(
            "{'content':[{'type':'resource_link','uri':'a:1'},{'type':'resource','resource':{'uri':'a:2'}}]}"));
    assertThat(client.onlyReply().toString()).contains("\"shop+a:1\"", "\"shop+a:2\"");
  }

  @Test
  void aMissingOrUnknownNameIsRefusedWithAHint() {
    assertThat(request("tools/call", "{}").onlyReply().errorText()).contains("needs a \"name\"");
    Message reply = request("tools/call", "{'name':'buy'}").onlyReply();
    assertThat(reply.errorCode()).isEqualTo(ErrorCode.INVALID_PARAMS);
    assertThat(reply.errorText()).contains("Did you mean \"shop__buy\"?");
    assertThat(endings()).containsExactly("not-sent", "not-sent");
  }

  @Test
  void aCallWaitsForAServerThatIsStarting() {
    Catalog catalog = forgetCatalog(shop, ServerState.STARTING);
    request("tools/call", BUY);
    assertThat(shop.calls).isEmpty();
    becomeReady(shop, catalog);
    assertThat(shop.calls).hasSize(1);
  }

  @Test
  void aServerThatIsDownOrDisabledIsNamedAsTheReason() {
    forgetCatalog(shop, ServerState.FAILED);
    assertThat(texts(request("tools/call", BUY).onlyReply()).get(0))
        .contains("\"shop\" is not available", "was not sent");
    forgetCatalog(shop, ServerState.DISABLED);
    assertThat(request("tools/call", BUY).onlyReply().errorText()).contains("mcp enable shop");
  }

  @Test
  void aDisabledToolCannotBeReachedThroughAViewThatPassesEveryName() {
    view = new SingleServerView("shop", () -> shop);
    shop.settings = Settings.DEFAULTS.with(Setting.DISABLED_TOOLS, List.of("buy"));
    Message reply = request("tools/call", "{'name':'buy'}").onlyReply();
    assertThat(reply.id()).isEqualTo(ID);
    assertThat(reply.errorText()).contains("switched off");
    assertThat(shop.calls).isEmpty();
  }

  @Test
  void aServerWithoutCompletionsCompletesNothing() {
    shop.catalog = shop.catalog.with(ListKind.PROMPTS, Map.of("greet", Json.EMPTY_OBJECT));
    Json nothing = json("{'completion':{'values':[]}}");
    assertThat(request("completion/complete", COMPLETE).onlyReply().result()).isEqualTo(nothing);

    shop.catalog =
        shop.catalog.with(
            shop.catalog.handshakeResult().withCapabilities(json("{'completions':{}}")));
    RecordingResponder client = request("completion/complete", COMPLETE);
    assertThat(shop.lastCall().request.message().params().get("ref").get("name").text())
        .isEqualTo("greet");
    refuse(shop, ErrorCode.METHOD_NOT_FOUND);
    assertThat(client.onlyReply().result()).isEqualTo(nothing);
  }

  @Test
  void builtInToolsAreOffByDefault() {
    assertThat(request("tools/call", "{'name':'mcpvisor__status'}").onlyReply().isError()).isTrue();
  }

  @Test
  void builtInToolsServeOnlyTheServersOfAMergedView() {
    settings = Settings.DEFAULTS.with(Setting.BUILT_IN_TOOLS, true);
    view = new PrefixedView(List.of(shop));
    assertThat(request("tools/call", "{'name':'mcpvisor__status'}").onlyReply().toString())
        .contains("shop")
        .doesNotContain("bank");
    Json restart = json("{'name':'mcpvisor__restart'}");
    assertThat(
            request("tools/call", restart.with("arguments", json("{'server':'shop'}")))
                .onlyReply()
                .toString())
        .contains("was restarted");
    assertThat(
            request("tools/call", restart.with("arguments", json("{'server':'bank'}")))
                .onlyReply()
                .toString())
        .contains("There is no server");
    assertThat(request("tools/list", "{}").onlyReply().toString()).contains("mcpvisor__restart");
    view = new SingleServerView("shop", () -> shop);
    assertThat(request("tools/list", "{}").onlyReply().toString()).doesNotContain("mcpvisor__");
  }

  private void giveApp(FakeUpstream server) {
    server.catalog =
        server.catalog.with(
            ListKind.TOOLS,
            Map.of(
                "show",
                    json(
                        "{'name':'show','_meta':{'ui':{'resourceUri':'ui://app','visibility':['model']}}}"),
                "poll", json("{'name':'poll','_meta':{'ui':{'visibility':['app']}}}")));
  }

  @Test
  void anAppsCallGoesToTheServerWhoseAppThisClientHasOpened() {
    giveApp(shop);
    giveApp(bank);
    assertThat(request("tools/call", "{'name':'poll'}").onlyReply().errorText())
        .contains("shop, bank", "not sent");
    request("tools/call", "{'name':'bank__show'}");
    request("tools/call", "{'name':'poll'}");
    assertThat(bank.lastCall().request.tool()).isEqualTo("poll");
    assertThat(request("tools/call", "{'name':'show'}").onlyReply().errorText())
        .contains("Unknown tool");
    assertThat(shop.calls).isEmpty();
  }

  @ParameterizedTest
  @CsvSource({"false, false, false", "true, false, true", "false, true, true"})
  void aToolForAppsAloneIsHiddenOnlyIfWeDeclaredAppsForAClientWithNone(
      boolean showsApps, boolean isExclusive, boolean isListed) {
    giveApp(shop);
    shop.transparent = isExclusive;
    capabilities =
        Json.object("extensions", Json.object(Apps.EXTENSION, showsApps ? Apps.SETTINGS : null));
    assertThat(request("tools/list", "{}").onlyReply().toString().contains("shop__poll"))
        .isEqualTo(isListed);
  }

  @Test
  void anAppsCallGoesToTheOnlyServerWithThatTool() {
    giveApp(shop);
    giveApp(bank);
    bank.catalog = bank.catalog.with(ListKind.TOOLS, Map.of("show", bank.catalog.tool("show")));
    request("tools/call", "{'name':'bank__show'}");
    request("tools/call", "{'name':'poll'}");
    assertThat(shop.lastCall().request.tool()).isEqualTo("poll");
  }

  @Test
  void anUnclearCallIsRefusedIfTheSessionMayHaveOpenedAppsBeforeARestart() {
    callerKey = new CallerKey(Instant.EPOCH);
    giveApp(shop);
    giveApp(bank);
    request("tools/call", "{'name':'bank__show'}");
    assertThat(request("tools/call", "{'name':'poll'}").onlyReply().errorText())
        .contains("not sent");
  }
}
