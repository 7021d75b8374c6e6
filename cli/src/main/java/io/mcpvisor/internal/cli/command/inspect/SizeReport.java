package io.mcpvisor.internal.cli.command.inspect;

import io.mcpvisor.internal.cli.control.ControlClient;
import io.mcpvisor.internal.cli.control.Urls;
import io.mcpvisor.internal.cli.output.Terminal;
import io.mcpvisor.internal.json.Json;
import io.mcpvisor.internal.text.Text;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Prints what servers, or one server's tools, add to each request to a model. The largest comes
 * first.
 */
record SizeReport(Terminal terminal, boolean json) {
  private static final int MAX_NAMES_LENGTH = 80;

  void print(ControlClient gateway, @Nullable String server) {
    Json sizes = gateway.view(server == null ? "sizes" : "sizes?server=" + Urls.encode(server));
    List<Json> servers = sizes.get("servers").items();
    List<List<String>> rows = new ArrayList<>();
    if (server == null) {
      rows.add(List.of("SERVER", "BYTES", "TOKENS", "TOOLS", "NEVER CALLED"));
      largestFirst(servers.stream())
          .forEach(
              each ->
                  rows.add(
                      row(
                          each,
                          Integer.toString(each.get("tools").items().size()),
                          neverCalled(each))));
      rows.add(List.of("(all)", sum(servers, "bytes"), sum(servers, "tokens"), "", ""));
    } else {
      rows.add(List.of("TOOL", "BYTES", "TOKENS", "CALLS"));
      largestFirst(servers.stream().flatMap(each -> each.get("tools").items().stream()))
          .forEach(tool -> rows.add(row(tool, tool.get("calls").toString())));
    }
    terminal.report(json, sizes, rows);
    if (!json) {
      terminal.remark(
          "Tokens are estimated, and calls are those in the record. To switch a tool off, run: mcpvisor mcp disable SERVER/TOOL");
    }
  }

  private static Stream<Json> largestFirst(Stream<Json> sized) {
    return sized.sorted(Comparator.comparingLong(each -> -each.get("bytes").asLong(0)));
  }

  private static List<String> row(Json sized, String... more) {
    return Stream.concat(
            Stream.of(
                sized.get("name").text(),
                sized.get("bytes").toString(),
                sized.get("tokens").toString()),
            Stream.of(more))
        .toList();
  }

  private static String neverCalled(Json server) {
    List<String> names =
        largestFirst(server.get("tools").items().stream())
            .filter(tool -> tool.get("calls").asLong(0) == 0)
            .map(tool -> tool.get("name").text())
            .toList();
    return names.isEmpty()
        ? "0"
        : names.size() + ": " + Text.shorten(String.join(", ", names), MAX_NAMES_LENGTH);
  }

  private static String sum(List<Json> servers, String figure) {
    return Long.toString(servers.stream().mapToLong(server -> server.get(figure).asLong(0)).sum());
  }
}
