package io.mcpvisor.internal.config.setup;

import io.mcpvisor.internal.config.dialect.ClientFiles;
import io.mcpvisor.internal.config.dialect.KnownClient;
import io.mcpvisor.internal.config.dialect.SecretSource;
import io.mcpvisor.internal.config.dialect.ToolNames;
import io.mcpvisor.internal.config.dialect.UnknownKeys;
import io.mcpvisor.internal.config.file.ConfigException;
import io.mcpvisor.internal.config.file.ConfigParser;
import io.mcpvisor.internal.config.file.TextFile;
import io.mcpvisor.internal.config.read.ConfigReader;
import io.mcpvisor.internal.config.splice.Document;
import io.mcpvisor.internal.config.splice.SecretPlaces;
import io.mcpvisor.internal.json.Json;
import io.mcpvisor.internal.text.Text;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.OptionalInt;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Points one client's config at the gateway, and undoes that. The <i>gateway's entry</i> is the
 * entry that this adds to the client. The <i>backup</i> is the file before its first setup; later
 * setups never replace it. The <i>receipt</i> records what the latest setup changed.
 */
public final class ClientSetup {
  /** The name of the gateway's entry. */
  static final String NAME = "mcpvisor";

  private static final Pattern NAME_LIMIT =
      Pattern.compile("(?:maxNameLength=|--max-name-length[= ])(\\d{1,9})");

  /** These keys say how to reach the gateway. Any other key in its entry was added by the user. */
  private static final List<String> OUR_KEYS =
      List.of(
          "type",
          "url",
          "httpUrl",
          "serverUrl",
          "headers",
          "http_headers",
          "command",
          "args",
          "env",
          "environment");

  /**
   * What a setup would do.
   *
   * @param now the file as it is
   * @param entry the gateway's entry, as it will appear in the file
   * @param doubled the servers that the gateway also runs, and that the user must remove by hand
   */
  public record Plan(
      TextFile now, TextFile after, String entry, List<String> doubled, SetupReceipt receipt) {}

  private final KnownClient client;
  private final Path file;
  private final @Nullable SetupReceipt earlier;
  private final Map<String, String> environment;
  private final SecretSource secrets;
  private final SetupEdits edits;

  /** {@code earlier} is the receipt of the current setup; null if the file is not set up. */
  public ClientSetup(
      KnownClient client,
      Path file,
      @Nullable SetupReceipt earlier,
      Map<String, String> environment,
      SecretSource secrets) {
    this.secrets = secrets;
    this.earlier = earlier;
    this.client = client;
    this.file = file;
    this.environment = environment;
    this.edits = new SetupEdits(client);
  }

  /** Returns the path of the backup. */
  public Path backup() {
    return backupOf(file);
  }

  public static Path backupOf(Path file) {
    return file.resolveSibling(file.getFileName() + ".before-mcpvisor");
  }

  /** Decides which of the client's servers move, including those that an earlier setup removed. */
  public ServerSplit split(ServerSplit.Gateway gateway) throws ConfigException {
    TextFile now = TextFile.readOrEmpty(file);
    ConfigReader reader = new ConfigReader(file, environment, client, secrets);
    Map<String, ClientEntry> entries = new LinkedHashMap<>();
    if (earlier != null) {
      // In YAML the user takes entries out by hand, and then only the backup has them.
      entriesOf(reader, saved()).stream()
          .filter(entry -> hasLeft(entry.name()))
          .forEach(entry -> entries.put(entry.name(), entry));
    }
    entriesOf(reader, withoutSetup(now)).forEach(entry -> entries.put(entry.name(), entry));
    entries.remove(NAME);
    List<Path> ofUser = new ClientFiles(environment).ofUser(client);
    List<ClientEntry> elsewhere = entriesOfOtherFiles(ofUser);
    ClientEntry overridden =
        elsewhere.stream()
            .filter(entry -> entry.name().equals(NAME) && !ofUser.contains(file))
            .findFirst()
            .orElse(null);
    elsewhere.stream()
        .filter(entry -> !entry.name().equals(NAME))
        .forEach(entry -> entries.putIfAbsent(entry.name(), entry));
    return new ServerSplit(
        List.copyOf(entries.values()),
        gateway,
        new StayReasons(client, new ClientRules(client, file, environment), reader),
        Set.copyOf(entries.keySet().stream().filter(this::hasLeft).toList()),
        entriesOf(reader, now).stream()
            .anyMatch(
                ours -> ours.name().equals(NAME) && !UnknownKeys.foreign(ours.node()).isEmpty()),
        overridden);
  }

  /**
   * Returns the limit on names for the gateway's entry. An entry that exists keeps what it has, and
   * a new one gets none if a rule may mention a name.
   */
  public OptionalInt maxNameLength() throws ConfigException {
    for (ClientEntry entry :
        entriesOf(new ConfigReader(file, environment, client), TextFile.readOrEmpty(file))) {
      if (entry.name().equals(NAME)) {
        Matcher own = NAME_LIMIT.matcher(String.join(" ", entry.filterWords()));
        return own.find() ? OptionalInt.of(Integer.parseInt(own.group(1))) : OptionalInt.empty();
      }
    }
    return new ClientRules(client, file, environment).dependOnGatewayNames()
        ? OptionalInt.empty()
        : OptionalInt.of(ToolNames.longestName(client, NAME));
  }

  private List<ClientEntry> entriesOfOtherFiles(List<Path> files) {
    List<ClientEntry> entries = new ArrayList<>();
    for (Path other : files) {
      try {
        if (!other.equals(file)) {
          entries.addAll(
              entriesOf(new ConfigReader(other, environment, client), TextFile.readOrEmpty(other)));
        }
      } catch (ConfigException unreadable) {
        // ClientRules reports the unreadable file, and then no server moves.
      }
    }
    return entries;
  }

  /**
   * Plans the setup, and writes nothing.
   *
   * @param gateway the gateway's entry, in mcpvisor's keys
   */
  public Plan plan(Json gateway, ServerSplit split) throws ConfigException {
    TextFile now = TextFile.readOrEmpty(file);
    TextFile before = withoutSetup(now);
    Map<String, Json> takenOut = edits.entries(before);
    takenOut.keySet().removeIf(name -> !name.equals(NAME) && !split.leaving().contains(name));
    List<String> doubled =
        entriesOf(new ConfigReader(file, environment, client), before).stream()
            .map(ClientEntry::name)
            .filter(name -> split.leaving().contains(name) && !takenOut.containsKey(name))
            .toList();

    Json entry =
        withAddedKeys(
            edits.spell(gateway, now), edits.entries(now).getOrDefault(NAME, Json.EMPTY_OBJECT));
    List<String> others = new ArrayList<>(takenOut.keySet());
    others.remove(NAME);
    TextFile after = withSecrets(edits.remove(edits.put(before, NAME, entry), others));

    boolean isAsSaved = earlier == null || before.text().equals(saved().text());
    SetupReceipt receipt =
        new SetupReceipt(
            earlier == null ? Files.exists(file) : earlier.fileExisted(),
            split.leaving(),
            Json.of(takenOut),
            isAsSaved ? Text.sha256(after.text()) : "");
    return new Plan(now, after, shown(edits.spell(gateway, now), now), doubled, receipt);
  }

  public void apply(Plan plan) throws ConfigException {
    if (earlier == null || !Files.exists(backup())) {
      TextFile first = withoutSetup(plan.now);
      setOlderBackupAside(first);
      first.at(backup()).write();
    }
    plan.after.replace(plan.now);
  }

  /**
   * Restores the backup. If the file has been edited since the setup, this reverts only the setup's
   * change. The backup then stays, because it has the comments of the restored entries.
   *
   * @return whether the file is as it was, byte for byte
   */
  public boolean undo(boolean dryRun) throws ConfigException {
    if (earlier == null) {
      throw new ConfigException(
          "There is nothing to undo, since " + file + " has not been set up.");
    }
    TextFile now = TextFile.readOrEmpty(file);
    TextFile restored = withoutSetup(now);
    boolean exact = restored.text().equals(saved().text());
    TextFile usable = withSecrets(restored);
    if (dryRun) {
      return exact;
    }
    usable.replace(now);
    try {
      if (exact && !earlier.fileExisted() && restored.text().isEmpty()) {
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

  /**
   * Fills in the secrets that have moved from the backup to the store, which a client cannot read.
   */
  private TextFile withSecrets(TextFile text) throws ConfigException {
    TextFile filled = SecretPlaces.fillIn(text, secrets);
    if (!filled.equals(text) && isOfProject()) {
      throw new ConfigException(
          file
              + " belongs to a project, and would get a secret from the store in plain text. In "
              + backup()
              + ", replace each ${secret:NAME} with a variable, and copy that entry into the file.");
    }
    return filled;
  }

  private boolean isOfProject() {
    return !new ClientFiles(environment).placesOfUser(client).contains(file)
        && Stream.iterate(file.getParent(), Objects::nonNull, Path::getParent)
            .anyMatch(folder -> ClientFiles.placesOfProject(client, folder).contains(file));
  }

  /** Keeps what the user has added to the gateway's entry, such as approvals. */
  private static Json withAddedKeys(Json entry, Json old) {
    Map<String, Json> keys = new LinkedHashMap<>(entry.fields());
    old.fields()
        .forEach(
            (key, value) -> {
              if (key.equals("env_vars")) {
                Set<Json> names = new LinkedHashSet<>(value.items());
                names.addAll(entry.get(key).items());
                // This key is only valid with a command.
                keys.compute(
                    key,
                    (unused, own) -> entry.has("command") ? Json.of(List.copyOf(names)) : null);
              } else if (!OUR_KEYS.contains(key)) {
                keys.put(key, value);
              }
            });
    return Json.of(keys);
  }

  /** Returns the file as it would be without the current setup. */
  private TextFile withoutSetup(TextFile now) throws ConfigException {
    if (earlier == null) {
      return now;
    }
    TextFile saved = saved();
    boolean hasBackup = Files.exists(backup());
    if (hasBackup && (now.text().isBlank() || Text.sha256(now.text()).equals(earlier.digest()))) {
      return saved;
    }
    TextFile restored = edits.remove(now, List.of(NAME));
    Map<String, Json> takenOut = earlier.entries().fields();
    if (earlier.entries().isMissing()) {
      takenOut = edits.entries(saved);
      takenOut.keySet().removeIf(name -> !name.equals(NAME) && !hasLeft(name));
    }
    for (Map.Entry<String, Json> entry : takenOut.entrySet()) {
      if (!edits.entries(restored).containsKey(entry.getKey())) {
        restored = edits.put(restored, entry.getKey(), entry.getValue());
      }
    }
    boolean isUnedited =
        hasBackup
            && (edits.saysTheSame(restored, saved)
                || (!isJson()
                    && edits.saysTheSame(restored, edits.remove(saved, earlier.moved()))));
    return isUnedited ? saved : restored;
  }

  /**
   * Whether a setup moved this server. Release 0.1.0 did not record that for TOML and YAML, where
   * the user removed entries by hand.
   */
  private boolean hasLeft(String name) {
    return earlier != null
        && (earlier.moved().contains(name) || (earlier.entries().isMissing() && !isJson()));
  }

  /**
   * Keeps a backup that an undo left behind, since it may be the only copy of the original file.
   */
  private void setOlderBackupAside(TextFile next) throws ConfigException {
    if (Files.exists(backup()) && !saved().text().equals(next.text())) {
      int number = 1;
      while (Files.exists(Path.of(backup() + "." + number))) {
        number++;
      }
      saved().at(Path.of(backup() + "." + number)).write();
    }
  }

  private TextFile saved() throws ConfigException {
    return TextFile.readOrEmpty(backup()).at(file);
  }

  private static List<ClientEntry> entriesOf(ConfigReader reader, TextFile text)
      throws ConfigException {
    return ClientEntry.allOf(reader, Document.of(text).root());
  }

  /** Returns the entry as lines of this file's format. */
  private String shown(Json entry, TextFile text) throws ConfigException {
    return isJson()
        ? Json.of(NAME) + ": " + entry
        : edits.put(text.with(""), NAME, entry).text().strip();
  }

  private boolean isJson() {
    return ConfigParser.Format.of(file) == ConfigParser.Format.JSON;
  }
}
