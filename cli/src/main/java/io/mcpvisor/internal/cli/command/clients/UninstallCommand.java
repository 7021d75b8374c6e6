package io.mcpvisor.internal.cli.command.clients;

import io.mcpvisor.internal.cli.adopt.Adopter;
import io.mcpvisor.internal.cli.adopt.ClientFile;
import io.mcpvisor.internal.cli.adopt.Records;
import io.mcpvisor.internal.cli.output.ExitException;
import io.mcpvisor.internal.cli.output.Terminal;
import io.mcpvisor.internal.config.dialect.ClientFiles;
import io.mcpvisor.internal.config.dialect.KnownClient;
import io.mcpvisor.internal.config.file.ConfigException;
import io.mcpvisor.internal.json.Json;
import io.mcpvisor.internal.storage.GatewayInfoFile;
import io.mcpvisor.internal.storage.StoredFile;
import io.mcpvisor.internal.text.Text;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.function.ToIntFunction;
import java.util.stream.Stream;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/** Runs the commands that take mcpvisor out of the clients and the system, one after the other. */
@Command(
    name = "uninstall",
    description =
        "Gives every client its servers back, removes the service and stops the gateway. The config stays.")
public final class UninstallCommand implements Callable<Integer> {
  private final Terminal terminal;
  private final ToIntFunction<List<String>> mcpvisor;

  @Option(names = "--dry-run", description = "Show what would change, and change nothing.")
  private boolean dryRun;

  @Option(
      names = {"-y", "--yes"},
      description = "Do not ask.")
  private boolean yes;

  @Option(
      names = "--purge",
      description =
          "Also delete mcpvisor's own config, and the logs, secrets and logins in its home.")
  private boolean purge;

  /** {@code mcpvisor} runs a command, and returns its exit code. */
  public UninstallCommand(Terminal terminal, ToIntFunction<List<String>> mcpvisor) {
    this.terminal = terminal;
    this.mcpvisor = mcpvisor;
  }

  @Override
  public Integer call() throws ConfigException {
    if (!dryRun
        && !yes
        && (purge || terminal.readsKeyboard())
        && !terminal.confirms(
            "Take mcpvisor out of every client"
                + (purge ? ", and delete its config, secrets and logs" : "")
                + "? [y/N] ")) {
      throw new ExitException(
          ExitException.USAGE, "Nothing was changed. To go on without the question, add --yes.");
    }
    // A setup's backup may hold adopted entries, so setups are undone first.
    boolean isUndone = true;
    for (List<String> undo : setups()) {
      isUndone &= run(undo);
    }
    isUndone &= run(List.of("adopt", "--undo", "--yes"));
    if (!isUndone || (!dryRun && isStillInUse())) {
      throw new ExitException(
          ExitException.FAULT,
          "A client still needs mcpvisor, so the service, the gateway and the files stay. Mend what is named above, and run this command again.");
    }
    if (!run(List.of("service", "uninstall")) || !stopGateway()) {
      return ExitException.FAULT;
    }
    OwnFiles files = new OwnFiles(terminal);
    if (purge) {
      files.delete(dryRun);
    } else {
      files.sayWhatStays();
    }
    if (!dryRun) {
      terminal.say(
          "Restart your clients. Then remove the program, as with: npm uninstall -g mcpvisor");
    }
    return ExitException.FINE;
  }

  /** Returns the command that undoes each setup. A receipt of 0.1.0 does not name its file. */
  private List<List<String>> setups() {
    Map<Path, String> clients = new LinkedHashMap<>();
    for (KnownClient client : KnownClient.values()) {
      Path file = client.file(terminal.environment()).toAbsolutePath().normalize();
      if (Files.exists(terminal.home().receipt(file).path())) {
        clients.putIfAbsent(file, client.id());
      }
    }
    for (Path path : receipts()) {
      Json receipt = new StoredFile(path).load(any -> true, terminal::remark);
      if (receipt.has("file")) {
        clients.put(Path.of(receipt.get("file").text()), receipt.get("client").text());
      } else if (clients.keySet().stream()
          .noneMatch(file -> terminal.home().receipt(file).path().equals(path))) {
        terminal.remark(
            "An earlier release has set up a file that it did not note. Run mcpvisor setup CLIENT --undo --file FILE for it, or delete "
                + path
                + ".");
      }
    }
    return clients.entrySet().stream()
        .map(
            each -> List.of("setup", each.getValue(), "--undo", "--file", each.getKey().toString()))
        .toList();
  }

  private List<Path> receipts() {
    return ClientFiles.matching(terminal.home().receipts(), "*.json").toList();
  }

  /**
   * Names the entries that no command wrote, and in which mcpvisor runs. Returns whether the user
   * has any.
   */
  private boolean nameEntriesThatStay() throws ConfigException {
    boolean found = false;
    for (ClientFile file :
        ClientFile.findAll(terminal.environment(), Path.of("").toAbsolutePath())) {
      for (String name : Adopter.usersOfMcpvisor(file)) {
        terminal.remark(
            Text.quoted(name)
                + " in "
                + file.path()
                + " still runs mcpvisor. Change that entry yourself.");
        found |= file.project() == null;
      }
    }
    return found;
  }

  private boolean isStillInUse() throws ConfigException {
    Records records = new Records(terminal.home().folder(), terminal::remark);
    Map<Path, Path> missing = records.missingFiles();
    missing.forEach(
        (file, record) ->
            terminal.remark(
                file
                    + " was adopted, and is gone. If its folder was moved, its entries still need mcpvisor, and perhaps its secrets. Move it back, or else delete "
                    + record
                    + "."));
    boolean losesSecrets = !missing.isEmpty() && Files.exists(terminal.home().secrets().path());
    return ((nameEntriesThatStay() || losesSecrets) && purge)
        || !receipts().isEmpty()
        || !records.files().isEmpty();
  }

  private boolean stopGateway() {
    GatewayInfoFile running = terminal.anyRunningGateway();
    if (running != null && dryRun) {
      terminal.say("Would stop the gateway at " + running + ".");
    }
    return running == null || dryRun || mcpvisor.applyAsInt(List.of("stop")) != ExitException.FAULT;
  }

  private boolean run(List<String> words) {
    return mcpvisor.applyAsInt(
            dryRun ? Stream.concat(words.stream(), Stream.of("--dry-run")).toList() : words)
        == ExitException.FINE;
  }
}
