package io.mcpvisor.internal.cli.command.secret;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.mcpvisor.internal.cli.adopt.AdoptedSecrets;
import io.mcpvisor.internal.cli.adopt.ClientFile;
import io.mcpvisor.internal.cli.adopt.Records;
import io.mcpvisor.internal.cli.command.clients.AdoptCommand;
import io.mcpvisor.internal.cli.options.ConfigOption;
import io.mcpvisor.internal.cli.output.Terminal;
import io.mcpvisor.internal.config.dialect.ClientFiles;
import io.mcpvisor.internal.config.dialect.Dialect;
import io.mcpvisor.internal.config.dialect.KnownClient;
import io.mcpvisor.internal.config.file.ConfigException;
import io.mcpvisor.internal.config.file.TextFile;
import io.mcpvisor.internal.config.read.Config;
import io.mcpvisor.internal.config.read.ConfigReader;
import io.mcpvisor.internal.config.setup.ClientSetup;
import io.mcpvisor.internal.config.splice.Document;
import io.mcpvisor.internal.config.splice.SecretPlaces;
import io.mcpvisor.internal.json.Json;
import io.mcpvisor.internal.secret.SecretStore;
import io.mcpvisor.internal.settings.Endpoint;
import io.mcpvisor.internal.settings.SecretMasker;
import io.mcpvisor.internal.settings.ServerDefinition;
import io.mcpvisor.internal.settings.Settings;
import io.mcpvisor.internal.text.Text;
import io.mcpvisor.internal.transport.stdio.ServerGuard;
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
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Moves plain secrets to the store. It stores them before it edits any file, so a failure loses
 * none.
 */
final class SecretMover {
  /** A client or mcpvisor may expand such a value, so its text is not the secret. */
  private static final Pattern REFERENCE =
      Pattern.compile("\\$\\{|\\{(env|file):|(^|\\W)\\$[A-Z_]+(\\W|$)|^%\\w+%$");

  /** A shorter secret may stand in a file by chance. */
  private static final int SHORTEST_TO_FIND = 8;

  private record Rewrite(TextFile before, TextFile after) {}

  private final Terminal terminal;
  private final Path config;
  private final Records records;
  private final List<ClientFile> clientFiles;
  private final Map<String, String> secrets = new LinkedHashMap<>();
  private final List<Rewrite> rewrites = new ArrayList<>();
  private final List<List<String>> moves = new ArrayList<>();
  private final List<String> notes = new ArrayList<>();
  private boolean failed;

  SecretMover(Terminal terminal, Path config) {
    this.terminal = terminal;
    this.config = config;
    this.records = new Records(terminal.home().folder(), terminal::remark);
    this.clientFiles = new ArrayList<>(records.files());
    ClientFile.findAll(terminal.environment(), Path.of("").toAbsolutePath()).stream()
        .filter(found -> clientFiles.stream().noneMatch(file -> file.isSameAs(found.path())))
        .toList()
        .forEach(clientFiles::add);
  }

  boolean hasFailed() {
    return failed;
  }

  void plan() throws IOException {
    attempt(this::planConfig);
    for (ClientFile file : clientFiles) {
      attempt(() -> planAdopted(file));
    }
  }

  void apply() throws IOException {
    terminal.secrets().put(secrets);
    for (Rewrite rewrite : rewrites) {
      attempt(() -> rewrite.after.replace(rewrite.before));
    }
    // Secrets that an earlier run has stored count too, so that running again finishes the job.
    Map<String, String> names = new HashMap<>();
    for (String name : terminal.secrets().list().keySet()) {
      attempt(
          () ->
              names.put(
                  SecretPlaces.valueOf(name, terminal.secrets(), "Cleaning the backups"), name));
    }
    for (ClientFile file : clientFiles) {
      attempt(() -> hideInBackup(records.backupOf(file), file.path(), names));
      Path backup = ClientSetup.backupOf(file.path());
      for (Path each :
          ClientFiles.matching(requireNonNull(backup.getParent()), "*.before-mcpvisor*")
              .filter(path -> path.toString().startsWith(backup.toString()))
              .toList()) {
        attempt(() -> hideInBackup(each, file.path(), names));
      }
    }
    for (Path receipt : ClientFiles.matching(terminal.home().folder(), "setups/*.json").toList()) {
      attempt(() -> hideInBackup(receipt, receipt, names));
    }
  }

  void report(boolean dryRun) throws IOException {
    terminal.report(false, Json.MISSING, moves);
    terminal.say(
        moves.isEmpty()
            ? "There is no plain secret to move."
            : dryRun
                ? "Nothing was changed."
                : "These are now in the store. A client whose file has changed needs a restart.");
    notes.forEach(terminal::remark);
    if (!dryRun) {
      terminal.remark(terminal.secrets().describe());
    }
  }

  private void planConfig() throws ConfigException, IOException {
    if (!Files.exists(config)) {
      return;
    }
    Document document = Document.of(TextFile.readOrEmpty(config));
    Config read = ConfigReader.read(config, terminal.environment(), terminal.secrets());
    Set<String> variables =
        read.servers().stream()
            .flatMap(server -> server.variables().keySet().stream())
            .collect(Collectors.toSet());
    boolean isOfAnother =
        read.dialect().equals(Dialect.ONE_MCP)
            || KnownClient.named(read.dialect()).isPresent()
            || clientFiles.stream().anyMatch(file -> file.isSameAs(config));
    Document edited = document;
    for (Map.Entry<List<String>, String> place : SecretPlaces.in(document).entrySet()) {
      List<String> keys = place.getKey();
      String key = keys.get(keys.size() - 1);
      String value = place.getValue();
      boolean isPlain =
          isPlainSecret(key, value)
              && variables.stream().noneMatch(name -> value.contains("$" + name));
      if (isPlain && isOfAnother) {
        notes.add(
            config
                + " is read by another program too, which cannot use the store. Its secrets stay. Run mcpvisor import or mcpvisor adopt first.");
        return;
      } else if (isPlain && key.matches("\\d+")) {
        notes.add(
            String.join(".", keys)
                + " stays, since its variables are a list. Write them as an object.");
      } else if (isPlain) {
        String owner = keys.get(keys.get(0).startsWith("mcp") && keys.size() > 2 ? 1 : 0);
        edited =
            edited.put(keys, Json.of(SecretPlaces.reference(store(config, owner, key, value))));
      } else if (isMasked(read, value)
          && !REFERENCE.matcher(value).find()
          && (keys.contains("headers") || key.matches("(?i).*url"))) {
        notes.add(
            String.join(".", keys)
                + " stays, since its name does not show that it is a secret. If it is one, write "
                + SecretPlaces.reference("NAME")
                + " there, and run: mcpvisor secret set NAME");
      }
    }
    read.servers()
        .forEach(
            server ->
                noteArguments(
                    server.name(),
                    server.endpoint() instanceof Endpoint.Command command
                        ? Stream.concat(Stream.of(command.program()), command.args().stream())
                            .toList()
                        : List.of()));
    rewrite(document, edited);
  }

  private void planAdopted(ClientFile file) throws ConfigException, IOException {
    Document document = Document.of(TextFile.readOfClient(file.path()));
    AdoptedSecrets flags =
        new AdoptedSecrets(AdoptCommand.machine(terminal, Path.of("").toAbsolutePath()));
    Document edited = document;
    for (AdoptedSecrets.Variable variable : flags.variablesIn(file, document)) {
      if (isPlainSecret(variable.name(), variable.value()) && variable.name().matches("[\\w.-]+")) {
        edited =
            flags.takeOut(
                file,
                edited,
                variable,
                store(file.path(), variable.entry().name(), variable.name(), variable.value()));
      }
    }
    flags.commandsIn(file, document).forEach(this::noteArguments);
    rewrite(document, edited);
  }

  private void rewrite(Document before, Document after) throws ConfigException {
    if (!after.file().equals(before.file())) {
      before.file().checkWritable();
      rewrites.add(new Rewrite(before.file(), after.file()));
    }
  }

  private void noteArguments(String server, List<String> words) {
    SecretMasker masker =
        new SecretMasker(
            new ServerDefinition(
                server, new Endpoint.Command("", words, Map.of(), null), Settings.DEFAULTS),
            Map.of());
    if (words.stream()
        .anyMatch(word -> !masker.mask(word).equals(word) && !REFERENCE.matcher(word).find())) {
      notes.add(
          Text.quoted(server)
              + " seems to have a secret in its arguments, which cannot be moved. If the server can take it from a variable, put it in \"env\".");
    }
  }

  /** Returns the name under which a value will be stored. Another secret's name is never taken. */
  private String store(Path file, String owner, String key, String value) throws IOException {
    String base =
        (owner + "." + key)
            .replaceAll("[^\\w.-]", "_")
            .replaceFirst("^[.-]", "_")
            .replaceFirst("(?<=^.{120}).*", "");
    String name = base;
    for (int number = 2;
        !value.equals(
            secrets.containsKey(name)
                ? secrets.get(name)
                : requireNonNullElse(terminal.secrets().get(name), value));
        number++) {
      name = base + "-" + number;
    }
    secrets.put(name, value);
    moves.add(List.of(name, "from " + key + " of " + Text.quoted(owner) + " in " + file));
    return name;
  }

  /** {@code original} is the file whose name shows the backup's format. */
  private void hideInBackup(Path backup, Path original, Map<String, String> names)
      throws ConfigException {
    if (Files.exists(backup)) {
      TextFile before = TextFile.readOfClient(backup);
      TextFile after = SecretPlaces.hide(before.at(original), names).at(backup);
      if (!after.equals(before)) {
        after.replace(before);
      }
      names.forEach(
          (value, name) -> {
            if (value.length() >= SHORTEST_TO_FIND && after.text().contains(value)) {
              notes.add(
                  backup
                      + " still has the secret "
                      + name
                      + ", in a comment or within another value. Remove it there by hand.");
            }
          });
    }
  }

  private static boolean isMasked(Config read, String value) {
    return read.servers().stream()
        .anyMatch(server -> !new SecretMasker(server, Map.of()).mask(value).equals(value));
  }

  private static boolean isPlainSecret(String key, String value) {
    // The key that opens the store cannot be kept in it.
    return !key.equals(ServerGuard.KEY_VARIABLE)
        && SecretMasker.isSecret(key, value)
        && !REFERENCE.matcher(value).find()
        && value.length() <= SecretStore.MAX_SIZE / 4;
  }

  /** One file that cannot be read or written holds no other back. */
  private void attempt(ConfigOption.Edit step) throws IOException {
    int planned = moves.size();
    try {
      step.run();
    } catch (ConfigException e) {
      moves.subList(planned, moves.size()).clear();
      notes.add(e.getMessage());
      failed = true;
    }
  }
}
