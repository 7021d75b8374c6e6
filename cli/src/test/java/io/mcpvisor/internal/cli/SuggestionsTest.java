package io.mcpvisor.internal.cli;

import static org.assertj.core.api.Assertions.assertThat;

import io.mcpvisor.internal.cli.options.ServerOptions;
import io.mcpvisor.internal.cli.output.Terminal;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import picocli.CommandLine;
import picocli.CommandLine.Model.CommandSpec;

class SuggestionsTest {
  private static final Terminal NOWHERE =
      new Terminal(InputStream.nullInputStream(), System.out, System.err, Map.of(), "");

  @Test
  void everyExampleParsesAndEveryCommandHasOne() {
    for (String example : Examples.ALL) {
      String[] words =
          Pattern.compile("'([^']*)'|\\S+")
              .matcher(example)
              .results()
              .map(word -> word.group(word.group(1) == null ? 0 : 1))
              .toArray(String[]::new);
      assertThat(Main.commands(NOWHERE, words[0]).parseArgs(words).hasSubcommand()).isTrue();
    }
    assertThat(Examples.ALL.stream().map(example -> example.split(" ", 2)[0]))
        .containsAll(Main.commands(NOWHERE, "").getSubcommands().keySet());
  }

  /**
   * End-to-end tests run only the hints that they can provoke. This checks every hint in the
   * source.
   */
  @Test
  void everyHintInTheSourceNamesACommandAndItsOptions() throws IOException {
    Pattern hint =
        Pattern.compile(
            "(?:(?i:run|with|:) mcpvisor |Text\\.command\\(\\s*\")([a-z]+)((?: [a-z]+)?)((?: --[a-z-]+)*)");
    CommandSpec root = Main.commands(NOWHERE, "").getCommandSpec();
    List<MatchResult> found = new ArrayList<>();
    try (Stream<Path> files =
        Files.find(
            Path.of(System.getProperty("project.root")),
            12,
            (path, file) -> path.toString().matches(".*/src/main/.*\\.(java|js|html)"))) {
      for (Path file : files.toList()) {
        found.addAll(
            hint.matcher(Files.readString(file))
                .results()
                .filter(match -> !match.group(1).matches("in|starts|cannot"))
                .toList());
      }
    }
    assertThat(found)
        .hasSizeGreaterThan(25)
        .allSatisfy(
            match -> {
              assertThat(root.subcommands()).as(match.group()).containsKey(match.group(1));
              CommandLine command = root.subcommands().get(match.group(1));
              boolean runsByItself =
                  command.getCommand() instanceof Runnable && match.group(2).isEmpty();
              if (!command.getSubcommands().isEmpty() && !runsByItself) {
                assertThat(command.getSubcommands())
                    .as(match.group())
                    .containsKey(match.group(2).strip());
                command = command.getSubcommands().get(match.group(2).strip());
              }
              assertThat(command.getCommandSpec().optionsMap().keySet())
                  .containsAll(
                      Pattern.compile("--\\S+")
                          .matcher(match.group(3))
                          .results()
                          .map(MatchResult::group)
                          .toList());
            });
  }

  @ParameterizedTest
  @CsvSource({
    "npx -y @playwright/mcp@latest, @playwright/mcp",
    "uvx mcp-server-git, mcp-server-git",
    "/usr/bin/node /srv/notes.mjs, notes",
    "node --token hunter2 a.js, node",
    "docker run x, docker"
  })
  void aWrappedServerIsNamedAfterWhatItRuns(String command, String name) {
    assertThat(ServerOptions.nameOf(List.of(command.split(" ", -1)))).isEqualTo(name);
  }
}
