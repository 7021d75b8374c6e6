package io.mcpvisor.e2e;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.mcpvisor.internal.json.Json;
import io.mcpvisor.internal.settings.Setting;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestFactory;
import org.junit.jupiter.api.io.TempDir;

class DocsTest {
  private static String page(String name) throws IOException {
    return Files.readString(Fixtures.ROOT.resolve("docs").resolve(name));
  }

  @Test
  void theSchemaHasEverySettingAndNoOther() throws Exception {
    Json schema = Json.parse(page("mcpvisor.schema.json"));
    assertThat(schema.get("definitions").get("settings").get("properties").fields().keySet())
        .containsExactlyInAnyOrderElementsOf(
            Setting.OF_A_SERVER.stream().map(Setting::name).toList());
    assertThat(schema.get("properties").get("mcpvisor").get("properties").fields().keySet())
        .containsExactlyInAnyOrderElementsOf(
            Stream.concat(
                    Setting.OF_THE_GATEWAY.stream().map(Setting::name),
                    Stream.of("alerts", "rules"))
                .toList());
  }

  @Test
  void everySettingIsDocumented() throws IOException {
    String page = page("configuration.md");
    assertThat(
            Stream.concat(Setting.OF_A_SERVER.stream(), Setting.OF_THE_GATEWAY.stream())
                .map(Setting::name))
        .allSatisfy(name -> assertThat(page).contains("| `" + name + "` |"));
  }

  /**
   * Each block of Java is a whole program, and the block of text after it is all that it prints to
   * stdout. e2e/outside.sh runs those that have a package.
   */
  @TestFactory
  Stream<DynamicTest> theLibrarysExamplesRun(@TempDir Path folder) throws IOException {
    String page = page("library.md");
    List<MatchResult> examples =
        Pattern.compile("(?s)```java\n(?!package )(.*?class (\\w+).*?)```\\s*```text\n(.*?)```")
            .matcher(page)
            .results()
            .toList();
    assertThat(examples).hasSize(page.split("```java\n(?!package )", -1).length - 1).isNotEmpty();
    // So that npx finds the servers here, and the examples have a file to see.
    Files.createSymbolicLink(folder.resolve("node_modules"), Fixtures.ROOT.resolve("node_modules"));
    Files.writeString(folder.resolve("package.json"), "{}");
    Files.writeString(
        folder.resolve("mcp.json"), page.split("```json\n", -1)[1].split("```", -1)[0]);
    return examples.stream()
        .map(
            example ->
                DynamicTest.dynamicTest(
                    example.group(2),
                    () ->
                        assertThat(
                                run(
                                    Files.writeString(
                                        folder.resolve("Example.java"), example.group(1))))
                            .isEqualTo(example.group(3))));
  }

  private static String run(Path source) throws Exception {
    String java = Path.of(System.getProperty("java.home"), "bin", "java").toString();
    ProcessBuilder command =
        new ProcessBuilder(
            java,
            "-XX:TieredStopAtLevel=1",
            "-Dslf4j.internal.verbosity=ERROR",
            "-cp",
            System.getProperty("java.class.path"),
            source.toString());
    command
        .environment()
        .putAll(
            Map.of(
                "npm_config_offline",
                "true",
                "npm_config_cache",
                source.resolveSibling("npm").toString()));
    Process process =
        command
            .directory(source.getParent().toFile())
            .redirectError(ProcessBuilder.Redirect.INHERIT)
            .start();
    String output = new String(process.getInputStream().readAllBytes(), UTF_8);
    assertThat(process.waitFor()).as(output).isZero();
    return output;
  }
}
