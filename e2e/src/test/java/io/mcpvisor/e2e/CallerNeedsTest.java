package io.mcpvisor.e2e;

import static io.mcpvisor.e2e.Fixtures.eventually;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.sun.net.httpserver.HttpServer;
import com.sun.net.httpserver.HttpsConfigurator;
import com.sun.net.httpserver.HttpsServer;
import io.mcpvisor.CallOptions;
import io.mcpvisor.ContentBlock;
import io.mcpvisor.McpException;
import io.mcpvisor.McpListener;
import io.mcpvisor.McpPool;
import io.mcpvisor.ServerSpec;
import io.mcpvisor.ServerState;
import io.mcpvisor.ServerStatus;
import io.mcpvisor.SessionOptions;
import io.mcpvisor.ToolDefinition;
import io.mcpvisor.config.McpConfig;
import io.mcpvisor.internal.json.Json;
import io.mcpvisor.internal.json.JsonException;
import io.mcpvisor.internal.protocol.Message;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.KeyStore;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicReference;
import javax.net.ssl.KeyManagerFactory;
import javax.net.ssl.SSLContext;
import javax.net.ssl.TrustManagerFactory;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** What the library takes from its caller and gives back, with real servers. */
class CallerNeedsTest {
  @AutoClose private final McpPool pool = McpPool.create();

  /** Fails to list its tools, prints each call to stderr, and answers with a string as content. */
  private static final ServerSpec ODD =
      ServerSpec.stdio(
          "node",
          "-e",
          """
      require('readline').createInterface({ input: process.stdin }).on('line', (line) => {
        const { id, method } = JSON.parse(line);
        if (method === 'tools/call') console.error(line);
        const result = { initialize: { protocolVersion: '2025-06-18', capabilities: { tools: {} }, instructions: 'Be brief.' }, 'tools/call': { content: 'plain' } }[method];
        const error = result ? undefined : { code: method === 'tools/list' ? -32603 : -32601, message: 'the database is away' };
        if (id !== undefined) console.log(JSON.stringify({ jsonrpc: '2.0', id, result, error }));
      });
      """);

  @Test
  void aListThatFailsHasItsCause() {
    pool.connect("odd", ODD);
    assertThatThrownBy(() -> pool.listTools("odd")).hasMessageContaining("the database is away");
    assertThat(pool.status("odd").lastFailure().orElseThrow()).contains("the database is away");
    assertThat(pool.listTools()).isEmpty();
  }

  @Test
  void metaReachesTheServerAndItsLogReachesAListener() {
    List<String> lines = new CopyOnWriteArrayList<>();
    pool.addListener(
        new McpListener() {
          @Override
          public void logged(String server, String line) {
            lines.add(line);
          }
        });
    ServerStatus status = pool.connect("odd", ODD);
    assertThat(List.of(status.protocolVersion(), status.instructions()))
        .containsExactly("2025-06-18", "Be brief.");
    assertThat(
            pool.callTool(
                    "odd", "any", Map.of(), CallOptions.defaults().withMeta(Map.of("tenant", "t1")))
                .text())
        .isEqualTo("plain");
    eventually(() -> lines.toString().contains("\"tenant\":\"t1\""));
  }

  @Test
  void contentResourcesAndPromptsHaveTypes() {
    pool.connect(
        "all",
        ServerSpec.stdio(
            Fixtures.ROOT.resolve("node_modules/.bin/mcp-server-everything").toString()));
    assertThat(pool.callTool("all", "get-tiny-image", Map.of()).blocks())
        .anySatisfy(
            block -> {
              assertThat(block.mimeType()).isEqualTo("image/png");
              assertThat(block.data()).containsSequence('P', 'N', 'G');
            });
    assertThat(pool.tool("all", "get-structured-content").orElseThrow().outputSchema()).isPresent();
    String uri = pool.resources("all").get(0).uri();
    assertThat(pool.resource("all", uri)).extracting(ContentBlock::uri).containsExactly(uri);
    assertThat(pool.prompts("all"))
        .anyMatch(prompt -> prompt.requiredArguments().equals(List.of("city")));
    ContentBlock message = pool.prompt("all", "args-prompt", Map.of("city", "Oslo")).get(0);
    assertThat(message.role() + message.text()).startsWith("user").contains("Oslo");
  }

  @Test
  void aSupplierGivesTheHeadersOfEachRequest() throws Exception {
    HttpServer server =
        HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
    serveTokenEcho(server);
    try {
      AtomicReference<String> token = new AtomicReference<>("stale");
      ServerSpec web =
          ServerSpec.http("http://127.0.0.1:" + server.getAddress().getPort() + "/mcp")
              .withSetting("startCooldown", "0s")
              .withHeaders(() -> Map.of("X-Token", token.get()));
      assertThat(pool.connectAll(Map.of("web", web))).containsKey("web");
      token.set("first");
      assertThat(pool.listTools()).extracting(ToolDefinition::name).containsExactly("any");
      assertThat(pool.callTool("web", "any", Map.of()).text()).isEqualTo("first");
      token.set("second");
      assertThat(pool.callTool("web", "any", Map.of()).text()).isEqualTo("second");
      long restarts = pool.status().get(0).restarts();
      token.set(null);
      assertThatThrownBy(() -> pool.callTool("web", "any", Map.of()))
          .isInstanceOf(McpException.NotSent.class)
          .hasMessageContaining("supplier");
      token.set("third");
      assertThat(pool.callTool("web", "any", Map.of()).text()).isEqualTo("third");
      assertThat(pool.status().get(0).restarts()).isEqualTo(restarts);
    } finally {
      server.stop(0);
    }
  }

  @Test
  void anSslContextDecidesWhomToTrust(@TempDir Path folder) throws Exception {
    String keytool = Path.of(System.getProperty("java.home"), "bin", "keytool").toString();
    List<String> command = new ArrayList<>(List.of(keytool));
    command.addAll(
        List.of(
            "-genkeypair -keyalg EC -dname CN=test -ext san=ip:127.0.0.1 -keystore keys -storepass changeit"
                .split(" ")));
    assertThat(new ProcessBuilder(command).directory(folder.toFile()).start().waitFor()).isZero();
    KeyStore keys = KeyStore.getInstance(folder.resolve("keys").toFile(), "changeit".toCharArray());
    KeyManagerFactory own = KeyManagerFactory.getInstance("PKIX");
    own.init(keys, "changeit".toCharArray());
    TrustManagerFactory trusted = TrustManagerFactory.getInstance("PKIX");
    trusted.init(keys);
    SSLContext context = SSLContext.getInstance("TLS");
    context.init(own.getKeyManagers(), trusted.getTrustManagers(), null);
    HttpsServer server =
        HttpsServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
    server.setHttpsConfigurator(new HttpsConfigurator(context));
    serveTokenEcho(server);
    try {
      ServerSpec web =
          ServerSpec.http("https://127.0.0.1:" + server.getAddress().getPort() + "/mcp");
      assertThat(pool.connectAll(Map.of("without", web, "with", web.withSslContext(context))))
          .containsOnlyKeys("without");
    } finally {
      server.stop(0);
    }
  }

  @Test
  void aConfigGivesSpecsAndWhatOnlyTheGatewayCanRestrictDoesNotRun(@TempDir Path folder)
      throws Exception {
    Path toml =
        Files.writeString(
            folder.resolve("config.toml"),
            "[mcp_servers.a]\ncommand = 'x'\nargs = ['y']\ntool_timeout_sec = 7\n");
    assertThat(McpConfig.read(toml).get("a").toString())
        .isEqualTo(ServerSpec.stdio("x", "y").toString());
    Path json =
        Files.writeString(
            folder.resolve("mcp.json"),
            """
        {"mcpServers": {"boxed": {"command": "true", "sandboxEnabled": true}, "pinned": {"command": "true", "pin": true}, "wrong": {}}}
        """);
    assertThat(pool.connectAll(McpConfig.read(json))).hasSize(3);
    assertThat(pool.status()).extracting(ServerStatus::state).containsOnly(ServerState.INVALID);
  }

  @Test
  void anEntrysOwnSettingWinsOverThePoolsAlthoughItIsTheDefault(@TempDir Path folder)
      throws Exception {
    Path file =
        Files.writeString(
            folder.resolve("own.json"),
            """
      {"mcpServers": {"a": {"command": "true", "callTimeout": "5m", "lazy": false, "pin": false, "replay": true, "tags": []}, "b": {"command": "true"}}}
      """);
    try (McpPool lazy = McpPool.create(SessionOptions.defaults().withServerDefault("lazy", true))) {
      lazy.connectAll(McpConfig.read(file));
      assertThat(lazy.status())
          .filteredOn(
              status -> status.state() == ServerState.IDLE || status.state() == ServerState.INVALID)
          .extracting(ServerStatus::name)
          .containsExactly("b");
    }
  }

  private static Json parse(byte[] body) throws IOException {
    try {
      return Json.parse(new String(body, UTF_8));
    } catch (JsonException e) {
      throw new IOException(e);
    }
  }

  /** Starts a server whose tool answers with the header X-Token. It refuses the token "stale". */
  private static void serveTokenEcho(HttpServer server) {
    server.createContext(
        "/",
        exchange -> {
          if ("stale".equals(exchange.getRequestHeaders().getFirst("X-Token"))) {
            exchange.sendResponseHeaders(401, -1);
            exchange.close();
            return;
          }
          Json request =
              exchange.getRequestMethod().equals("POST")
                  ? parse(exchange.getRequestBody().readAllBytes())
                  : Json.MISSING;
          Json result =
              Json.object("protocolVersion", "2025-06-18")
                  .with("capabilities", Json.object("tools", Json.EMPTY_OBJECT))
                  .with("tools", List.of(Json.object("name", "any")))
                  .with(
                      "content", String.valueOf(exchange.getRequestHeaders().getFirst("X-Token")));
          exchange.getResponseHeaders().add("Content-Type", "application/json");
          exchange.sendResponseHeaders(
              request.has("id") ? 200 : request.isMissing() ? 405 : 202, 0);
          exchange
              .getResponseBody()
              .write(
                  request.has("id")
                      ? Message.result(request.get("id"), result).toString().getBytes(UTF_8)
                      : new byte[0]);
          exchange.close();
        });
    server.start();
  }
}
