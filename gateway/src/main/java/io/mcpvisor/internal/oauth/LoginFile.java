package io.mcpvisor.internal.oauth;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import io.mcpvisor.internal.json.Json;
import io.mcpvisor.internal.json.JsonException;
import io.mcpvisor.internal.os.DescriptorBudget;
import io.mcpvisor.internal.secret.Encryption;
import io.mcpvisor.internal.storage.StoredFile;
import io.mcpvisor.internal.text.Text;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** The file that holds one server's login. Commands and gateways share the file. Thread-safe. */
final class LoginFile {
  /** Computes the new credentials while the file is locked. */
  @FunctionalInterface
  interface Change {
    StoredCredentials apply(StoredCredentials current) throws LoginException;
  }

  /**
   * One monitor for each file, taken before the file lock. The JDK throws, and does not wait, if
   * another thread of this process holds the file lock.
   */
  private static final Map<Path, Object> MONITORS = new ConcurrentHashMap<>();

  private final StoredFile file;
  private final Encryption encryption;
  private final String server;
  private final Consumer<String> warnings;

  @GuardedBy("this")
  private StoredCredentials cached;

  @GuardedBy("this")
  private @Nullable Object stamp;

  LoginFile(StoredFile file, Encryption encryption, String server, Consumer<String> warnings) {
    this.encryption = encryption;
    this.file = file;
    this.server = server;
    this.warnings = warnings;
    this.cached = StoredCredentials.none(server);
  }

  /** Encrypts a file that is in the clear, if there is a place for a key. */
  static void encrypt(StoredFile file, Encryption encryption) throws IOException {
    boolean isWorthAKey = StoredCredentials.fromJson(file.read()).hasSecrets();
    if (!file.read().has("challenge")
        || !(isWorthAKey || encryption.place().isPresent())
        || !encryption.prepare(false)) {
      return;
    }
    synchronized (monitorOf(file)) {
      try (FileChannel lock = file.awaitTurn()) {
        Json content = file.read();
        if (content.has("challenge")) {
          file.write(encrypted(StoredCredentials.fromJson(content), encryption));
        }
      }
    }
  }

  /**
   * Returns the credentials. Reads the file only if it has changed. Throws while the key is out of
   * reach.
   */
  synchronized StoredCredentials read() throws LoginException {
    Object current = file.stamp();
    if (!current.equals(stamp)) {
      Json content = file.load(json -> json.get("server").isString(), warnings);
      StoredCredentials saved = decrypted(content);
      cached = saved.server().equals(server) ? saved : StoredCredentials.none(server);
      // A file that could not be opened for lack of descriptors is read again next time.
      stamp = content.isMissing() && DescriptorBudget.OF_PROCESS.isScarce() ? null : current;
    }
    return cached;
  }

  /**
   * Applies a change, and saves the result before anyone can use it, because a refresh token may
   * work only once. If the write fails, the result is still kept in memory.
   */
  StoredCredentials update(Change change) throws LoginException, IOException {
    synchronized (monitorOf(file)) {
      try (FileChannel lock = file.awaitTurn()) {
        StoredCredentials before = read();
        StoredCredentials after = change.apply(before);
        try {
          if (!after.toJson().equals(before.toJson())) {
            file.write(toStore(after));
          }
        } finally {
          remember(after);
        }
        return after;
      }
    }
  }

  /** Deletes the file. Returns the credentials that it held, even if they were for another URL. */
  StoredCredentials delete() throws IOException {
    try (FileChannel lock = file.awaitTurn()) {
      Json content = file.load(json -> true, warnings);
      Files.deleteIfExists(file.path());
      return decrypted(content);
    } catch (LoginException e) {
      throw new IOException("the login was deleted but not revoked, since " + e.getMessage(), e);
    }
  }

  /** A login without tokens is encrypted too if there is a key, since a URL may hold a secret. */
  private Json toStore(StoredCredentials login) throws IOException {
    try {
      return (login.hasSecrets() || encryption.place().isPresent()) && encryption.prepare(false)
          ? encrypted(login, encryption)
          : login.toJson();
    } catch (IOException noKey) {
      if (file.read().has("encrypted")) {
        throw noKey;
      } else if (login.hasSecrets()) {
        // A token that was issued once must not be lost.
        warnings.accept("its login is saved unencrypted, since " + Text.reason(noKey));
      }
      return login.toJson();
    }
  }

  private static Json encrypted(StoredCredentials login, Encryption encryption) throws IOException {
    String label = Text.sha256(login.server());
    Json encrypted = encryption.encrypt(label, login.toJson().toString());
    return encrypted == null ? login.toJson() : encrypted.with("server", label);
  }

  private StoredCredentials decrypted(Json content) throws LoginException {
    try {
      return StoredCredentials.fromJson(
          content.has("encrypted")
              ? Json.parse(encryption.decrypt(content.get("server").text(), content))
              : content);
    } catch (Encryption.WrongKeyException | JsonException e) {
      warnings.accept("its login was encrypted with a key that is gone, so you must log in again");
      return StoredCredentials.none(server);
    } catch (IOException e) {
      throw new LoginException(Text.reason(e), LoginException.Reason.TEMPORARY);
    }
  }

  private static Object monitorOf(StoredFile file) {
    return MONITORS.computeIfAbsent(file.path(), unused -> new Object());
  }

  private synchronized void remember(StoredCredentials login) {
    cached = login;
    stamp = file.stamp();
  }
}
