package io.mcpvisor.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import io.mcpvisor.internal.settings.Setting;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class DocsTest {
  @Test
  void everySettingIsDocumented() throws IOException {
    String page =
        Files.readString(Path.of(System.getProperty("project.root"), "docs", "configuration.md"));
    assertThat(
            Stream.concat(Setting.OF_A_SERVER.stream(), Setting.OF_THE_GATEWAY.stream())
                .map(Setting::name))
        .allSatisfy(name -> assertThat(page).contains("| `" + name + "` |"));
  }
}
