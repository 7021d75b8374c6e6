package io.mcpvisor.internal.config.setup;

import io.mcpvisor.internal.config.Scratch;
import io.mcpvisor.internal.config.dialect.ConfigLocator;
import io.mcpvisor.internal.config.dialect.KnownClient;
import io.mcpvisor.internal.config.dialect.SecretSource;
import io.mcpvisor.internal.config.edit.ConfigEditor;
import io.mcpvisor.internal.config.filter.TagFilter;
import io.mcpvisor.internal.config.read.ConfigReader;
import io.mcpvisor.internal.settings.ServerDefinition;
import io.mcpvisor.internal.settings.Setting;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.io.TempDir;

/** Runs import and setup in a scratch home. */
abstract class ImportAndSetup {
  Scratch user;
  Path ours;

  @BeforeEach
  void createHome(@TempDir Path home) {
    user = new Scratch(home);
    ours = home.resolve("ours/mcp.json");
  }

  ImportPlan importAll() throws Exception {
    return importOf(ConfigLocator.clients(user.environment()));
  }

  ImportPlan importOf(Map<Path, String> files) throws Exception {
    ImportPlan plan = new ImportPlan(ours, files, Set.of(), user.environment());
    plan.companions().write();
    new ConfigEditor(ours).add(plan.additions());
    return plan;
  }

  List<ServerDefinition> served() throws Exception {
    return Files.exists(ours) ? ConfigReader.read(ours, user.environment()).servers() : List.of();
  }

  ServerSplit split(KnownClient client) throws Exception {
    return new ClientSetup(
            client, client.file(user.environment()), null, user.environment(), SecretSource.NONE)
        .split(new KnownGateway(served()));
  }

  /** Lists the servers that pass the filter in the client's entry, and are enabled. */
  List<String> reachable(ServerSplit split) throws Exception {
    TagFilter filter = split.filter().map(TagFilter::parse).orElse(TagFilter.ALL);
    return served().stream()
        .filter(server -> filter.matches(server) && !server.settings().get(Setting.DISABLED))
        .map(ServerDefinition::name)
        .toList();
  }

  void saveFor(KnownClient client, String text) throws Exception {
    user.save(client.file(user.environment()).toString(), text);
  }
}
