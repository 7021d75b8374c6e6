package io.mcpvisor.internal.admin;

import io.mcpvisor.internal.auth.Grant;
import io.mcpvisor.internal.catalog.Catalog;
import io.mcpvisor.internal.catalog.ToolFilter;
import io.mcpvisor.internal.json.Json;
import io.mcpvisor.internal.protocol.ListKind;
import io.mcpvisor.internal.registry.MonitoredServer;
import io.mcpvisor.internal.rule.Rules;
import io.mcpvisor.internal.rule.ToolUse;
import io.mcpvisor.internal.settings.Endpoint;
import io.mcpvisor.internal.settings.ServerDefinition;
import io.mcpvisor.internal.text.Text;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Describes a server's tools for the dashboard. Only the owner sees those that clients do not. */
final class ToolsJson {
  private static final int MAX_DESCRIPTION = 300;
  private static final int MAX_DESCRIPTION_OF_ONE = 20_000;

  private ToolsJson() {}

  /** If {@code only} names a tool, the list has that one alone, with its schema. */
  static List<Json> of(MonitoredServer server, Grant grant, Rules rules, @Nullable String only) {
    Catalog shown = server.catalog();
    ToolFilter filter =
        new ToolFilter(
            new ServerDefinition(server.name(), new Endpoint.Invalid(""), server.settings()));
    List<Json> tools = new ArrayList<>();
    (grant.seesAll() ? server.wholeCatalog() : shown)
        .entries(ListKind.TOOLS)
        .forEach(
            (name, tool) -> {
              boolean isDenied =
                  rules.hide(
                      new ToolUse(
                          server.name(), name, tool, grant.principal().token(), "", Json.MISSING));
              String state =
                  !filter.shows(name)
                      ? "off"
                      : shown.tool(name).isMissing() ? "withheld" : isDenied ? "denied" : "on";
              if ((only == null || only.equals(name)) && (grant.seesAll() || !isDenied)) {
                Json described = shown.tool(name).isMissing() ? tool : shown.tool(name);
                tools.add(
                    Json.object("name", name)
                        .with(
                            "description",
                            Text.shorten(
                                described.get("description").text(),
                                only == null ? MAX_DESCRIPTION : MAX_DESCRIPTION_OF_ONE))
                        .with("state", grant.seesAll() ? state : null)
                        .with("inputSchema", only == null ? null : tool.get("inputSchema")));
              }
            });
    return tools;
  }
}
