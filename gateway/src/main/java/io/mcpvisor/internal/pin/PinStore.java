package io.mcpvisor.internal.pin;

import io.mcpvisor.internal.catalog.Pins;
import io.mcpvisor.internal.json.Json;
import io.mcpvisor.internal.settings.Endpoint;
import io.mcpvisor.internal.settings.ServerDefinition;
import io.mcpvisor.internal.settings.Setting;
import io.mcpvisor.internal.storage.AsyncFileWriter;
import io.mcpvisor.internal.storage.Home;
import io.mcpvisor.internal.storage.StoredFile;
import io.mcpvisor.internal.text.Text;
import java.io.IOException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** The pins of all servers, with one file for each in the home. Thread-safe. */
public final class PinStore implements Pins.Source {
  /**
   * With these pins every tool is new. A file that cannot be read must not count as a first sight.
   */
  private static final Json NOTHING_ACCEPTED =
      Json.object("tools", Json.EMPTY_OBJECT).with("instructions", "");

  private final Home home;
  private final Consumer<String> warnings;
  private final ServerPins.Listener listener;
  private final Map<StoredFile, ServerPins> loaded = new ConcurrentHashMap<>();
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
    return loaded.computeIfAbsent(home.pins(key.toString()), file -> load(server.name(), file));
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
    return loaded.values().stream()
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

  private ServerPins load(String name, StoredFile file) {
    try {
      Json saved = file.read();
      if (!saved.isMissing() && !saved.get("server").isString()) {
        throw new IOException("its content is not what was written");
      }
      return new ServerPins(name, file, saved, listener);
    } catch (IOException e) {
      warnings.accept(
          "Cannot read the pins of "
              + Text.quoted(name)
              + " in "
              + file.path()
              + ": "
              + Text.reason(e)
              + ". Each of its tools counts as new.");
      return new ServerPins(name, file, NOTHING_ACCEPTED, listener);
    }
  }

  private @Nullable ServerPins loadIfPending(StoredFile file) {
    try {
      Json saved = file.read();
      ServerPins pins = new ServerPins(saved.get("server").text(), file, saved, listener);
      return pins.hasPending() ? pins : null;
    } catch (IOException e) {
      return null; // Its server reports that when it starts.
    }
  }
}
