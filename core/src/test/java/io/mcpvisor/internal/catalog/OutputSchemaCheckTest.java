package io.mcpvisor.internal.catalog;

import static io.mcpvisor.internal.json.JsonText.json;
import static org.assertj.core.api.Assertions.assertThat;

import io.mcpvisor.internal.json.Json;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class OutputSchemaCheckTest {
  @ParameterizedTest
  @ValueSource(
      strings = {
        "^[a-z0-9_-\\.]+$",
        "[\\x7f-\\x20]",
        "[\\r-\\n]",
        "(a)\\2",
        "(?:a)\\1",
        "\\k<x>",
        "(?<n>a)(?<n>b)",
        "\\p{Lx}",
        "[\\p{Script=Foo}]",
        "\\u{110000}"
      })
  void aPatternThatJavaScriptRefusesIsFound(String pattern) {
    assertThat(OutputSchemaCheck.problem(Json.object("pattern", pattern)))
        .contains("JavaScript refuses");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "^[\\.-_]+$",
        "[\\x20-\\x7f\\t-\\r]",
        "\\1(a)",
        "(?<n>a)\\k<n>\\1",
        "\\p{Lu}\\p{Script=Han}",
        "[\\ud83d\\ude00-\\ud83d\\ude4f\\u{10000}-\\u{10FFFF}]"
      })
  void aSoundPatternPasses(String pattern) {
    assertThat(OutputSchemaCheck.problem(Json.object("pattern", pattern))).isNull();
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "{'anyOf':[{'$id':'a','type':'string'},{'$id':'a'}]}",
        "{'not':{'$anchor':'a b'}}",
        "{'$id':'urn:x'}",
        "{'formatMinimum':'2020-01-01'}"
      })
  void aSchemaThatAjvCannotCompileIsFound(String schema) {
    assertThat(OutputSchemaCheck.problem(json(schema))).isNotNull();
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "{'type':'string','format':'date','formatMinimum':'2020-01-01'}",
        "{'anyOf':[{'$id':'a','not':{'$anchor':'x'}},{'$id':'b','not':{'$anchor':'x','type':'null'}}]}"
      })
  void aSchemaThatAjvCompilesPasses(String schema) {
    assertThat(OutputSchemaCheck.problem(json(schema))).isNull();
  }
}
