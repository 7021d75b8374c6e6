package io.mcpvisor.internal.cli.adopt;

import io.mcpvisor.internal.cli.adopt.EntryChange.Action;
import io.mcpvisor.internal.cli.adopt.Records.Adopted;
import io.mcpvisor.internal.config.dialect.KnownClient;
import io.mcpvisor.internal.config.dialect.SecretSource;
import io.mcpvisor.internal.config.file.ConfigException;
import io.mcpvisor.internal.config.file.TextFile;
import io.mcpvisor.internal.config.splice.CommandEdit;
import io.mcpvisor.internal.config.splice.Document;
import io.mcpvisor.internal.text.Text;
import java.io.File;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/**
 * Plans how to adopt a file, or how to undo that. Adopting puts an {@link AttachPrefix} before the
 * command of each local server. Planning writes nothing.
 */
public final class Adopter {
  /** Some releases of these clients refuse an entry with no {@code args}. */
  private static final Set<KnownClient> NEED_ARGS = Set.of(KnownClient.ZED, KnownClient.COPILOT);

  /** A document with some of its entries changed. */
  private record Edited(Document document, List<EntryChange> changes) {}

  private final Machine machine;
  private final Records records;
  private final Collection<Path> served;

  /** {@code served} has the files that the gateway serves itself. */
  public Adopter(Machine machine, Records records, Collection<Path> served) {
    this.machine = machine;
    this.records = records;
    this.served = served;
  }

  public FileChange adopt(ClientFile file) {
    try {
      Document now = Document.of(TextFile.readOfClient(file.path()));
      PolicyCheck policies = new PolicyCheck(machine, file, now.content());
      List<Entry> entries = EntryFinder.find(file, now.content());
      Edited edited =
          edit(now, entries.stream().map(entry -> adopt(file, entry, policies)).toList());
      TextFile before = now.file();
      TextFile after = edited.document.file();
      if (after.equals(before)) {
        return new FileChange(file, edited.changes, "", null);
      }
      before.checkWritable();
      Optional<Adopted> earlier = records.find(file);
      // After adopting, editing and adopting again, undoing must keep the edits.
      TextFile original = earlier.isEmpty() ? before : undone(file, now, earlier).document.file();
      Adopted record = recordOf(edited, original, earlier);
      return new FileChange(
          file, edited.changes, "", () -> write(file, before, after, original, record));
    } catch (ConfigException e) {
      return FileChange.failed(file, e.getMessage());
    }
  }

  public FileChange undo(ClientFile file, SecretSource secrets) {
    try {
      TextFile before = TextFile.readOfClient(file.path());
      if (!mentionsMcpvisor(before) && !records.has(file)) {
        return new FileChange(file, List.of(), "", null);
      }
      Document now = Document.of(before);
      Optional<Adopted> record = records.find(file);
      Edited edited = undoneWithSecrets(file, now, record, secrets);
      TextFile after = edited.document.file();
      if (!after.equals(before)) {
        before.checkWritable();
      }
      Set<String> foreign = record.map(Adopted::foreign).orElse(Set.of());
      boolean isFinished =
          edited.changes.stream()
              .allMatch(change -> change.edit() != null || foreign.contains(change.entry().id()));
      return new FileChange(
          file,
          edited.changes,
          "",
          () -> {
            if (!after.equals(before)) {
              after.replace(before);
            }
            if (isFinished) {
              records.delete(file);
            }
          });
    } catch (ConfigException e) {
      return FileChange.failed(file, e.getMessage());
    }
  }

  /** Returns the names of the entries that run mcpvisor in any way. */
  public static List<String> usersOfMcpvisor(ClientFile file) throws ConfigException {
    TextFile text = TextFile.readOfClient(file.path());
    if (!mentionsMcpvisor(text)) {
      return List.of();
    }
    return EntryFinder.find(file, Document.of(text).content()).stream()
        .filter(entry -> !entry.words().isEmpty() && AttachPrefix.runsMcpvisor(entry.words()))
        .map(Entry::name)
        .toList();
  }

  /** A file that never mentions mcpvisor has nothing to undo, so it need not even be valid. */
  private static boolean mentionsMcpvisor(TextFile file) {
    return file.text().toLowerCase(Locale.ROOT).contains("mcpvisor");
  }

  private EntryChange adopt(ClientFile file, Entry entry, PolicyCheck policies) {
    List<String> words = entry.words();
    if (entry.isRemote()) {
      return EntryChange.left(entry, "It is a remote server.");
    } else if (!entry.transport().has(entry.place().programKey())) {
      return EntryChange.left(entry, "It has no command of its own.");
    } else if (words.isEmpty()) {
      return EntryChange.left(entry, "Its command is not a program with a list of arguments.");
    }
    Optional<AttachPrefix> present = AttachPrefix.of(words, machine);
    if (present.isPresent()) {
      List<String> command = words.subList(present.get().words().size(), words.size());
      return policies
          .obstacle(entry, present.get(), command)
          .map(
              reason ->
                  EntryChange.left(
                      entry,
                      "It is adopted, and should not be. "
                          + reason
                          + " To take it back, run adopt --undo, and then adopt."))
          .orElseGet(() -> repair(file, entry, present.get()));
    } else if (AttachPrefix.runsMcpvisor(words)) {
      return EntryChange.left(entry, "It already runs mcpvisor.");
    } else if (served.stream().anyMatch(file::isSameAs)) {
      return EntryChange.left(entry, "The gateway serves this file itself.");
    }
    AttachPrefix prefix = AttachPrefix.forEntry(entry, file, machine);
    CommandEdit edit = new CommandEdit(entry.place(), 0, prefix.words(), false);
    return LaunchCheck.obstacle(machine, file, entry, prefix)
        .or(() -> policies.obstacle(entry, prefix, words))
        .map(reason -> EntryChange.left(entry, reason))
        .orElseGet(() -> new EntryChange(entry, Action.ADOPT, edit, ""));
  }

  private EntryChange repair(ClientFile file, Entry entry, AttachPrefix present) {
    File launcher = new File(present.launcher().get(0));
    boolean isGone =
        launcher.isAbsolute()
            && !launcher.exists()
            && !present.launcher().equals(machine.launcher());
    if (!isGone) {
      return EntryChange.left(entry, "It is already adopted.");
    }
    List<String> ours = AttachPrefix.forEntry(entry, file, machine).launcher();
    CommandEdit edit = new CommandEdit(entry.place(), present.launcher().size(), ours, false);
    return new EntryChange(entry, Action.REPAIR, edit, "");
  }

  /**
   * A project's file may be committed, so it never gets a secret. Its entry stays adopted, and so
   * keeps working.
   */
  private Edited undoneWithSecrets(
      ClientFile file, Document now, Optional<Adopted> record, SecretSource secrets)
      throws ConfigException {
    AdoptedSecrets flags = new AdoptedSecrets(machine);
    Map<String, String> reasons = new HashMap<>();
    Document document = now;
    for (Entry entry : flags.withSecrets(file, now)) {
      try {
        if (file.project() != null) {
          reasons.put(
              entry.id(),
              "Its secrets are in mcpvisor's store, and are never written into a project's file. Give it those variables in another way, remove --secret from the entry, and undo again.");
        } else if (record.isEmpty() || !record.get().foreign().contains(entry.id())) {
          document = flags.putBack(document, entry, secrets);
          reasons.put(entry.id(), "its secrets are back in this file, in plain text");
        }
      } catch (ConfigException e) {
        reasons.put(entry.id(), e.getMessage());
      }
    }
    Edited edited = undone(file, document, record);
    return new Edited(
        edited.document,
        edited.changes.stream()
            .map(
                change ->
                    new EntryChange(
                        change.entry(),
                        change.action(),
                        change.edit(),
                        reasons.getOrDefault(change.entry().id(), change.reason())))
            .toList());
  }

  /**
   * Returns the backup if the file is unedited since adoption. Otherwise it removes only the
   * prefixes.
   */
  private Edited undone(ClientFile file, Document now, Optional<Adopted> record)
      throws ConfigException {
    Optional<TextFile> original = record.flatMap(it -> records.original(file, it, now.file()));
    List<EntryChange> changes = restorations(file, now, record);
    return original.isEmpty()
        ? edit(now, changes)
        : new Edited(Document.of(original.get()), changes);
  }

  private List<EntryChange> restorations(
      ClientFile file, Document document, Optional<Adopted> record) {
    return EntryFinder.find(file, document.content()).stream()
        .flatMap(
            entry ->
                AttachPrefix.of(entry.words(), machine)
                    .map(prefix -> restore(file, entry, prefix, record))
                    .stream())
        .toList();
  }

  private static EntryChange restore(
      ClientFile file, Entry entry, AttachPrefix prefix, Optional<Adopted> record) {
    if (!prefix.restrictions().isEmpty()) {
      return EntryChange.left(
          entry,
          "Without mcpvisor it would lose "
              + String.join(", ", prefix.restrictions())
              + ". Remove that from the entry, and undo again.");
    } else if (record.isPresent() && record.get().foreign().contains(entry.id())) {
      return EntryChange.left(
          entry, "It ran attach before this file was adopted. Undo again to take that out too.");
    }
    boolean keepsArgs =
        record
            .map(it -> it.withArgs().contains(entry.id()))
            .orElse(NEED_ARGS.contains(file.clients().get(0)));
    CommandEdit edit = new CommandEdit(entry.place(), prefix.words().size(), List.of(), !keepsArgs);
    return new EntryChange(entry, Action.RESTORE, edit, "");
  }

  /** Makes all the changes at once. If that fails, it makes each change that works by itself. */
  private static Edited edit(Document document, List<EntryChange> changes) {
    try {
      List<CommandEdit> edits =
          changes.stream().map(EntryChange::edit).filter(Objects::nonNull).toList();
      return new Edited(document.edit(edits), changes);
    } catch (ConfigException someCannotBeMade) {
      return editOneByOne(document, changes);
    }
  }

  /** Goes from the last entry to the first, so that a YAML alias is edited before its anchor. */
  private static Edited editOneByOne(Document document, List<EntryChange> changes) {
    Document edited = document;
    List<EntryChange> made = new ArrayList<>(changes);
    for (int index = made.size() - 1; index >= 0; index--) {
      Entry entry = made.get(index).entry();
      try {
        edited = edited.edit(Stream.ofNullable(made.get(index).edit()).toList());
      } catch (ConfigException e) {
        made.set(
            index,
            EntryChange.left(
                entry,
                "Its command on line "
                    + document.lineOf(entry.place().keys())
                    + " cannot be edited by itself, as when a YAML anchor shares it with another"
                    + " entry. Write the command out."));
      }
    }
    return new Edited(edited, made);
  }

  private Adopted recordOf(Edited edited, TextFile original, Optional<Adopted> earlier) {
    Set<String> withArgs = new HashSet<>(earlier.map(Adopted::withArgs).orElse(Set.of()));
    Set<String> foreign = new HashSet<>(earlier.map(Adopted::foreign).orElse(Set.of()));
    for (EntryChange change : edited.changes) {
      Entry entry = change.entry();
      if (change.action() == Action.ADOPT) {
        foreign.remove(entry.id());
        withArgs.remove(entry.id());
        if (entry.hasArgs()) {
          withArgs.add(entry.id());
        }
      } else if (earlier.isEmpty() && AttachPrefix.of(entry.words(), machine).isPresent()) {
        foreign.add(entry.id());
      }
    }
    return new Adopted(
        Text.sha256(edited.document.file().text()),
        Text.sha256(original.text()),
        withArgs,
        foreign);
  }

  /** Writes the record before the file, so that an adopted file always has a record. */
  private void write(
      ClientFile file, TextFile before, TextFile after, TextFile original, Adopted record)
      throws ConfigException, IOException {
    boolean isFirst = !records.has(file);
    records.save(file, record, original);
    try {
      after.replace(before);
    } catch (ConfigException e) {
      if (isFirst) {
        records.delete(file);
      }
      throw e;
    }
  }
}
