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
import java.util.Map;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Function;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.boot.context.properties.source.MapConfigurationPropertySource;
import org.springframework.context.annotation.AnnotationConfigApplicationContext;
import org.springframework.core.env.MapPropertySource;
import org.springframework.core.env.SystemEnvironmentPropertySource;
import org.springframework.core.io.DefaultResourceLoader;

class StarterTest {
  private static final String MISSING = "spring.ai.mcp.client.stdio.connections.missing.command";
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
            "spring.ai.mcp.client.sse.connections.old.url", "http://127.0.0.1:3");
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
                "old",
                ServerSpec.http("http://127.0.0.1:3/sse")));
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
