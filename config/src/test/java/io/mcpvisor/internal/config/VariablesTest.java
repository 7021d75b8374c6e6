package io.mcpvisor.internal.config;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class VariablesTest {
  @TempDir Path folder;

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
      ${X:-${Y:-${SET}}}       | set
      ${SET:-${Y:-${Z:-none}}} | set
      ${X:-{"a":{"b":{}}}}     | {"a":{"b":{}}}
      """)
  void defaultsNest(String text, String expanded) throws ConfigException {
    assertThat(expand(text)).isEqualTo(expanded);
  }

  @Test
  void longTextExhaustsNoStack() throws ConfigException {
    String braces = "{a}".repeat(50_000);
    assertThat(expand("${X:-" + braces + "}")).isEqualTo(braces);
    assertThat(expand("${X:-".repeat(50_000))).isEqualTo("${X:-".repeat(50_000));
  }

  private String expand(String text) throws ConfigException {
    Node node =
        new Node(new Node.Place(folder, 0, 0, 0, 0), "", Node.Form.STRING, text, null, null);
    return new Variables(Map.of("SET", "set"), folder, file -> {}).expand(node, "");
  }
}
