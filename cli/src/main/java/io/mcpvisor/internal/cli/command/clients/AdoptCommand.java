package io.mcpvisor.internal.cli.command.clients;

import io.mcpvisor.internal.cli.adopt.Adopter;
import io.mcpvisor.internal.cli.adopt.ClientFile;
import io.mcpvisor.internal.cli.adopt.FileChange;
import io.mcpvisor.internal.cli.adopt.Machine;
import io.mcpvisor.internal.cli.adopt.Records;
import io.mcpvisor.internal.cli.command.gateway.Upgrade;
import io.mcpvisor.internal.cli.control.ExternalCommands;
import io.mcpvisor.internal.cli.control.LauncherCommand;
import io.mcpvisor.internal.cli.options.ConfigOption;
import io.mcpvisor.internal.cli.output.ExitException;
import io.mcpvisor.internal.cli.output.Terminal;
import io.mcpvisor.internal.config.dialect.ConfigLocator;
import io.mcpvisor.internal.config.dialect.KnownClient;
import io.mcpvisor.internal.config.file.ConfigException;
import io.mcpvisor.internal.os.Platform;
import io.mcpvisor.internal.text.Text;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    name = "adopt",
    description =
        "Supervises the local servers of your clients. Each entry stays in its client's file, and gets mcpvisor attach before its command.")
public final class AdoptCommand implements Callable<Integer> {
  private final Terminal terminal;

  @Parameters(
      paramLabel = "CLIENT",
      arity = "0..*",
      completionCandidates = ClientNames.class,
      description = "Any of: ${COMPLETION-CANDIDATES}. Default: all.")
  private List<String> names = new ArrayList<>();

  @Option(
      names = "--project",
      paramLabel = "FOLDER",
      description =
          "Edit this project's files too. They get no path that is specific to your machine.")
  private @Nullable Path project;

  @Option(names = "--dry-run", description = "Show what would change, and write nothing.")
  private boolean dryRun;

  @Option(
      names = {"-y", "--yes"},
      description = "Write without asking.")
  private boolean yes;

  @Option(names = "--undo", description = "Remove mcpvisor from the entries. Later edits are kept.")
  private boolean undo;

  @Option(names = "--json", description = "Print JSON.")
  private boolean json;

  public AdoptCommand(Terminal terminal) {
    this.terminal = terminal;
  }

  @Override
  public Integer call() throws ConfigException, InterruptedException {
    List<KnownClient> clients =
        names.isEmpty()
            ? List.of(KnownClient.values())
            : names.stream().map(ClientNames::parse).toList();
    Machine machine = machine(terminal, projectFolder());
    Set<String> warned = new HashSet<>();
    Records records =
        new Records(
            machine.home(),
            warning -> {
              if (warned.add(warning)) {
                terminal.remark(warning);
              }
            });
    Adopter adopter =
        new Adopter(
            machine,
            records,
            List.of(
                new ConfigOption().path(terminal),
                ConfigLocator.defaultFile(terminal.environment())));

    List<FileChange> changes = new ArrayList<>();
    List<ClientFile> untouched = new ArrayList<>();
    for (ClientFile file : files(machine, records)) {
      if (file.isReadByAny(clients)) {
        FileChange change = undo ? adopter.undo(file, terminal.secrets()) : adopter.adopt(file);
        if (mayEdit(file, records)) {
          changes.add(change);
        } else if (change.changesEntries()) {
          untouched.add(file);
        }
      }
    }
    AdoptReport report = new AdoptReport(terminal, json, undo, untouched);
    boolean hasChanges = changes.stream().anyMatch(FileChange::changesEntries);
    // Undoing must also work from a script that gives no --yes.
    boolean asks = hasChanges && !dryRun && !yes && (!undo || terminal.readsKeyboard());
    report.showPlan(changes, asks && terminal.readsKeyboard());
    boolean writes = !dryRun && (!asks || terminal.confirms("Write these changes? [y/N] "));
    if (writes) {
      // The edit lock creates the home, so a run that changes nothing does not take it.
      ConfigOption.editing(terminal, !hasChanges, () -> changes.replaceAll(FileChange::apply));
    }
    report.showResult(changes, writes, records.folder());
    if (asks && !terminal.readsKeyboard()) {
      throw new ExitException(
          ExitException.USAGE,
          "Nothing was written, since there is no terminal to ask on. To go on, run this command"
              + " again with --yes.");
    }
    if (writes && !undo) {
      Upgrade.offer(terminal);
    }
    return changes.stream().allMatch(change -> change.problem().isEmpty())
        ? ExitException.FINE
        : ExitException.FAULT;
  }

  /**
   * Lists the files. Undo also uses the records, since a variable that moved a file may now be
   * unset.
   */
  private List<ClientFile> files(Machine machine, Records records) {
    List<ClientFile> files =
        new ArrayList<>(ClientFile.findAll(terminal.environment(), machine.folder()));
    for (ClientFile recorded : undo ? records.files() : List.<ClientFile>of()) {
      if (files.stream().noneMatch(file -> file.isSameAs(recorded.path()))) {
        files.add(recorded);
      }
    }
    return files;
  }

  private boolean mayEdit(ClientFile file, Records records) {
    if (file.project() == null) {
      return true;
    } else if (project != null) {
      return projectFolder().equals(file.project());
    }
    return undo && names.isEmpty() && records.has(file);
  }

  public static Machine machine(Terminal terminal, Path folder) {
    if (!Files.isDirectory(folder)) {
      throw new ExitException(
          ExitException.USAGE,
          Text.printable(folder + " is not a folder. Give --project the folder of your project."));
    }
    return new Machine(
        Platform.CURRENT,
        terminal.environment(),
        LauncherCommand.command(List.of()),
        terminal.home().folder(),
        folder,
        Path.of("/"),
        key -> readRegistry(terminal, key));
  }

  private Path projectFolder() {
    return (project == null ? Path.of("") : project).toAbsolutePath().normalize();
  }

  private static String readRegistry(Terminal terminal, String key) throws IOException {
    String reg =
        terminal.environment().getOrDefault("SystemRoot", "C:\\Windows") + "\\System32\\reg.exe";
    try {
      return ExternalCommands.run(terminal, List.of(reg, "query", key, "/s")).output();
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new IOException(key + ": the query was interrupted", e);
    }
  }
}
