package io.mcpvisor.internal.config.setup;

import static java.util.stream.Collectors.joining;

import io.mcpvisor.internal.config.dialect.Dialect;
import io.mcpvisor.internal.config.dialect.EntryKeys;
import io.mcpvisor.internal.config.dialect.KnownClient;
import io.mcpvisor.internal.config.dialect.SandboxKeys;
import io.mcpvisor.internal.config.dialect.UnknownKeys;
import io.mcpvisor.internal.config.dialect.UnsetVariables;
import io.mcpvisor.internal.config.dialect.VariableExpander;
import io.mcpvisor.internal.config.file.ConfigException;
import io.mcpvisor.internal.config.file.ConfigNode;
import io.mcpvisor.internal.config.read.ConfigReader;
import io.mcpvisor.internal.config.read.SelfReferenceCheck;
import io.mcpvisor.internal.json.Json;
import io.mcpvisor.internal.settings.Endpoint;
import io.mcpvisor.internal.settings.InheritedVariables;
import io.mcpvisor.internal.text.Text;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.BiFunction;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Decides which servers of other clients to add to mcpvisor's config. It writes nothing. */
public final class ImportPlan {
  /** Tags a server that came from a client, so that {@code setup} hides it from other clients. */
  public static final String TAG = "imported";

  /** What happens to one entry. */
  public enum Verdict {
    ADDED,
    DUPLICATE,
    CONFLICT,
    SKIPPED
  }

  /** The result for one entry, or for a file that cannot be read. */
  public record Finding(Verdict verdict, String name, String client, Path file, String note) {}

  /** A server that mcpvisor's config has, or is about to have. */
  private record Known(String name, String from, Json identity, Json entry) {}

  private static final List<String> RESTRICTIONS =
      List.of(
          "disabled",
          "enabled",
          "enabledTools",
          "disabledTools",
          SandboxKeys.ENABLED,
          SandboxKeys.LISTS);

  private static final Set<KnownClient> READING_DOT_ENV =
      Set.of(KnownClient.CONTINUE, KnownClient.GEMINI, KnownClient.QWEN);

  /** Without a key like these, a remote server would be called with no credentials. */
  private static final Pattern AUTHENTICATES =
      Pattern.compile("(?i)auth|token|header|cert|credential|api_?key|audience|account");

  private final Path target;
  private final CompanionFiles companions;
  private final Map<String, String> environment;
  private final Set<Integer> ownPorts;
  private final Set<String> withoutFilter = new LinkedHashSet<>();
  private final List<Known> known = new ArrayList<>();
  private final List<Finding> findings = new ArrayList<>();
  private final List<String> warnings = new ArrayList<>();
  private final Map<String, Json> additions = new LinkedHashMap<>();

  /**
   * Reads mcpvisor's config, if it exists, and then each client's file.
   *
   * @param clients each file with its client's title; a file that the user named has its path
   *     instead
   * @param ownPorts the ports on which this user's gateway may listen
   */
  public ImportPlan(
      Path target,
      Map<Path, String> clients,
      Set<Integer> ownPorts,
      Map<String, String> environment)
      throws ConfigException {
    this.target = target;
    this.companions = new CompanionFiles(target, warnings::add);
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
            read(file, client);
          } else if (isNamed(file, client)) {
            findings.add(
                new Finding(
                    Verdict.SKIPPED, "", client, file, "it is the file that import adds to"));
          }
        });
    if (additions.values().stream()
        .anyMatch(
            entry -> entry.get("envFilter").items().contains(Json.of(InheritedVariables.SYSTEM)))) {
      warnings.add(
          "The added servers inherit only the system's variables, and those that their envFilter names. If one needs another of your variables, add it there.");
    }
    if (!additions.isEmpty()) {
      withoutFilter.forEach(
          client ->
              warnings.add(
                  "A client that is already set up gets these servers too. To give it only its own, run: mcpvisor setup "
                      + client));
    }
  }

  public List<Finding> findings() {
    return findings;
  }

  /** Returns warnings about what was ignored in the clients' files. */
  public List<String> warnings() {
    return warnings;
  }

  /** Returns the entries to add, in mcpvisor's keys and with variables unexpanded. */
  public Map<String, Json> additions() {
    return additions;
  }

  public CompanionFiles companions() {
    return companions;
  }

  private void read(Path file, String client) {
    try {
      ConfigReader reader =
          new ConfigReader(
              file,
              environment,
              isNamed(file, client) ? null : KnownClient.named(client).orElse(null));
      if (client.equals(Dialect.ONE_MCP)) {
        Optional.ofNullable(reader.listen().get("port"))
            .map(Integer::valueOf)
            .ifPresent(ownPorts::add);
      }
      if (isNamed(file, client) || reader.hasServers()) {
        add(new ImportSource(reader, environment), client);
        warnings.addAll(reader.warnings());
      }
    } catch (ConfigException e) {
      findings.add(new Finding(Verdict.SKIPPED, "", client, file, e.getMessage()));
    }
  }

  private void add(ImportSource source, String client) {
    Path file = source.reader().file();
    if (source.isOneMcp()) {
      companions.takeVariables(file, name -> true);
      companions.takePresets(file);
    } else if (source.dialect().client().filter(READING_DOT_ENV::contains).isPresent()) {
      Set<String> used = new HashSet<>();
      source
          .entries()
          .forEach(
              (name, entry) ->
                  used.addAll(source.reader().define(name, entry).variables().keySet()));
      companions.takeVariables(file, used::contains);
    }
    source.entries().forEach((name, entry) -> findings.add(judge(name, entry, client, source)));
    if (source.entries().isEmpty() && isNamed(file, client)) {
      findings.add(new Finding(Verdict.SKIPPED, "", client, file, "it has no server to add"));
    }
    if (source.getsEveryServer()) {
      withoutFilter.add(source.dialect().client().map(KnownClient::id).orElse("CLIENT"));
    }
  }

  private static boolean isNamed(Path file, String client) {
    return client.equals(file.toString());
  }

  /** Returns the reason, if there is one, why the server must not run in the gateway. */
  private static Optional<String> onlyForItsClient(ConfigNode entry) {
    if (String.join(" ", ServerNeeds.words(entry)).matches("(?s).*mcpvisor(\\.cmd)? attach .*")) {
      return Optional.of("it is adopted, and so runs under the gateway already");
    }
    return UnknownKeys.confining(entry)
        .map(
            key ->
                "the gateway cannot confine it as "
                    + Text.quoted(key)
                    + " asks; mcpvisor adopt keeps that")
        .or(
            () ->
                UnknownKeys.unhonoured(entry).stream()
                    .filter(key -> entry.get("url") != null && AUTHENTICATES.matcher(key).find())
                    .findFirst()
                    .map(
                        key -> "the gateway cannot authenticate as " + Text.quoted(key) + " asks"));
  }

  private Finding judge(String name, ConfigNode entry, String client, ImportSource source) {
    BiFunction<Verdict, String, Finding> finding =
        (verdict, note) -> new Finding(verdict, name, client, source.reader().file(), note);
    Optional<String> refusal = onlyForItsClient(entry);
    if (refusal.isPresent()) {
      return finding.apply(Verdict.SKIPPED, refusal.get());
    }
    ImportedEntry imported = new ImportedEntry(name, entry, source);
    Json identity = identity(imported.node());
    Json whole = entry.toJson();
    Endpoint meant = source.reader().define(name, entry).endpoint();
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
                SelfReferenceCheck.runsAGateway(endpoint)
                    || ownPorts.stream()
                        .anyMatch(port -> SelfReferenceCheck.isNamedBy(endpoint, port)))) {
      return finding.apply(Verdict.SKIPPED, "it leads to the gateway itself");
    } else if (meant instanceof Endpoint.Invalid invalid
        && !VariableExpander.isAboutUnsetVariable(invalid.problem())) {
      return finding.apply(Verdict.SKIPPED, invalid.problem());
    }
    Optional<Known> same =
        known.stream()
            .filter(
                other -> other.identity.equals(identity) || other.identity.equals(identity(entry)))
            .findFirst();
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
          EntryKeys.IDENTITY.stream()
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
    additions.put(name, imported.node().toJson());
    Map<String, String> variables = new HashMap<>(companions.variables());
    variables.putAll(environment);
    List<String> notes = new ArrayList<>(imported.notes());
    if (imported.node().textOf(UnsetVariables.KEY).matches("keep|empty|shell")
        || ConfigReader.defineFor(target, variables, name, imported.node()).endpoint()
            instanceof Endpoint.Invalid) {
      notes.add(0, "needs a variable that is not set; mcpvisor check names it");
    }
    return finding.apply(Verdict.ADDED, String.join("; ", notes));
  }

  /**
   * Returns a value that is equal for two entries of the same server, whatever the order of their
   * keys.
   */
  private static Json identity(ConfigNode entry) {
    Json all = entry.rewrite(text -> text.replace("${env:", "${")).toJson();
    Json identity = Json.EMPTY_OBJECT;
    for (String key : EntryKeys.IDENTITY) {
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
