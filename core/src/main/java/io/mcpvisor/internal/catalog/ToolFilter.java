package io.mcpvisor.internal.catalog;

import io.mcpvisor.internal.client.HandshakeResult;
import io.mcpvisor.internal.json.Json;
import io.mcpvisor.internal.protocol.ListKind;
import io.mcpvisor.internal.settings.NamePatterns;
import io.mcpvisor.internal.settings.ServerDefinition;
import io.mcpvisor.internal.settings.Setting;
import io.mcpvisor.internal.settings.Settings;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * Applies the settings that hide a server's tools, or replace its descriptions and instructions.
 */
public record ToolFilter(ServerDefinition server) {
  /**
   * Returns whether a tool is enabled. The settings may name it as the server does, or as a client
   * sees it.
   */
  public boolean shows(String tool) {
    Settings settings = server.settings();
    if (!settings.has(Setting.ENABLED_TOOLS) && !settings.has(Setting.DISABLED_TOOLS)) {
      return true;
    }
    return NamePatterns.anyNamesTool(settings.get(Setting.ENABLED_TOOLS), server.name(), tool)
        && !NamePatterns.anyNamesTool(settings.get(Setting.DISABLED_TOOLS), server.name(), tool);
  }

  public Catalog apply(Catalog whole) {
    Settings settings = server.settings();
    Catalog shown = whole;
    HandshakeResult handshakeResult = whole.handshakeResult();
    Optional<String> instructions = settings.get(Setting.INSTRUCTIONS);
    if (handshakeResult != null && instructions.isPresent()) {
      shown = shown.with(handshakeResult.withInstructions(instructions.get()));
    }
    if (whole.knows(ListKind.TOOLS)
        && Stream.of(Setting.ENABLED_TOOLS, Setting.DISABLED_TOOLS, Setting.DESCRIPTIONS)
            .anyMatch(settings::has)) {
      Map<String, Json> tools = new LinkedHashMap<>(whole.entries(ListKind.TOOLS));
      tools.keySet().removeIf(name -> !shows(name));
      settings
          .get(Setting.DESCRIPTIONS)
          .forEach(
              (name, text) ->
                  tools.computeIfPresent(name, (unused, tool) -> tool.with("description", text)));
      shown = shown.with(ListKind.TOOLS, tools);
    }
    return shown;
  }
}
