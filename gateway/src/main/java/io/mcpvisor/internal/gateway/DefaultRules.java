package io.mcpvisor.internal.gateway;

import io.mcpvisor.internal.config.dialect.ConfigLocator;
import io.mcpvisor.internal.config.file.ConfigException;
import io.mcpvisor.internal.config.file.TextFile;
import io.mcpvisor.internal.config.read.RuleReader;
import io.mcpvisor.internal.rule.Rules;
import io.mcpvisor.internal.storage.Home;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * The rules of the default config, which attached entries follow whichever config a gateway serves.
 */
public final class DefaultRules {
  private final Path file;

  /** Null until the file's rules have been read once. */
  private @Nullable Rules last;

  public DefaultRules(Path file) {
    this.file = file;
  }

  public static Path fileOf(Home home, Map<String, String> environment) {
    Path own = home.folder().resolve("mcp.json");
    return Files.exists(own) ? own : ConfigLocator.defaultFile(environment);
  }

  public Path file() {
    return file;
  }

  /**
   * Blocks. A file that cannot be parsed keeps its last rules, or denies all if it may have some.
   */
  public synchronized Rules read() {
    try {
      last = Files.exists(file) ? RuleReader.read(file) : Rules.NONE;
      return last;
    } catch (ConfigException e) {
      return last != null && !last.isEmpty()
          ? last
          : mayHaveRules() ? Rules.denyingAll(e.getMessage()) : Rules.NONE;
    }
  }

  private boolean mayHaveRules() {
    try {
      return TextFile.read(file, warning -> {}).text().contains("rules");
    } catch (ConfigException e) {
      return true;
    }
  }
}
