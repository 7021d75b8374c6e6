package io.mcpvisor.internal.cli.output;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import io.mcpvisor.internal.config.file.UserFolders;
import io.mcpvisor.internal.json.Json;
import io.mcpvisor.internal.os.Platform;
import io.mcpvisor.internal.process.LauncherVariables;
import io.mcpvisor.internal.secret.SecretStore;
import io.mcpvisor.internal.storage.GatewayInfoFile;
import io.mcpvisor.internal.storage.Home;
import io.mcpvisor.internal.text.Text;
import java.io.BufferedOutputStream;
import java.io.BufferedReader;
import java.io.Console;
import java.io.DataInputStream;
import java.io.FileDescriptor;
import java.io.FileInputStream;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.InputStreamReader;
import java.io.PrintStream;
import java.nio.charset.Charset;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * A command's streams and environment. Results go to {@code out}, and all else to {@code err}.
 *
 * @param interactive which of the descriptors 0, 1 and 2 are terminals
 */
public record Terminal(
    InputStream in,
    PrintStream out,
    PrintStream err,
    Map<String, String> environment,
    String interactive) {
  public static final int DEFAULT_PORT = 3050;

  /** The variable that holds a client's token. An argument would be visible to other users. */
  public static final String TOKEN = "MCPVISOR_TOKEN";

  public static Terminal ofThisProcess() {
    Map<String, String> environment = LauncherVariables.restore(System.getenv());
    // Java cannot tell which streams are terminals, so on Unix the launcher passes that in. A
    // Windows console has its own code page.
    Console console = Platform.isWindows() ? System.console() : null;
    Charset charset = console == null ? UTF_8 : console.charset();
    String interactive = System.getProperty("mcpvisor.terminals", console == null ? "" : "012");
    return new Terminal(
        new FileInputStream(FileDescriptor.in),
        stream(FileDescriptor.out, charset),
        stream(FileDescriptor.err, charset),
        environment,
        interactive);
  }

  public boolean readsKeyboard() {
    return interactive.contains("0");
  }

  /** Asks a yes-or-no question. Returns false if stdin is not a terminal. */
  public boolean confirms(String question) {
    if (!readsKeyboard()) {
      return false;
    }
    err.print(Text.printable(question));
    err.flush();
    try {
      return String.valueOf(new BufferedReader(new InputStreamReader(in, UTF_8)).readLine())
          .strip()
          .matches("(?i)y(es)?");
    } catch (IOException e) {
      return false;
    }
  }

  /** Reads stdin to its end, or up to this many bytes. */
  public byte[] read(int limit) throws IOException {
    // The file stream's own method seeks, and a buffer asks what is available. A pipe may refuse
    // either.
    return new DataInputStream(in).readNBytes(limit);
  }

  public Style style() {
    return new Style(usesEscapeCodes("1"));
  }

  /** Shows a spinner until the result is closed. */
  public Spinner spin(String what) {
    return new Spinner(usesEscapeCodes("2") ? err : null, what);
  }

  /** Prints a line to stderr, for anything that is not a result. */
  public void remark(String line) {
    err.println(Text.printable(line));
  }

  /** Prints text to stdout unchanged. On a terminal, control characters are made safe first. */
  public void quote(String text) {
    out.println(interactive.contains("1") ? Text.printableLines(text) : text);
  }

  /** Prints JSON on one line. It is escaped also in a pipe, which may well end at a terminal. */
  public void print(Json json) {
    out.println(Text.printableJson(json.toString()));
  }

  /** Prints one line of a result to stdout. */
  public void say(String line) {
    out.println(Text.printable(line));
  }

  public void report(boolean asJson, Json json, List<List<String>> table) {
    if (asJson) {
      print(json);
    } else if (!table.isEmpty()) {
      Columns.align(table).forEach(this::say);
    }
  }

  /** Returns the URL of the running gateway, or else the URL at which one would listen. */
  public String gatewayUrl(@Nullable String configuredPort) {
    GatewayInfoFile running = runningGateway();
    if (running != null) {
      return running.publicUrl();
    }
    return "http://127.0.0.1:" + requireNonNullElse(configuredPort, DEFAULT_PORT);
  }

  /**
   * Returns the gateway that serves a config, or null. One that {@code attach} started does not
   * count.
   */
  public @Nullable GatewayInfoFile runningGateway() {
    GatewayInfoFile running = anyRunningGateway();
    return running == null || running.attachOnly() ? null : running;
  }

  public @Nullable GatewayInfoFile anyRunningGateway() {
    try {
      return GatewayInfoFile.ofRunningGateway(home());
    } catch (IOException e) {
      return null; // To callers, a gateway that cannot be found is not running.
    }
  }

  /** Returns the header for the token in {@link #TOKEN}, or no header if that is not set. */
  public Map<String, String> authorization() {
    String token = environment.getOrDefault(TOKEN, "").strip();
    if (!token.matches("[!-~]*")) {
      throw new ExitException(
          ExitException.USAGE,
          TOKEN + " must hold a token alone, as mcpvisor token create prints it.");
    }
    return token.isEmpty() ? Map.of() : Map.of("Authorization", "Bearer " + token);
  }

  public Home home() {
    return new Home(UserFolders.state(environment), UserFolders.shared(environment));
  }

  public SecretStore secrets() {
    return SecretStore.of(home(), environment);
  }

  private boolean usesEscapeCodes(String descriptor) {
    // The old Windows console would print escape codes as text.
    boolean supportsEscapeCodes =
        !Platform.isWindows()
            || environment.containsKey("WT_SESSION")
            || environment.containsKey("TERM_PROGRAM");
    return interactive.contains(descriptor)
        && supportsEscapeCodes
        && environment.getOrDefault("NO_COLOR", "").isEmpty()
        && !"dumb".equals(environment.get("TERM"));
  }

  private static PrintStream stream(FileDescriptor descriptor, Charset charset) {
    return new PrintStream(
        new BufferedOutputStream(new FileOutputStream(descriptor)), true, charset);
  }
}
