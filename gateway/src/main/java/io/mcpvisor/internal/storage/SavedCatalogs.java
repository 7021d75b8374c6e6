package io.mcpvisor.internal.storage;

import static java.util.Objects.requireNonNullElse;

import io.mcpvisor.internal.catalog.Catalog;
import io.mcpvisor.internal.json.Json;
import io.mcpvisor.internal.settings.ServerDefinition;
import io.mcpvisor.internal.text.Text;
import java.io.File;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Saves each server's catalog, so that a later run can list its tools before the server is up. */
public final class SavedCatalogs {
  /** How long to keep the catalog of a server that is not in the config. */
  private static final Duration KEPT_FOR = Duration.ofDays(30);

  static final int MAX_ENTRIES = 256;
  private static final String ENTRY = "entry-";

  private final Path folder;
  private final AsyncFileWriter fileWriter;
  private final Consumer<String> warnings;

  public SavedCatalogs(Home home, AsyncFileWriter fileWriter, Consumer<String> warnings) {
    this.folder = home.catalogs();
    this.fileWriter = fileWriter;
    this.warnings = warnings;
  }

  /** Returns the saved catalog, or an unknown one if the server's endpoint has changed. Blocks. */
  public Catalog load(ServerDefinition server) {
    return load(file(server), server.fingerprint());
  }

  /**
   * Returns the catalog of an attached entry. {@code digest} must cover all that the catalog
   * depends on. Blocks.
   */
  public Catalog loadOfEntry(String digest) {
    StoredFile file = entryFile(digest);
    if (!file.path().toFile().setLastModified(System.currentTimeMillis())) {
      makeRoomForEntry();
    }
    return load(file, digest);
  }

  public void saveOfEntry(String digest, Catalog catalog) {
    save(entryFile(digest), "", digest, catalog);
  }

  private Catalog load(StoredFile file, String fingerprint) {
    Json saved =
        file.load(
            json -> json.get("fingerprint").isString() && json.get("catalog").isObject(), warnings);
    return saved.get("fingerprint").text().equals(fingerprint)
        ? Catalog.fromJson(saved.get("catalog"))
        : Catalog.UNKNOWN;
  }

  public void save(ServerDefinition server, Catalog catalog) {
    save(file(server), server.name(), server.fingerprint(), catalog);
  }

  private void save(StoredFile file, String name, String fingerprint, Catalog catalog) {
    fileWriter.save(
        file,
        () ->
            Json.object("server", name)
                .with("fingerprint", fingerprint)
                .with("catalog", catalog.toJson()));
  }

  /** Deletes the catalogs that are older than 30 days, except those of these servers. Blocks. */
  public void prune(List<ServerDefinition> inUse) {
    Set<File> kept =
        inUse.stream().map(server -> file(server).path().toFile()).collect(Collectors.toSet());
    long oldest = System.currentTimeMillis() - KEPT_FOR.toMillis();
    for (File file : requireNonNullElse(folder.toFile().listFiles(), new File[0])) {
      if (!kept.contains(file) && file.lastModified() < oldest && !file.delete()) {
        warnings.accept("Cannot delete the unused catalog " + file + ".");
      }
    }
  }

  /** A client that passes a new variable at each start would otherwise fill the folder. */
  private void makeRoomForEntry() {
    File[] files =
        folder
            .toFile()
            .listFiles((parent, name) -> name.startsWith(ENTRY) && name.endsWith(".json"));
    Stream.of(requireNonNullElse(files, new File[0]))
        .map(file -> Map.entry(file, -file.lastModified()))
        .sorted(Map.Entry.comparingByValue())
        .skip(MAX_ENTRIES - 1)
        .forEach(oldest -> oldest.getKey().delete());
  }

  private StoredFile entryFile(String digest) {
    return new StoredFile(folder.resolve(ENTRY + Text.sha256(digest).substring(0, 16) + ".json"));
  }

  private StoredFile file(ServerDefinition server) {
    return StoredFile.of(server.name(), folder);
  }
}
