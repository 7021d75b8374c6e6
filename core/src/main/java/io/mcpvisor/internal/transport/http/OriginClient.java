package io.mcpvisor.internal.transport.http;

import static java.util.Objects.requireNonNullElse;

import io.mcpvisor.internal.settings.Endpoint;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.Proxy;
import java.net.Socket;
import java.net.URI;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.Stream;
import org.apache.hc.client5.http.HttpRoute;
import org.apache.hc.client5.http.classic.HttpClient;
import org.apache.hc.client5.http.config.ConnectionConfig;
import org.apache.hc.client5.http.config.RequestConfig;
import org.apache.hc.client5.http.impl.classic.HttpClientBuilder;
import org.apache.hc.client5.http.impl.io.DefaultHttpClientConnectionOperator;
import org.apache.hc.client5.http.impl.io.ManagedHttpClientConnectionFactory;
import org.apache.hc.client5.http.impl.io.PoolingHttpClientConnectionManager;
import org.apache.hc.core5.http.ClassicHttpRequest;
import org.apache.hc.core5.http.ClassicHttpResponse;
import org.apache.hc.core5.http.Header;
import org.apache.hc.core5.http.HttpException;
import org.apache.hc.core5.http.HttpHost;
import org.apache.hc.core5.http.HttpMessage;
import org.apache.hc.core5.http.Method;
import org.apache.hc.core5.http.config.Http1Config;
import org.apache.hc.core5.http.impl.DefaultContentLengthStrategy;
import org.apache.hc.core5.http.impl.io.DefaultHttpResponseParserFactory;
import org.apache.hc.core5.http.impl.io.HttpRequestExecutor;
import org.apache.hc.core5.http.io.HttpClientConnection;
import org.apache.hc.core5.http.io.HttpResponseInformationCallback;
import org.apache.hc.core5.http.io.SocketConfig;
import org.apache.hc.core5.http.protocol.HttpContext;
import org.apache.hc.core5.pool.PoolConcurrencyPolicy;
import org.apache.hc.core5.pool.PoolReusePolicy;
import org.apache.hc.core5.util.TimeValue;
import org.apache.hc.core5.util.Timeout;
import org.jspecify.annotations.Nullable;

/**
 * Apache HttpClient, set up for one origin. It connects, pools connections, and goes through the
 * proxy. It never retries, redirects, logs in or decompresses by itself. Thread-safe.
 */
final class OriginClient {
  /**
   * How long an idle connection is kept. A call has an unknown outcome if it is sent on a
   * connection that the network has dropped, or just as the server closes it. Gunicorn does that
   * after 2 s, and Node and uvicorn after 5 s.
   */
  static final long IDLE_MILLIS = 1000;

  /** The limit for each step of connecting: an address, a tunnel, a handshake. */
  private static final Timeout CONNECT_TIMEOUT = Timeout.ofSeconds(10);

  private static final Http1Config HEADER_LIMITS =
      Http1Config.custom().setMaxLineLength(64 << 10).setMaxHeaderCount(256).build();

  private final Origin origin;
  private final @Nullable URI proxy;
  private final RemoteLauncher launcher;
  private final TlsStrategy tls;
  private final PoolingHttpClientConnectionManager pool;
  private final HttpClient client;
  private final AtomicBoolean sweepIsDue = new AtomicBoolean();
  private volatile boolean keepsConnections;

  OriginClient(
      Origin origin, @Nullable URI proxy, Endpoint.Remote endpoint, RemoteLauncher launcher) {
    this.origin = origin;
    this.proxy = proxy;
    this.launcher = launcher;
    this.tls = new TlsStrategy(launcher, endpoint.caFile(), endpoint.tls());
    this.pool = newPool();
    this.client = newClient();
  }

  /** Sends a request once, and blocks until the response's headers arrive. */
  Response send(OutboundExchange exchange, URI url) throws IOException, InterruptedException {
    boolean trustedSystem = tls.trustsSystem();
    try {
      return exchange.send(client, url);
    } catch (IOException e) {
      if (exchange.mayBeSent() || e instanceof NotSentException) {
        throw e;
      } else if (Thread.interrupted() || exchange.isClosed()) {
        throw new InterruptedException();
      } else if (!trustedSystem && tls.trustsSystem()) {
        return send(exchange, url);
      }
      throw NotSentException.notConnected(origin + (proxy == null ? "" : " through its proxy"), e);
    }
  }

  /** Returns whether the server has ever kept a connection open after a response. */
  boolean keepsConnections() {
    return keepsConnections;
  }

  void closeIdle() {
    pool.closeIdle(TimeValue.ZERO_MILLISECONDS);
  }

  /** Closes idle connections once they expire. The library's own sweeper would hold a thread. */
  void sweepLater() {
    if (sweepIsDue.compareAndSet(false, true)) {
      launcher.clock.schedule(IDLE_MILLIS, () -> launcher.executeWhenPossible(this::sweep));
    }
  }

  private void sweep() {
    sweepIsDue.set(false);
    pool.closeExpired();
    if (pool.getTotalStats().getAvailable() > 0) {
      sweepLater();
    }
  }

  private PoolingHttpClientConnectionManager newPool() {
    // The system ends a connection that the network has dropped after 15 + 5 × 5 seconds. Its
    // probes also keep a NAT from forgetting a silent one.
    SocketConfig.Builder sockets =
        SocketConfig.custom()
            .setSoTimeout(CONNECT_TIMEOUT)
            .setSoKeepAlive(true)
            .setTcpKeepIdle(15)
            .setTcpKeepInterval(5)
            .setTcpKeepCount(5);
    Origin via = proxy == null ? origin : Origin.of(proxy);
    if (proxy != null && via.isSocks()) {
      SocksAuthenticator.register(proxy);
      sockets.setSocksProxyAddress(InetSocketAddress.createUnresolved(via.bareHost(), via.port()));
    }
    PoolingHttpClientConnectionManager created =
        new PoolingHttpClientConnectionManager(
            new DefaultHttpClientConnectionOperator(
                // A plain new Socket() would obey the JVM's SOCKS properties, which macOS sets.
                socks -> new Socket(requireNonNullElse(socks, Proxy.NO_PROXY)),
                null,
                new HostResolver(via.isSocks() && !via.scheme().equals("socks5")),
                scheme -> scheme.equals("https") ? tls : null),
            PoolConcurrencyPolicy.STRICT,
            PoolReusePolicy.LIFO,
            TimeValue.NEG_ONE_MILLISECOND,
            ManagedHttpClientConnectionFactory.builder()
                .http1Config(HEADER_LIMITS)
                // The default parser skips what is not HTTP, and waits for more.
                .responseParserFactory(new DefaultHttpResponseParserFactory(HEADER_LIMITS))
                .incomingContentLengthStrategy(OriginClient::bodyLength)
                .build());
    created.setDefaultSocketConfig(sockets.build());
    created.setDefaultConnectionConfig(
        ConnectionConfig.custom()
            .setConnectTimeout(CONNECT_TIMEOUT)
            .setValidateAfterInactivity(TimeValue.ZERO_MILLISECONDS)
            .build());
    // The transport bounds its requests, and none may wait for another's connection.
    created.setMaxTotal(Integer.MAX_VALUE);
    created.setDefaultMaxPerRoute(Integer.MAX_VALUE);
    return created;
  }

  /** Accepts a header that a reverse proxy has repeated with the same value, as curl does. */
  private static long bodyLength(HttpMessage response) throws HttpException {
    for (String name : List.of("Transfer-Encoding", "Content-Length")) {
      Header[] headers = response.getHeaders(name);
      if (headers.length > 1 && Stream.of(headers).map(Header::getValue).distinct().count() == 1) {
        response.removeHeaders(name);
        response.addHeader(headers[0]);
      }
    }
    return DefaultContentLengthStrategy.INSTANCE.determineLength(response);
  }

  private HttpClient newClient() {
    HttpRoute route =
        proxy == null || Origin.of(proxy).isSocks()
            ? new HttpRoute(hostOf(origin), null, origin.isSecure())
            : new HttpRoute(hostOf(origin), null, hostOf(Origin.of(proxy)), origin.isSecure());
    return HttpClientBuilder.create()
        .setConnectionManager(pool)
        .setRoutePlanner((target, context) -> route)
        .setRequestExecutor(new ReportingExecutor(route))
        .setKeepAliveStrategy(
            (response, context) -> {
              keepsConnections = true;
              return TimeValue.ofMilliseconds(IDLE_MILLIS);
            })
        .setDefaultRequestConfig(
            RequestConfig.custom()
                .setAuthenticationEnabled(false)
                .setProtocolUpgradeEnabled(false)
                .build())
        .disableAutomaticRetries()
        .disableRedirectHandling()
        .disableContentCompression()
        .disableAuthCaching()
        .disableCookieManagement()
        .disableDefaultUserAgent()
        // The default registries are not used, and would load the list of public suffixes.
        .setDefaultCookieSpecRegistry(name -> null)
        .setDefaultAuthSchemeRegistry(name -> null)
        .build();
  }

  private static HttpHost hostOf(Origin origin) {
    return new HttpHost(origin.scheme(), origin.bareHost(), origin.port());
  }

  /** Every request passes here just before it is written, and so does a tunnel's CONNECT. */
  private final class ReportingExecutor extends HttpRequestExecutor {
    private final HttpRoute route;

    ReportingExecutor(HttpRoute route) {
      this.route = route;
    }

    @Override
    public ClassicHttpResponse execute(
        ClassicHttpRequest request,
        HttpClientConnection connection,
        @Nullable HttpResponseInformationCallback onInterimResponse,
        HttpContext context)
        throws IOException, HttpException {
      boolean opensTunnel = Method.CONNECT.isSame(request.getMethod());
      boolean proxyReadsIt = opensTunnel || (route.getProxyHost() != null && !route.isTunnelled());
      String login = proxy != null && proxyReadsIt ? Request.basicLogin(proxy) : null;
      if (login != null) {
        request.setHeader("Proxy-Authorization", login);
      }
      connection.setSocketTimeout(opensTunnel ? CONNECT_TIMEOUT : Timeout.DISABLED);
      if (!opensTunnel) {
        OutboundExchange.of(context).connected(connection);
      }
      return super.execute(request, connection, onInterimResponse, context);
    }
  }
}
