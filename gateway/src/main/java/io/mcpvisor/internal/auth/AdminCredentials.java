package io.mcpvisor.internal.auth;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.mcpvisor.internal.concurrent.Clock;
import io.mcpvisor.internal.text.Text;
import java.security.MessageDigest;
import java.security.SecureRandom;
import java.time.Duration;
import java.util.HexFormat;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Knows the owner's token and key, and issues the dashboard's tokens. A dashboard link holds a
 * one-time code and not a token, because other users can read a browser's arguments. Use this class
 * only on the event loop.
 */
public final class AdminCredentials {
  private static final Duration CODE_LIFETIME = Duration.ofMinutes(5);
  private static final Duration PAGE_LIFETIME = Duration.ofDays(30);
  private static final int MAX_CODES = 16;

  /** The grant, the second at which the token expires, and the signature of both. */
  private static final Pattern PAGE_TOKEN =
      Pattern.compile("((PAGE|VIEWING_PAGE)\\.(\\d{1,12}))\\.([0-9a-f]{64})");

  private record Code(long expiry, Grant.BuiltInGrant grant) {}

  private final String token;
  private final OwnerKey key;
  private final Clock clock;
  private final Map<String, Code> codesByDigest = new LinkedHashMap<>();

  public AdminCredentials(String token, OwnerKey key, Clock clock) {
    this.token = token;
    this.key = key;
    this.clock = clock;
  }

  public static String newSecret() {
    byte[] secret = new byte[32];
    new SecureRandom().nextBytes(secret);
    return HexFormat.of().formatHex(secret);
  }

  /**
   * Returns null unless the bearer is the owner's token or key, or a dashboard's token that has not
   * expired.
   */
  @Nullable Grant grantFor(String bearer) {
    if (isEqual(token, bearer)) {
      return Grant.BuiltInGrant.OWNER;
    } else if (isEqual(key.text(), bearer)) {
      return Grant.BuiltInGrant.OWNER_KEY;
    }
    Matcher page = PAGE_TOKEN.matcher(bearer);
    return page.matches()
            && isEqual(key.sign(page.group(1)), page.group(4))
            && clock.now().getEpochSecond() < Long.parseLong(page.group(3))
        ? Grant.BuiltInGrant.valueOf(page.group(2))
        : null;
  }

  /** Returns a code for a dashboard that may do no more than the one who asks for it. */
  public String newCode(Grant asker) {
    if (codesByDigest.size() == MAX_CODES) {
      codesByDigest.remove(codesByDigest.keySet().iterator().next());
    }
    String code = newSecret();
    codesByDigest.put(
        Text.sha256(code),
        new Code(
            clock.millis() + CODE_LIFETIME.toMillis(),
            asker.mayDecide() ? Grant.BuiltInGrant.PAGE : Grant.BuiltInGrant.VIEWING_PAGE));
    return code;
  }

  /** Uses up a code and returns a dashboard's token, or null if the code is unknown or expired. */
  public @Nullable String redeem(String given) {
    Code code = codesByDigest.remove(Text.sha256(given));
    if (code == null || clock.millis() >= code.expiry) {
      return null;
    }
    String claims = code.grant.name() + "." + clock.now().plus(PAGE_LIFETIME).getEpochSecond();
    return claims + "." + key.sign(claims);
  }

  private static boolean isEqual(String secret, String given) {
    return MessageDigest.isEqual(secret.getBytes(UTF_8), given.getBytes(UTF_8));
  }
}
