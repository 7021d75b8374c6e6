package io.mcpvisor.internal.config.dialect;

import io.mcpvisor.internal.config.file.ConfigException;
import io.mcpvisor.internal.config.file.ConfigNode;
import io.mcpvisor.internal.config.file.TextFile;
import io.mcpvisor.internal.config.file.UserFolders;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Consumer;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Expands variables in one server's entry, and records which variables it used. */
public final class VariableExpander {
  /** Marks a value such as {@code ${V?}}, which is left out if the variable is unset. */
  static final String IF_SET = "?";

  private static final String SECRET = "secret:";
  private static final int MAX_NESTED_DEFAULTS = 16;
  private static final Pattern OPTIONAL = Pattern.compile("\\$\\{([\\w.]+)\\?}");

  /**
   * Names have a longest length, or else each reference that is never closed reads all the rest.
   */
  private static final Pattern REFERENCE =
      Pattern.compile(
          "\\$\\{(?:env:)?(file:[^}]{1,1024}+|(?:input|secret):(?:[^}:]|:(?!-)){1,256}+|[A-Za-z_][\\w.]*|/)(?:\\?|:-("
              + withPairedBraces(MAX_NESTED_DEFAULTS)
              + "))?}|\\$([A-Za-z_]\\w*)");

  /** A variable that has no value. */
  private record Unset(String name, boolean isEmptied) {
    String describe() {
      return (name.isEmpty() ? "has a variable" : "has ${" + name + "}")
          + ", which is not set and "
          + (isEmptied ? "so is empty" : "is passed on as written");
    }
  }

  private final Map<String, String> available;
  private final Path folder;
  private final Consumer<Path> sources;
  private final SecretSource secrets;
  private final Map<String, IOException> unreadable = new HashMap<>();
  private final Map<String, String> used = new HashMap<>();
  private final Set<String> unsetNames = new TreeSet<>();
  private final Set<String> forLater = new HashSet<>();
  private UnsetVariables unsetRule = UnsetVariables.INVALID;
  private Consumer<String> unsetWarnings = warning -> {};
  private boolean foundUnset;

  /**
   * Creates an expander for a config file in {@code folder}.
   *
   * @param sources is called with each file that a value is read from
   */
  public VariableExpander(
      Map<String, String> available, Path folder, Consumer<Path> sources, SecretSource secrets) {
    this.secrets = secrets;
    this.available = available;
    this.folder = folder;
    this.sources = sources;
  }

  /** Leaves these variables as written, because they get their values later. */
  public void keep(Collection<String> names) {
    forLater.addAll(names);
  }

  /** Sets how unset variables expand, and where the warnings about them go. */
  public void whenUnset(UnsetVariables rule, Consumer<String> warnings) {
    unsetRule = rule;
    unsetWarnings = warnings;
  }

  public boolean foundUnset() {
    return foundUnset;
  }

  /** Returns the variables that had neither a value nor a default. */
  public Set<String> unsetNames() {
    return Collections.unmodifiableSet(unsetNames);
  }

  public Map<String, String> used() {
    return Map.copyOf(used);
  }

  /** Whether a value is null, or is an optional variable that is unset. */
  public boolean isAbsent(ConfigNode node) {
    Matcher optional = OPTIONAL.matcher(String.valueOf(node.text()));
    boolean isUnset = optional.matches() && !available.containsKey(optional.group(1));
    foundUnset |= isUnset;
    return node.isNull() || isUnset;
  }

  /**
   * Expands a value. An unset {@code ${V}} is an error, unless {@link #whenUnset} set another rule.
   */
  public String expand(ConfigNode node, String example) throws ConfigException {
    List<Unset> unset = new ArrayList<>();
    String expanded = expand(node.scalar(example), Set.of(), false, unset::add);
    foundUnset |= !unset.isEmpty();
    for (Unset variable : unset) {
      if (unsetRule == UnsetVariables.INVALID || variable.name.contains(":")) {
        throw node.wrong("needs " + missing(variable.name));
      }
      unsetWarnings.accept(
          node.says(variable.describe() + ", as in its client. Set it if the server needs it."));
    }
    return expanded;
  }

  /**
   * Expands an argument. An unset variable is no error here, since the argument may be a shell
   * script with its own variables.
   *
   * @param forTheShell variables that stay as written even if they are set
   */
  public String expandArgument(ConfigNode node, Set<String> forTheShell, Consumer<String> warnings)
      throws ConfigException {
    List<Unset> unset = new ArrayList<>();
    String expanded = home(expand(node.scalar("\"--verbose\""), forTheShell, true, unset::add));
    foundUnset |= unset.stream().anyMatch(Unset::isEmptied);
    for (Unset variable : unset) {
      if (variable.name.contains(":")) {
        // No shell expands ${input:...} or ${file:...}.
        throw node.wrong("needs " + missing(variable.name));
      }
      warnings.accept(node.says(variable.describe() + ". Set it, unless it is meant for a shell."));
    }
    return expanded;
  }

  /** Expands a path. Returns null if the value is absent or empty. */
  public @Nullable Path path(@Nullable ConfigNode node) throws ConfigException {
    if (node == null) {
      return null;
    }
    try {
      String path = home(expand(node, "\"~/projects\""));
      return path.isEmpty() ? null : Path.of(path);
    } catch (InvalidPathException e) {
      throw node.wrong("is not a path on this system: " + e.getReason() + ".");
    }
  }

  /** Expands a path, and resolves it against the config's folder. */
  public String absolutePath(ConfigNode node) throws ConfigException {
    Path path = path(node);
    if (path == null) {
      throw node.wrong("is empty. Give a path, or leave it out.");
    }
    return folder.resolve(path).toAbsolutePath().normalize().toString();
  }

  /** Reads the variables in the file that {@code envFile} names. */
  public Map<String, String> readFile(@Nullable ConfigNode envFile, Consumer<String> warnings)
      throws ConfigException {
    Path named = path(envFile);
    if (envFile == null || named == null) {
      return Map.of();
    }
    Path file = (Files.exists(folder.resolve(named)) ? folder : project()).resolve(named);
    sources.accept(file);
    try {
      return DotEnv.read(file, warnings);
    } catch (ConfigException e) {
      throw envFile.wrong("cannot be used. " + e.getMessage());
    }
  }

  /** Replaces a leading {@code ~} as a shell would. */
  public String home(String path) {
    boolean inHome = path.equals("~") || path.startsWith("~/") || path.startsWith("~\\");
    return inHome ? UserFolders.home(available) + path.substring(1) : path;
  }

  private String expand(
      String text, Set<String> kept, boolean inArgument, Consumer<Unset> onUnset) {
    return REFERENCE
        .matcher(text)
        .replaceAll(
            reference -> {
              boolean bare = reference.group(1) == null;
              String name = reference.group(bare ? 3 : 1);
              if (kept.contains(name) || forLater.contains(name)) {
                return Matcher.quoteReplacement(reference.group());
              }
              String value = bare ? available.get(name) : valueOf(name);
              if (reference.group(2) != null
                  && !unreadable.containsKey(name)
                  && (value == null || value.isEmpty())) {
                value = expand(reference.group(2), kept, inArgument, onUnset);
              }
              if (value == null) {
                unsetNames.add(name);
              }
              if (value != null) {
                // A value from a prompt or from its own file is usually a secret.
                used.put(name.contains(":") ? "secret " + name.hashCode() : name, value);
              } else if (unsetRule.empties(reference.group(), inArgument)) {
                // A $NAME without braces may be part of a password, so the warning omits it.
                onUnset.accept(new Unset(bare ? "" : name, true));
                value = "";
              } else if (!bare) {
                onUnset.accept(new Unset(name, false));
              }
              return Matcher.quoteReplacement(value == null ? reference.group() : value);
            });
  }

  private @Nullable String valueOf(String name) {
    if (name.startsWith(SECRET)) {
      secrets.files().forEach(sources);
      try {
        return secrets.get(name.substring(SECRET.length()));
      } catch (IOException e) {
        unreadable.put(name, e);
        return null;
      }
    } else if (name.startsWith("input:")) {
      String id = name.substring("input:".length());
      String variable = available.containsKey(id) ? id : variableForInput(name);
      return used.compute(variable, (unused, old) -> available.get(variable));
    } else if (name.startsWith("file:")) {
      try {
        Path file = folder.resolve(home(name.substring("file:".length())));
        sources.accept(file);
        return TextFile.read(file, warning -> {}).text().strip();
      } catch (ConfigException | InvalidPathException e) {
        return null;
      }
    }
    return available.containsKey(name)
        ? available.get(name)
        : switch (name) {
          case "userHome" -> UserFolders.home(available).toString();
          case "workspaceFolder" -> project().toString();
          case "workspaceFolderBasename" -> String.valueOf(project().getFileName());
          case "pathSeparator", "/" -> File.separator;
          default -> null;
        };
  }

  private Path project() {
    return projectOfTheFile().orElse(Path.of("").toAbsolutePath());
  }

  public Optional<Path> projectOfTheFile() {
    Path parent = folder.getParent();
    boolean isOfAProject =
        (folder.endsWith(".vscode") || folder.endsWith(".cursor") || folder.endsWith(".roo"))
            && !UserFolders.home(available).equals(parent);
    return isOfAProject ? Optional.ofNullable(parent) : Optional.empty();
  }

  /** Whether setting a variable would solve this problem. */
  public static boolean isAboutUnsetVariable(String problem) {
    return problem.contains(" needs the variable ") || isAboutSecret(problem);
  }

  public static boolean isAboutSecret(String problem) {
    return problem.contains(" needs the secret ");
  }

  /** Throws if a word of a command line names a secret. */
  public static void refuseSecret(ConfigNode word) throws ConfigException {
    if (String.valueOf(word.text()).matches("(?s).*\\$\\{(env:)?secret:.*")) {
      throw word.wrong(
          "names a secret, but every program on the machine can read a command line. Pass the secret in \"env\".");
    }
  }

  private String missing(String name) {
    if (name.startsWith(SECRET)) {
      return SecretSource.describeLack(name.substring(SECRET.length()), unreadable.get(name));
    } else if (name.startsWith("file:")) {
      return "the file " + name.substring("file:".length()) + ", which cannot be read. Create it.";
    }
    String variable = name.startsWith("input:") ? variableForInput(name) : name;
    return "the variable "
        + variable
        + (variable.equals(name) ? "" : " for ${" + name + "}")
        + ", which is not set. Set it where mcpvisor starts, or in "
        + folder.resolve(".env")
        + ".";
  }

  /** Returns a pattern for balanced braces. A regex cannot count, so each level is written out. */
  private static String withPairedBraces(int levels) {
    return levels == 0 ? "[^{}]*+" : "(?:[^{}]|\\{" + withPairedBraces(levels - 1) + "})*+";
  }

  /**
   * Turns an input's id, such as {@code api-key}, into a name that a shell can set: {@code
   * API_KEY}.
   */
  private static String variableForInput(String name) {
    return name.substring("input:".length()).replaceAll("\\W", "_").toUpperCase(Locale.ROOT);
  }
}
