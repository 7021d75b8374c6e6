package io.mcpvisor.internal.settings;

import static java.util.Objects.requireNonNull;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.UnaryOperator;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Replaces {@code ${workspaceFolder}} in a server's command. A client chooses the folder, so its
 * path must never be interpreted by a shell.
 */
public final class WorkspaceSubstitution {
  public static final List<String> VARIABLES =
      List.of("workspaceFolder", "workspaceFolderBasename");

  private static final Pattern REFERENCE = Pattern.compile("\\$\\{workspaceFolder(Basename)?}");
  private static final Pattern SHELL = Pattern.compile("(.*/)?(ba|da|z|k|a)?sh");
  private static final Pattern CMD = Pattern.compile("(?i)(.*[/\\\\])?cmd(\\.exe)?");
  private static final String FOLDER = "MCPVISOR_WORKSPACE";
  private static final String NAME = "MCPVISOR_WORKSPACE_NAME";

  private WorkspaceSubstitution() {}

  /** Returns whether the argument after {@code arg} is a shell script. */
  public static boolean announcesScript(String program, String arg) {
    return arg.matches("-[a-z]*c") && SHELL.matcher(program).matches();
  }

  static boolean isNamedBy(Endpoint endpoint) {
    return REFERENCE.matcher(endpoint.toString()).find();
  }

  static Endpoint.Command fill(Endpoint.Command command, Path folder) {
    Map<String, String> values =
        Map.of(FOLDER, folder.toString(), NAME, String.valueOf(folder.getFileName()));
    UnaryOperator<String> plain =
        text ->
            REFERENCE
                .matcher(text)
                .replaceAll(
                    found ->
                        Matcher.quoteReplacement(
                            requireNonNull(values.get(found.group(1) == null ? FOLDER : NAME))));
    Map<String, String> env = new HashMap<>(command.env());
    env.replaceAll((variable, value) -> plain.apply(value));
    List<String> args = new ArrayList<>();
    for (String arg : command.args()) {
      boolean isScript =
          !args.isEmpty() && announcesScript(command.program(), args.get(args.size() - 1));
      boolean isForCmd =
          CMD.matcher(command.program()).matches()
              && args.size() == command.args().size() - 1
              && !args.isEmpty()
              && args.get(args.size() - 1).equalsIgnoreCase("/c");
      if (isScript || isForCmd) {
        env.putAll(values);
      }
      args.add(isScript ? inScript(arg) : isForCmd ? inCmdScript(arg) : plain.apply(arg));
    }
    Path cwd = command.cwd() == null ? folder : Path.of(plain.apply(command.cwd().toString()));
    Sandbox sandbox = command.sandbox();
    return new Endpoint.Command(
        plain.apply(command.program()),
        args,
        env,
        cwd,
        sandbox == null ? null : sandbox.withPaths(plain),
        command.secrets());
  }

  /**
   * Replaces each reference with a quoted shell variable instead of the path itself. A shell
   * neither executes nor splits the value of a quoted variable.
   */
  private static String inScript(String script) {
    return REFERENCE
        .matcher(script)
        .replaceAll(
            found -> {
              String variable = "${" + (found.group(1) == null ? FOLDER : NAME) + "}";
              char quote = openQuote(script.substring(0, found.start()));
              return Matcher.quoteReplacement(
                  quote == '"'
                      ? variable
                      : quote == '\'' ? "'\"" + variable + "\"'" : '"' + variable + '"');
            });
  }

  /**
   * Like {@link #inScript}, for {@code cmd /c}. Quoting is safe, because a Windows path has no
   * quotes.
   */
  private static String inCmdScript(String script) {
    return REFERENCE
        .matcher(script)
        .replaceAll(
            found -> {
              String variable = "%" + (found.group(1) == null ? FOLDER : NAME) + "%";
              boolean isQuoted =
                  script.substring(0, found.start()).chars().filter(c -> c == '"').count() % 2 == 1;
              return isQuoted ? variable : '"' + variable + '"';
            });
  }

  private static char openQuote(String start) {
    char quote = 0;
    for (int i = 0; i < start.length(); i++) {
      char c = start.charAt(i);
      if (c == '\\' && quote != '\'') {
        i++;
      } else if (c == quote || (quote == 0 && (c == '"' || c == '\''))) {
        quote = c == quote ? 0 : c;
      }
    }
    return quote;
  }
}
