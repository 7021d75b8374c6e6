package io.mcpvisor.internal.config;

import io.mcpvisor.Scope;
import io.mcpvisor.internal.json.Json;
import io.mcpvisor.internal.settings.Endpoint;
import io.mcpvisor.internal.settings.ServerDefinition;
import io.mcpvisor.internal.settings.Setting;
import io.mcpvisor.internal.text.Text;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Points one client's config at the gateway, and takes that back. */
public final class ClientSetup {
  /** The name of the gateway's entry. */
  private static final String NAME = "mcpvisor";

  /** Our entry in TOML, with any table under it, up to its last line that is no comment. */
  private static final Pattern OUR_TABLES =
      Pattern.compile(
          "(?m)(?:^\\R)?^[ \\t]*\\[mcp_servers\\.mcpvisor[.\\]].*\\R?(?:(?:[ \\t]*(?:#.*)?\\R)*+[ \\t]*[^\\[#\\s].*\\R?)*+");

  /** The same in YAML. */
  private static final Pattern OUR_ITEM =
      Pattern.compile(
          "(?m)(?:^\\R)?^- insert:\\R {4}- id: \"mcp-mcpvisor\"\\R(?:(?:[ \\t]*(?:#.*)?\\R)*+ {6}.*\\R?)*+");

  /**
   * What must be remembered to take a setup back.
   *
   * @param digest of the text that was written, to tell whether it has been edited since
   */
  public record Receipt(boolean fileExisted, List<String> moved, String digest) {
    public Json toJson() {
      return Json.object("fileExisted", fileExisted).with("moved", moved).with("sha256", digest);
    }

    /** Null for a missing one. */
    public static @Nullable Receipt fromJson(Json json) {
      return json.isMissing()
          ? null
          : new Receipt(
              json.get("fileExisted").isTrue(),
              json.get("moved").items().stream().map(Json::text).toList(),
              json.get("sha256").text());
    }
  }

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
  private final @Nullable Receipt earlier;
  private final Map<String, String> environment;

  /** {@code earlier} is that of the setup which is in force, if one is. */
  public ClientSetup(
      KnownClient client, Path file, @Nullable Receipt earlier, Map<String, String> environment) {
    this.earlier = earlier;
    this.client = client;
    this.file = file;
    this.environment = environment;
  }

  /** The file as it is without the setup. */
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
    TextFile before = earlier == null ? now : undone(now, earlier);
    List<String> same = new ArrayList<>();
    List<String> kept = new ArrayList<>();
    ConfigReader reader = new ConfigReader(file, environment);
    entries(before)
        .forEach(
            (name, entry) -> {
              ServerDefinition own = reader.define(name, reader.perProject(entry));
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

  /** To be kept before the plan is applied. */
  public Receipt receiptFor(Plan plan) {
    boolean existed =
        earlier == null ? Files.exists(file) : earlier.fileExisted || !plan.before.text().isEmpty();
    return new Receipt(existed, plan.moved, Text.sha256(plan.after.text()));
  }

  public void apply(Plan plan) throws ConfigException {
    plan.before.at(backup()).write();
    plan.after.write();
  }

  /**
   * Restores the backup. If the file has been edited since, it takes back only our change, and
   * leaves the backup, which has the comments of the entries that come back.
   *
   * @return whether the file is as it was, byte for byte
   */
  public boolean undo(boolean dryRun) throws ConfigException {
    if (earlier == null) {
      throw new ConfigException(
          "There is nothing to undo, since " + file + " has not been set up.");
    }
    TextFile restored = undone(TextFile.readOrEmpty(file), earlier);
    boolean exact = restored.text().equals(TextFile.readOrEmpty(backup()).text());
    if (dryRun) {
      return exact;
    }
    restored.write();
    try {
      if (exact && !earlier.fileExisted && restored.text().isEmpty()) {
        Files.delete(file);
      }
      if (exact) {
        Files.deleteIfExists(backup());
      }
    } catch (IOException e) {
      throw new ConfigException("Cannot delete " + Text.reason(e) + ". Check the permissions.");
    }
    return exact;
  }

  private TextFile undone(TextFile now, Receipt receipt) throws ConfigException {
    TextFile saved = TextFile.readOrEmpty(backup()).at(file);
    if (Files.exists(backup())
        && (now.text().isBlank() || Text.sha256(now.text()).equals(receipt.digest))) {
      return saved;
    } else if (!isJson()) {
      return now.with(
          (Syntax.Format.of(file) == Syntax.Format.TOML ? OUR_TABLES : OUR_ITEM)
              .matcher(now.text())
              .replaceAll(""));
    }
    JsonEdit edit = json(now);
    edit = edit.remove(keysOf(edit, NAME));
    for (Map.Entry<String, Node> entry : servers(json(saved)).entrySet()) {
      String name = entry.getKey();
      if ((receipt.moved.contains(name) || name.equals(NAME)) && !servers(edit).containsKey(name)) {
        edit = edit.put(keysOf(edit, name), entry.getValue().toJson());
      }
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
    // A relative path means the client's folder there, and the gateway's here.
    boolean isRelative =
        own.endpoint() instanceof Endpoint.Command command
            && (command.cwd() == null || !command.cwd().isAbsolute())
            && Stream.concat(Stream.of(command.program()), command.args().stream())
                .anyMatch(word -> word.matches("(.*=)?\\.\\.?([/\\\\].*)?"));
    return served.endpoint().equals(own.endpoint())
        && !(isRelative && served.scope() == Scope.SHARED)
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
