package io.mcpvisor.spring;

import io.mcpvisor.McpListener;
import io.mcpvisor.McpPool;
import io.mcpvisor.ServerSpec;
import io.mcpvisor.SessionOptions;
import io.micrometer.core.instrument.binder.MeterBinder;
import io.micrometer.observation.ObservationRegistry;
import java.util.Map;
import org.springframework.ai.tool.ToolCallbackProvider;
import org.springframework.beans.factory.InitializingBean;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingBean;
import org.springframework.boot.autoconfigure.condition.ConditionalOnProperty;
import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.DependsOn;
import org.springframework.context.annotation.Lazy;
import org.springframework.core.env.Environment;
import org.springframework.core.io.ResourceLoader;
import org.springframework.util.ClassUtils;

/**
 * Connects the servers that {@code spring.ai.mcp.client} and {@code mcpvisor} properties name, and
 * gives their tools to Spring AI. The application may define its own {@link McpPool} or {@link
 * SessionOptions}, and any number of {@link McpListener}s.
 */
@AutoConfiguration
@ConditionalOnProperty(name = "spring.ai.mcp.client.enabled", matchIfMissing = true)
public final class McpvisorAutoConfiguration {
  private static final String SPRING_AI_CLIENT =
      "org.springframework.ai.mcp.client.common.autoconfigure.McpClientAutoConfiguration";

  private static final String SPRING_AI_SERVER =
      "org.springframework.ai.mcp.server.common.autoconfigure.ToolCallbackConverterAutoConfiguration";

  McpvisorAutoConfiguration() {}

  @Bean
  PoolProperties mcpvisorProperties(Environment environment, ResourceLoader resources) {
    if (ClassUtils.isPresent(SPRING_AI_CLIENT, resources.getClassLoader())) {
      throw new IllegalStateException(
          "Spring AI's own MCP client would start each server a second time. Remove the dependency spring-ai-starter-mcp-client, which mcpvisor-spring-boot-starter replaces.");
    }
    return new PoolProperties(Binder.get(environment), resources);
  }

  @Bean
  @ConditionalOnMissingBean
  McpPool mcpPool(PoolProperties properties, ObjectProvider<SessionOptions> options) {
    return McpPool.create(properties.addTo(options.getIfAvailable()));
  }

  /** Connects the properties' servers, also to a pool of the application's own. */
  @Bean
  @Lazy(false)
  InitializingBean mcpvisorConnections(
      McpPool pool, PoolProperties properties, ObjectProvider<McpListener> listeners) {
    return () -> {
      Map<String, ServerSpec> servers = properties.servers();
      listeners.orderedStream().forEach(pool::addListener);
      pool.connectAllAsync(servers);
      if (!properties.isLazy()) {
        // The one wait for slow servers belongs to the start, and not to the first chat.
        pool.listTools();
      }
    };
  }

  @Configuration(proxyBeanMethods = false)
  @ConditionalOnClass(ToolCallbackProvider.class)
  @ConditionalOnProperty(name = "spring.ai.mcp.client.toolcallback.enabled", matchIfMissing = true)
  static final class Tools {
    @Bean
    @DependsOn("mcpvisorConnections")
    ToolCallbackProvider mcpToolCallbacks(
        McpPool pool,
        ObjectProvider<ObservationRegistry> observations,
        PoolProperties properties,
        ResourceLoader resources) {
      if (ClassUtils.isPresent(SPRING_AI_SERVER, resources.getClassLoader())
          && properties.wouldExposeToolsUnasked()) {
        throw new IllegalStateException(
            "This application's MCP server would offer its clients every tool of the pool. To allow that, set spring.ai.mcp.server.expose-mcp-client-tools=true. Otherwise set spring.ai.mcp.server.tool-callback-converter=false, or spring.ai.mcp.client.toolcallback.enabled=false.");
      }
      return new PoolToolCallbacks(
          pool, () -> observations.getIfAvailable(() -> ObservationRegistry.NOOP));
    }
  }

  @Configuration(proxyBeanMethods = false)
  @ConditionalOnClass(MeterBinder.class)
  static final class Meters {
    @Bean
    MeterBinder mcpvisorMeters(McpPool pool) {
      return registry -> new PoolMeters(pool, registry).start();
    }
  }

  @Configuration(proxyBeanMethods = false)
  @ConditionalOnClass(org.springframework.boot.health.contributor.HealthIndicator.class)
  @ConditionalOnProperty(name = "management.health.mcpvisor.enabled", matchIfMissing = true)
  static final class HealthInBoot4 {
    @Bean
    org.springframework.boot.health.contributor.HealthIndicator mcpvisorHealthIndicator(
        McpPool pool) {
      return () -> {
        PoolHealth health = PoolHealth.of(pool);
        return org.springframework.boot.health.contributor.Health.status(health.status())
            .withDetails(health.details())
            .build();
      };
    }
  }

  @Configuration(proxyBeanMethods = false)
  @ConditionalOnClass(org.springframework.boot.actuate.health.HealthIndicator.class)
  @ConditionalOnProperty(name = "management.health.mcpvisor.enabled", matchIfMissing = true)
  static final class HealthInBoot3 {
    @Bean
    org.springframework.boot.actuate.health.HealthIndicator mcpvisorHealthIndicator(McpPool pool) {
      return () -> {
        PoolHealth health = PoolHealth.of(pool);
        return org.springframework.boot.actuate.health.Health.status(health.status())
            .withDetails(health.details())
            .build();
      };
    }
  }
}
