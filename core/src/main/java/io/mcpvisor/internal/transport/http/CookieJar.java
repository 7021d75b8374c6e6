package io.mcpvisor.internal.transport.http;

import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.joining;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import java.net.URI;
import java.time.Instant;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.apache.hc.client5.http.cookie.BasicCookieStore;
import org.apache.hc.client5.http.cookie.Cookie;
import org.apache.hc.client5.http.cookie.CookieOrigin;
import org.apache.hc.client5.http.cookie.CookiePriorityComparator;
import org.apache.hc.client5.http.cookie.CookieSpec;
import org.apache.hc.client5.http.cookie.CookieStore;
import org.apache.hc.client5.http.cookie.MalformedCookieException;
import org.apache.hc.client5.http.cookie.SetCookie;
import org.apache.hc.client5.http.impl.cookie.RFC6265CookieSpecFactory;
import org.apache.hc.core5.http.message.BasicHeader;

/**
 * The cookies of one session with a server, by which a balancer pins it to one backend. The library
 * parses, stores and matches them. Each origin has its own store, so a cookie goes only to the
 * origin that set it, whatever its {@code Domain} says. Thread-safe.
 */
final class CookieJar {
  // These are the least that RFC 6265 asks of a client.
  private static final int MAX_COOKIES = 50;
  private static final int LONGEST_COOKIE = 4096;

  private static final int MAX_ORIGINS = 16;

  /** A shorter value is no credential, and masking it would garble other text. */
  private static final int SHORTEST_SECRET = 16;

  @GuardedBy("this")
  private final Map<Origin, CookieStore> stores = new HashMap<>();

  /** Loaded with the first cookie. */
  private static final class CookieRules {
    static final CookieSpec RFC_6265 = new RFC6265CookieSpecFactory().create(null);
  }

  /** Stores the value of one {@code Set-Cookie} header, unless it is malformed. */
  synchronized void store(URI url, String header) {
    Origin origin = Origin.of(url);
    if (header.length() > LONGEST_COOKIE
        || !HttpSender.isHeaderValue(header)
        || (stores.size() == MAX_ORIGINS && !stores.containsKey(origin))) {
      return;
    }
    CookieStore store = stores.computeIfAbsent(origin, unused -> new BasicCookieStore());
    // The library refuses a cookie whose date it cannot read, but RFC 6265 ignores only the date.
    parse(url, header)
        .or(() -> parse(url, header.replaceAll("(?i); *+expires=[^;]*+", "")))
        .ifPresent(store::addCookie);
    List<Cookie> all = store.getCookies();
    if (all.size() > MAX_COOKIES) {
      all.remove(Collections.min(all, Comparator.comparing(Cookie::getCreationInstant)));
      store.clear();
      all.forEach(store::addCookie);
    }
  }

  /**
   * Returns the value of the {@code Cookie} header for a request, or "" for none.
   *
   * @param configured the user's own {@code Cookie} header, whose cookies are never replaced
   */
  synchronized String header(URI url, String configured) {
    CookieStore store = stores.get(Origin.of(url));
    if (store == null) {
      return configured;
    }
    store.clearExpired(Instant.now());
    String configuredNames = ";" + configured.replace(" ", "");
    Stream<String> stored =
        store.getCookies().stream()
            .filter(cookie -> CookieRules.RFC_6265.match(cookie, placeOf(url)))
            .filter(cookie -> !configuredNames.contains(";" + cookie.getName() + "="))
            .sorted(CookiePriorityComparator.INSTANCE)
            .map(cookie -> cookie.getName() + "=" + cookie.getValue());
    return Stream.concat(Stream.of(configured), stored)
        .filter(pair -> !pair.isEmpty())
        .collect(joining("; "));
  }

  /** Masks the cookies' values, because a server may quote the request's headers in an error. */
  synchronized String mask(String text) {
    for (CookieStore store : stores.values()) {
      for (Cookie cookie : store.getCookies()) {
        String value = requireNonNullElse(cookie.getValue(), "");
        text = value.length() < SHORTEST_SECRET ? text : text.replace(value, "***");
      }
    }
    return text;
  }

  private static Optional<Cookie> parse(URI url, String header) {
    try {
      List<Cookie> parsed =
          CookieRules.RFC_6265.parse(new BasicHeader("Set-Cookie", header), placeOf(url));
      for (Cookie cookie : parsed) {
        // The library removes quotes, but a signed value must return byte for byte.
        String pair = header.split(";", 2)[0];
        ((SetCookie) cookie).setValue(pair.substring(pair.indexOf('=') + 1).strip());
      }
      return parsed.stream().findFirst();
    } catch (MalformedCookieException e) {
      return Optional.empty();
    }
  }

  /** Every origin counts as secure, because a cookie returns only the way that it came. */
  private static CookieOrigin placeOf(URI url) {
    Origin origin = Origin.of(url);
    return new CookieOrigin(
        origin.bareHost(), origin.port(), requireNonNullElse(url.getRawPath(), ""), true);
  }
}
