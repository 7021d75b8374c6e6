package io.mcpvisor.internal.auth;

import static java.util.Objects.requireNonNullElse;
import static java.util.concurrent.CompletableFuture.completedFuture;

import io.mcpvisor.internal.http.Exchange;
import io.mcpvisor.internal.settings.Setting;
import io.mcpvisor.internal.settings.Settings;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Authenticates HTTP requests, and refuses those that fail. Use it only on the event loop. */
public final class Authenticator {
  /** The paths that need no token. Without a token, none of them reveals a server's name. */
  private static final Pattern OPEN_PATHS =
      Pattern.compile(
          "/|/health(/live|/ready|/mcp)?|/dashboard/(token|\\w+\\.\\w+)|/favicon.ico|/\\.well-known/.*");

  private final HostOriginGuard hostGuard;
  private final AdminCredentials admin;
  private final TokenRegistry tokens;
  private final boolean needsToken;

  public Authenticator(Settings settings, AdminCredentials admin, TokenRegistry tokens) {
    this.hostGuard = new HostOriginGuard(settings);
    this.admin = admin;
    this.tokens = tokens;
    this.needsToken = settings.get(Setting.REQUIRE_AUTH);
  }

  /**
   * Decides from the headers whether to read a request's body, so that the body of an
   * unauthenticated request takes no memory. Responds if the result is false.
   */
  public CompletableFuture<Boolean> admitsBody(Exchange exchange) {
    if (!needsToken || !exchange.hasBody()) {
      return completedFuture(true);
    } else if (tokens.find(bearerOf(exchange)) != null) {
      // The token may have been revoked since, but authenticate() checks that after the body.
      return completedFuture(hostGuard.admits(exchange));
    }
    CompletableFuture<Boolean> admitted = new CompletableFuture<>();
    identify(exchange, grant -> admitted.complete(grant != null));
    return admitted;
  }

  /**
   * Passes a request's grant to {@code then}, or else responds with a refusal. Only a request with
   * a client's token waits for the disk.
   */
  public void authenticate(Exchange exchange, Consumer<Grant> then) {
    identify(
        exchange,
        grant -> {
          if (grant instanceof Token token) {
            tokens.track(token, exchange);
          }
          if (grant != null) {
            then.accept(grant);
          }
        });
  }

  /** Passes the grant to {@code then}, or null after responding. */
  private void identify(Exchange exchange, Consumer<@Nullable Grant> then) {
    String bearer = bearerOf(exchange);
    if (!hostGuard.admits(exchange)) {
      then.accept(null);
    } else if (!bearer.startsWith(Token.PREFIX)) {
      then.accept(grantFor(exchange, bearer));
    } else {
      tokens.refresh(
          () -> exchange.resume(() -> then.accept(grantFor(exchange, bearer))),
          reason -> {
            exchange.setHeader("retry-after", "1");
            exchange.refuse(
                503,
                "The token cannot be checked: "
                    + reason
                    + ". The request was not sent; try again.");
            then.accept(null);
          });
    }
  }

  private @Nullable Grant grantFor(Exchange exchange, String bearer) {
    Grant known =
        bearer.isEmpty()
            ? null
            : bearer.startsWith(Token.PREFIX) ? tokens.find(bearer) : admin.grantFor(bearer);
    if (known != null) {
      return known;
    } else if (!needsToken && !bearer.startsWith(Token.PREFIX)) {
      return Grant.BuiltInGrant.ANYONE;
    } else if (!exchange.hasBody() && OPEN_PATHS.matcher(exchange.path()).matches()) {
      return Grant.BuiltInGrant.UNAUTHENTICATED;
    }
    exchange.setHeader(
        "www-authenticate",
        "Bearer realm=\"mcpvisor\"" + (bearer.isEmpty() ? "" : ", error=\"invalid_token\""));
    exchange.refuse(
        401,
        (bearer.isEmpty()
                ? "This gateway needs a token, in the header Authorization: Bearer TOKEN."
                : "This token is not known, or has been revoked.")
            + " The gateway's owner can create one with: mcpvisor token create NAME");
    return null;
  }

  private static String bearerOf(Exchange exchange) {
    String header = requireNonNullElse(exchange.header("authorization"), "");
    String scheme = "Bearer ";
    return header.regionMatches(true, 0, scheme, 0, scheme.length())
        ? header.substring(scheme.length()).strip()
        : "";
  }
}
