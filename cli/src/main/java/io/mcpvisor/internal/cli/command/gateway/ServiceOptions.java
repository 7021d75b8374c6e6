package io.mcpvisor.internal.cli.command.gateway;

import static java.util.stream.Collectors.joining;

import io.mcpvisor.internal.cli.control.ExternalCommands;
import io.mcpvisor.internal.cli.output.ExitException;
import io.mcpvisor.internal.cli.output.Spinner;
import io.mcpvisor.internal.cli.output.Terminal;
import io.mcpvisor.internal.cli.service.Launchd;
import io.mcpvisor.internal.cli.service.ServiceManager;
import io.mcpvisor.internal.cli.service.Systemd;
import io.mcpvisor.internal.cli.service.TaskScheduler;
import io.mcpvisor.internal.config.file.UserFolders;
import io.mcpvisor.internal.os.Platform;
import io.mcpvisor.internal.text.Text;
import java.io.IOException;
import java.nio.file.Files;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import picocli.CommandLine.Option;

/** The options of the {@code service} commands: which service manager to use, and dry runs. */
final class ServiceOptions {
  @SuppressWarnings("IdentifierName") // These names are the values of --manager.
  enum Kind {
    systemd,
    launchd,
    schtasks
  }

  /** Above the time that a service manager gives a gateway to stop. */
  private static final Duration LONGEST_STOP = Duration.ofSeconds(75);

  /** launchd keeps a label for some seconds after it has stopped listing the job. */
  private static final Duration LONGEST_CLEAN_UP = Duration.ofSeconds(10);

  private static final long RETRY_MILLIS = 250;

  @Option(names = "--dry-run", description = "Show the files and the commands, and change nothing.")
  boolean dryRun;

  @Option(
      names = "--manager",
      paramLabel = "MANAGER",
      description = "One of: ${COMPLETION-CANDIDATES}. Default: this system's.")
  private Kind kind =
      switch (Platform.CURRENT) {
        case LINUX -> Kind.systemd;
        case MAC -> Kind.launchd;
        case WINDOWS -> Kind.schtasks;
      };

  ServiceManager manager(Terminal terminal) throws InterruptedException {
    Map<String, String> environment = terminal.environment();
    String domain =
        environment.containsKey("USERDOMAIN") ? environment.get("USERDOMAIN") + "\\" : "";
    return switch (kind) {
      case systemd -> new Systemd(UserFolders.applications(environment));
      case launchd -> new Launchd(UserFolders.home(environment), userId(terminal));
      case schtasks ->
          new TaskScheduler(terminal.home().folder(), domain + System.getProperty("user.name"));
    };
  }

  boolean isInstalled(Terminal terminal) throws InterruptedException {
    return Files.exists(manager(terminal).files().get(0));
  }

  void run(Terminal terminal, ServiceManager manager, List<ServiceManager.Step> steps)
      throws InterruptedException {
    for (ServiceManager.Step step : steps) {
      String line = step.command().stream().map(Text::argument).collect(joining(" "));
      if (dryRun) {
        terminal.remark("Would run: " + line);
        continue;
      }
      ExternalCommands.Result result = executeOnceFree(terminal, manager, step);
      if (result.code() != 0 && !step.mayFail()) {
        throw new ExitException(
            ExitException.FAULT,
            line
                + " failed with exit code "
                + result.code()
                + ":\n"
                + result.output()
                + "\nWith no service manager, run: mcpvisor serve --background");
      }
    }
  }

  /** Runs a step, and repeats it for as long as the previous service may be in its way. */
  private static ExternalCommands.Result executeOnceFree(
      Terminal terminal, ServiceManager manager, ServiceManager.Step step)
      throws InterruptedException {
    ExternalCommands.Result result = execute(terminal, step.command());
    if (!step.busyCodes().contains(result.code())) {
      return result;
    }
    try (Spinner waiting = terminal.spin("Waiting for the previous service to stop")) {
      long began = System.nanoTime();
      long lastSeen = began;
      while (step.busyCodes().contains(result.code())
          && System.nanoTime() - began < LONGEST_STOP.toNanos()
          && System.nanoTime() - lastSeen < LONGEST_CLEAN_UP.toNanos()) {
        Thread.sleep(RETRY_MILLIS);
        if (isRegistered(terminal, manager)) {
          lastSeen = System.nanoTime();
        }
        result = execute(terminal, step.command());
      }
    }
    return result;
  }

  static boolean isRegistered(Terminal terminal, ServiceManager manager)
      throws InterruptedException {
    return execute(terminal, manager.query().command()).code() == 0;
  }

  /** The output includes stderr, where a program may warn of a locale that is not installed. */
  private static String userId(Terminal terminal) throws InterruptedException {
    String output = execute(terminal, List.of("id", "-u")).output();
    return output
        .lines()
        .filter(line -> line.matches("\\d+"))
        .findFirst()
        .orElseThrow(
            () ->
                new ExitException(
                    ExitException.FAULT,
                    "id -u did not print your user id:\n"
                        + output
                        + "\nPut /usr/bin on the PATH."));
  }

  static ExternalCommands.Result execute(Terminal terminal, List<String> command)
      throws InterruptedException {
    try {
      return ExternalCommands.run(terminal, command);
    } catch (IOException e) {
      return new ExternalCommands.Result(127, Text.reason(e));
    }
  }
}
