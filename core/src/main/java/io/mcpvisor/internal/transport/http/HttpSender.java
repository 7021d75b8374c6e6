package io.mcpvisor.internal.transport.http;

import static java.util.Objects.requireNonNullElse;

import io.mcpvisor.internal.json.Json;
import io.mcpvisor.internal.protocol.BuildInfo;
import io.mcpvisor.internal.protocol.McpHeaders;
import io.mcpvisor.internal.settings.Authority;
import io.mcpvisor.internal.settings.Endpoint;
import io.mcpvisor.internal.settings.SecretMasker;
import io.mcpvisor.internal.text.Text;
import io.mcpvisor.internal.transport.http.Request.Body;
import java.io.IOException;
import java.net.URI;
import java.net.URISyntaxException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Sends one server's HTTP requests. Each credential goes only to the origin that it belongs to. */
final class HttpSender {
  private static final int MAX_REDIRECTS = 5;

  /** 303 is not followed, because it means that the server has acted on the request. */
  private static final Set<Integer> REDIRECTS = Set.of(301, 302, 307, 308);

  private record RemoteSession(String id, Origin issuer) {}

  final SessionClients clients;

  private final Endpoint.Remote endpoint;
  private final Origin origin;
  private final Credentials credentials;
  private final CookieJar cookies = new CookieJar();

  private volatile @Nullable RemoteSession session;
  private volatile Map<String, String> lastSupplied = Map.of();
  private volatile SecretMasker supplied = SecretMasker.NONE;

  HttpSender(Endpoint.Remote endpoint, RemoteLauncher launcher, Credentials credentials) {
    this.credentials = credentials;
    this.endpoint = endpoint;
    this.origin = Origin.of(endpoint.url());
    this.clients = new SessionClients(launcher, endpoint);
  }

  URI url() {
    return endpoint.url();
  }

  boolean hasSession() {
    return session != null;
  }

  /** Stores the session id from the response to {@code initialize}, if there is one. */
  void adoptSession(Response response) {
    String id = response.header(McpHeaders.SESSION);
    session = id.isEmpty() ? null : new RemoteSession(id, Origin.of(response.url()));
  }

  void forgetSession() {
    session = null;
  }

  /** Sends a request, follows redirects, and blocks until the response's headers arrive. */
  Response send(
      String method,
      URI url,
      Map<String, String> headers,
      Json body,
      OutboundExchange.Observer observer)
      throws IOException, InterruptedException {
    for (int redirects = 0; ; redirects++) {
      Response response = sendAuthorized(method, url, headers, Body.of(body), observer);
      if (!REDIRECTS.contains(response.status())) {
        return response;
      }
      response.close();
      URI next = resolve(url, response.header("location"));
      if (redirects == MAX_REDIRECTS) {
        throw new NotSentException(
            "it redirects more than " + MAX_REDIRECTS + " times. Put the final URL in \"url\"",
            null);
      }
      url = next;
    }
  }

  /** Resolves a URL that the server sent. Throws if it is invalid, or leads from HTTPS to HTTP. */
  static URI resolve(URI base, String reference) throws NotSentException {
    try {
      // URI.resolve drops the base's last segment for a reference that is only a query.
      String path = requireNonNullElse(base.getRawPath(), "");
      URI url = base.resolve(new URI(reference.startsWith("?") ? path + reference : reference));
      String scheme = Origin.of(url).scheme();
      if (!reference.isEmpty()
          && Authority.of(url).isValid()
          && (scheme.equals("https") || scheme.equals(Origin.of(base).scheme()))) {
        return url;
      }
    } catch (URISyntaxException e) {
      // The exception is dropped, because its message may contain a secret.
    }
    throw new NotSentException(
        "it points to a URL that is not valid, or that has no TLS. Put the final URL in \"url\"",
        null);
  }

  /**
   * Sends a request with the access token. If the server refuses the token, the request has not
   * run, so it is sent once more with a renewed token.
   */
  private Response sendAuthorized(
      String method,
      URI url,
      Map<String, String> headers,
      Body body,
      OutboundExchange.Observer observer)
      throws IOException, InterruptedException {
    if (!Origin.of(url).equals(origin)) {
      return sendOnce(method, url, headers, body, observer);
    }
    String token = credentials.token();
    Response response = sendOnce(method, url, withToken(headers, token), body, observer);
    try {
      if (!response.refusesToken() || !credentials.renew(token, response.challenge())) {
        return response;
      }
    } catch (NotSentException | InterruptedException e) {
      response.close();
      throw e;
    }
    response.close();
    return sendOnce(method, url, withToken(headers, credentials.token()), body, observer);
  }

  private static Map<String, String> withToken(
      Map<String, String> headers, @Nullable String token) {
    Map<String, String> all = new HashMap<>(headers);
    all.computeIfAbsent("Authorization", unused -> token == null ? null : "Bearer " + token);
    return all;
  }

  /** Sends one request. It follows no redirect, and never sends the request a second time. */
  Response sendOnce(
      String method,
      URI url,
      Map<String, String> headers,
      Body body,
      OutboundExchange.Observer observer)
      throws IOException, InterruptedException {
    Response response = clients.send(build(method, url, headers, body), observer);
    response.headers("set-cookie").forEach(cookie -> cookies.store(url, cookie));
    return response;
  }

  /** Returns a request that any HTTP server answers, and that has no effect on it. */
  Request options(Map<String, String> headers) throws NotSentException, InterruptedException {
    return build("OPTIONS", url(), withToken(headers, credentials.token()), Body.NONE);
  }

  /** Masks the access tokens and the cookies that requests have carried. */
  String mask(String text) {
    return supplied.mask(cookies.mask(credentials.mask(text)));
  }

  static boolean isHeaderValue(String text) {
    return text.chars().allMatch(c -> c == '\t' || (c >= ' ' && c != 0x7F && c <= 0xFF));
  }

  private Map<String, String> suppliedHeaders() throws NotSentException {
    Supplier<Map<String, String>> supplier = endpoint.moreHeaders();
    Map<String, String> headers;
    try {
      headers = supplier == null ? Map.of() : Map.copyOf(supplier.get());
    } catch (RuntimeException e) {
      throw new NotSentException.HeadersException(e);
    }
    if (!headers.equals(lastSupplied)) {
      // A reply to a request with the earlier values may still come.
      supplied =
          SecretMasker.NONE.plus(
              Json.object("secret", List.of(lastSupplied.values(), headers.values())));
      lastSupplied = headers;
    }
    return headers;
  }

  private Request build(String method, URI url, Map<String, String> headers, Body body)
      throws NotSentException {
    Map<String, String> all = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
    all.put("User-Agent", "mcpvisor/" + BuildInfo.VERSION);
    Origin to = Origin.of(url);
    if (to.equals(origin)) {
      all.computeIfAbsent("Authorization", unused -> Request.basicLogin(endpoint.url()));
      all.putAll(endpoint.headers());
      all.putAll(suppliedHeaders());
    }
    RemoteSession current = session;
    if (current != null && current.issuer.equals(to)) {
      all.put(McpHeaders.SESSION, current.id);
    }
    all.putAll(headers);
    String cookie = cookies.header(url, all.getOrDefault("Cookie", ""));
    if (!cookie.isEmpty()) {
      all.put("Cookie", cookie);
    }
    for (Map.Entry<String, String> header : all.entrySet()) {
      if (!Endpoint.Remote.isSettableHeader(header.getKey()) || !isHeaderValue(header.getValue())) {
        throw new NotSentException(
            "no request can be made: the header " + Text.quoted(header.getKey()) + " is not valid",
            null);
      }
    }
    return new Request(method, url, all, body);
  }
}
