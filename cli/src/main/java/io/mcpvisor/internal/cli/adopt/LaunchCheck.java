package io.mcpvisor.internal.cli.adopt;

import static io.mcpvisor.internal.config.dialect.KnownClient.CODEX;
import static io.mcpvisor.internal.config.dialect.KnownClient.CURSOR;
import static io.mcpvisor.internal.config.dialect.KnownClient.DSH;
import static io.mcpvisor.internal.config.dialect.KnownClient.GEMINI;
import static io.mcpvisor.internal.config.dialect.KnownClient.KIMI_CODE;
import static io.mcpvisor.internal.config.dialect.KnownClient.OPENCODE;
import static io.mcpvisor.internal.config.dialect.KnownClient.QWEN;
import static io.mcpvisor.internal.config.dialect.KnownClient.VSCODE;
import static io.mcpvisor.internal.config.dialect.KnownClient.ZED;

import io.mcpvisor.internal.config.dialect.ClientFiles;
import io.mcpvisor.internal.config.dialect.KnownClient;
import io.mcpvisor.internal.json.Json;
import io.mcpvisor.internal.os.Platform;
import io.mcpvisor.internal.process.CommandLookup;
import java.io.File;
import java.io.IOException;
import java.nio.file.InvalidPathException;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * Finds the reason, if there is one, why an entry would start differently with the attach prefix.
 */
final class LaunchCheck {
  /** These clients start a program by its exact name. Others may split the name, or use a shell. */
  private static final Set<KnownClient> START_DIRECTLY =
      Set.of(CODEX, GEMINI, QWEN, OPENCODE, KIMI_CODE, DSH, VSCODE);

  private static final Pattern VARIABLE =
      Pattern.compile("\\$\\{\\{.{0,512}?}}|\\$\\{.{0,512}?}|\\{\\w++:.{0,512}?}");
  private static final Pattern STARTS_AS_A_PATH = Pattern.compile("\\S*[/\\\\]");
  private static final Pattern CHANGED_BY_A_SHELL = Pattern.compile("[\\s$`'\"*?;&|<>(){}]");
  private static final Pattern CHANGED_BY_CMD = Pattern.compile("[%^&|<>\"\\r\\n]");

  private final Machine machine;
  private final ClientFile file;
  private final Entry entry;
  private final AttachPrefix prefix;
  private final List<String> words;

  private LaunchCheck(Machine machine, ClientFile file, Entry entry, AttachPrefix prefix) {
    this.machine = machine;
    this.file = file;
    this.entry = entry;
    this.prefix = prefix;
    this.words = entry.words();
  }

  static Optional<String> obstacle(
      Machine machine, ClientFile file, Entry entry, AttachPrefix prefix) {
    LaunchCheck check = new LaunchCheck(machine, file, entry, prefix);
    return check
        .confinement()
        .or(check::changedProgram)
        .or(check::changedPrefix)
        .or(check::changedBySystem)
        .or(check::hiddenLauncher);
  }

  private Optional<String> confinement() {
    Json json = entry.json();
    if (isOn(json.get("sandboxEnabled"))
        || (isOn(json.get("sandbox")) && !json.has("sandboxEnabled"))) {
      return Optional.of("The client runs it in a sandbox, in which mcpvisor may not work.");
    }
    boolean runsElsewhere =
        json.get("remote").isTrue()
            || Stream.of("experimental_environment", "environment_id", "executor")
                .map(json::get)
                .anyMatch(place -> place.isString() && !place.text().equals("local"));
    if (runsElsewhere) {
      return Optional.of("The client may run it on another machine, where mcpvisor is missing.");
    }
    return json.get("dev").has("debug")
        ? Optional.of("The client debugs it, and needs its own command for that.")
        : Optional.empty();
  }

  /**
   * Checks that the program means the same as an argument. Clients expand variables alike in both.
   */
  private Optional<String> changedProgram() {
    String program = VARIABLE.matcher(words.get(0)).replaceAll("x");
    boolean isOnePath =
        START_DIRECTLY.containsAll(file.clients())
            ? STARTS_AS_A_PATH.matcher(program).lookingAt()
            : new File(program).isAbsolute() && new File(program).isFile();
    if (program.chars().anyMatch(Character::isWhitespace) && !isOnePath) {
      return Optional.of(
          "Its command has spaces, at which a client may split it. Move the arguments to \"args\".");
    }
    // Zed hands a command with no arguments to the shell as it is.
    boolean usesShell =
        file.isReadBy(ZED) && words.size() == 1 && CHANGED_BY_A_SHELL.matcher(words.get(0)).find();
    boolean expandsTilde = file.clients().equals(List.of(VSCODE));
    if (usesShell) {
      return Optional.of(
          "Zed hands a command with no arguments to the shell, which would change this one.");
    }
    return program.startsWith("~") && !expandsTilde
        ? Optional.of(
            "The client may expand its command, but not an argument. Write the full path.")
        : Optional.empty();
  }

  private Optional<String> changedPrefix() {
    if (prefix.words().stream()
        .anyMatch(word -> word.contains("$") || VARIABLE.matcher(word).find())) {
      return Optional.of(
          "The path of mcpvisor or of its home looks like a variable, which a client would expand."
              + " Move it.");
    }
    return file.isReadBy(CURSOR) && prefix.launcher().get(0).contains(" ")
        ? Optional.of(
            "The path of mcpvisor has a space, at which Cursor splits a command. Move mcpvisor.")
        : Optional.empty();
  }

  private Optional<String> changedBySystem() {
    if (machine.platform() == Platform.MAC) {
      return entry.env().keySet().stream()
          .filter(name -> name.startsWith("DYLD_"))
          .findFirst()
          .map(name -> "It sets " + name + ", which macOS would remove on the way to mcpvisor.");
    }
    Matcher changed =
        CHANGED_BY_CMD.matcher(String.join(" ", prefix.words()) + String.join(" ", words));
    return machine.platform() == Platform.WINDOWS && changed.find()
        ? Optional.of(
            "Its command has "
                + (changed.group().isBlank() ? "a line break" : "the character " + changed.group())
                + ", which cmd.exe would change on the way to mcpvisor.")
        : Optional.empty();
  }

  private Optional<String> hiddenLauncher() {
    Map<String, String> env = entry.env();
    // VS Code adds an entry's PATH to its own. A value with a variable usually extends the PATH
    // too.
    String path = env.getOrDefault("PATH", "$");
    boolean replacesPath =
        !path.contains("$")
            && !VARIABLE.matcher(path).find()
            && !file.clients().equals(List.of(VSCODE));
    if (file.project() != null && replacesPath && !isOnPath("mcpvisor", env)) {
      return Optional.of("It sets a PATH that does not have mcpvisor. Add its folder there.");
    }
    File bin = new File(machine.launcher().get(0)).getParentFile();
    boolean looksForJava =
        machine.platform() == Platform.WINDOWS
            && machine.launcher().size() == 1
            && !new File(bin, "../runtime").isDirectory()
            && ClientFiles.matching(new File(bin, "../releases").toPath(), "*/runtime")
                .findAny()
                .isEmpty();
    if (looksForJava && env.containsKey("JAVA_HOME")) {
      return Optional.of("It sets JAVA_HOME, and mcpvisor may not run on that Java.");
    }
    return looksForJava && replacesPath && !isOnPath("java", env)
        ? Optional.of(
            "It sets a PATH on which mcpvisor would find no Java. Add Java's folder there.")
        : Optional.empty();
  }

  private boolean isOnPath(String program, Map<String, String> env) {
    try {
      CommandLookup.find(program, env, machine.folder());
      return true;
    } catch (IOException | InvalidPathException e) {
      return false;
    }
  }

  /** A switch is on unless it is absent or false. */
  static boolean isOn(Json value) {
    return value.isPresent()
        && !value.equals(Json.of(false))
        && !value.get("enabled").equals(Json.of(false));
  }
}
