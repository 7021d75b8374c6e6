package io.mcpvisor.internal.cli.command.gateway;

import io.mcpvisor.ServerState;
import io.mcpvisor.internal.cli.control.ControlClient;
import io.mcpvisor.internal.cli.control.DetachedGateway;
import io.mcpvisor.internal.cli.control.ExistingGateway;
import io.mcpvisor.internal.cli.control.ServerRow;
import io.mcpvisor.internal.cli.output.ExitException;
import io.mcpvisor.internal.cli.output.Terminal;
import io.mcpvisor.internal.config.file.ConfigException;
import io.mcpvisor.internal.config.read.ConfigReader;
import io.mcpvisor.internal.json.Json;
import io.mcpvisor.internal.protocol.BuildInfo;
import io.mcpvisor.internal.settings.Endpoint;
import io.mcpvisor.internal.settings.ServerDefinition;
import io.mcpvisor.internal.storage.GatewayInfoFile;
import io.mcpvisor.internal.text.Text;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/** Hands the work of a gateway of an older release over to this one. */
public final class Upgrade {
  private Upgrade() {}

  /**
   * Says so if an older gateway runs, and offers a person the hand-over. Returns whether that has
   * happened.
   */
  public static boolean offer(Terminal terminal) throws InterruptedException, ConfigException {
    if (!agreesTo(terminal, "Its servers may get this shell's variables. Do that now?")) {
      return false;
    }
    terminal.remark(
        "The gateway now runs " + restart(terminal).get("gateway").get("version").text() + ".");
    return true;
  }

  /**
   * Says so if an older gateway runs, and returns whether a person then answers the question with
   * yes.
   */
  static boolean agreesTo(Terminal terminal, String question) {
    GatewayInfoFile running = terminal.anyRunningGateway();
    if (running == null || !isOlder(running.version(), BuildInfo.VERSION)) {
      return false;
    }
    terminal.remark(
        "The gateway is of an older release"
            + (running.version().isEmpty() ? "" : " (" + running.version() + ")")
            + " than this command ("
            + BuildInfo.VERSION
            + "). To hand its work over, which restarts its servers, run: mcpvisor restart --gateway");
    return terminal.interactive().contains("1") && terminal.confirms(question + " [y/N] ");
  }

  /**
   * Restarts the gateway, and returns the new one's status. A gateway restarts itself if it can,
   * since that keeps its variables. If it was installed elsewhere, that leaves it as old as it was,
   * and so this command starts the next one.
   */
  static Json restart(Terminal terminal) throws InterruptedException, ConfigException {
    ControlClient control = new ControlClient(terminal.home());
    new ExistingGateway(terminal.home(), terminal::remark).awaitRestart();
    if (control.status().get("gateway").fields().containsKey("upgradeNotice")) {
      Json status = DetachedGateway.restart(terminal);
      if (!isOlder(control.address().version(), BuildInfo.VERSION)) {
        return status;
      }
    }
    replace(terminal, control.address());
    return control.status();
  }

  /** Compares two releases by their numbers. A pre-release comes before its release. */
  static boolean isOlder(String version, String than) {
    int order = Arrays.compare(numbersOf(version), numbersOf(than));
    return order < 0 || (order == 0 && version.contains("-") && !than.contains("-"));
  }

  private static void replace(Terminal terminal, GatewayInfoFile old)
      throws InterruptedException, ConfigException {
    if (old.attachOnly()) {
      throw new ExitException(
          ExitException.FAULT,
          "The gateway was started by an entry that names another installation of mcpvisor. Upgrade that one, or remove it and run: mcpvisor adopt");
    } else if (new ServiceOptions().isInstalled(terminal)) {
      throw new ExitException(
          ExitException.FAULT,
          "The service would start the older release again. To give it this one, run: mcpvisor service install");
    }
    checkConfig(terminal, old);
    terminal.remark(
        "The older gateway cannot start this release, so the new one and its servers get this shell's variables.");
    DetachedGateway.stop(terminal);
    List<String> arguments = new ArrayList<>(List.of("serve", "--quiet"));
    arguments.addAll(old.arguments());
    DetachedGateway.start(terminal, arguments, Path.of(old.folder()));
  }

  /** The old gateway stays if a server of it would be invalid with this shell's variables. */
  private static void checkConfig(Terminal terminal, GatewayInfoFile old) throws ConfigException {
    Set<String> running =
        ServerRow.all(new ControlClient(terminal.home()).status()).stream()
            .filter(
                row -> row.state() != ServerState.INVALID && row.state() != ServerState.DISABLED)
            .map(ServerRow::name)
            .collect(Collectors.toSet());
    for (ServerDefinition server :
        ConfigReader.read(Path.of(old.config()), terminal.environment(), terminal.secrets())
            .servers()) {
      if (server.endpoint() instanceof Endpoint.Invalid invalid
          && running.contains(server.name())) {
        throw new ExitException(
            ExitException.FAULT,
            "The gateway stays as it is, since "
                + Text.quoted(server.name())
                + " would not start from this shell: "
                + invalid.problem());
      }
    }
  }

  private static int[] numbersOf(String version) {
    return Pattern.compile("\\d{1,9}")
        .matcher(version.split("-", 2)[0])
        .results()
        .mapToInt(number -> Integer.parseInt(number.group()))
        .toArray();
  }
}
