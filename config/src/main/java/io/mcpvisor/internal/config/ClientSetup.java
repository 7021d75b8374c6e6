package io.mcpvisor.internal.config;

import io.mcpvisor.internal.json.Json;
import io.mcpvisor.internal.settings.ServerDefinition;
import io.mcpvisor.internal.settings.Setting;
import io.mcpvisor.internal.text.Text;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Points one client's config at the gateway, and takes that back. */
public final class ClientSetup {
  /** The name of the gateway's entry. */
  private static final String NAME = "mcpvisor";

  /** Our entry in a file that is not JSON, where it is added as lines at the end. */
  private static final Pattern OUR_LINES =
      Pattern.compile(
          "(?m)(?:^\\R)?^(?:\\[mcp_servers\\.mcpvisor]\\R(?:[^\\[#\\r\\n].*\\R?)*+"
              + "|- insert:\\R {4}- id: \"mcp-mcpvisor\"\\R(?: {6}.*\\R?)*+)");

  /**
   * What setting up would do.
   *
   * @param entry the gateway's, as it will stand in the file
   * @param moved the client's servers that the gateway runs too, and that leave the file
   * @param doubled those of them that must be taken out by hand
   * @param kept those that only the client has
   */
  public record Plan(
      TextFile before,
      TextFile after,
      String entry,
      List<String> moved,
      List<String> doubled,
      List<String> kept) {}

  private final KnownClient client;
  private final Path file;
  private final Map<String, String> environment;

  public ClientSetup(KnownClient client, Path file, Map<String, String> environment) {
    this.client = client;
    this.file = file;
    this.environment = environment;
  }

  /** The file as it was before the first setup. An empty one stands for no file. */
  public Path backup() {
    return file.resolveSibling(file.getFileName() + ".before-mcpvisor");
  }

  /**
   * Writes nothing.
   *
   * @param gateway its entry, in our keys
   * @param served what the client will get through it
   */
  public Plan plan(Json gateway, List<ServerDefinition> served) throws ConfigException {
    TextFile now = TextFile.readOrEmpty(file);
    TextFile before = Files.exists(backup()) && entries(now).containsKey(NAME) ? undone(now) : now;
    List<String> same = new ArrayList<>();
    List<String> kept = new ArrayList<>();
    ConfigReader reader = new ConfigReader(file, environment);
    entries(before)
        .forEach(
            (name, entry) -> {
              ServerDefinition own = reader.define(name, entry);
              if (!name.equals(NAME) && !own.settings().get(Setting.DISABLED)) {
                (served.stream().anyMatch(other -> standsInFor(other, own)) ? same : kept)
                    .add(name);
              }
            });
    Json entry = client.spell(gateway);
    if (isJson()) {
      Set<String> listed = servers(json(before)).keySet();
      List<String> moved = same.stream().filter(listed::contains).toList();
      same.removeAll(moved);
      return new Plan(
          before, pointed(before, entry, moved), Json.of(NAME) + ": " + entry, moved, same, kept);
    }
    String lines = new ConfigEditor(file).lines(NAME, entry);
    return new Plan(before, appended(before, lines), lines.stripTrailing(), List.of(), same, kept);
  }

  public void apply(Plan plan) throws ConfigException {
    plan.before.at(backup()).write();
    plan.after.write();
  }

  /**
   * Restores the backup. If the file has been edited since, it takes back only our change.
   *
   * @return whether the file is as it was, byte for byte
   */
  public boolean undo(boolean dryRun) throws ConfigException {
    if (!Files.exists(backup())) {
      throw new ConfigException(
          "There is nothing to undo: " + file + " has no backup from mcpvisor setup beside it.");
    }
    TextFile restored = undone(TextFile.readOrEmpty(file));
    boolean exact = restored.text().equals(TextFile.readOrEmpty(backup()).text());
    try {
      if (!dryRun && restored.text().isEmpty()) {
        Files.deleteIfExists(file);
      } else if (!dryRun) {
        restored.write();
      }
      if (!dryRun) {
        Files.delete(backup());
      }
    } catch (IOException e) {
      throw new ConfigException("Cannot delete " + Text.reason(e) + ". Check the permissions.");
    }
    return exact;
  }

  private TextFile undone(TextFile now) throws ConfigException {
    TextFile saved = TextFile.readOrEmpty(backup()).at(file);
    if (!isJson()) {
      String rest = OUR_LINES.matcher(now.text()).replaceFirst("");
      return rest.strip().equals(saved.text().strip()) ? saved : now.with(rest);
    }
    Map<String, Node> current = new HashMap<>(servers(json(now)));
    Node ours = current.remove(NAME);
    Map<String, Node> missing = new LinkedHashMap<>(servers(json(saved)));
    missing.keySet().removeAll(current.keySet());
    List<String> moved = missing.keySet().stream().filter(name -> !name.equals(NAME)).toList();
    if (now.text().isBlank()
        || (ours != null && pointed(saved, ours.toJson(), moved).text().equals(now.text()))) {
      return saved;
    }
    JsonEdit edit = json(now);
    edit = edit.remove(keysOf(edit, NAME));
    for (Map.Entry<String, Node> entry : missing.entrySet()) {
      edit = edit.put(keysOf(edit, entry.getKey()), entry.getValue().toJson());
    }
    return edit.file();
  }

  private TextFile pointed(TextFile before, Json entry, List<String> moved) throws ConfigException {
    JsonEdit edit = json(before);
    edit = edit.put(keysOf(edit, NAME), entry);
    for (String name : moved) {
      edit = edit.remove(keysOf(edit, name));
    }
    return edit.file();
  }

  /** It is read again, since not every file can take more lines at its end. */
  private TextFile appended(TextFile before, String lines) throws ConfigException {
    String text = before.text();
    String gap = text.isEmpty() ? "" : text.endsWith("\n") ? "\n" : "\n\n";
    TextFile after =
        before.with(text + (gap + lines).replace("\n", text.contains("\r\n") ? "\r\n" : "\n"));
    try {
      if (!entries(before).containsKey(NAME) && entries(after).containsKey(NAME)) {
        return after;
      }
    } catch (ConfigException e) {
      // The same cure.
    }
    throw new ConfigException(
        file
            + " cannot take the gateway's entry at its end, and is unchanged. Put these lines in by hand:",
        lines);
  }

  /** Whether the client would lose nothing, and be allowed nothing new. */
  private static boolean standsInFor(ServerDefinition served, ServerDefinition own) {
    return served.endpoint().equals(own.endpoint())
        && !served.settings().get(Setting.DISABLED)
        && Stream.of(Setting.ENABLED_TOOLS, Setting.DISABLED_TOOLS)
            .allMatch(list -> served.settings().get(list).equals(own.settings().get(list)));
  }

  /** Each entry in our keys. */
  private Map<String, Node> entries(TextFile text) throws ConfigException {
    if (text.text().isBlank()) {
      return Map.of();
    }
    Node root = Syntax.parse(file, text.text(), warning -> {});
    try {
      return Dialect.of(file, root, warning -> {}).entries(root, warning -> {});
    } catch (ConfigException hasNoServersYet) {
      return Map.of();
    }
  }

  /** Each entry as it is written. */
  private Map<String, Node> servers(JsonEdit edit) {
    Node container = edit.find(client.container(edit.root()));
    return container == null ? Map.of() : container.membersOrNone();
  }

  private List<String> keysOf(JsonEdit edit, String server) {
    return Stream.concat(client.container(edit.root()).stream(), Stream.of(server)).toList();
  }

  private static JsonEdit json(TextFile text) throws ConfigException {
    return JsonEdit.of(text, "{}\n");
  }

  private boolean isJson() {
    return Syntax.Format.of(file) == Syntax.Format.JSON;
  }
}
