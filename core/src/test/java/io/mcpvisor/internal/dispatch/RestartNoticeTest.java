package io.mcpvisor.internal.dispatch;

import static io.mcpvisor.internal.json.JsonText.json;
import static org.assertj.core.api.Assertions.assertThat;

import io.mcpvisor.internal.call.FakeUpstream;
import io.mcpvisor.internal.json.Json;
import io.mcpvisor.internal.protocol.Content;
import io.mcpvisor.internal.protocol.ListKind;
import io.mcpvisor.internal.protocol.Message;
import io.mcpvisor.internal.routing.Route;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class RestartNoticeTest {
  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      value = {
        "{} | any | true",
        "{'outputSchema':{'type':'object','required':['n']}} | any | true",
        "{'outputSchema':{'type':'object','additionalProperties':false}} | any | false",
        "{'outputSchema':{'type':'object','additionalProperties':{'type':'number'}}} | any | false",
        "{'outputSchema':{'$ref':'#/$defs/closed'}} | any | false",
        "{'outputSchema':{'$ref':'#/$defs/closed'}} | claude-code | false",
        "{'outputSchema':{'type':'object','additionalProperties':false}} | claude-code | true",
        "{'outputSchema':{'type':'object','additionalProperties':false}} | codex-mcp-client | true"
      })
  void structuredContentGetsTheNoticeUnlessTheClientWouldRefuseIt(
      String tool, String client, boolean added) {
    FakeUpstream server = new FakeUpstream("shop");
    server.catalog = server.catalog.with(ListKind.TOOLS, Map.of("count", json(tool)));
    Message reply = Message.result(Json.NULL, json("{'content':[],'structuredContent':{'n':1}}"));
    Json result = RestartNotice.add(reply, "shop", new Route(server, "count"), client).result();
    assertThat(Content.toText(result)).contains("has restarted");
    assertThat(result.get("structuredContent").toString().contains("has restarted"))
        .isEqualTo(added);
  }

  @Test
  void aClientThatShowsAndChecksOnlyStructuredContentIsToldOfTheMember() {
    Json tool = json("{'outputSchema':{'properties':{'n':{}},'additionalProperties':false}}");
    assertThat(RestartNotice.declare(tool, "claude-code").get("outputSchema").get("properties"))
        .isEqualTo(json("{'n':{},'mcpvisorNotice':{'type':'string'}}"));
    assertThat(RestartNotice.declare(tool, "any")).isEqualTo(tool);
  }
}
