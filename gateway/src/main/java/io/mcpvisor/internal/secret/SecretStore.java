package io.mcpvisor.internal.secret;

import io.mcpvisor.internal.config.dialect.SecretSource;
import io.mcpvisor.internal.json.Json;
import io.mcpvisor.internal.os.Platform;
import io.mcpvisor.internal.storage.Home;
import io.mcpvisor.internal.text.Text;
import io.mcpvisor.internal.transport.stdio.ServerGuard;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/**
 * The secrets of one home, by name. They are plain only while there is no place for a key.
 * Thread-safe. Each method blocks.
 */
public final class SecretStore implements SecretSource {
  /** Linux refuses a variable of 128 KiB. */
  public static final int MAX_SIZE = 64 << 10;

  private static final int MAX_SECRETS = 1000;

  /** A process has one store for each home, so that it asks the system for the key once. */
  private static final Map<Home, SecretStore> BY_HOME = new ConcurrentHashMap<>();

  private final Home home;
  private final Encryption encryption;

  SecretStore(Home home, Map<String, String> environment, Platform platform) {
    this.home = home;
    this.encryption = new Encryption(home, environment, platform);
  }

  public static SecretStore of(Home home, Map<String, String> environment) {
    return BY_HOME.computeIfAbsent(
        home, unused -> new SecretStore(home, environment, Platform.CURRENT));
  }

  public Encryption encryption() {
    return encryption;
  }

  @Override
  public List<Path> files() {
    return List.of(home.secrets().path(), home.secretKey().path());
  }

  @Override
  public @Nullable String get(String name) throws IOException {
    Json stored = read().getOrDefault(name, Json.MISSING);
    try {
      return stored.has("encrypted")
          ? encryption.decrypt(name, stored)
          : stored.has("plain") ? stored.get("plain").text() : null;
    } catch (Encryption.WrongKeyException e) {
      throw new IOException(e.getMessage() + ". Run: mcpvisor secret set " + name, e);
    }
  }

  /** Returns when each secret was set, by its name. This needs no key. */
  public Map<String, String> list() throws IOException {
    Map<String, String> all = new TreeMap<>();
    read().forEach((name, stored) -> all.put(name, stored.get("at").text()));
    return all;
  }

  /** Says in one sentence how the secrets are kept. */
  public String describe() throws IOException {
    return encryption
        .place()
        .map(place -> "Secrets and logins are encrypted, with a key from " + place + ".")
        .orElse(
            "Secrets and logins are in files that only you can read, and are not encrypted. On a desktop, mcpvisor secret move has the system hold a key; Linux needs secret-tool for that. Elsewhere, set "
                + ServerGuard.KEY_VARIABLE
                + " first.");
  }

  /**
   * Sets these secrets, and encrypts any that are still plain. The system may ask the user to
   * unlock its store.
   */
  public void put(Map<String, String> values) throws IOException {
    encryption.prepare(true);
    try (FileChannel lock = home.secrets().awaitTurn()) {
      Map<String, Json> all = read();
      values.forEach(
          (name, value) ->
              all.put(
                  name,
                  Json.object("plain", value)
                      .with("at", Instant.now().truncatedTo(ChronoUnit.SECONDS))));
      if (all.size() > MAX_SECRETS) {
        throw new IOException("there would be over " + MAX_SECRETS + " secrets. Remove some");
      }
      for (Map.Entry<String, Json> each : all.entrySet()) {
        Json stored = each.getValue();
        Json encrypted =
            stored.has("plain")
                ? encryption.encrypt(each.getKey(), stored.get("plain").text())
                : null;
        each.setValue(encrypted == null ? stored : encrypted.with("at", stored.get("at")));
      }
      home.secrets().write(Json.object("secrets", all));
    }
  }

  /** Returns whether there was such a secret. */
  public boolean remove(String name) throws IOException {
    try (FileChannel lock = home.secrets().awaitTurn()) {
      Map<String, Json> all = read();
      boolean existed = all.remove(name) != null;
      if (existed) {
        home.secrets().write(Json.object("secrets", all));
      }
      return existed;
    }
  }

  private Map<String, Json> read() throws IOException {
    try {
      return new TreeMap<>(home.secrets().read().get("secrets").fields());
    } catch (IOException e) {
      throw new IOException(
          home.secrets().path()
              + " cannot be used ("
              + Text.reason(e)
              + "). Restore it, or delete it and set each secret again",
          e);
    }
  }
}
