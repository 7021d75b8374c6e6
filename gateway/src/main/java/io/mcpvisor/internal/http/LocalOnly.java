package io.mcpvisor.internal.http;

import static java.util.Objects.requireNonNullElse;

import io.mcpvisor.internal.text.Text;
import java.util.Locale;
import java.util.regex.Pattern;

/** Keeps web pages out: a browser lets any page send requests to this machine's ports. */
public final class LocalOnly {
  private static final String LOOPBACK = "(localhost\\.?|127(\\.\\d{1,3}){3}|\\[::1])(:\\d{1,5})?";
  private static final Pattern HOST = Pattern.compile(LOOPBACK, Pattern.CASE_INSENSITIVE);
  private static final Pattern ORIGIN =
      Pattern.compile("https?://" + LOOPBACK, Pattern.CASE_INSENSITIVE);

  /** Nearly every request has the same host, which spares the pattern. */
  private String lastGoodHost = "localhost";

  /** Whether the request may go on. If not, it has been refused. */
  public boolean admits(Exchange exchange) {
    String host = requireNonNullElse(exchange.header("host"), lastGoodHost);
    if (!host.equals(lastGoodHost) && !HOST.matcher(host).matches()) {
      exchange.refuse(
          403,
          "The Host "
              + Text.quoted(host)
              + " is not this machine. Use 127.0.0.1 or localhost in the URL.");
      return false;
    }
    lastGoodHost = host;
    String origin = exchange.header("origin");
    if (origin == null) {
      return true;
    } else if (!ORIGIN.matcher(origin).matches()) {
      exchange.refuse(
          403,
          "The Origin "
              + Text.quoted(origin)
              + " is not this machine. Web pages may not use the gateway; connect from a program.");
      return false;
    }
    // A page can send any other type without asking first, even from another local port.
    String type = requireNonNullElse(exchange.header("content-type"), "");
    if (exchange.method().equals("POST")
        && !type.toLowerCase(Locale.ROOT).startsWith("application/json")) {
      exchange.refuse(415, "A request with an Origin must have the Content-Type application/json.");
      return false;
    }
    return true;
  }
}
