package io.mcpvisor.internal.config;

import static java.util.stream.Collectors.joining;

import io.mcpvisor.internal.json.Json;
import io.mcpvisor.internal.settings.Endpoint;
import io.mcpvisor.internal.text.Text;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.BiFunction;
import java.util.stream.Stream;

/** Works out which of other clients' servers to add to our file. It changes nothing itself. */
public final class Import {
  /** What becomes of one entry. */
  public enum Verdict {
    ADDED,
    DUPLICATE,
    CONFLICT,
    SKIPPED
  }

  /** One entry of one file, or a file that cannot be read. */
  public record Finding(Verdict verdict, String name, String client, Path file, String note) {}

  /** A server that our file has, or is about to have. */
  private record Known(String name, String from, Json identity, Json entry) {}

  private static final List<String> RESTRICTIONS =
      List.of("disabled", "enabled", "enabledTools", "disabledTools");

  private final Map<String, String> environment;
  private final Set<Integer> ownPorts;
  private final List<Known> known = new ArrayList<>();
  private final List<Finding> findings = new ArrayList<>();
  private final List<String> warnings = new ArrayList<>();
  private final Map<String, Json> additions = new LinkedHashMap<>();

  /**
   * Reads our file, if it exists, and then each client's.
   *
   * @param ownPorts where a gateway of this user's is to be expected
   */
  public Import(
      Path target,
      Map<Path, String> clients,
      Set<Integer> ownPorts,
      Map<String, String> environment)
      throws ConfigException {
    this.environment = environment;
    this.ownPorts = new HashSet<>(ownPorts);
    if (Files.exists(target)) {
      new ConfigReader(target, environment)
          .entries()
          .forEach(
              (name, entry) ->
                  known.add(new Known(name, "your config", identity(entry), entry.toJson())));
    }
    clients.forEach(
        (file, client) -> {
          if (!file.toAbsolutePath().normalize().equals(target.toAbsolutePath().normalize())) {
            read(file, client, target);
          }
        });
  }

  public List<Finding> findings() {
    return findings;
  }

  /** What was passed over in the clients' files. */
  public List<String> warnings() {
    return warnings;
  }

  /** The entries to add, in our keys and with their variables not expanded. */
  public Map<String, Json> additions() {
    return additions;
  }

  private void read(Path file, String client, Path target) {
    try {
      ConfigReader source = new ConfigReader(file, environment);
      if (client.equals(Dialect.ONE_MCP)) {
        Optional.ofNullable(source.listen().get("port"))
            .map(Integer::valueOf)
            .ifPresent(ownPorts::add);
      }
      if (source.hasServers()) {
        source
            .entries()
            .forEach((name, entry) -> findings.add(judge(name, entry, client, source, target)));
        warnings.addAll(source.warnings());
      }
    } catch (ConfigException e) {
      findings.add(new Finding(Verdict.SKIPPED, "", client, file, e.getMessage()));
    }
  }

  private Finding judge(String name, Node entry, String client, ConfigReader source, Path target) {
    BiFunction<Verdict, String, Finding> finding =
        (verdict, note) -> new Finding(verdict, name, client, source.file(), note);
    Json identity = identity(entry);
    Json whole = entry.toJson();
    Endpoint meant = source.define(name, entry).endpoint();
    Endpoint written =
        identity.has("url")
            ? new Endpoint.Command(identity.get("url").text(), List.of(), Map.of(), null)
            : new Endpoint.Command(
                identity.get("command").text(),
                identity.get("args").items().stream().map(Json::text).toList(),
                Map.of(),
                null);
    if (Stream.of(meant, written)
        .anyMatch(
            endpoint ->
                OwnAddress.runsAGateway(endpoint)
                    || ownPorts.stream().anyMatch(port -> OwnAddress.isNamedBy(endpoint, port)))) {
      return finding.apply(Verdict.SKIPPED, "it leads to the gateway itself");
    } else if (meant instanceof Endpoint.Invalid invalid
        && !Variables.isAboutUnsetVariable(invalid.problem())) {
      return finding.apply(Verdict.SKIPPED, invalid.problem());
    }
    Optional<Known> same =
        known.stream().filter(other -> other.identity.equals(identity)).findFirst();
    Optional<Known> namesake = known.stream().filter(other -> other.name.equals(name)).findFirst();
    if (same.isPresent()) {
      String lost =
          RESTRICTIONS.stream()
              .filter(
                  key ->
                      entry.get(key) != null && !whole.get(key).equals(same.get().entry.get(key)))
              .collect(joining(", "));
      return finding.apply(
          Verdict.DUPLICATE,
          "the same as "
              + Text.quoted(same.get().name)
              + " in "
              + same.get().from
              + (lost.isEmpty() ? "" : ", which is kept without this one's " + lost));
    } else if (namesake.isPresent()) {
      String differing =
          EntryReader.IDENTITY.stream()
              .filter(key -> !identity.get(key).equals(namesake.get().identity.get(key)))
              .collect(joining(", "));
      return finding.apply(
          Verdict.CONFLICT,
          "differs in "
              + differing
              + " from the one in "
              + namesake.get().from
              + ", which is kept. Rename one to have both");
    }
    known.add(new Known(name, client, identity, whole));
    Node portable = source.portable(entry);
    additions.put(name, portable.toJson());
    boolean lacksVariable =
        ConfigReader.defineFor(target, environment, name, portable).endpoint()
            instanceof Endpoint.Invalid;
    return finding.apply(
        Verdict.ADDED,
        lacksVariable ? "needs a variable that is not set; mcpvisor check names it" : "");
  }

  /** What makes two entries the same server, whatever the order and the spelling of their keys. */
  private static Json identity(Node entry) {
    Json all = entry.rewrite(text -> text.replace("${env:", "${")).toJson();
    Json identity = Json.EMPTY_OBJECT;
    for (String key : EntryReader.IDENTITY) {
      Json value = all.get(key);
      Map<String, String> sorted = new TreeMap<>();
      value
          .fields()
          .forEach(
              (name, each) -> sorted.put(name, each.isString() ? each.text() : each.toString()));
      boolean isEmpty = !value.isString() && sorted.isEmpty() && value.items().isEmpty();
      identity = identity.with(key, isEmpty ? null : value.isObject() ? Json.of(sorted) : value);
    }
    return identity;
  }
}
