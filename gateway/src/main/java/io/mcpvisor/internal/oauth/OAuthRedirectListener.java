package io.mcpvisor.internal.oauth;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import io.mcpvisor.internal.concurrent.DaemonThreads;
import io.mcpvisor.internal.settings.OAuthClient;
import io.mcpvisor.internal.transport.http.Origin;
import java.io.IOException;
import java.io.OutputStream;
import java.net.InetSocketAddress;
import java.net.URI;
import java.net.URISyntaxException;
import java.util.concurrent.CompletableFuture;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** Listens on this machine for the browser's redirect at the end of an OAuth login. */
public final class OAuthRedirectListener implements AutoCloseable {
  /** A preregistered client needs a fixed redirect URI. */
  private static final String DEFAULT_REDIRECT_URI = "http://127.0.0.1:3051/callback";

  private final @Nullable HttpServer server;
  private final URI uri;

  public OAuthRedirectListener(OAuthClient client) {
    boolean anyPortWillDo =
        client.redirectUri().isEmpty() && client.id().isEmpty() && client.metadataUrl().isEmpty();
    URI wanted =
        URI.create(client.redirectUri().isEmpty() ? DEFAULT_REDIRECT_URI : client.redirectUri());
    server = listen(wanted, anyPortWillDo ? 0 : Origin.of(wanted).port());
    uri =
        anyPortWillDo && server != null
            ? URI.create("http://127.0.0.1:" + server.getAddress().getPort() + wanted.getPath())
            : wanted;
  }

  /** Returns a URI that has only the query of a pasted text. */
  public static URI withQueryOf(String text) {
    try {
      return new URI(
          "?"
              + text.replaceFirst("^[^?]*\\?", "")
                  .replaceFirst("[#\"'].*", "")
                  .replace(" ", "%20"));
    } catch (URISyntaxException e) {
      return URI.create("?");
    }
  }

  public URI uri() {
    return uri;
  }

  public boolean listens() {
    return server != null;
  }

  /** Starts the listener. The future completes with the first request that passes the test. */
  public CompletableFuture<URI> await(Predicate<URI> isAnswer) {
    CompletableFuture<URI> answer = new CompletableFuture<>();
    if (server != null) {
      server.createContext(
          "/",
          exchange -> {
            boolean answers = isAnswer.test(exchange.getRequestURI());
            show(
                exchange,
                answers ? 200 : 400,
                answers
                    ? "You can close this page. mcpvisor says how the login went, where you began it."
                    : "This is not the answer that mcpvisor login waits for.");
            if (answers) {
              answer.complete(exchange.getRequestURI());
            }
          });
      server.setExecutor(task -> DaemonThreads.start("callback", task));
      server.start();
    }
    return answer;
  }

  @Override
  public void close() {
    if (server != null) {
      server.stop(0);
    }
  }

  /** Returns null if the address is not on this machine, or is in use. */
  private static @Nullable HttpServer listen(URI uri, int port) {
    try {
      boolean isHere =
          uri.getScheme().equals("http")
              && uri.getHost().matches("localhost|127\\.0\\.0\\.1|\\[::1]");
      return isHere ? HttpServer.create(new InetSocketAddress(uri.getHost(), port), 0) : null;
    } catch (IOException e) {
      return null;
    }
  }

  private static void show(HttpExchange exchange, int status, String text) throws IOException {
    byte[] body = text.getBytes(UTF_8);
    exchange.getResponseHeaders().set("content-type", "text/plain; charset=utf-8");
    exchange.sendResponseHeaders(status, body.length);
    try (OutputStream out = exchange.getResponseBody()) {
      out.write(body);
    }
  }
}
