package io.mcpvisor.internal.cli.command.secret;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.mcpvisor.internal.cli.options.ConfigOption;
import io.mcpvisor.internal.cli.output.ExitException;
import io.mcpvisor.internal.cli.output.Terminal;
import io.mcpvisor.internal.config.dialect.SecretSource;
import io.mcpvisor.internal.config.file.ConfigException;
import io.mcpvisor.internal.config.splice.SecretPlaces;
import io.mcpvisor.internal.json.Json;
import io.mcpvisor.internal.oauth.CredentialProvider;
import io.mcpvisor.internal.secret.SecretStore;
import io.mcpvisor.internal.text.DidYouMean;
import io.mcpvisor.internal.text.Text;
import io.mcpvisor.internal.text.Units;
import java.io.Console;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    name = "secret",
    description =
        "Keeps API keys and passwords out of config files. A config names one as $${secret:NAME}.")
public final class SecretCommand {
  private final Terminal terminal;

  public SecretCommand(Terminal terminal) {
    this.terminal = terminal;
  }

  @Command(
      description =
          "Sets a secret from a hidden prompt, or from stdin. The servers that use it restart.")
  void set(
      @Parameters(paramLabel = "NAME") String name,
      @Parameters(hidden = true, arity = "0..*") @Nullable List<String> rest) {
    if (rest != null || name.contains("=")) {
      throw new ExitException(
          ExitException.USAGE,
          "Give only the name, since every program on the machine can read a command line. The value comes from a prompt or from stdin.");
    } else if (!SecretSource.isName(name)) {
      throw new ExitException(
          ExitException.USAGE,
          "A secret's name has up to 128 letters, digits, dots, hyphens and underscores.");
    }
    useStore(
        () -> {
          terminal.secrets().put(Map.of(name, readValue(name)));
          encryptLogins();
          terminal.say(
              "Set "
                  + name
                  + ". Use it as "
                  + SecretPlaces.reference(name)
                  + " in a config, or with --secret VARIABLE="
                  + name
                  + ".");
          terminal.remark(terminal.secrets().describe());
        });
  }

  @Command(description = "Lists the names of the secrets.")
  void list(@Option(names = "--json", description = "Print JSON.") boolean json) {
    useStore(
        () -> {
          Map<String, String> all = terminal.secrets().list();
          terminal.report(
              json,
              Json.object(
                  "secrets",
                  all.entrySet().stream()
                      .map(
                          each -> Json.object("name", each.getKey()).with("setAt", each.getValue()))
                      .toList()),
              all.entrySet().stream()
                  .map(each -> List.of(each.getKey(), each.getValue()))
                  .toList());
          if (!json) {
            terminal.remark(
                all.isEmpty()
                    ? "There are no secrets. To set one, run: mcpvisor secret set NAME"
                    : terminal.secrets().describe());
          }
        });
  }

  @Command(description = "Removes a secret. The servers that use it stop.")
  void remove(@Parameters(paramLabel = "NAME") String name) {
    useStore(
        () -> {
          if (!terminal.secrets().remove(name)) {
            throw new ExitException(
                ExitException.USAGE,
                "There is no secret "
                    + Text.quoted(name)
                    + "."
                    + DidYouMean.hint(name, terminal.secrets().list().keySet())
                    + " For the names, run: mcpvisor secret list");
          }
          terminal.say("Removed " + name + ".");
        });
  }

  @Command(
      description =
          "Has the system ask you to unlock its store. The servers that wait for it then start.")
  void unlock() {
    useStore(
        () -> {
          terminal.secrets().encryption().unlock();
          terminal.say("The secrets can be read.");
        });
  }

  @Command(
      description =
          "Moves the plain secrets in mcpvisor's config and in adopted entries to the store, and out of mcpvisor's backups.")
  int move(
      @Mixin ConfigOption file,
      @Option(names = "--dry-run", description = "Show what would move, and write nothing.")
          boolean dryRun)
      throws ConfigException {
    SecretMover mover = new SecretMover(terminal, file.path(terminal));
    ConfigOption.editing(
        terminal,
        dryRun,
        () ->
            useStore(
                () -> {
                  mover.plan();
                  if (!dryRun) {
                    mover.apply();
                    encryptLogins();
                  }
                  mover.report(dryRun);
                }));
    return mover.hasFailed() ? ExitException.FAULT : ExitException.FINE;
  }

  private void encryptLogins() {
    CredentialProvider.encryptLogins(
        terminal.home(), terminal.secrets().encryption(), terminal::remark);
  }

  @SuppressWarnings("SystemConsoleNull") // It is null with no terminal, except in Java 22 to 24.
  private String readValue(String name) throws IOException {
    Console console = System.console();
    if (terminal.readsKeyboard() && console == null) {
      throw new ExitException(
          ExitException.USAGE,
          "The prompt needs stdout to be the terminal too. Leave out the redirection, or pipe the value in.");
    }
    byte[] bytes =
        terminal.readsKeyboard()
            ? new String(
                    requireNonNullElse(
                        requireNonNull(console).readPassword("Value of %s: ", name), new char[0]))
                .getBytes(UTF_8)
            : terminal.read(SecretStore.MAX_SIZE + 1);
    if (bytes.length > SecretStore.MAX_SIZE) {
      throw new ExitException(
          ExitException.USAGE,
          "A secret may have up to " + Units.size(SecretStore.MAX_SIZE) + ". Nothing was set.");
    }
    // A file or an echo ends with a line break that is not a part of the value.
    String value =
        new String(bytes, UTF_8).replaceFirst("^\uFEFF", "").replaceFirst("\r?\n\\z", "");
    if (value.isBlank() || value.contains("\0") || value.contains("\uFFFD")) {
      throw new ExitException(
          ExitException.USAGE,
          value.isBlank()
              ? "The value is empty. Nothing was set."
              : "The value is not UTF-8 text. Nothing was set. Save it as UTF-8, or encode it.");
    }
    return value;
  }

  private interface StoreAction {
    void run() throws IOException;
  }

  private static void useStore(StoreAction action) {
    try {
      action.run();
    } catch (IOException e) {
      throw new ExitException(
          ExitException.FAULT, "The store of secrets cannot be used: " + Text.reason(e) + ".");
    }
  }
}
