package io.mcpvisor.internal.home;

import io.mcpvisor.internal.time.Daemons;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import org.jspecify.annotations.Nullable;

/** The folder in which one gateway keeps its state, and through which commands find it. */
public record Home(Path folder) {
  public Path log() {
    return folder.resolve("logs").resolve("mcpvisor.log");
  }

  public Path events() {
    return log().resolveSibling("events.jsonl");
  }

  public StoredFile incidents() {
    return new StoredFile(folder.resolve("incidents.json"));
  }

  public StoredFile address() {
    return new StoredFile(folder.resolve("gateway.json"));
  }

  public StoredFile sessionKey() {
    return new StoredFile(folder.resolve("session-key.json"));
  }

  public StoredFile closedSessions() {
    return new StoredFile(folder.resolve("closed-sessions.json"));
  }

  /** Blocks until no other command is editing a config. Closing the channel ends the turn. */
  public FileChannel awaitTurnToEdit() throws IOException {
    OwnerOnly.createFolder(folder);
    FileChannel channel = OwnerOnly.open(folder.resolve("edit.lock"), StandardOpenOption.CREATE);
    channel.lock();
    return channel;
  }

  Path catalogs() {
    return folder.resolve("catalogs");
  }

  /**
   * Whether a gateway has the home. Its address alone may be left over from one that was killed.
   */
  public boolean isTaken() {
    try (FileChannel lock =
        FileChannel.open(folder.resolve("gateway.lock"), StandardOpenOption.READ)) {
      return lock.tryLock(0, Long.MAX_VALUE, true) == null;
    } catch (IOException e) {
      return false;
    }
  }

  /**
   * Takes the home for this process until the channel is closed or the process dies.
   *
   * @return null if another gateway has it
   */
  public @Nullable FileChannel tryLock() throws IOException {
    OwnerOnly.createFolder(folder);
    FileChannel channel = OwnerOnly.open(folder.resolve("gateway.lock"), StandardOpenOption.CREATE);
    // A command that asks whether the home is taken holds the lock for an instant.
    for (int tries = 0; tries < 5; tries++) {
      if (channel.tryLock() != null) {
        return channel;
      }
      Daemons.pause(20);
    }
    channel.close();
    return null;
  }
}
