package io.mcpvisor.internal.cli.command.clients;

import static java.util.stream.Collectors.joining;

import io.mcpvisor.internal.cli.adopt.ClientFile;
import io.mcpvisor.internal.cli.adopt.Entry;
import io.mcpvisor.internal.cli.adopt.EntryChange;
import io.mcpvisor.internal.cli.adopt.FileChange;
import io.mcpvisor.internal.cli.output.Columns;
import io.mcpvisor.internal.cli.output.Terminal;
import io.mcpvisor.internal.config.dialect.KnownClient;
import io.mcpvisor.internal.json.Json;
import io.mcpvisor.internal.process.CommandLookup;
import io.mcpvisor.internal.text.Text;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.function.Consumer;
import java.util.stream.Stream;

/** Prints what {@code adopt} will do, and what it did. */
final class AdoptReport {
  private final Terminal terminal;
  private final boolean asJson;
  private final boolean undo;
  private final List<ClientFile> untouched;

  /** {@code untouched} has the files of projects that would change with {@code --project}. */
  AdoptReport(Terminal terminal, boolean asJson, boolean undo, List<ClientFile> untouched) {
    this.terminal = terminal;
    this.asJson = asJson;
    this.undo = undo;
    this.untouched = untouched;
  }

  /**
   * Shows each command before and after. With JSON output, it does so only before asking the user.
   */
  void showPlan(List<FileChange> changes, boolean willAsk) {
    if (asJson && !willAsk) {
      return;
    }
    Consumer<String> print = asJson ? terminal::remark : terminal::say;
    for (FileChange change : changes.stream().filter(FileChange::changesEntries).toList()) {
      print.accept(heading(change.file()));
      for (EntryChange entry : change.entries()) {
        if (entry.edit() != null) {
          print.accept("  " + entry.entry().id());
          print.accept("    - " + commandLine(entry.before()));
          print.accept("    + " + commandLine(entry.after()));
        }
      }
      print.accept("");
    }
    if (willAsk) {
      cautions(changedFiles(changes)).forEach(print);
    }
  }

  void showResult(List<FileChange> changes, boolean written, Path backups) {
    List<FileChange> shown =
        changes.stream()
            .filter(change -> !change.entries().isEmpty() || !change.problem().isEmpty())
            .toList();
    List<String> notes = notes(shown, written, backups);
    if (asJson) {
      terminal.print(
          Json.object("written", written && shown.stream().anyMatch(FileChange::changesEntries))
              .with("files", shown.stream().map(AdoptReport::toJson).toList())
              .with("notes", notes));
    } else {
      shown.forEach(change -> showEntries(change, written));
      terminal.say(shown.isEmpty() ? notes.remove(0) : "");
      notes.forEach(terminal::say);
    }
    shown.stream()
        .map(FileChange::problem)
        .filter(problem -> !problem.isEmpty())
        .forEach(terminal::remark);
  }

  private void showEntries(FileChange change, boolean written) {
    terminal.say(heading(change.file()));
    if (change.entries().isEmpty()) {
      terminal.say("  The whole file is left, for the reason below.");
      return;
    }
    List<List<String>> rows =
        change.entries().stream()
            .map(entry -> List.of("  " + entry.entry().id(), outcome(entry, written)))
            .toList();
    Columns.align(rows).forEach(terminal::say);
  }

  private List<String> notes(List<FileChange> shown, boolean written, Path backups) {
    List<String> notes = new ArrayList<>();
    List<ClientFile> changed = changedFiles(shown);
    if (shown.isEmpty()) {
      notes.add(
          undo
              ? "No entry is adopted, so there is nothing to undo."
              : "No servers were found in your clients' files. Add one to a client, and run this command again.");
    } else if (changed.isEmpty() || !written) {
      notes.add("Nothing was changed.");
    } else {
      notes.add(
          "Restart "
              + clientsOf(changed).map(KnownClient::title).collect(joining(", "))
              + " for the change to take effect.");
    }
    notes.addAll(cautions(changed));
    if (!undo && written && !changed.isEmpty()) {
      notes.add("To see the servers while their clients run: mcpvisor status");
      notes.add("The backups are in " + backups + ". To go back, run: mcpvisor adopt --undo");
    }
    for (ClientFile file : untouched) {
      notes.add(
          file.path()
              + " belongs to a project, and is left. To include it, add: --project "
              + Text.argument(String.valueOf(file.project())));
    }
    return notes;
  }

  private List<String> cautions(List<ClientFile> changed) {
    if (undo) {
      return List.of();
    }
    List<String> cautions = new ArrayList<>();
    clientsOf(changed).forEach(client -> cautions.addAll(cautions(client)));
    if (changed.stream().anyMatch(file -> file.project() != null)) {
      cautions.add(
          "Everyone who uses the project's files needs mcpvisor on the PATH."
              + (isOnPath()
                  ? ""
                  : " It is not on yours: add it, or those servers will not start."));
    }
    return cautions;
  }

  private static List<ClientFile> changedFiles(List<FileChange> changes) {
    return changes.stream().filter(FileChange::changesEntries).map(FileChange::file).toList();
  }

  private static Stream<KnownClient> clientsOf(List<ClientFile> files) {
    return files.stream().map(file -> file.clients().get(0)).distinct();
  }

  /** Warns of client settings that depend on the command, and that mcpvisor cannot read. */
  private static List<String> cautions(KnownClient client) {
    String askedAgain = client.title() + " may ask you once more to trust each changed server.";
    String allowList =
        "If your team's administrator allows servers in "
            + client.title()
            + " by their commands, the new commands must be allowed too.";
    return switch (client) {
      case CURSOR -> List.of(askedAgain, allowList);
      case VSCODE -> List.of(askedAgain);
      case WINDSURF -> List.of(allowList);
      default -> List.of();
    };
  }

  private boolean isOnPath() {
    try {
      CommandLookup.find("mcpvisor", terminal.environment(), Path.of("").toAbsolutePath());
      return true;
    } catch (IOException e) {
      return false;
    }
  }

  private static String outcome(EntryChange change, boolean written) {
    String done =
        switch (change.action()) {
          case ADOPT -> "adopted";
          case REPAIR -> "pointed at this mcpvisor";
          case RESTORE -> "restored" + (change.reason().isEmpty() ? "" : ": " + change.reason());
          case LEAVE -> "left: " + change.reason();
        };
    return written || change.edit() == null ? done : "would be " + done;
  }

  private static Json toJson(FileChange change) {
    ClientFile file = change.file();
    return Json.object("file", file.path().toString())
        .with("clients", file.clients().stream().map(KnownClient::id).toList())
        .with("project", file.project() == null ? null : String.valueOf(file.project()))
        .with("problem", change.problem().isEmpty() ? null : change.problem())
        .with("entries", change.entries().stream().map(AdoptReport::toJson).toList());
  }

  private static Json toJson(EntryChange change) {
    Entry entry = change.entry();
    Json json =
        Json.object("name", entry.name())
            .with("folder", entry.folder().isEmpty() ? null : entry.folder())
            .with("action", change.action().name().toLowerCase(Locale.ROOT));
    return change.edit() == null
        ? json.with("reason", change.reason())
        : json.with("before", change.before()).with("after", change.after());
  }

  private static String heading(ClientFile file) {
    return file.path() + " (" + file.titles() + ")";
  }

  private static String commandLine(List<String> words) {
    return words.stream().map(Text::argument).collect(joining(" "));
  }
}
