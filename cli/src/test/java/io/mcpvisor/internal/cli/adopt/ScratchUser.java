package io.mcpvisor.internal.cli.adopt;

import static java.util.stream.Collectors.toMap;
import static org.assertj.core.api.Assertions.assertThat;

import io.mcpvisor.internal.config.dialect.SecretSource;
import io.mcpvisor.internal.config.file.UserFolders;
import io.mcpvisor.internal.os.Platform;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Assertions;

/** A home folder, a project and an administrator's folders, in which a test adopts files. */
final class ScratchUser {
  final Path folder;
  final Map<String, String> environment = new HashMap<>();
  final Map<String, String> registry = new HashMap<>();
  Platform platform = Platform.LINUX;
  String launcher = "/opt/mcpvisor/bin/mcpvisor";

  ScratchUser(Path folder) {
    this.folder = folder;
    environment.put("HOME", folder.toString());
  }

  /** Writes a file. Each apostrophe in the text stands for a double quote. */
  Path write(String name, String text) throws IOException {
    Path file = folder.resolve(name);
    Files.createDirectories(file.getParent());
    return Files.writeString(file, text.replace('\'', '"'));
  }

  FileChange plan(Path file) {
    return adopter().adopt(find(file));
  }

  FileChange adopt(Path file) {
    return plan(file).apply();
  }

  FileChange undo(Path file) {
    return adopter().undo(find(file), SecretSource.NONE).apply();
  }

  /** Adopts a file, and returns each entry's new command, or the reason why it was not changed. */
  Map<String, String> outcomes(Path file) {
    FileChange change = adopt(file);
    assertThat(change.problem()).isEmpty();
    Map<String, String> written = new HashMap<>();
    plan(file)
        .entries()
        .forEach(each -> written.put(each.entry().id(), String.join(" ", each.entry().words())));
    return change.entries().stream()
        .collect(
            toMap(
                each -> each.entry().id(),
                each -> each.edit() == null ? each.reason() : written.get(each.entry().id())));
  }

  private ClientFile find(Path file) {
    return ClientFile.findAll(environment, folder.resolve("project")).stream()
        .filter(each -> each.isSameAs(file))
        .findFirst()
        .orElseThrow();
  }

  private Adopter adopter() {
    Path home = UserFolders.state(environment);
    Machine machine =
        new Machine(
            platform,
            environment,
            List.of(launcher),
            home,
            folder.resolve("project"),
            folder.resolve("root"),
            key -> registry.getOrDefault(key, ""));
    return new Adopter(machine, new Records(home, Assertions::fail), List.of());
  }
}
