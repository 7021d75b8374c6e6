package io.mcpvisor.internal.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.mcpvisor.internal.cli.command.attach.AttachCommand;
import io.mcpvisor.internal.cli.command.attach.AttachGatewayCommand;
import io.mcpvisor.internal.cli.command.attach.AttachHelperCommand;
import io.mcpvisor.internal.cli.command.attach.WrapCommand;
import io.mcpvisor.internal.cli.command.auth.LoginCommand;
import io.mcpvisor.internal.cli.command.auth.LogoutCommand;
import io.mcpvisor.internal.cli.command.auth.TokenCommand;
import io.mcpvisor.internal.cli.command.clients.AdoptCommand;
import io.mcpvisor.internal.cli.command.clients.ImportCommand;
import io.mcpvisor.internal.cli.command.clients.SetupCommand;
import io.mcpvisor.internal.cli.command.clients.UninstallCommand;
import io.mcpvisor.internal.cli.command.config.CheckCommand;
import io.mcpvisor.internal.cli.command.config.PresetCommand;
import io.mcpvisor.internal.cli.command.config.ServersCommand;
import io.mcpvisor.internal.cli.command.decide.ApprovalsCommand;
import io.mcpvisor.internal.cli.command.decide.ApproveCommand;
import io.mcpvisor.internal.cli.command.decide.DenyCommand;
import io.mcpvisor.internal.cli.command.decide.PinsCommand;
import io.mcpvisor.internal.cli.command.gateway.ProxyCommand;
import io.mcpvisor.internal.cli.command.gateway.RestartCommand;
import io.mcpvisor.internal.cli.command.gateway.ServeCommand;
import io.mcpvisor.internal.cli.command.gateway.ServiceCommand;
import io.mcpvisor.internal.cli.command.gateway.StopCommand;
import io.mcpvisor.internal.cli.command.inspect.CallToolCommand;
import io.mcpvisor.internal.cli.command.inspect.CallsCommand;
import io.mcpvisor.internal.cli.command.inspect.DoctorCommand;
import io.mcpvisor.internal.cli.command.inspect.EventsCommand;
import io.mcpvisor.internal.cli.command.inspect.InspectCommand;
import io.mcpvisor.internal.cli.command.inspect.LogsCommand;
import io.mcpvisor.internal.cli.command.inspect.OpenCommand;
import io.mcpvisor.internal.cli.command.inspect.StatusCommand;
import io.mcpvisor.internal.cli.command.inspect.WaitCommand;
import io.mcpvisor.internal.cli.command.secret.SecretCommand;
import io.mcpvisor.internal.cli.control.HeapShrinker;
import io.mcpvisor.internal.cli.output.ExitException;
import io.mcpvisor.internal.cli.output.Terminal;
import io.mcpvisor.internal.config.file.ConfigException;
import io.mcpvisor.internal.os.Platform;
import io.mcpvisor.internal.os.WindowsArguments;
import io.mcpvisor.internal.protocol.BuildInfo;
import io.mcpvisor.internal.text.Text;
import java.io.PrintWriter;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Set;
import java.util.function.Supplier;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Help;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.RunLast;
import picocli.CommandLine.ScopeType;
import picocli.CommandLine.UnmatchedArgumentException;

/** The {@code mcpvisor} command. */
@Command(
    name = "mcpvisor",
    description =
        "Runs your MCP servers behind one endpoint, and brings them back when they die or hang.",
    mixinStandardHelpOptions = true,
    scope = ScopeType.INHERIT)
public final class Main {
  private Main() {}

  public static void main(String[] args) {
    HeapShrinker.limitGrowth();
    System.exit(
        run(
            Terminal.ofThisProcess(),
            Platform.isWindows() ? WindowsArguments.after(Main.class.getName(), args) : args));
  }

  /**
   * Builds the commands. If {@code meant} names one, only that is built, since reflection is slow.
   */
  static CommandLine commands(Terminal terminal, String meant) {
    Map<String, Supplier<Object>> all = new LinkedHashMap<>();
    all.put("adopt", () -> new AdoptCommand(terminal));
    all.put("serve", () -> new ServeCommand(terminal));
    all.put("stop", () -> new StopCommand(terminal));
    all.put("status", () -> new StatusCommand(terminal));
    all.put("open", () -> new OpenCommand(terminal));
    all.put("restart", () -> new RestartCommand(terminal));
    all.put("wait", () -> new WaitCommand(terminal));
    all.put("logs", () -> new LogsCommand(terminal));
    all.put("events", () -> new EventsCommand(terminal));
    all.put("calls", () -> new CallsCommand(terminal));
    all.put("approvals", () -> new ApprovalsCommand(terminal));
    all.put("approve", () -> new ApproveCommand(terminal));
    all.put("deny", () -> new DenyCommand(terminal));
    all.put("pins", () -> new PinsCommand(terminal));
    all.put("doctor", () -> new DoctorCommand(terminal));
    all.put("inspect", () -> new InspectCommand(terminal));
    all.put("run", () -> new CallToolCommand(terminal));
    all.put("login", () -> new LoginCommand(terminal));
    all.put("logout", () -> new LogoutCommand(terminal));
    all.put("secret", () -> new SecretCommand(terminal));
    all.put("token", () -> new TokenCommand(terminal));
    all.put("attach", () -> AttachCommand.create(terminal));
    all.put("wrap", () -> WrapCommand.create(terminal));
    all.put("proxy", () -> new ProxyCommand(terminal));
    all.put("check", () -> new CheckCommand(terminal));
    all.put("import", () -> new ImportCommand(terminal));
    all.put("setup", () -> new SetupCommand(terminal));
    all.put("mcp", () -> ServersCommand.create(terminal));
    all.put("preset", () -> new PresetCommand(terminal));
    all.put("service", () -> ServiceCommand.create(terminal));
    all.put(
        "uninstall",
        () -> new UninstallCommand(terminal, words -> run(terminal, words.toArray(String[]::new))));
    all.put("completion", () -> new CompletionCommand(terminal));
    // Only mcpvisor itself runs these two, so they stay out of the list of commands.
    if (meant.equals(AttachHelperCommand.NAME)) {
      all.put(meant, () -> new AttachHelperCommand(terminal));
    } else if (meant.equals(AttachGatewayCommand.NAME)) {
      all.put(meant, () -> new AttachGatewayCommand(terminal));
    }
    if (all.containsKey(meant) || meant.equals("--version")) {
      all.keySet().retainAll(Set.of(meant));
    }
    CommandLine commands = new CommandLine(new Main());
    commands.getCommandSpec().version("mcpvisor " + BuildInfo.VERSION);
    all.forEach((name, command) -> commands.addSubcommand(name, command.get()));
    return commands.setExpandAtFiles(false);
  }

  static int run(Terminal terminal, String... args) {
    // Scripts and prompts run this often, and picocli's reflection would take a third of its time.
    if (args.length == 1 && args[0].equals("status")) {
      try {
        return new StatusCommand(terminal).call();
      } catch (ExitException | ConfigException problem) {
        return report(terminal, problem);
      } catch (InterruptedException e) {
        throw new IllegalStateException("Nothing interrupts the main thread.", e);
      }
    }
    CommandLine commands = commands(terminal, args.length == 0 ? "" : args[0]);
    return commands
        .setColorScheme(
            Help.defaultColorScheme(terminal.style().coloured() ? Help.Ansi.ON : Help.Ansi.OFF))
        .setExecutionStrategy(
            parsed -> {
              parsed
                  .asCommandLineList()
                  .forEach(
                      command -> {
                        if (command.isUsageHelpRequested()) {
                          Examples.addTo(command);
                        }
                      });
              return new RunLast().execute(parsed);
            })
        .setOut(new PrintWriter(terminal.out(), true, UTF_8))
        .setErr(new PrintWriter(terminal.err(), true, UTF_8))
        .setParameterExceptionHandler(Main::wrongUsage)
        .setExecutionExceptionHandler(
            (problem, command, parsed) -> {
              if (problem instanceof ExitException || problem instanceof ConfigException) {
                return report(terminal, problem);
              }
              throw problem;
            })
        .execute(args);
  }

  /** Prints a failure that is the user's to mend, and returns the exit code. */
  private static int report(Terminal terminal, Exception problem) {
    terminal.err().println(Text.printableLines(String.valueOf(problem.getMessage())));
    return problem instanceof ExitException exit ? exit.code : ExitException.USAGE;
  }

  private static int wrongUsage(ParameterException problem, String[] args) {
    CommandLine command = problem.getCommandLine();
    if (args.length == 0) {
      Examples.addTo(command);
      command.usage(command.getErr());
    } else {
      command.getErr().println(Text.printable(String.valueOf(problem.getMessage())));
      UnmatchedArgumentException.printSuggestions(problem, command.getErr());
      command
          .getErr()
          .println("Run " + command.getCommandSpec().qualifiedName() + " --help for the usage.");
    }
    return ExitException.USAGE;
  }
}
