package io.mcpvisor.internal.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.mcpvisor.internal.home.Address;
import io.mcpvisor.internal.home.Home;
import io.mcpvisor.internal.json.Json;
import io.mcpvisor.internal.json.JsonException;
import io.mcpvisor.internal.text.Text;
import java.io.IOException;
import java.io.InputStream;
import java.net.HttpURLConnection;
import java.net.Proxy;
import java.net.SocketTimeoutException;
import java.net.URI;
import java.net.URLEncoder;

/** Talks to the gateway that runs on a home. */
final class ControlClient {
  private static final int PATIENCE_MILLIS = 10_000;

  private final Home home;

  ControlClient(Home home) {
    this.home = home;
  }

  Json status() {
    return request("GET", "/control/status", PATIENCE_MILLIS);
  }

  /** Waits for as long as the server's start may take, which the gateway bounds. */
  Json restart(String server) {
    status(); // A frozen gateway would leave us waiting for ever.
    return request("POST", "/control/restart?server=" + URLEncoder.encode(server, UTF_8), 0);
  }

  private Json request(String method, String target, int timeoutMillis) {
    Address address = address();
    try {
      // Lighter to start than java.net.http, which a command that runs for a moment feels.
      HttpURLConnection http =
          (HttpURLConnection)
              URI.create(address.url() + target).toURL().openConnection(Proxy.NO_PROXY);
      http.setRequestMethod(method);
      http.setRequestProperty("authorization", "Bearer " + address.token());
      http.setConnectTimeout(PATIENCE_MILLIS);
      http.setReadTimeout(timeoutMillis);
      int status = http.getResponseCode();
      try (InputStream body = status == 200 ? http.getInputStream() : http.getErrorStream()) {
        if (status == 401 || body == null) {
          throw noGateway(); // Something else has the port that our gateway once had.
        }
        Json json = Json.parse(body.readAllBytes(), Json.DEFAULT_MAX_NESTING);
        if (status != 200) {
          throw new Exit(
              status == 404 ? Exit.USAGE : Exit.FAULT,
              Text.printable(json.get("error").get("message").text()));
        }
        return json;
      }
    } catch (SocketTimeoutException e) {
      throw new Exit(
          Exit.FAULT,
          "The gateway at "
              + address
              + " does not answer. See "
              + home.log()
              + ", or end that process and run mcpvisor serve.");
    } catch (IOException | JsonException | IllegalArgumentException e) {
      throw noGateway();
    }
  }

  private Address address() {
    try {
      Address address = Address.ofRunningGateway(home);
      if (address == null) {
        throw noGateway();
      }
      return address;
    } catch (IOException e) {
      throw new Exit(
          Exit.NO_GATEWAY,
          "Cannot find a gateway through "
              + home.address().path()
              + ": "
              + Text.reason(e)
              + ". Start one with: mcpvisor serve");
    }
  }

  private Exit noGateway() {
    return new Exit(
        Exit.NO_GATEWAY,
        "No gateway is running on the home " + home.folder() + ". Start one with: mcpvisor serve");
  }
}
