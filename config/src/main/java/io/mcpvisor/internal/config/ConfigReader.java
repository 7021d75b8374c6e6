package io.mcpvisor.internal.config;

import io.mcpvisor.internal.settings.ServerDefinition;
import io.mcpvisor.internal.settings.Setting;
import io.mcpvisor.internal.settings.Settings;
import io.mcpvisor.internal.text.Spelling;
import io.mcpvisor.internal.text.Text;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Reads a file with an {@code mcpServers} object. */
public final class ConfigReader {
  private static final String SERVERS = "mcpServers";
  private static final String DEFAULTS = "serverDefaults";
  private static final String GATEWAY = "mcpvisor";

  private ConfigReader() {}

  /**
   * Reads a file, with variables from {@code environment}.
   *
   * @throws ConfigException if the file as a whole cannot be used
   */
  public static Config read(Path file, Map<String, String> environment) throws ConfigException {
    List<String> warnings = new ArrayList<>();
    Node root = JsonSyntax.parse(file, TextFile.read(file, warnings::add), warnings::add);
    Map<String, Node> sections = root.object("{\"mcpServers\": {}}");
    Node entries = root.get(SERVERS);
    if (entries == null) {
      String found =
          Spelling.nearest(SERVERS, sections.keySet())
              .map(key -> " Rename " + Text.quoted(key) + ".")
              .orElse(
                  " Put your servers in one: {\"mcpServers\": {\"NAME\": {\"command\": \"...\"}}}.");
      throw root.wrong("has no \"mcpServers\" object." + found);
    }
    UnknownKeys.report(root, List.of(SERVERS, DEFAULTS, GATEWAY), warnings::add);

    SettingsReader reader = new SettingsReader(new Variables(environment), warnings::add);
    Settings gateway = section(root.get(GATEWAY), Setting.OF_THE_GATEWAY, reader, warnings);
    Settings defaults = section(root.get(DEFAULTS), Setting.OF_A_SERVER, reader, warnings);
    List<ServerDefinition> servers = new ArrayList<>();
    entries
        .object("{\"NAME\": {\"command\": \"npx\"}}")
        .forEach(
            (name, entry) ->
                servers.add(
                    new EntryReader(environment, warnings::add).read(name, entry, defaults)));
    if (servers.isEmpty()) {
      warnings.add(entries.says("is empty, so there is nothing to serve. Add a server to it."));
    }
    return new Config(file, List.copyOf(servers), gateway, List.copyOf(warnings));
  }

  private static Settings section(
      @Nullable Node section, List<Setting<?>> known, SettingsReader reader, List<String> warnings)
      throws ConfigException {
    if (section == null) {
      return Settings.DEFAULTS;
    }
    section.object("{\"maxMessageSize\": \"64MiB\"}");
    UnknownKeys.report(section, SettingsReader.keys(known), warnings::add);
    return reader.read(section, known, Settings.DEFAULTS);
  }
}
