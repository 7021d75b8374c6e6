package io.mcpvisor.internal.gateway;

import io.mcpvisor.internal.config.read.Config;
import io.mcpvisor.internal.json.Json;
import io.mcpvisor.internal.rule.Rule;
import io.mcpvisor.internal.storage.StoredFile;
import io.mcpvisor.internal.text.Text;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Notes in the home which rules the gateway serves. Attached entries keep them when that gateway is
 * gone, although its config may be anywhere.
 */
public record ServedRules(StoredFile file) {
  /** Blocks. The file has the shape of a config, so that the reader of rules can read it. */
  void save(Config config, Consumer<String> warnings) {
    try {
      if (config.rules().isEmpty()) {
        Files.deleteIfExists(file.path());
      } else {
        file.write(
            Json.object("config", config.file().toAbsolutePath().toString())
                .with(
                    "mcpvisor",
                    Json.object("rules", config.rules().all().map(Rule::toJson).toList())));
      }
    } catch (IOException e) {
      warnings.accept(
          "Cannot save "
              + file.path()
              + ": "
              + Text.reason(e)
              + ". Attached servers may lose the rules when this gateway stops.");
    }
  }

  /** Returns the config that was served with rules, or null if there is none. Blocks. */
  public @Nullable Path config() throws IOException {
    // Below a home that is no folder, no gateway has saved anything.
    Json saved = Files.isRegularFile(file.path().resolveSibling("")) ? Json.MISSING : file.read();
    return saved.isMissing() ? null : Path.of(saved.get("config").text());
  }
}
