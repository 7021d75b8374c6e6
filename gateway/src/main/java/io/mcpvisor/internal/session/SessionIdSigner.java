package io.mcpvisor.internal.session;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import io.mcpvisor.internal.call.Principal;
import io.mcpvisor.internal.dispatch.SessionClaims;
import io.mcpvisor.internal.json.Json;
import io.mcpvisor.internal.protocol.Apps;
import io.mcpvisor.internal.protocol.Revision;
import io.mcpvisor.internal.storage.StoredFile;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.security.GeneralSecurityException;
import java.security.MessageDigest;
import java.security.SecureRandom;
import java.time.Instant;
import java.util.Base64;
import java.util.HexFormat;
import java.util.List;
import java.util.UUID;
import java.util.function.Consumer;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import javax.crypto.Mac;
import javax.crypto.spec.SecretKeySpec;
import org.jspecify.annotations.Nullable;

/**
 * Encodes a session's claims in its id and signs them, so that the gateway needs no record of the
 * ids that it has issued.
 *
 * <p>An id is the URL-safe Base64 of these bytes: the format (1), the session's key (16), the time
 * of opening (8), the revision (1), the capabilities (2), and a truncated HMAC (17). The HMAC also
 * covers the principal's id, so no other principal can use the session. If the client has given a
 * name, a dot and the Base64 of that name follow, and the HMAC covers it too.
 */
public final class SessionIdSigner {
  private static final String ALGORITHM = "HmacSHA256";
  private static final byte FORMAT = 1;
  private static final int KEY_SIZE = 32;
  private static final int CLAIMS_SIZE = 28;
  private static final int SIGNATURE_SIZE = 17;
  private static final Pattern FORM =
      Pattern.compile("([\\w-]{60})(?:\\.((?:[\\w-]{4}){0,100}+(?:[\\w-]{2,3})?))?");

  /**
   * The client capabilities that the gateway uses. Each index is a bit in ids that clients still
   * hold, so add new entries only at the end.
   */
  private static final List<List<String>> CAPABILITIES =
      List.of(
          List.of("sampling"),
          List.of("sampling", "tools"),
          List.of("sampling", "context"),
          List.of("elicitation"),
          List.of("elicitation", "form"),
          List.of("elicitation", "url"),
          List.of("roots"),
          List.of("extensions", Apps.EXTENSION));

  /** Ids hold an index into this list too, so a new revision must be added at the end. */
  private static final List<Revision> REVISIONS = List.of(Revision.values());

  private final byte[] key;
  private final Mac mac;

  SessionIdSigner(byte[] key) {
    this.key = key;
    this.mac = newMac(key);
  }

  /**
   * Returns a keyed digest of a text that contains secrets. Without the key, nobody can test
   * guesses against the digest. Thread-safe.
   */
  public String digest(String text) {
    return digest(key, text);
  }

  public static String digest(byte[] key, String text) {
    return HexFormat.of().formatHex(newMac(key).doFinal(("digest " + text).getBytes(UTF_8)));
  }

  private static Mac newMac(byte[] key) {
    try {
      Mac mac = Mac.getInstance(ALGORITHM);
      mac.init(new SecretKeySpec(key, ALGORITHM));
      return mac;
    } catch (GeneralSecurityException e) {
      throw new AssertionError("every JVM has " + ALGORITHM, e);
    }
  }

  /** Loads the key from the file, or creates and saves one if there is none. */
  public static SessionIdSigner load(StoredFile file, Consumer<String> warnings)
      throws IOException {
    // Locked, so that replicas that start together get the same key.
    try (FileChannel lock = file.awaitTurn()) {
      return loadOrCreate(file, warnings);
    }
  }

  /** Saves this key, unless the file exists. A replica may have written it in the meantime. */
  public void saveIfMissing(StoredFile file) throws IOException {
    try (FileChannel lock = file.awaitTurn()) {
      if (file.read().isMissing()) {
        file.write(Json.object("key", HexFormat.of().formatHex(key)));
      }
    }
  }

  private static SessionIdSigner loadOrCreate(StoredFile file, Consumer<String> warnings)
      throws IOException {
    Json saved =
        file.load(
            json -> json.get("key").text().matches("[0-9a-f]{" + 2 * KEY_SIZE + "}"), warnings);
    if (!saved.isMissing()) {
      return new SessionIdSigner(HexFormat.of().parseHex(saved.get("key").text()));
    }
    byte[] key = new byte[KEY_SIZE];
    new SecureRandom().nextBytes(key);
    file.write(Json.object("key", HexFormat.of().formatHex(key)));
    return new SessionIdSigner(key);
  }

  String sign(SessionClaims claims) {
    int bits = 0;
    for (int bit = 0; bit < CAPABILITIES.size(); bit++) {
      Json capability = claims.capabilities();
      for (String name : CAPABILITIES.get(bit)) {
        capability = capability.get(name);
      }
      bits |= capability.isObject() ? 1 << bit : 0;
    }
    ByteBuffer id = ByteBuffer.wrap(new byte[CLAIMS_SIZE + SIGNATURE_SIZE]);
    id.put(FORMAT)
        .putLong(claims.key().getMostSignificantBits())
        .putLong(claims.key().getLeastSignificantBits())
        .putLong(claims.openedAt().toEpochMilli())
        .put((byte) REVISIONS.indexOf(claims.revision()))
        .putShort((short) bits);
    mac.update(id.array(), 0, CLAIMS_SIZE);
    mac.update(claims.principal().id().getBytes(UTF_8));
    Base64.Encoder base64 = Base64.getUrlEncoder().withoutPadding();
    String name =
        claims.clientName().isEmpty()
            ? ""
            : "." + base64.encodeToString(claims.clientName().getBytes(UTF_8));
    return base64.encodeToString(
            id.put(mac.doFinal(name.getBytes(US_ASCII)), 0, SIGNATURE_SIZE).array())
        + name;
  }

  /** Returns the id's claims, or null unless this key signed the id for this principal. */
  @Nullable SessionClaims verify(String id, Principal principal) {
    Matcher parts = FORM.matcher(id);
    if (!parts.matches()) {
      return null;
    }
    Base64.Decoder base64 = Base64.getUrlDecoder();
    String name = new String(base64.decode(requireNonNullElse(parts.group(2), "")), UTF_8);
    ByteBuffer bytes = ByteBuffer.wrap(base64.decode(parts.group(1))).position(1);
    UUID key = new UUID(bytes.getLong(), bytes.getLong());
    Instant openedAt = Instant.ofEpochMilli(bytes.getLong());
    Revision revision = REVISIONS.get(Math.floorMod(bytes.get(), REVISIONS.size()));
    SessionClaims claims =
        new SessionClaims(key, openedAt, revision, capabilities(bytes.getShort()), principal, name);
    return MessageDigest.isEqual(sign(claims).getBytes(US_ASCII), id.getBytes(US_ASCII))
        ? claims
        : null;
  }

  private static Json capabilities(int bits) {
    Json capabilities = Json.EMPTY_OBJECT;
    for (int bit = 0; bit < CAPABILITIES.size(); bit++) {
      List<String> path = CAPABILITIES.get(bit);
      if ((bits & 1 << bit) != 0) {
        capabilities =
            capabilities.update(
                path.get(0),
                parent ->
                    path.size() == 1
                        ? Json.EMPTY_OBJECT
                        : parent.with(
                            path.get(1),
                            path.contains(Apps.EXTENSION) ? Apps.SETTINGS : Json.EMPTY_OBJECT));
      }
    }
    return capabilities;
  }
}
