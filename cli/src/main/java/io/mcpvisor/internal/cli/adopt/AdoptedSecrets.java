package io.mcpvisor.internal.cli.adopt;

import static java.util.Objects.requireNonNull;

import io.mcpvisor.internal.config.dialect.SecretSource;
import io.mcpvisor.internal.config.file.ConfigException;
import io.mcpvisor.internal.config.splice.CommandEdit;
import io.mcpvisor.internal.config.splice.Document;
import io.mcpvisor.internal.config.splice.SecretPlaces;
import io.mcpvisor.internal.json.Json;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/**
 * Exchanges the secrets in adopted entries for {@code --secret} flags, and back. It writes nothing.
 */
public record AdoptedSecrets(Machine machine) {
  private static final String FLAG = "--secret";

  /** A variable of an adopted entry, as it is written. */
  public record Variable(Entry entry, String name, String value, List<String> keys) {}

  /** Returns the variables that the file's adopted entries set. */
  public List<Variable> variablesIn(ClientFile file, Document document) {
    Map<List<String>, String> places = SecretPlaces.in(document);
    List<Variable> found = new ArrayList<>();
    for (Entry entry : adopted(file, document)) {
      List<String> env = envKeys(entry);
      places.forEach(
          (keys, value) -> {
            if (keys.subList(0, keys.size() - 1).equals(env)
                && requireNonNull(document.find(env)).members() != null) {
              found.add(new Variable(entry, keys.get(keys.size() - 1), value, keys));
            }
          });
    }
    return found;
  }

  /** Returns the server's own command line, for each adopted entry by its id. */
  public Map<String, List<String>> commandsIn(ClientFile file, Document document) {
    Map<String, List<String>> commands = new LinkedHashMap<>();
    adopted(file, document)
        .forEach(
            entry ->
                commands.put(
                    entry.id(),
                    entry.words().subList(prefixOf(entry).words().size(), entry.words().size())));
    return commands;
  }

  /** Removes a variable from its entry, and names its secret in the entry's flags. */
  public Document takeOut(ClientFile file, Document document, Variable variable, String secret)
      throws ConfigException {
    Document without = document.remove(variable.keys);
    Entry entry =
        adopted(file, without).stream()
            .filter(each -> each.keys().equals(variable.entry.keys()))
            .findAny()
            .orElseThrow();
    List<String> options = new ArrayList<>(prefixOf(entry).options());
    Collections.addAll(options, FLAG, variable.name + "=" + secret);
    return withOptions(without, entry, options);
  }

  /** Writes an entry's secrets into its variables, and removes their flags. */
  Document putBack(Document document, Entry entry, SecretSource secrets) throws ConfigException {
    List<String> options = new ArrayList<>();
    Document edited = document;
    for (Iterator<String> words = prefixOf(entry).options().iterator(); words.hasNext(); ) {
      String word = words.next();
      String value =
          word.equals(FLAG) && words.hasNext()
              ? words.next()
              : word.startsWith(FLAG + "=") ? word.substring(FLAG.length() + 1) : null;
      if (value == null) {
        options.add(word);
        continue;
      }
      String[] pair = value.split("=", 2);
      // A value that the user has written since is newer than the stored one.
      if (edited.find(Document.plus(envKeys(entry), pair[0])) == null) {
        edited =
            edited.put(
                Document.plus(envKeys(entry), pair[0]),
                Json.of(SecretPlaces.valueOf(pair[pair.length - 1], secrets, "It")));
      }
    }
    return withOptions(edited, entry, options);
  }

  /** Returns the entries that undoing would restore but for their secrets. */
  List<Entry> withSecrets(ClientFile file, Document document) {
    return adopted(file, document).stream()
        .filter(entry -> prefixOf(entry).restrictions().equals(List.of(FLAG)))
        .toList();
  }

  private Document withOptions(Document document, Entry entry, List<String> options)
      throws ConfigException {
    AttachPrefix old = prefixOf(entry);
    return document.edit(
        List.of(
            new CommandEdit(
                entry.place(),
                old.words().size(),
                new AttachPrefix(old.launcher(), options).words(),
                false)));
  }

  private List<Entry> adopted(ClientFile file, Document document) {
    return EntryFinder.find(file, document.content()).stream()
        .filter(entry -> AttachPrefix.of(entry.words(), machine).isPresent())
        .toList();
  }

  private AttachPrefix prefixOf(Entry entry) {
    return AttachPrefix.of(entry.words(), machine).orElseThrow();
  }

  /** OpenCode, whose command is one list, has its own name for the variables. */
  private static List<String> envKeys(Entry entry) {
    return Document.plus(
        entry.place().keys(),
        entry.transport().has("environment")
                || (entry.transport().get("command").isArray() && !entry.transport().has("env"))
            ? "environment"
            : "env");
  }
}
