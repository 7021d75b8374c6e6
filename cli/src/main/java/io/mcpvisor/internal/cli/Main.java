package io.mcpvisor.internal.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.mcpvisor.internal.text.Text;
import io.mcpvisor.internal.wire.Product;
import java.io.PrintWriter;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.ScopeType;
import picocli.CommandLine.UnmatchedArgumentException;

/** The {@code mcpvisor} command. */
@Command(
    name = "mcpvisor",
    description =
        "Runs your MCP servers behind one endpoint, and brings them back when they die or hang.",
    mixinStandardHelpOptions = true,
    scope = ScopeType.INHERIT,
    footerHeading = "%nExit codes:%n",
    footer = "  0 fine, 1 a fault, 2 wrong usage or config, 3 no gateway running")
public final class Main {
  private Main() {}

  public static void main(String[] args) {
    System.exit(run(Terminal.ofThisProcess(), args));
  }

  static int run(Terminal terminal, String... args) {
    CommandLine commands = new CommandLine(new Main());
    commands.getCommandSpec().version("mcpvisor " + Product.VERSION);
    return commands
        .addSubcommand(new ServeCommand(terminal))
        .addSubcommand(new StatusCommand(terminal))
        .addSubcommand(new RestartCommand(terminal))
        .addSubcommand(new LogsCommand(terminal))
        .setExpandAtFiles(false)
        .setOut(new PrintWriter(terminal.out(), true, UTF_8))
        .setErr(new PrintWriter(terminal.err(), true, UTF_8))
        .setParameterExceptionHandler(Main::wrongUsage)
        .setExecutionExceptionHandler(
            (problem, command, parsed) -> {
              if (problem instanceof Exit exit) {
                terminal.err().println(exit.getMessage());
                return exit.code;
              }
              throw problem;
            })
        .execute(args);
  }

  private static int wrongUsage(ParameterException problem, String[] args) {
    CommandLine command = problem.getCommandLine();
    if (args.length == 0) {
      command.usage(command.getErr());
    } else {
      command.getErr().println(Text.printable(String.valueOf(problem.getMessage())));
      UnmatchedArgumentException.printSuggestions(problem, command.getErr());
      command
          .getErr()
          .println("Run " + command.getCommandSpec().qualifiedName() + " --help for the usage.");
    }
    return Exit.USAGE;
  }
}
