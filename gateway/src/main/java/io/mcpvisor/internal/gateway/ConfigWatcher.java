package io.mcpvisor.internal.gateway;

import io.mcpvisor.internal.concurrent.DaemonThreads;
import io.mcpvisor.internal.config.file.ConfigException;
import io.mcpvisor.internal.config.read.Config;
import io.mcpvisor.internal.storage.FileStamp;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.function.Consumer;
import java.util.stream.Stream;

/**
 * Reads the config again when one of its files changes. It polls a few times a second, because file
 * notifications miss symbolic links and atomic saves on some systems.
 */
public final class ConfigWatcher implements AutoCloseable {
  /** Reads the config as it is now. */
  @FunctionalInterface
  public interface Source {
    Config read() throws ConfigException;
  }

  private static final long INTERVAL_MILLIS = 400;

  /** How long to wait after a change, so that an editor which saves in place has finished. */
  private static final long SETTLE_MILLIS = 100;

  /** An unreadable config is read again this often, because the cause may be a passing shortage. */
  private static final int POLLS_PER_RETRY = 10;

  private final List<Path> others;
  private volatile boolean closed;

  /**
   * Starts watching. A change of one of the {@code others} counts as one of the config. Both
   * listeners run on the watcher's own thread, so they may block.
   */
  public ConfigWatcher(
      Config first,
      List<Path> others,
      Source source,
      Consumer<Config> onConfig,
      Consumer<String> onProblem) {
    this.others = others;
    DaemonThreads.start(
        "config watch",
        DaemonThreads.vital(() -> watch(first.sources(), source, onConfig, onProblem)));
  }

  @Override
  public void close() {
    closed = true;
  }

  private void watch(
      List<Path> files, Source source, Consumer<Config> onConfig, Consumer<String> onProblem) {
    // Empty, so that the first poll reads the config. It may have changed since it was loaded.
    List<Object> lastRead = List.of();
    String problem = null;
    boolean awaitsSecrets = false;
    for (long poll = 0; !closed; poll++) {
      DaemonThreads.pause(INTERVAL_MILLIS);
      List<Object> seen = stamps(files);
      boolean isChanged = !seen.equals(lastRead);
      if (!isChanged && ((problem == null && !awaitsSecrets) || poll % POLLS_PER_RETRY != 0)) {
        continue;
      }
      DaemonThreads.pause(SETTLE_MILLIS);
      if (!closed && stamps(files).equals(seen)) {
        lastRead = seen;
        try {
          Config config = source.read();
          files = config.sources();
          awaitsSecrets = config.awaitsSecrets();
          onConfig.accept(config);
          problem = null;
        } catch (ConfigException | RuntimeException | StackOverflowError | OutOfMemoryError e) {
          // Neither a shortage nor a bug that one edit provokes may end this vital thread.
          String found = e instanceof ConfigException ? e.getMessage() : "internal error: " + e;
          if (isChanged || !Objects.equals(found, problem)) {
            onProblem.accept(found);
          }
          problem = found;
        }
      }
    }
  }

  private List<Object> stamps(List<Path> files) {
    List<Object> stamps = new ArrayList<>();
    for (Path file : Stream.concat(files.stream(), others.stream()).toList()) {
      try {
        stamps.add(file.toFile().exists() ? FileStamp.of(file) : file);
      } catch (IOException e) {
        stamps.add(file);
      }
    }
    return stamps;
  }
}
