package io.mcpvisor.internal.config;

import static java.util.stream.Collectors.joining;

import io.mcpvisor.internal.json.Json;
import io.mcpvisor.internal.settings.Endpoint;
import io.mcpvisor.internal.text.Spelling;
import io.mcpvisor.internal.text.Text;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.Stream;

/** Adds, removes and switches the servers in a config file. Only JSON is edited. */
public final class ConfigEditor {
  private final Path file;

  public ConfigEditor(Path file) {
    this.file = file;
  }

  /**
   * Refuses a name that is taken, and an entry that is wrong. A variable can still be set later.
   */
  public void checkNew(
      String name, Json entry, Map<String, String> environment, Consumer<String> warnings)
      throws ConfigException {
    if (Syntax.Format.of(file) == Syntax.Format.JSON && has(open(), name)) {
      throw new ConfigException(
          file
              + " already has a server "
              + Text.quoted(name)
              + ". Choose another name, or run mcpvisor mcp remove first.");
    }
    Node node =
        new Spellings(new Dialect("", "", List.of()))
            .toOurs(
                Syntax.parse(Path.of("the new entry"), entry.toString(), warnings), null, false);
    if (ConfigReader.defineFor(file, environment, name, node).endpoint()
        instanceof Endpoint.Invalid invalid) {
      String problem =
          invalid.problem().replaceFirst("^the new entry:1: (the file )?", "The new entry: ");
      if (!Variables.isAboutUnsetVariable(problem)) {
        throw new ConfigException(problem);
      }
      warnings.accept(problem);
    }
  }

  /** Adds entries that are in our own keys, all or none. */
  public void add(Map<String, Json> entries) throws ConfigException {
    if (Syntax.Format.of(file) != Syntax.Format.JSON) {
      String lines =
          entries.entrySet().stream()
              .map(entry -> lines(entry.getKey(), entry.getValue()))
              .collect(joining("\n"));
      throw notEdited("Add these lines to it:", lines);
    }
    JsonEdit edit = open();
    Dialect dialect = dialectOf(edit);
    Node container = dialect.containers().get(0);
    boolean isOurs =
        !container.path().equals("mcpTemplates") && !container.path().startsWith("projects.");
    List<String> keys = isOurs ? edit.keysOf(container) : List.of("mcpServers");
    for (Map.Entry<String, Json> entry : entries.entrySet()) {
      edit =
          edit.put(
              plus(keys, entry.getKey()),
              dialect.name().equals(Dialect.OPEN_CODE)
                  ? forOpenCode(entry.getValue())
                  : entry.getValue());
    }
    edit.save();
  }

  public void remove(String name) throws ConfigException {
    JsonEdit edit = openToChange("Remove the entry of " + Text.quoted(name) + " from it.");
    // One that this entry hides in another list would otherwise take its place.
    do {
      edit = edit.remove(edit.keysOf(entry(edit, name)));
    } while (has(edit, name));
    edit.save();
  }

  /** Uses the key that the entry has, or else the one that its tool reads. */
  public void setEnabled(String name, boolean enabled) throws ConfigException {
    JsonEdit edit =
        openToChange(
            "In the entry of "
                + Text.quoted(name)
                + ", set "
                + (Syntax.Format.of(file) == Syntax.Format.TOML
                    ? "enabled = " + enabled
                    : "disabled: " + !enabled)
                + ".");
    Node entry = entry(edit, name);
    List<String> keys = edit.keysOf(entry);
    boolean saysEnabled =
        entry.get("enabled") != null
            || keys.get(keys.size() - 2).equals("mcp")
            || keys.get(0).equals("context_servers");
    if (saysEnabled) {
      edit = edit.put(plus(keys, "enabled"), Json.of(enabled));
    }
    if (!saysEnabled || entry.get("disabled") != null) {
      edit = edit.put(plus(keys, "disabled"), Json.of(!enabled));
    }
    edit.save();
  }

  private JsonEdit open() throws ConfigException {
    JsonEdit edit = JsonEdit.open(file, "{\n  \"mcpServers\": {}\n}\n");
    boolean hasNoList =
        Set.of("$schema", "serverDefaults", "mcpvisor")
            .containsAll(edit.root().object("{\"mcpServers\": {}}").keySet());
    return hasNoList ? edit.put(List.of("mcpServers"), Json.EMPTY_OBJECT) : edit;
  }

  private JsonEdit openToChange(String byHand) throws ConfigException {
    if (Syntax.Format.of(file) != Syntax.Format.JSON) {
      throw notEdited(byHand, "");
    }
    return open();
  }

  private Dialect dialectOf(JsonEdit edit) throws ConfigException {
    return Dialect.of(file, edit.root(), warning -> {});
  }

  private boolean has(JsonEdit edit, String name) throws ConfigException {
    return dialectOf(edit).containers().stream().anyMatch(container -> container.get(name) != null);
  }

  /** The entry that counts, if there are several of that name. */
  private Node entry(JsonEdit edit, String name) throws ConfigException {
    Map<String, Node> entries = new HashMap<>();
    dialectOf(edit).containers().forEach(container -> entries.putAll(container.membersOrNone()));
    Node entry = entries.get(name);
    if (entry == null) {
      throw new ConfigException(
          file
              + " has no server "
              + Text.quoted(name)
              + "."
              + Spelling.hint(name, entries.keySet())
              + " Run mcpvisor mcp list for the names.");
    }
    return entry;
  }

  private ConfigException notEdited(String byHand, String lines) {
    return new ConfigException(
        file + " is " + Syntax.Format.of(file) + ", and mcpvisor edits only JSON. " + byHand,
        lines);
  }

  /** JSON's scalars and lists are valid in TOML and in YAML too. */
  String lines(String name, Json entry) {
    StringBuilder lines = new StringBuilder();
    if (Syntax.Format.of(file) == Syntax.Format.TOML) {
      lines
          .append("[mcp_servers.")
          .append(name.matches("[\\w-]+") ? name : Json.of(name))
          .append("]\n");
      entry
          .fields()
          .forEach(
              (key, value) ->
                  lines
                      .append(key.equals("headers") ? "http_headers" : key)
                      .append(" = ")
                      .append(toml(value))
                      .append('\n'));
    } else {
      lines
          .append("- insert:\n    - id: ")
          .append(Json.of("mcp-" + name))
          .append("\n      name: '@deepseek-ai/dsh-mcp-client'\n      config:\n");
      Json config =
          entry
              .without("type")
              .with("serverName", name)
              .with("transport", entry.has("url") ? "streamable-http" : "stdio");
      config
          .fields()
          .forEach(
              (key, value) ->
                  lines.append("        ").append(key).append(": ").append(value).append('\n'));
    }
    return lines.toString();
  }

  private static String toml(Json value) {
    return value.isObject()
        ? value.fields().entrySet().stream()
            .map(field -> Json.of(field.getKey()) + " = " + toml(field.getValue()))
            .collect(joining(", ", "{ ", " }"))
        : value.toString();
  }

  static Json forOpenCode(Json entry) {
    List<Json> command =
        Stream.concat(Stream.of(entry.get("command")), entry.get("args").items().stream()).toList();
    return entry.has("url")
        ? entry.with("type", "remote")
        : entry
            .with("type", "local")
            .with("command", command)
            .without("args")
            .with("environment", entry.get("env"))
            .without("env");
  }

  private static List<String> plus(List<String> keys, String key) {
    return Stream.concat(keys.stream(), Stream.of(key)).toList();
  }
}
