package io.mcpvisor.internal.config;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.mcpvisor.internal.json.Json;
import io.mcpvisor.internal.settings.Endpoint;
import io.mcpvisor.internal.settings.ServerDefinition;
import java.io.IOException;
import java.nio.charset.Charset;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class ConfigEditorTest {
  private static final Map<String, Json> NEW =
      Map.of("new", Json.object("command", "n").with("args", List.of("a", "b")));

  @TempDir Path folder;

  private Path file(String name, String text) throws IOException {
    return Files.writeString(folder.resolve(name), text);
  }

  @Test
  void keepsCommentsOrderAndUnknownKeys() throws Exception {
    Path file =
        file(
            "mcp.json",
            """
        {
            // Mine.
            "theme": 1.10,
            "mcpServers": {
                "gone": { "command": "g" },
                "b": { "command": "x", "own": [1, /* two */ 2] } // last, really
            }
        }
        """);
    ConfigEditor editor = new ConfigEditor(file);
    editor.add(NEW);
    editor.setEnabled("b", false);
    editor.remove("gone");
    assertThat(file)
        .hasContent(
            """
        {
            // Mine.
            "theme": 1.10,
            "mcpServers": {
                "b": { "command": "x", "own": [1, /* two */ 2], "disabled": true }, // last, really
                "new": {
                    "command": "n",
                    "args": ["a", "b"]
                }
            }
        }
        """);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "{\"mcpServers\":{\"a\":{\"command\":\"é\"}}}",
        "{\n\t\"servers\": {\n\t\t\"a\": {},\n\t},\n}",
        "{\n  \"mcp\": {\n    \"a\": {} /* , */\n  }\n}\n"
      })
  void addingAndRemovingLeavesTheMeaningTheEncodingAndTheLineEnds(String text) throws Exception {
    Charset utf16 = Charset.forName("UTF-16LE");
    Path file =
        Files.writeString(folder.resolve("mcp.json"), "\uFEFF" + text.replace("\n", "\r\n"), utf16);
    new ConfigEditor(file).add(NEW);
    assertThat(ConfigReader.read(file, Map.of()).servers().get(1).endpoint())
        .isEqualTo(new Endpoint.Command("n", List.of("a", "b"), Map.of(), null));
    assertThat(Files.readString(file, utf16).replace("\r\n", "")).doesNotContain("\n");
    new ConfigEditor(file).remove("new");
    assertThat(Files.readString(file, utf16).replace("} }", "}}"))
        .isEqualTo("\uFEFF" + text.replace("\n", "\r\n"));
  }

  @Test
  void writesBehindALinkAndKeepsThePermissions() throws Exception {
    Path real =
        Files.setPosixFilePermissions(
            file("real.json", "{}"), PosixFilePermissions.fromString("rw-r-----"));
    Path link = Files.createSymbolicLink(folder.resolve("mcp.json"), real);
    new ConfigEditor(link).add(NEW);
    assertThat(link).isSymbolicLink();
    assertThat(real).content().contains("\"new\"");
    assertThat(PosixFilePermissions.toString(Files.getPosixFilePermissions(real)))
        .isEqualTo("rw-r-----");
  }

  @ParameterizedTest
  @CsvSource({"config.toml, '[mcp_servers]'", "cordis.patch.yml, '- id: other'"})
  void printsTheLinesForOtherFormatsAndTheyWork(String name, String start) throws Exception {
    Path file = file(name, start + "\n");
    assertThatThrownBy(() -> new ConfigEditor(file).add(NEW))
        .isInstanceOfSatisfying(
            ConfigException.class,
            e ->
                assertThat(file.toFile())
                    .hasContent(start)
                    .satisfies(same -> Files.writeString(file, start + "\n" + e.lines())));
    assertThat(ConfigReader.read(file, Map.of()).servers())
        .singleElement()
        .extracting(ServerDefinition::endpoint)
        .isEqualTo(new Endpoint.Command("n", List.of("a", "b"), Map.of(), null));
  }
}
