package io.mcpvisor.internal.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import io.mcpvisor.internal.config.ConfigReader;
import io.mcpvisor.internal.gateway.Gateway;
import io.mcpvisor.internal.gateway.Launch;
import io.mcpvisor.internal.json.Json;
import io.mcpvisor.internal.wire.Message;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.PrintStream;
import java.net.HttpURLConnection;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.Proxy;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * Goes once through a gateway's usual work, in a scratch folder. The build notes which classes that
 * loads, and archives them for the launcher: the archive halves the cost of a start.
 */
public final class Rehearsal {
  /** A server in the shell. It finds the id where we write it, at the end of the line. */
  private static final String SERVER =
      """
      while read -r line; do
        case $line in *'"id":'*) id=$(echo "$line" | sed 's/.*"id"://; s/[^0-9].*//') ;; *) continue ;; esac
        echo working >&2
        echo '{"jsonrpc":"2.0","id":'"$id"',"result":{"protocolVersion":"2025-11-25","capabilities":{"tools":{}},"tools":[{"name":"echo"}],"content":[]}}'
      done
      """;

  private static final List<String> METHODS = List.of("initialize", "tools/list", "tools/call");

  private Rehearsal() {}

  /** Takes the scratch folder as its one argument. */
  public static void main(String[] args) throws Exception {
    Path folder = Files.createDirectories(Path.of(args[0]));
    Json server =
        Json.object("command", "/bin/sh")
            .with("args", List.of("-c", SERVER))
            .with("env", Json.object("A_TOKEN", "${PATH}"));
    Path file =
        Files.writeString(
            folder.resolve("mcp.json"),
            Json.object("mcpServers", Json.object("shell", server)).toString());
    Map<String, String> environment = new HashMap<>(Terminal.ofThisProcess().environment());
    environment.keySet().removeIf(name -> name.startsWith("MCPVISOR_"));
    environment.put("MCPVISOR_HOME", folder.toString());
    PrintStream nowhere = new PrintStream(OutputStream.nullOutputStream(), true, UTF_8);
    Terminal terminal =
        new Terminal(InputStream.nullInputStream(), nowhere, nowhere, environment, "");

    InetSocketAddress anyPort = new InetSocketAddress(InetAddress.getLoopbackAddress(), 0);
    try (Gateway gateway =
        Gateway.start(
            new Launch(
                ConfigReader.read(file, environment),
                () -> ConfigReader.read(file, environment),
                terminal.home(),
                anyPort,
                List.of(),
                environment,
                nowhere))) {
      for (String method : METHODS) {
        post(gateway.url(), request(method));
      }
      for (String line :
          List.of(
              "restart shell",
              "status shell",
              "wait",
              "logs",
              "events",
              "check",
              "inspect shell",
              "run shell/echo",
              "open --print",
              "--help")) {
        Main.run(terminal, line.split(" ", -1));
      }
      Main.run(withClient(terminal), "wrap", "/bin/sh", "-c", SERVER);
      Main.run(withClient(terminal), "proxy");
      Main.run(terminal, "serve", "--config", file.toString(), "--port", "0", "--host", "0.0.0.0");
    }
  }

  private static Terminal withClient(Terminal terminal) {
    String lines = METHODS.stream().map(method -> request(method) + "\n").collect(joining());
    return new Terminal(
        new ByteArrayInputStream(lines.getBytes(UTF_8)),
        terminal.out(),
        terminal.err(),
        terminal.environment(),
        "");
  }

  private static Message request(String method) {
    return Message.of(method, Json.object("name", "shell__echo")).withId(Json.of(1));
  }

  private static void post(String url, Message request) throws IOException {
    HttpURLConnection http =
        (HttpURLConnection) URI.create(url).toURL().openConnection(Proxy.NO_PROXY);
    http.setRequestProperty("accept", "application/json, text/event-stream");
    http.setDoOutput(true);
    try (OutputStream body = http.getOutputStream()) {
      body.write(request.json().toBytes());
    }
    try (InputStream reply = http.getInputStream()) {
      reply.readAllBytes();
    }
  }
}
