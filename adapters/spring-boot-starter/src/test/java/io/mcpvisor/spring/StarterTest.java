package io.mcpvisor.spring;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.mcpvisor.InMemoryServer;
import io.mcpvisor.McpException;
import io.mcpvisor.McpPool;
import io.mcpvisor.ServerSpec;
import io.mcpvisor.ServerState;
import io.mcpvisor.SessionOptions;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Function;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.springframework.ai.chat.model.ToolContext;
import org.springframework.ai.tool.ToolCallback;
import org.springframework.ai.tool.ToolCallbackProvider;
import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.boot.context.properties.source.MapConfigurationPropertySource;
import org.springframework.context.annotation.AnnotationConfigApplicationContext;
import org.springframework.core.env.MapPropertySource;
import org.springframework.core.env.SystemEnvironmentPropertySource;
import org.springframework.core.io.DefaultResourceLoader;

class StarterTest {
  private static final String MISSING = "spring.ai.mcp.client.stdio.connections.missing.command";

  /** Notes each request in the file $0, and gives one result that suits them all. */
  private static final String SHELL_SERVER =
      """
      while read -r line; do
        printf '%s\\n' "$line" >>"$0"
        id=$(printf %s "$line" | grep -o '"id":[0-9][0-9]*') || continue
        echo '{"jsonrpc":"2.0",'"$id"',"result":{"protocolVersion":"2025-06-18","capabilities":{"tools":{}},"tools":[{"name":"t","inputSchema":{"type":"object"}}],"content":[]}}'
      done
      """;

  private final AnnotationConfigApplicationContext context =
      new AnnotationConfigApplicationContext();

  @AfterEach
  void close() {
    context.close();
  }

  @Test
  void aPoolOfTheApplicationsOwnGetsTheConnections() {
    context.registerBean(McpPool.class, () -> McpPool.create());
    McpPool pool = start(Map.of(MISSING, "/no/such/program"));
    assertThat(pool.status("missing").state().isFault()).isTrue();
    assertThat(PoolHealth.of(pool).status()).isEqualTo("DOWN");
  }

  @Test
  void remoteConnectionsGetSpringAisEndpoints() {
    Map<String, String> values =
        Map.of(
            "spring.ai.mcp.client.streamable-http.connections.plain.url", "http://127.0.0.1:1",
            "spring.ai.mcp.client.streamable-http.connections.own.url", "http://127.0.0.1:2",
            "spring.ai.mcp.client.streamable-http.connections.own.endpoint", "/api/mcp",
            "spring.ai.mcp.client.sse.connections.plain.url", "http://127.0.0.1:3");
    assertThat(
            new PoolProperties(
                    new Binder(new MapConfigurationPropertySource(values)),
                    new DefaultResourceLoader())
                .servers())
        .isEqualTo(
            Map.of(
                "plain",
                ServerSpec.http("http://127.0.0.1:1/mcp"),
                "own",
                ServerSpec.http("http://127.0.0.1:2/api/mcp"),
                "plain-sse",
                ServerSpec.sse("http://127.0.0.1:3/sse")));
  }

  @Test
  void aSettingThatCouldMeanTwoConnectionsFailsTheStart() {
    Map<String, Object> properties =
        Map.of(
            MISSING,
            "/no/such/program",
            "spring.ai.mcp.client.sse.connections.missing.url",
            "http://127.0.0.1:1",
            "mcpvisor.servers.missing.disabled-tools",
            "drop");
    assertThatThrownBy(() -> start(properties)).hasMessageContaining("either of two connections");
  }

  @Test
  void aNameThatTwoToolsHaveIsNeithersAndANameNeverMoves() {
    McpPool pool = start(Map.of());
    ToolCallbackProvider tools = context.getBean(ToolCallbackProvider.class);
    pool.connect("a", serverWith("query", "only-a"));
    pool.connect("b", serverWith("query"));
    assertThat(namesOf(tools)).containsExactly("a__query", "only_a", "b__query");
    pool.disconnect("b");
    pool.connect("c", serverWith("only-a"));
    assertThat(namesOf(tools)).containsExactly("a__query", "only_a", "c__only-a");
  }

  @Test
  void aToolContextReachesTheServerAsJsonAndASchemaGetsProperties(@TempDir Path folder)
      throws IOException {
    record User(UUID id, List<String> roles) {}
    Path heard = folder.resolve("heard");
    McpPool pool = start(Map.of());
    pool.connect("a", ServerSpec.stdio("sh", "-c", SHELL_SERVER, heard.toString()));
    ToolCallback tool = context.getBean(ToolCallbackProvider.class).getToolCallbacks()[0];
    User user = new User(new UUID(0, 1), List.of("admin"));
    tool.call("{}", new ToolContext(Map.of("user", user, "exchange", new Object())));
    assertThat(heard)
        .content()
        .contains("\"_meta\":{\"user\":{\"id\":\"" + user.id + "\",\"roles\":[\"admin\"]}")
        .doesNotContain("exchange");
    assertThat(tool.getToolDefinition().inputSchema())
        .isEqualTo("{\"properties\":{},\"type\":\"object\"}");
  }

  @Test
  void aClientThatIsNotInitializedStartsNothing() {
    McpPool pool =
        start(Map.of(MISSING, "/no/such/program", "spring.ai.mcp.client.initialized", "false"));
    assertThat(pool.status("missing").state()).isEqualTo(ServerState.IDLE);
  }

  @Test
  void aConfigsOptionalServerLeavesHealthUpAndItsSecretMasked(@TempDir Path folder)
      throws IOException {
    Files.writeString(folder.resolve(".env"), "MY_TOKEN=planted-value-1234");
    Path config =
        Files.writeString(
            folder.resolve("mcp.json"),
            """
        {"mcpServers": {"a": {"command": "sh", "args": ["-c", "echo refused ${MY_TOKEN} >&2"], "optional": true}}}
        """);
    McpPool pool = start(Map.of("mcpvisor.config", config.toString()));
    assertThat(pool.status("a").lastFailure().orElseThrow())
        .contains("refused")
        .doesNotContain("planted");
    assertThat(PoolHealth.of(pool).status()).isEqualTo("UP");
  }

  @Test
  void aSettingMayComeFromAnEnvironmentVariable() {
    context
        .getEnvironment()
        .getPropertySources()
        .addFirst(
            new SystemEnvironmentPropertySource(
                "own-systemEnvironment", Map.of("MCPVISOR_DEFAULTS_CALLTIMEOUT", "50ms")));
    assertTimesOut(start(Map.of()), "50 ms");
  }

  @Test
  void theApplicationsOwnDefaultGoesBeforeThatOfSpringAi() {
    context.registerBean(
        SessionOptions.class,
        () -> SessionOptions.defaults().withServerDefault("callTimeout", "60ms"));
    assertTimesOut(start(Map.of()), "60 ms");
  }

  @Test
  void anMcpServerMayOfferThePoolsToolsOnlyIfThatIsAskedFor() {
    Function<Map<String, String>, Boolean> exposes =
        values ->
            new PoolProperties(
                    new Binder(new MapConfigurationPropertySource(values)),
                    new DefaultResourceLoader())
                .wouldExposeToolsUnasked();
    assertThat(exposes.apply(Map.of())).isTrue();
    assertThat(exposes.apply(Map.of("spring.ai.mcp.server.expose-mcp-client-tools", "true")))
        .isFalse();
    assertThat(exposes.apply(Map.of("spring.ai.mcp.server.tool-callback-converter", "false")))
        .isFalse();
  }

  private static ServerSpec serverWith(String... tools) {
    InMemoryServer server = InMemoryServer.create();
    List.of(tools).forEach(tool -> server.addTool(tool, arguments -> ""));
    return server.spec();
  }

  private static List<String> namesOf(ToolCallbackProvider tools) {
    return Stream.of(tools.getToolCallbacks())
        .map(tool -> tool.getToolDefinition().name())
        .toList();
  }

  private static void assertTimesOut(McpPool pool, String limit) {
    InMemoryServer server =
        InMemoryServer.create()
            .addTool(
                "wait",
                arguments -> {
                  LockSupport.parkNanos(2_000_000_000);
                  return "";
                });
    pool.connect("slow", server.spec());
    assertThatThrownBy(() -> pool.callTool("slow", "wait", Map.of()))
        .isInstanceOf(McpException.Timeout.class)
        .hasMessageContaining(limit);
  }

  private McpPool start(Map<String, Object> properties) {
    context
        .getEnvironment()
        .getPropertySources()
        .addFirst(new MapPropertySource("test", properties));
    context.register(McpvisorAutoConfiguration.class);
    context.refresh();
    return context.getBean(McpPool.class);
  }
}
