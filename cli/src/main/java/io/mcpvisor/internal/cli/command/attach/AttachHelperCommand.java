package io.mcpvisor.internal.cli.command.attach;

import io.mcpvisor.internal.attach.AttachRequest;
import io.mcpvisor.internal.attach.AttachRequest.Field;
import io.mcpvisor.internal.attach.AttachSession;
import io.mcpvisor.internal.attach.Frame;
import io.mcpvisor.internal.attach.IdleEntry;
import io.mcpvisor.internal.bridge.BridgedEntry;
import io.mcpvisor.internal.bridge.BridgedServer;
import io.mcpvisor.internal.catalog.Pins;
import io.mcpvisor.internal.cli.control.ExistingGateway;
import io.mcpvisor.internal.cli.output.ExitException;
import io.mcpvisor.internal.cli.output.Terminal;
import io.mcpvisor.internal.config.file.ConfigException;
import io.mcpvisor.internal.config.read.Config;
import io.mcpvisor.internal.gateway.ConfigWatcher;
import io.mcpvisor.internal.gateway.DefaultRules;
import io.mcpvisor.internal.pin.PinStore;
import io.mcpvisor.internal.policy.Oversight;
import io.mcpvisor.internal.policy.RuleBook;
import io.mcpvisor.internal.pool.Pool;
import io.mcpvisor.internal.sandbox.HomeGuard;
import io.mcpvisor.internal.settings.ServerDefinition;
import io.mcpvisor.internal.settings.Setting;
import io.mcpvisor.internal.settings.Settings;
import io.mcpvisor.internal.storage.AsyncFileWriter;
import io.mcpvisor.internal.storage.Home;
import io.mcpvisor.internal.text.Text;
import java.io.BufferedInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/**
 * The helper process that a forwarder starts when it finds no gateway. It talks to the forwarder on
 * stdin and stdout. It starts a gateway and exits, or runs the server itself if no gateway can. The
 * Perl forwarder also starts one to check a gateway that has fallen silent.
 */
@Command(name = AttachHelperCommand.NAME, hidden = true)
public final class AttachHelperCommand implements Callable<Integer> {
  public static final String NAME = "attach-helper";

  private final Terminal terminal;

  @Option(names = "--kill-if-deaf", description = "Only check the gateway of this home.")
  private @Nullable Path silentHome;

  public AttachHelperCommand(Terminal terminal) {
    this.terminal = terminal;
  }

  @Override
  public Integer call() {
    if (silentHome != null) {
      new ExistingGateway(new Home(silentHome.toAbsolutePath()), this::remark).killIfDeaf();
      return ExitException.FINE;
    }
    try {
      host(new BufferedInputStream(terminal.in()), terminal.out());
      return ExitException.FINE;
    } catch (IOException e) {
      throw new ExitException(
          ExitException.FAULT, "mcpvisor attach cannot go on: " + Text.reason(e) + ".");
    } catch (ConfigException e) {
      throw new ExitException(ExitException.USAGE, e.getMessage());
    }
  }

  private void host(InputStream in, OutputStream out) throws IOException, ConfigException {
    AttachRequest request = AttachRequest.read(in);
    ServerDefinition server = AttachCommand.parse(request).server();
    if (!request.get(Field.REFUSAL).isEmpty()) {
      actAsWrap(request, server, in, out);
    } else if (IdleEntry.answerHeldLines(request, server, in, out)) {
      Frame.BYE.write(
          out,
          0,
          Text.printable(new GatewayStarter(request, this::remark).ensureRunning().orElse("")));
    } else {
      Frame.BYE.write(out, 0, "");
    }
  }

  private void remark(String text) {
    terminal.remark("[mcpvisor] " + text);
  }

  /**
   * Returns the rules that the gateway would apply. Nobody can be asked here, but through the
   * client.
   */
  private static RuleBook followRules(
      Home home, Map<String, String> environment, Pool pool, @Nullable PinStore pins) {
    AttachConfig source =
        new AttachConfig(DefaultRules.fileOf(home, environment), home, environment);
    Config first = source.read();
    RuleBook rules = new RuleBook(null);
    rules.change(first.rules());
    ConfigWatcher unused =
        new ConfigWatcher(
            first,
            pins == null ? List.of() : List.of(home.pins()),
            source,
            changed -> {
              boolean accepted = pins != null && pins.followFiles();
              if (rules.change(changed.rules()) || accepted) {
                pool.relist(server -> true);
              }
            },
            problem -> {});
    return rules;
  }

  private void actAsWrap(
      AttachRequest request, ServerDefinition definition, InputStream in, OutputStream out) {
    Map<String, String> environment = request.environment();
    Home home = new Home(Path.of(request.get(Field.HOME)).toAbsolutePath().normalize());
    AsyncFileWriter writer = new AsyncFileWriter(this::remark);
    // Only a pinned server keeps pins here, since there is no log to take a mere change.
    PinStore pins =
        definition.settings().get(Setting.PIN)
            ? new PinStore(
                home,
                writer,
                event -> remark(definition.name() + ": " + PinStore.summarize(event)),
                this::remark)
            : null;
    Pool pool =
        new Pool(
            Settings.DEFAULTS,
            environment,
            remote -> remote,
            pins == null ? Pins.Source.NONE : pins,
            new HomeGuard(home, environment, List::of));
    BridgedEntry entry =
        new BridgedEntry(
            definition.name(),
            null,
            Oversight.of(principal -> 0, List.of(), followRules(home, environment, pool, pins)));
    Runnable stopServer =
        () -> {
          pool.close("its client has gone");
          writer.close();
        };
    Runtime.getRuntime().addShutdownHook(new Thread(stopServer, "mcpvisor shutdown"));
    BridgedServer server =
        new BridgedServer(pool, definition, environment, false, BridgedServer.CatalogStore.NONE);
    AttachSession session = new AttachSession(pool, server, entry, request, out, stopServer::run);
    session.say(
        "attach acts as wrap, since "
            + request.get(Field.REFUSAL)
            + ". The server "
            + Text.quoted(definition.name())
            + " is still supervised, but mcpvisor status does not show it.");
    session.serve(in);
  }
}
