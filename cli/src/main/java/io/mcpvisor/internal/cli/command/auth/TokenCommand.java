package io.mcpvisor.internal.cli.command.auth;

import io.mcpvisor.internal.auth.Token;
import io.mcpvisor.internal.auth.TokenFile;
import io.mcpvisor.internal.cli.control.ControlClient;
import io.mcpvisor.internal.cli.options.ConfigOption;
import io.mcpvisor.internal.cli.output.ExitException;
import io.mcpvisor.internal.cli.output.Terminal;
import io.mcpvisor.internal.config.file.ConfigException;
import io.mcpvisor.internal.config.read.Config;
import io.mcpvisor.internal.json.Json;
import io.mcpvisor.internal.settings.ServerDefinition;
import io.mcpvisor.internal.text.DidYouMean;
import io.mcpvisor.internal.text.Text;
import java.io.IOException;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    name = "token",
    description =
        "Manages the tokens that clients use for the gateway. The gateway need not be running.")
public final class TokenCommand {
  private final Terminal terminal;

  public TokenCommand(Terminal terminal) {
    this.terminal = terminal;
  }

  @Command(
      description =
          "Prints a new token, once. With neither --servers nor --tags, it covers all servers.")
  void create(
      @Parameters(
              paramLabel = "NAME",
              description = "Who will use the token. The record of calls shows this name.")
          String name,
      @Option(
              names = "--servers",
              paramLabel = "A,B",
              description = "The token covers these servers.")
          @Nullable List<String> servers,
      @Option(
              names = "--tags",
              paramLabel = "A,B",
              description = "The token covers the servers with one of these tags.")
          @Nullable List<String> tags,
      @Option(
              names = "--rate-limit",
              paramLabel = "COUNT",
              description = "Requests a minute, or 0 for no limit. Default: the setting rateLimit.")
          @Nullable Integer rateLimit) {
    if (!name.matches("[\\p{L}\\p{N}][\\p{L}\\p{N}_.@+-]{0,99}")) {
      throw new ExitException(
          ExitException.USAGE,
          "A token's name starts with a letter or a digit, and may also have _ . @ + and -. Choose another.");
    } else if (rateLimit != null && rateLimit < 0) {
      throw new ExitException(ExitException.USAGE, "--rate-limit must be 0 or more.");
    }
    String text = Token.newText();
    Token token =
        new Token(
            name,
            Token.digestOf(text),
            split("--servers", servers),
            split("--tags", tags),
            rateLimit,
            Instant.now().truncatedTo(ChronoUnit.SECONDS).toString());
    edit(
        tokens -> {
          if (tokens.stream().anyMatch(other -> other.name().equals(name))) {
            throw new ExitException(
                ExitException.USAGE,
                "There is a token "
                    + Text.quoted(name)
                    + " already. Choose another name, or first run: "
                    + Text.command("token revoke", name));
          }
          tokens.add(token);
        });
    terminal.say(text);
    terminal.remark(
        "That is the token of "
            + name
            + ", which is not shown again. A client sends it as: Authorization: Bearer TOKEN");
    warnIfIneffective(token);
  }

  @Command(description = "Lists the tokens, and what each covers.")
  void list(@Option(names = "--json", description = "Print JSON.") boolean json) {
    List<Token> tokens;
    try {
      tokens = file().read();
    } catch (IOException e) {
      throw new ExitException(
          ExitException.FAULT,
          file().file().path()
              + " cannot be used: "
              + Text.reason(e)
              + ". Restore it, or create the tokens again.");
    }
    List<List<String>> rows =
        new ArrayList<>(List.of(List.of("TOKEN", "SERVERS", "TAGS", "RATE LIMIT", "CREATED")));
    for (Token token : tokens) {
      String servers =
          token.servers().isEmpty() && token.tags().isEmpty()
              ? "all"
              : String.join(",", token.servers());
      rows.add(
          List.of(
              token.name(),
              servers,
              String.join(",", token.tags()),
              Objects.toString(token.rateLimit(), ""),
              token.createdAt()));
    }
    terminal.report(
        json, Json.object("tokens", tokens.stream().map(Token::describe).toList()), rows);
  }

  @Command(
      description =
          "Revokes a token. Its next request is refused, and its calls and streams are ended.")
  void revoke(@Parameters(paramLabel = "NAME") String name) {
    edit(
        tokens -> {
          if (!tokens.removeIf(token -> token.name().equals(name))) {
            throw new ExitException(
                ExitException.USAGE,
                "There is no token "
                    + Text.quoted(name)
                    + "."
                    + DidYouMean.hint(name, tokens.stream().map(Token::name).toList())
                    + " For the names, run: mcpvisor token list");
          }
        });
    terminal.say("Revoked the token " + name + ".");
  }

  private void warnIfIneffective(Token token) {
    try {
      Config config = new ConfigOption().read(terminal);
      List<String> names = config.servers().stream().map(ServerDefinition::name).toList();
      token.servers().stream()
          .filter(server -> !names.contains(server))
          .forEach(
              server ->
                  terminal.remark(
                      "Warning: "
                          + config.file()
                          + " has no server "
                          + Text.quoted(server)
                          + "."
                          + DidYouMean.hint(server, names)));
      if (!new ControlClient(terminal.home())
          .configuredStatus()
          .get("gateway")
          .get("requireAuth")
          .isTrue()) {
        terminal.remark(
            "Warning: the gateway serves clients with no token too. To end that, start it with --require-auth.");
      }
    } catch (ExitException | ConfigException e) {
      // A token may be created before there is a config or a gateway.
    }
  }

  /**
   * Splits a flag's values. An empty value, as from an unset variable, is refused and never means
   * "all".
   */
  private static List<String> split(String flag, @Nullable List<String> values) {
    List<String> names =
        values == null
            ? List.of()
            : values.stream()
                .flatMap(value -> Stream.of(value.split(",", -1)))
                .map(String::strip)
                .filter(each -> !each.isEmpty())
                .distinct()
                .toList();
    if (values != null && names.isEmpty()) {
      throw new ExitException(
          ExitException.USAGE,
          flag + " names nothing. Leave it out for a token that covers all servers.");
    }
    return names;
  }

  private void edit(Consumer<List<Token>> change) {
    try {
      file().edit(change, warning -> terminal.remark("Warning: " + warning));
    } catch (IOException e) {
      throw new ExitException(
          ExitException.FAULT,
          "Cannot write "
              + file().file().path()
              + " ("
              + Text.reason(e)
              + "). Nothing was changed. Check the permissions and the free space.");
    }
  }

  private TokenFile file() {
    return new TokenFile(terminal.home().tokens());
  }
}
