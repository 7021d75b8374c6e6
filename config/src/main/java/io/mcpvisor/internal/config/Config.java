package io.mcpvisor.internal.config;

import io.mcpvisor.internal.settings.ServerDefinition;
import io.mcpvisor.internal.settings.Settings;
import java.nio.file.Path;
import java.util.List;

/**
 * A config file as it was understood. A server whose entry is wrong is here too, as invalid.
 *
 * @param gateway the settings that belong to no one server
 */
public record Config(
    Path file, List<ServerDefinition> servers, Settings gateway, List<String> warnings) {}
