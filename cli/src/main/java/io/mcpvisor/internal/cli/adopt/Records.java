package io.mcpvisor.internal.cli.adopt;

import static java.util.stream.Collectors.toSet;

import io.mcpvisor.internal.config.dialect.ClientFiles;
import io.mcpvisor.internal.config.dialect.KnownClient;
import io.mcpvisor.internal.config.file.ConfigException;
import io.mcpvisor.internal.config.file.TextFile;
import io.mcpvisor.internal.json.Json;
import io.mcpvisor.internal.os.PrivateFiles;
import io.mcpvisor.internal.storage.StoredFile;
import io.mcpvisor.internal.text.Text;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.Consumer;

/** Keeps a backup and a record of each adopted file in the home, readable only by the owner. */
public final class Records {
  /**
   * What is needed to undo the adoption of one file.
   *
   * @param written the digest of the text that was written, to detect later edits
   * @param backup the digest of the backup, to check that it belongs to this record
   * @param withArgs the entries that had {@code args} before they were adopted
   * @param foreign the entries that ran {@code attach} before the file was adopted
   */
  record Adopted(String written, String backup, Set<String> withArgs, Set<String> foreign) {}

  private final Path folder;
  private final Consumer<String> warnings;

  public Records(Path home, Consumer<String> warnings) {
    this.folder = home.resolve("adopted");
    this.warnings = warnings;
  }

  public Path folder() {
    return folder;
  }

  /** Returns each adopted file that still exists, wherever it is. */
  public List<ClientFile> files() {
    return ClientFiles.matching(folder, "*.json")
        .map(path -> read(new StoredFile(path)))
        .filter(Json::isObject)
        .map(
            json ->
                new ClientFile(
                    Path.of(json.get("file").text()),
                    json.get("clients").items().stream()
                        .flatMap(id -> KnownClient.named(id.text()).stream())
                        .toList(),
                    json.has("project") ? Path.of(json.get("project").text()) : null))
        .filter(file -> Files.isRegularFile(file.path()))
        .toList();
  }

  /**
   * Returns each project's file that is gone, with its record. Its folder may only have been moved.
   */
  public Map<Path, Path> missingFiles() {
    Map<Path, Path> missing = new TreeMap<>();
    for (Path record : ClientFiles.matching(folder, "*.json").toList()) {
      Json json = read(new StoredFile(record));
      Path file = Path.of(json.get("file").text());
      if (json.has("project") && Files.notExists(file)) {
        missing.put(file, record);
      }
    }
    return missing;
  }

  /** Returns the backup of a file, which need not exist. */
  public Path backupOf(ClientFile file) {
    return folder.resolve(nameOf(file) + ".backup");
  }

  public boolean has(ClientFile file) {
    return Files.exists(recordOf(file).path());
  }

  Optional<Adopted> find(ClientFile file) {
    return Optional.of(read(recordOf(file)))
        .filter(Json::isObject)
        .map(
            json ->
                new Adopted(
                    json.get("writtenSha256").text(),
                    json.get("backupSha256").text(),
                    texts(json.get("withArgs")),
                    texts(json.get("foreign"))));
  }

  /** Returns the file as it was before it was adopted, if nobody has edited it since. */
  Optional<TextFile> original(ClientFile file, Adopted record, TextFile now) {
    if (!Text.sha256(now.text()).equals(record.written)) {
      return Optional.empty();
    }
    try {
      return Optional.of(TextFile.readOfClient(backupOf(file)).text())
          .filter(text -> Text.sha256(text).equals(record.backup))
          .map(now::with);
    } catch (ConfigException e) {
      return Optional.empty(); // The prefixes can be removed without the backup.
    }
  }

  void save(ClientFile file, Adopted record, TextFile original)
      throws ConfigException, IOException {
    PrivateFiles.createFolder(folder);
    original.at(backupOf(file)).write();
    Path project = file.project();
    recordOf(file)
        .write(
            Json.object("file", file.path().toString())
                .with("clients", file.clients().stream().map(KnownClient::id).toList())
                .with("project", project == null ? null : project.toString())
                .with("writtenSha256", record.written)
                .with("backupSha256", record.backup)
                .with("withArgs", new TreeSet<>(record.withArgs))
                .with("foreign", new TreeSet<>(record.foreign)));
  }

  void delete(ClientFile file) throws IOException {
    Files.deleteIfExists(recordOf(file).path());
    Files.deleteIfExists(backupOf(file));
  }

  /** Reads a record. An unreadable record is kept, since a newer release may have written it. */
  private Json read(StoredFile record) {
    try {
      return record.read();
    } catch (IOException e) {
      warnings.accept(record.path() + " is ignored: " + Text.reason(e) + ".");
      return Json.MISSING;
    }
  }

  private StoredFile recordOf(ClientFile file) {
    return new StoredFile(folder.resolve(nameOf(file) + ".json"));
  }

  private static String nameOf(ClientFile file) {
    return Text.sha256(ClientFile.realPath(file.path()).toString()).substring(0, 16);
  }

  private static Set<String> texts(Json list) {
    return list.items().stream().map(Json::text).collect(toSet());
  }
}
