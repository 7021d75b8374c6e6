package io.mcpvisor.internal.access;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.mcpvisor.internal.text.Text;
import io.mcpvisor.internal.time.Clock;
import java.security.MessageDigest;
import java.security.SecureRandom;
import java.time.Duration;
import java.util.HexFormat;
import java.util.LinkedHashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Knows the owner of the home by the token in it. For the event loop. */
public final class Owner {
  private static final Duration TICKET_LIFE = Duration.ofMinutes(5);
  private static final int MAX_TICKETS = 16;

  private final String token;
  private final Clock clock;

  /**
   * When each expires, by its digest. A link holds a ticket, since other users can read a browser's
   * arguments.
   */
  private final Map<String, Long> tickets = new LinkedHashMap<>();

  public Owner(String token, Clock clock) {
    this.token = token;
    this.clock = clock;
  }

  public static String newSecret() {
    byte[] secret = new byte[32];
    new SecureRandom().nextBytes(secret);
    return HexFormat.of().formatHex(secret);
  }

  boolean has(String given) {
    return MessageDigest.isEqual(token.getBytes(UTF_8), given.getBytes(UTF_8));
  }

  public String newTicket() {
    if (tickets.size() == MAX_TICKETS) {
      tickets.remove(tickets.keySet().iterator().next());
    }
    String ticket = newSecret();
    tickets.put(Text.sha256(ticket), clock.millis() + TICKET_LIFE.toMillis());
    return ticket;
  }

  /** The token, once; null for a ticket that is not good. */
  public @Nullable String redeem(String ticket) {
    Long expiry = tickets.remove(Text.sha256(ticket));
    return expiry != null && clock.millis() < expiry ? token : null;
  }
}
