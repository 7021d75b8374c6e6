package io.mcpvisor.internal.cli.command.auth;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

import io.mcpvisor.internal.buffer.ByteBudget;
import io.mcpvisor.internal.buffer.LineReader;
import io.mcpvisor.internal.cli.control.Browser;
import io.mcpvisor.internal.cli.control.ControlClient;
import io.mcpvisor.internal.cli.control.ServerRow;
import io.mcpvisor.internal.cli.output.ExitException;
import io.mcpvisor.internal.cli.output.Terminal;
import io.mcpvisor.internal.concurrent.DaemonThreads;
import io.mcpvisor.internal.config.file.ConfigException;
import io.mcpvisor.internal.config.read.FlagSettingsReader;
import io.mcpvisor.internal.oauth.AuthorizationCodeFlow;
import io.mcpvisor.internal.oauth.LoginException;
import io.mcpvisor.internal.oauth.LoginService;
import io.mcpvisor.internal.oauth.OAuthRedirectListener;
import io.mcpvisor.internal.settings.Endpoint;
import io.mcpvisor.internal.settings.OAuthClient;
import io.mcpvisor.internal.text.Text;
import io.mcpvisor.internal.text.Units;
import io.mcpvisor.internal.transport.FailureCause;
import java.io.IOException;
import java.net.URI;
import java.time.Duration;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeoutException;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(
    name = "login",
    description =
        "Logs in to a remote server. A running gateway uses the login at once, and refreshes its token.")
public final class LoginCommand implements Callable<Integer> {
  private final Terminal terminal;

  @Mixin private LoginTarget server = new LoginTarget();

  @Option(
      names = "--no-browser",
      description =
          "Only print the link. Open it in any browser, and paste the final address here.")
  private boolean noBrowser;

  @Option(
      names = "--timeout",
      paramLabel = "DURATION",
      description = "How long to wait for the login. Default: 10m.")
  private String timeout = "10m";

  public LoginCommand(Terminal terminal) {
    this.terminal = terminal;
  }

  @Override
  public Integer call() throws ConfigException, InterruptedException {
    Endpoint.Remote endpoint = server.endpoint(terminal);
    if (endpoint.hasOwnAuthorization()) {
      throw new ExitException(
          ExitException.USAGE,
          Text.quoted(server.name)
              + " has credentials in its entry, which a login would not replace. Correct them, or remove them and log in again.");
    }
    LoginService logins = server.loginService(terminal, endpoint);
    try {
      if (endpoint.oauth().actsAlone()) {
        logins.logInWithClientCredentials();
      } else {
        logInWithBrowser(logins, endpoint.oauth(), FlagSettingsReader.timeout(timeout));
      }
    } catch (LoginException e) {
      throw new ExitException(
          ExitException.FAULT,
          "Cannot log in to " + Text.quoted(server.name) + ": " + e.getMessage() + ".");
    } catch (IOException e) {
      throw server.cannotSave(terminal, e);
    }
    terminal.say("Logged in to " + server.name + ".");
    ServerRow running = server.inGateway(terminal);
    if (running != null && running.state().isFault()) {
      ServerRow after = new ServerRow(new ControlClient(terminal.home()).restart(server.name));
      FailureCause cause = after.lastFailure();
      if (after.state().isFault() && cause != null) {
        throw new ExitException(
            ExitException.FAULT, "But it is still " + after.state() + ": " + cause.summary() + ".");
      }
    }
    return ExitException.FINE;
  }

  private void logInWithBrowser(LoginService logins, OAuthClient client, Duration limit)
      throws LoginException, IOException, InterruptedException {
    try (OAuthRedirectListener redirect = new OAuthRedirectListener(client)) {
      AuthorizationCodeFlow authorization = logins.begin(redirect.uri());
      CompletableFuture<URI> answer = redirect.await(authorization::isAnsweredBy);
      terminal.remark("To log in, open this link:");
      terminal.say(authorization.page().toString());
      terminal.remark(
          redirect.listens()
              ? "If the browser is on another machine, it ends at a page that does not load. Paste that page's address here."
              : "The browser ends at "
                  + redirect.uri()
                  + ", where this command cannot listen. Paste that page's whole address here.");
      DaemonThreads.start("stdin", () -> readPasted(authorization, answer));
      if (!noBrowser) {
        Browser.open(terminal, authorization.page().toString());
      }
      logins.finish(authorization, answer.get(limit.toMillis(), MILLISECONDS));
    } catch (TimeoutException | ExecutionException e) {
      throw new ExitException(
          ExitException.FAULT,
          "No answer came in "
              + Units.duration(limit)
              + ". To try again, run: "
              + Text.command("login", server.name));
    }
  }

  private void readPasted(AuthorizationCodeFlow authorization, CompletableFuture<URI> answer) {
    try (LineReader lines = new LineReader(terminal.in(), 64 << 10, new ByteBudget(1 << 20))) {
      for (LineReader.Line line; (line = lines.next()) != null; ) {
        String text =
            line instanceof LineReader.Whole whole ? new String(whole.bytes(), UTF_8).strip() : "";
        URI pasted = OAuthRedirectListener.withQueryOf(text);
        if (authorization.isAnsweredBy(pasted)) {
          answer.complete(pasted);
        } else if (!text.isEmpty()) {
          terminal.remark(
              "That address does not belong to this login. Paste the whole address of the browser's last page.");
        }
      }
    } catch (IOException e) {
      // The browser's redirect can still complete the login.
    }
  }
}
