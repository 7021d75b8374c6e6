package io.mcpvisor.internal.admin;

import static java.util.Objects.requireNonNullElse;

import io.mcpvisor.internal.auth.Grant;
import io.mcpvisor.internal.catalog.ToolFilter;
import io.mcpvisor.internal.config.edit.ConfigEditor;
import io.mcpvisor.internal.config.file.ConfigException;
import io.mcpvisor.internal.http.Exchange;
import io.mcpvisor.internal.json.Json;
import io.mcpvisor.internal.registry.ConfiguredServer;
import io.mcpvisor.internal.settings.Setting;
import io.mcpvisor.internal.storage.DiskExecutor;
import io.mcpvisor.internal.storage.Home;
import io.mcpvisor.internal.text.Text;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * The control route that switches a server or a tool on and off in the config. It can write nothing
 * else there.
 */
public record SwitchRoutes(
    ServerQuery servers, Path config, Home home, ActionLog actions, DiskExecutor disk) {
  /** Any other name might be read as a pattern, a list or a variable. */
  private static final Pattern PLAIN_NAME = Pattern.compile("[\\p{L}\\p{N}_][\\p{L}\\p{N}_./:@-]*");

  public List<ControlRoute> routes() {
    return List.of(ControlRoute.decision("switch", this::serve));
  }

  private void serve(Exchange exchange, Grant grant) {
    ConfiguredServer server = servers.configuredBy(exchange);
    if (server == null) {
      return;
    }
    String to = requireNonNullElse(exchange.query("to"), "");
    String tool = exchange.query("tool");
    String refusal =
        !to.matches("on|off")
            ? "Give ?to=on or ?to=off."
            : tool == null ? "" : refusalOf(server, tool, to.equals("on"));
    if (!refusal.isEmpty()) {
      exchange.refuse(409, refusal);
      return;
    }
    disk.submit(
        () -> edit(server.name(), tool, to.equals("on")),
        edited -> {
          actions.record(
              grant,
              server.name(),
              "switch",
              "switched "
                  + (tool == null ? "the server" : "the tool " + Text.quoted(tool))
                  + " "
                  + to);
          exchange.respond(200, edited);
        },
        reason -> exchange.refuse(409, "The config was not changed: " + reason));
  }

  private String refusalOf(ConfiguredServer server, String tool, boolean on) {
    if (server.wholeCatalog().tool(tool).isMissing() || !PLAIN_NAME.matcher(tool).matches()) {
      return "The server has no tool "
          + Text.quoted(tool)
          + " that can be switched here. Edit disabledTools in "
          + config
          + ".";
    }
    List<String> others = new ArrayList<>(server.settings().get(Setting.DISABLED_TOOLS));
    others.remove(tool);
    return !on
            || new ToolFilter(
                    server
                        .definition()
                        .with(server.settings().with(Setting.DISABLED_TOOLS, others)))
                .shows(tool)
        ? ""
        : "A pattern or enabledTools keeps this tool off. Edit that in " + config + ".";
  }

  private Json edit(String server, @Nullable String tool, boolean on) throws IOException {
    try (FileChannel editLock = home.awaitTurnToEdit()) {
      if (tool == null) {
        new ConfigEditor(config).setEnabled(server, on);
      } else {
        new ConfigEditor(config).setToolEnabled(server, tool, on);
      }
      return Json.EMPTY_OBJECT;
    } catch (ConfigException e) {
      throw new IOException(e.getMessage(), e);
    }
  }
}
