package io.mcpvisor.internal.transport.http;

import io.mcpvisor.internal.settings.Endpoint;
import java.io.IOException;
import java.net.URI;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;

/** The HTTP clients of one session with a server, and their open exchanges. Thread-safe. */
final class SessionClients {
  /** Redirects can lead to any number of origins. */
  private static final int MAX_ORIGINS = 16;

  private final RemoteLauncher launcher;
  private final Endpoint.Remote endpoint;
  private final Set<OutboundExchange> open = ConcurrentHashMap.newKeySet();

  /** This has no lock, so that nobody waits while the first client loads the library. */
  private final Map<Origin, OriginClient> clients = new ConcurrentHashMap<>();

  SessionClients(RemoteLauncher launcher, Endpoint.Remote endpoint) {
    this.launcher = launcher;
    this.endpoint = endpoint;
  }

  /** Sends a request once, and blocks until the response's headers arrive. */
  Response send(Request request, OutboundExchange.Observer observer)
      throws IOException, InterruptedException {
    return send(request, this, observer);
  }

  /** Sends a request on a connection that no other request has used, or will use. */
  Response sendAlone(Request request, OutboundExchange.Observer observer)
      throws IOException, InterruptedException {
    return send(request, new Object(), observer);
  }

  private Response send(Request request, Object group, OutboundExchange.Observer observer)
      throws IOException, InterruptedException {
    OriginClient client = clientFor(request.url());
    Consumer<OutboundExchange> onEnd =
        ended -> {
          if (open.remove(ended)) {
            client.sweepLater();
          }
        };
    OutboundExchange exchange =
        new OutboundExchange(request, group, observer, launcher.clock, onEnd);
    open.add(exchange);
    try {
      observer.starting(exchange);
      return client.send(exchange, request.url());
    } catch (IOException | InterruptedException | RuntimeException e) {
      exchange.close();
      throw e;
    }
  }

  /** Returns whether the server has ever kept a connection open after a response. */
  boolean serverKeepsConnections() {
    return clients.values().stream().anyMatch(OriginClient::keepsConnections);
  }

  void closeIdle() {
    clients.values().forEach(OriginClient::closeIdle);
  }

  /** Closes each exchange that has received nothing after this time, which fails its request. */
  void closeSilentSince(long millis) {
    open.stream()
        .filter(exchange -> exchange.lastHeardAt() <= millis)
        .forEach(OutboundExchange::close);
  }

  private OriginClient clientFor(URI url) throws NotSentException {
    if (clients.size() > MAX_ORIGINS) {
      // A forgotten client finishes its exchanges, and its idle connections expire.
      clients.clear();
    }
    try {
      return clients.computeIfAbsent(
          Origin.of(url),
          origin ->
              new OriginClient(
                  origin,
                  new EnvProxySelector(launcher.environment).proxyFor(url),
                  endpoint,
                  launcher));
    } catch (IllegalArgumentException e) {
      throw new NotSentException("no request can be made: " + e.getMessage(), e);
    }
  }
}
