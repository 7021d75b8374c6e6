package io.mcpvisor.internal.config.dialect;

import static org.assertj.core.api.Assertions.assertThat;

import io.mcpvisor.internal.config.file.ConfigException;
import io.mcpvisor.internal.config.file.ConfigNode;
import java.nio.file.Path;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class VariableExpanderTest {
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
    ConfigNode node =
        new ConfigNode(
            new ConfigNode.Place(folder, 0, 0, 0, 0), "", ConfigNode.Form.STRING, text, null, null);
    return new VariableExpander(Map.of("SET", "set"), folder, file -> {}, SecretSource.NONE)
        .expand(node, "");
  }
}
