package io.mcpvisor.internal.config.edit;

import io.mcpvisor.internal.config.dialect.Dialect;
import io.mcpvisor.internal.config.dialect.KeyAliases;
import io.mcpvisor.internal.config.dialect.VariableExpander;
import io.mcpvisor.internal.config.file.ConfigException;
import io.mcpvisor.internal.config.file.ConfigNode;
import io.mcpvisor.internal.config.file.ConfigParser;
import io.mcpvisor.internal.config.file.TextFile;
import io.mcpvisor.internal.config.read.ConfigReader;
import io.mcpvisor.internal.json.Json;
import io.mcpvisor.internal.settings.Endpoint;
import io.mcpvisor.internal.settings.InheritedVariables;
import io.mcpvisor.internal.text.Text;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;

/** Adds, removes, enables and disables the servers in a config file. */
public final class ConfigEditor {
  private final Path file;

  public ConfigEditor(Path file) {
    this.file = file;
  }

  /** Throws if the name is taken or the entry is invalid. An unset variable is only a warning. */
  public void checkNew(
      String name, Json entry, Map<String, String> environment, Consumer<String> warnings)
      throws ConfigException {
    if (ServerList.of(TextFile.readOrEmpty(file)).has(name)) {
      throw new ConfigException(
          file
              + " already has a server "
              + Text.quoted(name)
              + ". Choose another name, or run mcpvisor mcp remove first.");
    }
    ConfigNode node =
        new KeyAliases(new Dialect("", "", List.of()))
            .toOurs(
                ConfigParser.parse(Path.of("the new entry"), entry.toString(), warnings),
                null,
                false);
    if (ConfigReader.defineFor(file, environment, name, node).endpoint()
        instanceof Endpoint.Invalid invalid) {
      String problem =
          invalid.problem().replaceFirst("^the new entry:1: (the file )?", "The new entry: ");
      if (!VariableExpander.isAboutUnsetVariable(problem)) {
        throw new ConfigException(problem);
      }
      // This reader has no secrets. The trial of the server reports one that is missing.
      if (!VariableExpander.isAboutSecret(problem)) {
        warnings.accept(problem);
      }
    }
  }

  /**
   * Returns a new entry with a filter by which it inherits few variables, where this file can have
   * one.
   */
  public Json inheritingFew(Json entry) throws ConfigException {
    return entry.has("command") && ServerList.of(TextFile.readOrEmpty(file)).leavesVariablesOpen()
        ? entry.with(
            "envFilter",
            InheritedVariables.fewFor(entry.get("args").items().stream().map(Json::text).toList()))
        : entry;
  }

  /** Adds all of these entries, or none. They must use mcpvisor's keys. */
  public void add(Map<String, Json> entries) throws ConfigException {
    TextFile before = TextFile.readOrEmpty(file);
    ServerList servers = ServerList.of(before);
    for (Map.Entry<String, Json> entry : entries.entrySet()) {
      servers = servers.add(entry.getKey(), entry.getValue());
    }
    servers.file().replace(before);
  }

  public void remove(String name) throws ConfigException {
    TextFile before = TextFile.readOrEmpty(file);
    ServerList.of(before).remove(name).file().replace(before);
  }

  public void setEnabled(String name, boolean enabled) throws ConfigException {
    TextFile before = TextFile.readOrEmpty(file);
    ServerList.of(before).setEnabled(name, enabled).file().replace(before);
  }

  public void setToolEnabled(String name, String tool, boolean enabled) throws ConfigException {
    TextFile before = TextFile.readOrEmpty(file);
    ServerList.of(before).setToolEnabled(name, tool, enabled).file().replace(before);
  }
}
