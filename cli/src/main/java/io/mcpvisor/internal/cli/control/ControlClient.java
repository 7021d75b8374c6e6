package io.mcpvisor.internal.cli.control;

import io.mcpvisor.internal.auth.OwnerKey;
import io.mcpvisor.internal.cli.output.ExitException;
import io.mcpvisor.internal.json.Json;
import io.mcpvisor.internal.json.JsonException;
import io.mcpvisor.internal.protocol.ErrorCode;
import io.mcpvisor.internal.protocol.McpHeaders;
import io.mcpvisor.internal.protocol.Message;
import io.mcpvisor.internal.protocol.Revision;
import io.mcpvisor.internal.storage.GatewayInfoFile;
import io.mcpvisor.internal.storage.Home;
import io.mcpvisor.internal.text.Text;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.net.HttpURLConnection;
import java.net.Proxy;
import java.net.SocketTimeoutException;
import java.net.URI;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Calls the gateway that runs on a home. */
public final class ControlClient {
  private static final int TIMEOUT_MILLIS = 10_000;

  /** For requests that the gateway times out itself. */
  private static final int NO_LIMIT = 0;

  private final Home home;
  private final int timeoutMillis;

  public ControlClient(Home home) {
    this(home, Duration.ZERO);
  }

  /**
   * Waits at least this long for an answer. A gateway has its port open before it can answer, and a
   * busy machine may take long to start it.
   */
  public ControlClient(Home home, Duration longestWait) {
    this.home = home;
    this.timeoutMillis =
        (int) Math.min(Math.max(TIMEOUT_MILLIS, longestWait.toMillis()), Integer.MAX_VALUE);
  }

  public Json status() {
    return request("/control/status", Json.MISSING, timeoutMillis);
  }

  /** Returns the status without attached servers, or null if no gateway serves a config. */
  public @Nullable Json statusIfRunning() {
    Json status = wholeStatusIfRunning();
    if (status == null || status.get("gateway").get("attachOnly").isTrue()) {
      return null;
    }
    return status.with(
        "servers",
        ServerRow.all(status).stream()
            .filter(row -> !row.isAttached())
            .map(ServerRow::json)
            .toList());
  }

  /** Like {@link #statusIfRunning}, but ends the command if no gateway serves a config. */
  public Json configuredStatus() {
    Json status = statusIfRunning();
    if (status == null) {
      address();
      throw new ExitException(
          ExitException.NO_GATEWAY,
          "No gateway serves the config, and only their own clients can call attached servers. Start one with: mcpvisor serve --background");
    }
    return status;
  }

  /** Returns the status including attached servers, or null if no gateway runs. */
  public @Nullable Json wholeStatusIfRunning() {
    try {
      return status();
    } catch (ExitException e) {
      if (e.code != ExitException.NO_GATEWAY) {
        throw e;
      }
      return null;
    }
  }

  public List<Json> incidents(String server) {
    return request("/control/incidents?server=" + Urls.encode(server), Json.MISSING, timeoutMillis)
        .get("incidents")
        .items();
  }

  public Json restart(String server) {
    status(); // Fails on a frozen gateway, since the next request has no timeout.
    return request("/control/restart?server=" + Urls.encode(server), Json.EMPTY_OBJECT, NO_LIMIT);
  }

  /** Returns when the restart has begun. The gateway first checks that another could start. */
  void restartGateway() {
    request("/control/restart-gateway", Json.EMPTY_OBJECT, NO_LIMIT);
  }

  public String ticket() {
    return decide("ticket", Map.of()).get("ticket").text();
  }

  /** Reads a route under {@code /control/}. */
  public Json view(String route) {
    return request("/control/" + route, Json.MISSING, timeoutMillis);
  }

  /**
   * Posts to a route under {@code /control/} with the owner's key. Only a command that a person
   * runs may call this.
   */
  public Json decide(String route, Map<String, String> parameters) {
    GatewayInfoFile address = address();
    try {
      OwnerKey key = OwnerKey.read(home.ownerKey());
      return request(
          address,
          key == null ? address.token() : key.text(),
          Urls.withQuery("/control/" + route, parameters),
          Json.EMPTY_OBJECT,
          timeoutMillis);
    } catch (IOException e) {
      throw new ExitException(
          ExitException.FAULT,
          "Cannot read "
              + home.ownerKey().path()
              + ": "
              + Text.reason(e)
              + ". Delete it, and the gateway writes it again.");
    }
  }

  void stop() {
    request("/control/stop", Json.EMPTY_OBJECT, timeoutMillis);
  }

  /**
   * Sends an MCP request to one server, and returns the result. Commands that run in the same
   * folder share a session, with that folder as its workspace.
   */
  public Json ask(String server, String method, Json params) {
    return ask("/mcp/servers/" + Urls.encode(server), Map.of(), method, params);
  }

  /** Returns what {@code search_tools} finds. */
  public Json search(String words, int limit) {
    Json arguments = Json.object("query", words).with("limit", limit);
    return ask(
        "/mcp",
        Map.of("mode", "search"),
        "tools/call",
        Json.object("name", "search_tools").with("arguments", arguments));
  }

  private Json ask(String path, Map<String, String> query, String method, Json params) {
    String folder = Path.of("").toAbsolutePath().toString();
    String target =
        Urls.withQuery(
            Urls.withQuery(path, query),
            Map.of("workspace", folder, "session", "commands in " + folder));
    Json reply = request(target, Message.of(method, params).withId(Json.of(1)).json(), NO_LIMIT);
    if (reply.has("error")) {
      boolean isWrongUsage = reply.get("error").get("code").asLong(0) == ErrorCode.INVALID_PARAMS;
      throw new ExitException(
          isWrongUsage ? ExitException.USAGE : ExitException.FAULT,
          Text.printableLines(reply.get("error").get("message").text()));
    }
    return reply.get("result");
  }

  public GatewayInfoFile address() {
    try {
      GatewayInfoFile address = GatewayInfoFile.ofRunningGateway(home);
      if (address == null) {
        throw noGateway();
      }
      return address;
    } catch (IOException e) {
      throw new ExitException(
          ExitException.NO_GATEWAY,
          "Cannot find a gateway through "
              + home.address().path()
              + ": "
              + Text.reason(e)
              + ". Start one with: mcpvisor serve --background");
    }
  }

  /** Sends a POST, or a GET if the body is missing. */
  private Json request(String target, Json body, int limitMillis) {
    GatewayInfoFile address = address();
    return request(address, address.token(), target, body, limitMillis);
  }

  private Json request(
      GatewayInfoFile address, String bearer, String target, Json body, int limitMillis) {
    boolean sent = false;
    try {
      // HttpURLConnection starts faster than java.net.http, which matters in a short command.
      HttpURLConnection http =
          (HttpURLConnection)
              URI.create(address.url() + target).toURL().openConnection(Proxy.NO_PROXY);
      http.setRequestProperty("authorization", "Bearer " + bearer);
      http.setRequestProperty(McpHeaders.REVISION, Revision.LATEST_STATEFUL.date());
      http.setRequestProperty("accept", "application/json");
      http.setConnectTimeout(TIMEOUT_MILLIS);
      http.setReadTimeout(limitMillis);
      if (!body.isMissing()) {
        http.setDoOutput(true);
        http.setFixedLengthStreamingMode(body.size()); // Otherwise a failed POST is retried.
        try (OutputStream out = http.getOutputStream()) {
          body.stream().transferTo(out);
        }
        sent = true;
      }
      return read(http);
    } catch (SocketTimeoutException e) {
      throw new ExitException(
          ExitException.FAULT,
          "The gateway at "
              + address
              + " does not answer. See "
              + home.log()
              + ". To end it, run: mcpvisor stop");
    } catch (IOException | JsonException | IllegalArgumentException e) {
      throw sent
          ? new ExitException(
              ExitException.FAULT,
              "The gateway went away before it answered. The request may have run, so check its effect before you repeat it.")
          : noGateway();
    }
  }

  private Json read(HttpURLConnection http) throws IOException, JsonException {
    int status = http.getResponseCode();
    try (InputStream body = status == 200 ? http.getInputStream() : http.getErrorStream()) {
      if (status == 401 || body == null) {
        throw noGateway(); // Another program now has the gateway's old port.
      }
      Json json = Json.parse(body.readAllBytes(), Integer.MAX_VALUE);
      if (status != 200) {
        throw new ExitException(
            status == 404 ? ExitException.USAGE : ExitException.FAULT,
            Text.printable(json.get("error").get("message").text()));
      }
      return json;
    }
  }

  private ExitException noGateway() {
    return new ExitException(
        ExitException.NO_GATEWAY,
        "No gateway is running on the home "
            + home.folder()
            + ". Start one with: mcpvisor serve --background");
  }
}
