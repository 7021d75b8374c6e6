package io.mcpvisor.internal.pin;

import static java.util.Objects.requireNonNullElse;

import io.mcpvisor.internal.catalog.Pins;
import io.mcpvisor.internal.json.Json;
import io.mcpvisor.internal.settings.Endpoint;
import io.mcpvisor.internal.settings.ServerDefinition;
import io.mcpvisor.internal.settings.Setting;
import io.mcpvisor.internal.storage.AsyncFileWriter;
import io.mcpvisor.internal.storage.Home;
import io.mcpvisor.internal.storage.StoredFile;
import io.mcpvisor.internal.text.Text;
import java.io.File;
import java.io.IOException;
import java.lang.ref.WeakReference;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The pins of all servers, with one file for each in the home. Thread-safe. */
public final class PinStore implements Pins.Source {
  /**
   * With these pins every tool is new. A file that cannot be read must not count as a first sight.
   */
  private static final Json NOTHING_ACCEPTED =
      Json.object("tools", Json.EMPTY_OBJECT).with("instructions", "");

  private static final Duration KEPT_FOR = Duration.ofDays(30);

  private final Home home;
  private final Consumer<String> warnings;
  private final ServerPins.Listener listener;
  private final Map<StoredFile, ServerPins> loaded = new ConcurrentHashMap<>();

  /** The pins that may expire are held only while a supervisor uses them. */
  private final Map<StoredFile, WeakReference<ServerPins>> inUse = new ConcurrentHashMap<>();

  private final AtomicLong version = new AtomicLong();

  /** {@code events} gets each change, and must not block. */
  public PinStore(
      Home home, AsyncFileWriter writer, Consumer<Json> events, Consumer<String> warnings) {
    this.home = home;
    this.warnings = warnings;
    this.listener =
        new ServerPins.Listener() {
          @Override
          public void changed(Json event) {
            events.accept(event);
          }

          @Override
          public void save(ServerPins pins) {
            version.incrementAndGet();
            writer.save(pins.file, pins::toJson);
          }
        };
  }

  /** Says in one sentence what an event of this store reports. */
  public static String summarize(Json event) {
    String what =
        event.get("changes").items().stream()
            .limit(5)
            .map(
                change ->
                    (change.get("tool").isString()
                            ? Text.quoted(change.get("tool").text())
                            : "its instructions")
                        + " ("
                        + change.get("kind").text()
                        + ")")
            .collect(Collectors.joining(", "));
    return "what it offers has changed: "
        + what
        + (event.get("count").asLong(0) > 5 ? " and more" : "")
        + (event.get("pins").text().equals("withheld")
            ? ". That is withheld until you run: "
                + Text.command("pins accept", event.get("server").text())
            : "");
  }

  /**
   * Blocks the first time for each server. A configured server is known by its name, so that its
   * pins outlast an upgrade. Clients may attach different programs under one name, so there the
   * command counts too.
   */
  @Override
  public Pins of(ServerDefinition server, boolean attached) {
    Json key =
        attached && server.endpoint() instanceof Endpoint.Command command
            ? Json.of(
                List.of(
                    server.name(),
                    command.program(),
                    command.args(),
                    server.settings().get(Setting.PIN)))
            : Json.of(server.name());
    StoredFile file = home.pins(key.toString());
    return attached && key.isArray() && !server.settings().get(Setting.PIN)
        ? loadExpiring(server.name(), file)
        : loaded.computeIfAbsent(file, unused -> load(server.name(), file, false));
  }

  /** Deletes the files of unpinned entries that have not been attached for 30 days. Blocks. */
  public void prune() {
    long oldest = System.currentTimeMillis() - KEPT_FOR.toMillis();
    for (File file : requireNonNullElse(home.pins().toFile().listFiles(), new File[0])) {
      try {
        if (file.lastModified() < oldest
            && new StoredFile(file.toPath()).read().get("mayExpire").isTrue()) {
          Files.delete(file.toPath());
        }
      } catch (IOException e) {
        // A file that cannot be read may guard a server, which reports it when it starts.
      }
    }
  }

  /**
   * Accepts what {@code pins accept} has accepted in the files, and returns whether there was any.
   * Blocks.
   */
  public boolean followFiles() {
    boolean accepted = false;
    for (ServerPins pins : loaded.values()) {
      try {
        accepted |= pins.follow(pins.file.read());
      } catch (IOException e) {
        warnings.accept("Cannot read " + pins.file.path() + ": " + Text.reason(e) + ".");
      }
    }
    return accepted;
  }

  /**
   * Reads the files of the servers that do not run here, if they have something pending. Blocks.
   */
  public void loadPending() throws IOException {
    if (Files.isDirectory(home.pins())) {
      try (DirectoryStream<Path> paths = Files.newDirectoryStream(home.pins(), "*.json")) {
        paths.forEach(path -> loaded.computeIfAbsent(new StoredFile(path), this::loadIfPending));
      }
    }
  }

  /** Describes what is pending, and the last change of each other server, newest first. */
  public List<Json> describe() {
    return Stream.concat(
            loaded.values().stream(),
            inUse.values().stream().flatMap(pins -> Stream.ofNullable(pins.get())))
        .map(ServerPins::describe)
        .filter(Json::isPresent)
        .sorted(Comparator.comparing((Json pins) -> pins.get("at").text()).reversed())
        .toList();
  }

  public long countPending() {
    return loaded.values().stream().filter(ServerPins::hasPending).count();
  }

  /** Returns a number that changes whenever {@link #describe} may have. */
  public long version() {
    return version.get();
  }

  /**
   * Accepts what is pending for the servers of this name, and describes it. See {@link
   * ServerPins#accept} for the digest.
   */
  public List<Json> accept(String server, @Nullable String digest) {
    return loaded.values().stream()
        .filter(pins -> pins.name.equals(server))
        .map(pins -> pins.accept(digest))
        .filter(Json::isPresent)
        .toList();
  }

  private synchronized ServerPins loadExpiring(String name, StoredFile file) {
    inUse.values().removeIf(pins -> pins.refersTo(null));
    WeakReference<ServerPins> known = inUse.get(file);
    ServerPins pins = known == null ? null : known.get();
    if (pins == null) {
      pins = load(name, file, true);
      inUse.put(file, new WeakReference<>(pins));
    }
    boolean unused = file.path().toFile().setLastModified(System.currentTimeMillis());
    return pins;
  }

  private ServerPins load(String name, StoredFile file, boolean mayExpire) {
    try {
      Json saved = file.read();
      if (!saved.isMissing() && !saved.get("server").isString()) {
        throw new IOException("its content is not what was written");
      }
      return new ServerPins(name, file, mayExpire, saved, listener);
    } catch (IOException e) {
      warnings.accept(
          "Cannot read the pins of "
              + Text.quoted(name)
              + " in "
              + file.path()
              + ": "
              + Text.reason(e)
              + ". Each of its tools counts as new.");
      return new ServerPins(name, file, mayExpire, NOTHING_ACCEPTED, listener);
    }
  }

  private @Nullable ServerPins loadIfPending(StoredFile file) {
    try {
      Json saved = file.read();
      ServerPins pins = new ServerPins(saved.get("server").text(), file, false, saved, listener);
      return pins.hasPending() ? pins : null;
    } catch (IOException e) {
      return null; // Its server reports that when it starts.
    }
  }
}
