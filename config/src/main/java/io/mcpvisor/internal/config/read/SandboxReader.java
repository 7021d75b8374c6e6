package io.mcpvisor.internal.config.read;

import static java.util.Objects.requireNonNullElse;

import io.mcpvisor.internal.config.dialect.SandboxKeys;
import io.mcpvisor.internal.config.dialect.VariableExpander;
import io.mcpvisor.internal.config.file.ConfigException;
import io.mcpvisor.internal.config.file.ConfigNode;
import io.mcpvisor.internal.settings.Sandbox;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Reads an entry's sandbox. Every mistake is an error, since a list that is ignored would leave a
 * server less confined.
 */
record SandboxReader(VariableExpander variables, SettingsReader settings) {
  private static final String EXAMPLE =
      "{\"filesystem\": {\"allowWrite\": [\"~/notes\"]}, \"network\": {\"allowedDomains\": [\"example.com\"]}}";

  /** Returns null if the entry asks for none. */
  @Nullable Sandbox read(ConfigNode entry) throws ConfigException {
    ConfigNode mistyped = SandboxKeys.mistyped(entry).orElse(null);
    ConfigNode enabled = entry.get(SandboxKeys.ENABLED);
    if (mistyped != null) {
      throw mistyped.wrong(
          "is not a setting, and may be meant to confine this server. Write \"sandboxEnabled\" or \"sandbox\".");
    } else if (enabled != null ? !settings.flag(enabled) : !SandboxKeys.isWanted(entry)) {
      return null;
    }
    ConfigNode lists = part(entry, SandboxKeys.LISTS, "filesystem", "network");
    ConfigNode files =
        part(lists, "filesystem", "allowWrite", "denyWrite", "allowRead", "denyRead");
    ConfigNode network = part(lists, "network", "allowedDomains", "deniedDomains");
    try {
      return new Sandbox(
              list(files, "allowWrite"),
              list(files, "denyWrite"),
              list(files, "allowRead"),
              list(files, "denyRead"),
              list(network, "allowedDomains"),
              list(network, "deniedDomains"))
          .withPaths(variables::home);
    } catch (IllegalArgumentException e) {
      throw network.wrong("is wrong. " + e.getMessage());
    }
  }

  private static ConfigNode part(ConfigNode parent, String name, String... keys)
      throws ConfigException {
    ConfigNode part = requireNonNullElse(parent.get(name), parent.asObject(Map.of()));
    for (Map.Entry<String, ConfigNode> member : part.object(EXAMPLE).entrySet()) {
      if (!List.of(keys).contains(member.getKey()) && !member.getKey().startsWith("//")) {
        throw member
            .getValue()
            .wrong("is not a key of a sandbox. Use one of: " + String.join(", ", keys) + ".");
      }
    }
    return part;
  }

  private List<String> list(ConfigNode parent, String name) throws ConfigException {
    ConfigNode list = parent.get(name);
    List<String> values = new ArrayList<>();
    for (ConfigNode item : list == null ? List.<ConfigNode>of() : list.list("[\"a\", \"b\"]")) {
      VariableExpander.refuseSecret(item);
      String value = variables.expand(item, "\"text\"").strip();
      if (value.isEmpty()) {
        throw item.wrong("is empty. Fill it in, or remove it.");
      }
      values.add(value);
    }
    return List.copyOf(values);
  }
}
