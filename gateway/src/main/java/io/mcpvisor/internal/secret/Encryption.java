package io.mcpvisor.internal.secret;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import io.mcpvisor.internal.json.Json;
import io.mcpvisor.internal.os.Platform;
import io.mcpvisor.internal.storage.Home;
import io.mcpvisor.internal.storage.StoredFile;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.attribute.FileTime;
import java.security.GeneralSecurityException;
import java.security.ProviderException;
import java.time.Duration;
import java.time.Instant;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import javax.crypto.Cipher;
import javax.crypto.spec.GCMParameterSpec;
import javax.crypto.spec.SecretKeySpec;
import org.jspecify.annotations.Nullable;

/**
 * Encrypts the secrets and logins of one home with AES-GCM, under one key that a {@link KeyHolder}
 * keeps. A process asks for that key once, so a store shows at most one prompt. Thread-safe. Each
 * method may block.
 */
public final class Encryption {
  /** Says that a value was encrypted under a key that no longer exists, or has been altered. */
  public static final class WrongKeyException extends IOException {
    WrongKeyException() {
      super("it was encrypted with another key");
    }
  }

  private static final int NONCE_BYTES = 12;
  private static final long RETRY_NANOS = Duration.ofSeconds(3).toNanos();
  private static final String CHECK = "check";

  private final StoredFile file;
  private final Map<String, KeyHolder> holders;
  private final List<String> choices;

  @GuardedBy("this")
  private Json note = Json.MISSING;

  @GuardedBy("this")
  private byte @Nullable [] key;

  /**
   * The last failure, which answers for the store until the file changes, or for a while if asking
   * again shows no prompt.
   */
  @GuardedBy("this")
  private @Nullable KeyFailure failure;

  @GuardedBy("this")
  private boolean hasTriedToCreate;

  private record KeyFailure(IOException cause, Object stamp, long at) {}

  Encryption(Home home, Map<String, String> environment, Platform platform) {
    this.file = home.secretKey();
    this.holders =
        Map.of(
            "variable",
            new GivenKey(environment),
            "LINUX",
            new SecretService(environment),
            "MAC",
            new Keychain(environment),
            "WINDOWS",
            new WindowsKey());
    // Replicas may run on other machines, which cannot reach this one's store.
    this.choices =
        home.shared().equals(home.folder())
            ? List.of("variable", platform.name())
            : List.of("variable");
  }

  /** Returns where the key is, or nothing if there is none yet. */
  public Optional<String> place() throws IOException {
    Json saved = file.read();
    return saved.isMissing() ? Optional.empty() : Optional.of(holderOf(saved).title());
  }

  /**
   * Makes sure that the key is at hand, and creates one if there is none. Returns false if this
   * machine has no place for one.
   */
  public synchronized boolean prepare(boolean mayPrompt) throws IOException {
    if (!Files.exists(file.path()) && (mayPrompt || !hasTriedToCreate)) {
      hasTriedToCreate = true;
      create(mayPrompt);
    }
    return key(mayPrompt) != null;
  }

  /** Gets the key with a prompt if need be, and has running gateways try again. */
  public synchronized void unlock() throws IOException {
    if (prepare(true)) {
      Files.setLastModifiedTime(file.path(), FileTime.from(Instant.now()));
    }
  }

  /**
   * Returns {@code {"encrypted": …}}, or null if there is no key. {@code label} binds the text to
   * its place.
   */
  public synchronized @Nullable Json encrypt(String label, String text) throws IOException {
    byte[] current = key(false);
    return current == null ? null : Json.object("encrypted", encrypt(current, label, text));
  }

  /** Returns the text of what {@link #encrypt} has returned. */
  public synchronized String decrypt(String label, Json stored) throws IOException {
    byte[] current = key(false);
    if (current == null) {
      throw new WrongKeyException();
    }
    return decrypt(current, label, stored.get("encrypted").text());
  }

  @GuardedBy("this")
  private void create(boolean mayPrompt) throws IOException {
    try (FileChannel lock = file.awaitTurn()) {
      for (String choice : choices) {
        KeyHolder holder = requireNonNull(holders.get(choice));
        Json made = Files.exists(file.path()) ? Json.MISSING : holder.create(mayPrompt);
        if (made.isPresent()) {
          byte[] fresh = holder.load(made, mayPrompt);
          file.write(made.with("holder", choice).with(CHECK, encrypt(fresh, CHECK, "")));
          note = file.read();
          key = fresh;
        }
      }
    }
  }

  @GuardedBy("this")
  private byte @Nullable [] key(boolean mayPrompt) throws IOException {
    Object stamp = file.stamp();
    Json saved = file.read();
    if (saved.isMissing() || (key != null && saved.equals(note))) {
      return saved.isMissing() ? null : key;
    }
    KeyHolder holder = holderOf(saved);
    if (!mayPrompt
        && failure != null
        && failure.stamp.equals(stamp)
        && (holder.alwaysPrompts() || System.nanoTime() - failure.at < RETRY_NANOS)) {
      throw failure.cause;
    }
    try {
      byte[] loaded = holder.load(saved, mayPrompt);
      decrypt(loaded, CHECK, saved.get(CHECK).text());
      note = saved;
      key = loaded;
      return loaded;
    } catch (IOException e) {
      IOException cause =
          e instanceof WrongKeyException
              ? new IOException(
                  holder.title()
                      + " has another key than the one with which the secrets were encrypted")
              : e;
      failure = new KeyFailure(cause, stamp, System.nanoTime());
      throw cause;
    }
  }

  private KeyHolder holderOf(Json saved) throws IOException {
    String name = saved.get("holder").text();
    KeyHolder holder = holders.get(name);
    if (holder == null || (name.equals("WINDOWS") && !Platform.isWindows())) {
      throw new IOException(
          file.path() + " is from another system. Delete it, and set each secret again");
    }
    return holder;
  }

  private static String encrypt(byte[] key, String label, String text) throws IOException {
    byte[] nonce = KeyHolder.random(NONCE_BYTES);
    try {
      byte[] body = cipher(Cipher.ENCRYPT_MODE, key, nonce, label).doFinal(text.getBytes(UTF_8));
      return Base64.getEncoder()
          .encodeToString(
              ByteBuffer.allocate(nonce.length + body.length).put(nonce).put(body).array());
    } catch (GeneralSecurityException e) {
      throw new IOException("this Java cannot use AES-GCM", e);
    }
  }

  private static String decrypt(byte[] key, String label, String encrypted)
      throws WrongKeyException {
    try {
      byte[] all = Base64.getDecoder().decode(encrypted);
      return new String(
          cipher(Cipher.DECRYPT_MODE, key, all, label)
              .doFinal(all, NONCE_BYTES, all.length - NONCE_BYTES),
          UTF_8);
    } catch (GeneralSecurityException | IllegalArgumentException | ProviderException e) {
      throw new WrongKeyException();
    }
  }

  private static Cipher cipher(int mode, byte[] key, byte[] nonce, String label)
      throws GeneralSecurityException {
    Cipher cipher = Cipher.getInstance("AES/GCM/NoPadding");
    cipher.init(
        mode, new SecretKeySpec(key, "AES"), new GCMParameterSpec(128, nonce, 0, NONCE_BYTES));
    cipher.updateAAD(label.getBytes(UTF_8));
    return cipher;
  }
}
