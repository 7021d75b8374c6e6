package io.mcpvisor.internal.storage;

import io.mcpvisor.internal.concurrent.DaemonThreads;
import io.mcpvisor.internal.os.PrivateFiles;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * The folder in which one gateway keeps its state, and through which commands find it.
 *
 * @param shared the folder for the files that replicas share; usually the same as {@code folder}
 */
public record Home(Path folder, Path shared) {
  public Home(Path folder) {
    this(folder, folder);
  }

  /**
   * Creates and returns an empty working folder, for a gateway that was not started in a folder of
   * the user's. A server that is given "." then sees no files.
   */
  public Path workFolder() throws IOException {
    PrivateFiles.createFolder(workFolderPath());
    return workFolderPath();
  }

  /** Returns the path of {@link #workFolder}, without creating it. */
  public Path workFolderPath() {
    return folder.resolve("work");
  }

  /** Returns the record of what {@code setup} has changed in a client's file. */
  public StoredFile receipt(Path clientFile) {
    return StoredFile.of(clientFile.toString(), receipts());
  }

  public Path receipts() {
    return folder.resolve("setups");
  }

  public Path audit() {
    return log().resolveSibling("audit.jsonl");
  }

  /** Returns the file that holds the calls which are not in {@link #audit} yet. */
  public Path openCalls() {
    return folder.resolve("open-calls.bin");
  }

  /** Returns the secret that lets a person approve calls. Nothing that serves an agent reads it. */
  public StoredFile ownerKey() {
    return new StoredFile(folder.resolve("owner-key.json"));
  }

  /** Returns the path and a copy of the rules of the config that was served last. */
  public StoredFile servedRules() {
    return new StoredFile(folder.resolve("served-rules.json"));
  }

  /** Returns the folder into which the search model unpacks its native libraries. */
  public Path models() {
    return folder.resolve("model");
  }

  public Path pins() {
    return folder.resolve("pins");
  }

  public StoredFile pins(String key) {
    return StoredFile.of(key, pins());
  }

  public StoredFile tokens() {
    return new StoredFile(shared.resolve("tokens.json"));
  }

  public StoredFile login(String server) {
    return StoredFile.of(server, logins());
  }

  public Path logins() {
    return shared.resolve("logins");
  }

  public StoredFile secrets() {
    return new StoredFile(shared.resolve("secrets.json"));
  }

  /**
   * Returns the file that says where the key to the secrets and logins is. It does not hold that
   * key in the clear.
   */
  public StoredFile secretKey() {
    return new StoredFile(shared.resolve("secret-key.json"));
  }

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
    return new StoredFile(shared.resolve("session-key.json"));
  }

  public StoredFile closedSessions() {
    return new StoredFile(folder.resolve("closed-sessions.json"));
  }

  /** Blocks until no other command is editing a config. Closing the channel releases the lock. */
  public FileChannel awaitTurnToEdit() throws IOException {
    return PrivateFiles.lock(folder.resolve("edit.lock"));
  }

  /**
   * Blocks until no other process is starting a gateway, or until the limit, in case that process
   * is stuck. Closing the channel releases the lock.
   */
  public FileChannel awaitTurnToStart(Duration limit) throws IOException {
    PrivateFiles.createFolder(folder);
    FileChannel channel =
        PrivateFiles.open(folder.resolve("start.lock"), StandardOpenOption.CREATE);
    long end = System.nanoTime() + limit.toNanos();
    while (channel.tryLock() == null && System.nanoTime() < end) {
      DaemonThreads.pause(20);
    }
    return channel;
  }

  public Path lockFile() {
    return folder.resolve("gateway.lock");
  }

  Path catalogs() {
    return folder.resolve("catalogs");
  }

  /**
   * Returns whether a gateway holds the home's lock. {@code gateway.json} cannot show that, because
   * a killed gateway leaves it behind.
   */
  public boolean isTaken() {
    try (FileChannel lock = FileChannel.open(lockFile(), StandardOpenOption.READ)) {
      return lock.tryLock(0, Long.MAX_VALUE, true) == null;
    } catch (IOException e) {
      return false;
    }
  }

  /**
   * Locks the home until the channel is closed or the process exits.
   *
   * @return null if another gateway holds the lock
   */
  public @Nullable FileChannel tryLock() throws IOException {
    PrivateFiles.createFolder(folder);
    FileChannel channel = PrivateFiles.open(lockFile(), StandardOpenOption.CREATE);
    // Try several times, because isTaken() in another process holds the lock for an instant.
    for (int tries = 0; tries < 5; tries++) {
      if (channel.tryLock() != null) {
        return channel;
      }
      DaemonThreads.pause(20);
    }
    channel.close();
    return null;
  }
}
