package io.mcpvisor.internal.catalog;

import static io.mcpvisor.internal.json.JsonText.json;
import static org.assertj.core.api.Assertions.assertThat;

import io.mcpvisor.internal.json.Json;
import io.mcpvisor.internal.protocol.ListKind;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class StrictClientsTest {
  private final List<String> dropped = new ArrayList<>();

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      value = {
        "{'size':1.5} | {}",
        "{'annotations':{'priority':5,'audience':['user']}} | {'annotations':{'audience':['user']}}",
        "{'annotations':{'lastModified':'2025-01-01T10:00:00'}} | {'annotations':{}}",
        "{'annotations':{'lastModified':'2025-02-30T10:00:00Z'}} | {'annotations':{}}",
        "{'description':'cut \\ud83d'} | {'description':'cut \uFFFD'}"
      })
  void aPartThatAnSdkRefusesIsLeftOut(String listed, String shown) {
    assertThat(StrictClients.fit(ListKind.RESOURCES, json(listed), dropped::add))
        .isEqualTo(json(shown));
    assertThat(dropped).hasSize(1);
  }

  @Test
  void aSoundEntryKeepsItsBytes() {
    Json entry =
        json(
            "{'size': 10.0, 'description':'\\ud83d\\ude00 \\\\ud83d $1','annotations':{'priority':1,'lastModified':'2025-01-01T10:00:00.5+02:00'}}");
    assertThat(StrictClients.fit(ListKind.RESOURCES, entry, dropped::add)).isSameAs(entry);
  }

  @Test
  void anEntryTooDeepForThePythonSdkIsRefused() {
    Json tool =
        json(
            "{'name':'a','inputSchema':{'type':'object','default':"
                + "[".repeat(200)
                + "]".repeat(200)
                + "}}");
    assertThat(ListEntryValidator.problem(ListKind.TOOLS, tool)).contains("nested");
  }
}
