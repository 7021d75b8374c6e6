package io.mcpvisor;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import io.mcpvisor.internal.settings.Endpoint;
import io.mcpvisor.internal.settings.SecretMasker;
import io.mcpvisor.internal.settings.ServerDefinition;
import io.mcpvisor.internal.settings.Setting;
import io.mcpvisor.internal.settings.Settings;
import io.mcpvisor.internal.text.DidYouMean;
import io.mcpvisor.internal.text.Text;
import io.mcpvisor.internal.transport.Transport;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.UUID;
import java.util.function.Supplier;
import javax.net.ssl.SSLContext;
import org.jspecify.annotations.Nullable;

/**
 * How to run or reach a server, and how to supervise it. It is immutable, and equal specs can share
 * a process.
 *
 * <pre>{@code
 * ServerSpec.stdio("npx", "-y", "@playwright/mcp")
 *     .withScope(Scope.SESSION)
 *     .withIdleTimeout(Duration.ofMinutes(10));
 * }</pre>
 */
public final class ServerSpec {
  private final Endpoint endpoint;
  private final Settings settings;

  /**
   * The settings that were set, even to their usual values, and so take no default from a session.
   */
  private final Set<String> given;

  /** The values to mask, under names that mark them as secret. */
  private final Map<String, String> secrets;

  /** Null unless the server has a transport of its own. */
  final Transport.@Nullable Launcher launcher;

  private ServerSpec(Endpoint endpoint, Settings settings) {
    this(endpoint, settings, Set.of(), Map.of(), null);
  }

  private ServerSpec(
      Endpoint endpoint,
      Settings settings,
      Set<String> given,
      Map<String, String> secrets,
      Transport.@Nullable Launcher launcher) {
    this.endpoint = endpoint;
    this.settings = settings;
    this.given = given;
    this.secrets = secrets;
    this.launcher = launcher;
  }

  static ServerSpec inMemory(Transport.Launcher launcher) {
    return new ServerSpec(
        new Endpoint.Command("in-memory", List.of(UUID.randomUUID().toString()), Map.of(), null),
        Settings.DEFAULTS,
        Set.of(),
        Map.of(),
        launcher);
  }

  /**
   * Returns the spec of a server whose description is wrong. It is never started, and its status
   * shows the problem, so that it fails alone.
   *
   * @param problem the cause and the cure
   * @return a spec whose state is {@link ServerState#INVALID}
   */
  public static ServerSpec invalid(String problem) {
    return new ServerSpec(new Endpoint.Invalid(Text.printable(problem)), Settings.DEFAULTS);
  }

  /**
   * Returns the spec of a program that speaks on its stdin and stdout. No shell is involved. If the
   * server is not shared, {@code ${workspaceFolder}} in its arguments and variables stands for the
   * session's workspace.
   *
   * @param command the program, as a path or as a name on the server's own {@code PATH}
   * @param args its arguments
   * @return a spec with every setting at its default
   */
  public static ServerSpec stdio(String command, String... args) {
    if (command.isBlank()) {
      throw new IllegalArgumentException("The command is empty. Name the program to run.");
    }
    return new ServerSpec(
        new Endpoint.Command(command, List.of(args), Map.of(), null), Settings.DEFAULTS);
  }

  /**
   * Returns the spec of a remote server. Streamable HTTP is tried first, and then HTTP with SSE.
   *
   * @param url its MCP endpoint
   * @return a spec with every setting at its default
   * @throws IllegalArgumentException if that is no HTTP or HTTPS URL
   */
  public static ServerSpec http(String url) {
    return new ServerSpec(
        new Endpoint.Remote(Endpoint.Remote.parseUrl(url), Map.of(), false, null),
        Settings.DEFAULTS);
  }

  /**
   * Returns the spec of a remote server that speaks HTTP with SSE. That is tried first, and then
   * Streamable HTTP.
   *
   * @param url the address of its event stream
   * @return a spec with every setting at its default
   * @throws IllegalArgumentException if that is no HTTP or HTTPS URL
   */
  public static ServerSpec sse(String url) {
    return new ServerSpec(
        new Endpoint.Remote(Endpoint.Remote.parseUrl(url), Map.of(), true, null),
        Settings.DEFAULTS);
  }

  /**
   * Sets a variable for a program, on top of those that it inherits.
   *
   * @param name the variable
   * @param value its value, which is masked in all messages if the name looks secret
   * @return the changed spec
   * @throws IllegalStateException if this is a remote server
   */
  public ServerSpec withEnv(String name, String value) {
    Endpoint.Command old = command("variables");
    return with(
        new Endpoint.Command(old.program(), old.args(), plus(old.env(), name, value), old.cwd()));
  }

  /**
   * Sets a program's working folder. Without one it runs in the workspace if it is not shared and
   * there is one, and otherwise where this JVM does.
   *
   * @param folder the working folder
   * @return the changed spec
   * @throws IllegalStateException if this is a remote server
   */
  public ServerSpec withCwd(Path folder) {
    Endpoint.Command old = command("working folder");
    return with(
        new Endpoint.Command(
            old.program(),
            old.args(),
            old.env(),
            folder.toString().startsWith("${workspaceFolder}")
                ? folder
                : folder.toAbsolutePath().normalize()));
  }

  /**
   * Sets a header for a remote server. It goes to the origin of the URL, and to no other.
   *
   * @param name the header
   * @param value its value, which is masked in all messages if the name looks secret
   * @return the changed spec
   * @throws IllegalArgumentException if HTTP cannot carry it
   * @throws IllegalStateException if this is a program
   */
  public ServerSpec withHeader(String name, String value) {
    Endpoint.Remote old = remote("headers");
    Endpoint.Remote.checkHeader(name, value);
    return with(old.withHeaders(plus(old.headers(), name, value)));
  }

  /**
   * Trusts more certificate authorities for a remote server.
   *
   * @param pemFile their certificates
   * @return the changed spec
   * @throws IllegalStateException if this is a program
   */
  public ServerSpec withCaFile(Path pemFile) {
    return with(remote("CA file").withCaFile(pemFile));
  }

  /**
   * Adds headers that change, such as a token that expires. After a 401, the next call connects
   * again.
   *
   * @param supplier asked before each request to the URL's origin, on a thread of the pool's; its
   *     values are masked in all messages
   * @return the changed spec, which equals another only if both have the same supplier
   * @throws IllegalStateException if this is a program
   */
  public ServerSpec withHeaders(Supplier<Map<String, String>> supplier) {
    return with(remote("headers").withMoreHeaders(requireNonNull(supplier)));
  }

  /**
   * Sets the keys and the authorities for a remote server, in place of Java's, the system's and a
   * CA file. The host's name is still checked.
   *
   * @param context an initialized context
   * @return the changed spec
   * @throws IllegalStateException if this is a program
   */
  public ServerSpec withSslContext(SSLContext context) {
    return with(remote("TLS").withTls(requireNonNull(context)));
  }

  /**
   * Sets who shares one process. The default is {@link Scope#SHARED}.
   *
   * @param scope the scope
   * @return the changed spec
   */
  public ServerSpec withScope(Scope scope) {
    return with(Setting.SCOPE, scope);
  }

  /**
   * Sets whether the server starts on its first use, and not when it is connected.
   *
   * @param lazy false by default
   * @return the changed spec
   */
  public ServerSpec withLazyStart(boolean lazy) {
    return with(Setting.LAZY, lazy);
  }

  /**
   * Stops the server when it has had no call for this long. The next call starts it again.
   *
   * @param timeout zero, the default, for never
   * @return the changed spec
   */
  public ServerSpec withIdleTimeout(Duration timeout) {
    return with(Setting.IDLE_TIMEOUT, timeout);
  }

  /**
   * Sets how long a start may take.
   *
   * @param timeout 3 minutes by default
   * @return the changed spec
   */
  public ServerSpec withStartTimeout(Duration timeout) {
    return with(Setting.START_TIMEOUT, timeout);
  }

  /**
   * Sets how long a call may go with no answer and no progress.
   *
   * @param timeout 5 minutes by default
   * @return the changed spec
   */
  public ServerSpec withCallTimeout(Duration timeout) {
    return with(Setting.CALL_TIMEOUT, timeout);
  }

  /**
   * Changes any setting of a server, by the name that it has in a config file.
   *
   * @param name such as {@code "maxRestarts"} or {@code "replay"}
   * @param value as in a config file, such as {@code "10m"}; or a {@link Duration}, a number, a
   *     {@link Boolean}, a {@link Scope}, or a collection or map of strings
   * @return the changed spec
   * @throws IllegalArgumentException if there is no such setting, or the value does not fit it
   */
  public ServerSpec withSetting(String name, Object value) {
    return with(settingNamed(name), value);
  }

  /**
   * Has a value masked in this server's output, in its failures and in the log. A variable or a
   * header with a name such as {@code API_TOKEN} is masked without this.
   *
   * @param value a secret, such as one that is part of an argument
   * @return the changed spec
   */
  public ServerSpec withSecret(String value) {
    return new ServerSpec(
        endpoint, settings, given, plus(secrets, "secret " + secrets.size(), value), launcher);
  }

  static Setting<?> settingNamed(String written) {
    List<String> names = Setting.OF_A_SERVER.stream().map(Setting::name).toList();
    // A framework that reads settings from environment variables has lost their case.
    String name = names.stream().filter(written::equalsIgnoreCase).findAny().orElse(written);
    if (name.equals(Setting.PIN.name()) || name.equals(Setting.MAX_RESULT_SIZE.name())) {
      throw new IllegalArgumentException(
          "Only the gateway has the setting "
              + name
              + ". Remove it, or connect to this server through the gateway.");
    } else if (!names.contains(name)) {
      throw new IllegalArgumentException(
          "There is no setting " + Text.quoted(name) + "." + DidYouMean.hint(name, names));
    }
    return Setting.OF_A_SERVER.get(names.indexOf(name));
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof ServerSpec that
        && endpoint.equals(that.endpoint)
        && settings.equals(that.settings);
  }

  @Override
  public int hashCode() {
    return Objects.hash(endpoint, settings);
  }

  /** Returns the command line or the URL, with secrets masked. */
  @Override
  public String toString() {
    String where =
        endpoint instanceof Endpoint.Command command
            ? command.program() + command.args().stream().map(arg -> " " + arg).collect(joining())
            : endpoint instanceof Endpoint.Invalid invalid
                ? invalid.problem()
                : remote("URL").url().toString();
    return new SecretMasker(define("", Settings.DEFAULTS), Map.of()).mask(where);
  }

  ServerDefinition define(String name, Settings defaults) {
    Map<String, Object> all = new HashMap<>(defaults.written());
    all.remove(Setting.MAX_PROCESSES.name());
    all.keySet().removeAll(given);
    all.putAll(settings.written());
    return new ServerDefinition(name, endpoint, new Settings(all), secrets);
  }

  private ServerSpec with(Endpoint changed) {
    return new ServerSpec(changed, settings, given, secrets, launcher);
  }

  private <T> ServerSpec with(Setting<T> setting, Object value) {
    Set<String> names = new HashSet<>(given);
    names.add(setting.name());
    return new ServerSpec(
        endpoint, settings.with(setting, setting.check(value)), names, secrets, launcher);
  }

  private Endpoint.Command command(String what) {
    if (endpoint instanceof Endpoint.Command command) {
      return command;
    }
    throw new IllegalStateException("A remote server has no " + what + ".");
  }

  private Endpoint.Remote remote(String what) {
    if (endpoint instanceof Endpoint.Remote remote) {
      return remote;
    }
    throw new IllegalStateException("A program has no " + what + ".");
  }

  private static Map<String, String> plus(Map<String, String> map, String name, String value) {
    Map<String, String> changed = new HashMap<>(map);
    changed.put(requireNonNull(name), requireNonNull(value));
    return changed;
  }
}
