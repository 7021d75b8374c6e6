package io.mcpvisor.internal.cli.command.inspect;

import io.mcpvisor.internal.audit.CallQuery;
import io.mcpvisor.internal.audit.CallStats;
import io.mcpvisor.internal.audit.OpenCallFile;
import io.mcpvisor.internal.cli.output.CallRows;
import io.mcpvisor.internal.cli.output.Columns;
import io.mcpvisor.internal.cli.output.ExitException;
import io.mcpvisor.internal.cli.output.Terminal;
import io.mcpvisor.internal.config.file.ConfigException;
import io.mcpvisor.internal.config.read.FlagSettingsReader;
import io.mcpvisor.internal.json.Json;
import io.mcpvisor.internal.storage.Home;
import io.mcpvisor.internal.text.Text;
import java.io.IOException;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    name = "calls",
    description = "Prints the record of tool calls, oldest first. Works with the gateway stopped.")
public final class CallsCommand implements Callable<Integer> {
  private static final int DEFAULT_COUNT = 200;
  private static final long POLL_MILLIS = 100;

  private final Terminal terminal;

  @Parameters(paramLabel = "SERVER", arity = "0..1", description = "Only the calls to this server.")
  private @Nullable String server;

  @Option(names = "--failed", description = "Only the calls whose outcome is not ok.")
  private boolean failed;

  @Option(
      names = "--slow",
      paramLabel = "DURATION",
      description = "Only the calls that took at least this long.")
  private String slow = "0";

  @Option(
      names = "--since",
      paramLabel = "DURATION",
      description = "Only the calls of this much time, up to now.")
  private @Nullable String since;

  @Option(
      names = "--client",
      paramLabel = "NAME",
      description = "Only the calls of this token, or of the clients that give this name.")
  private @Nullable String client;

  @Option(
      names = {"-n", "--lines"},
      paramLabel = "COUNT",
      description = "How many of the last calls to print. Default: 200, or all with --since.")
  private @Nullable Integer count;

  @Option(
      names = {"-f", "--follow"},
      description = "Keep printing calls as they end.")
  private boolean follow;

  @Option(
      names = "--stats",
      description = "Print the number, failures and durations for each tool.")
  private boolean stats;

  @Option(names = "--json", description = "Print each call, or each tool, as one line of JSON.")
  private boolean json;

  public CallsCommand(Terminal terminal) {
    this.terminal = terminal;
  }

  @Override
  public Integer call() throws ConfigException, InterruptedException {
    if ((count != null && count < 0) || (stats && follow)) {
      throw new ExitException(
          ExitException.USAGE,
          follow && stats
              ? "Give either --stats or --follow, and not both."
              : "--lines must be 0 or more.");
    }
    CallQuery query =
        new CallQuery(
            server,
            null,
            client,
            failed,
            FlagSettingsReader.duration("slow", slow),
            since == null
                ? null
                : Instant.now().minus(FlagSettingsReader.duration("since", since)));
    try (LogTail tail = new LogTail(terminal.home().audit(), line -> true)) {
      if (stats) {
        printStats(query);
        return ExitException.FINE;
      } else if (follow) {
        tail.last(0);
      }
      List<Json> earlier = last(query);
      print(earlier, true);
      Set<String> printed =
          earlier.stream().map(call -> call.get("id").text()).collect(Collectors.toSet());
      while (follow && !terminal.out().checkError()) {
        List<Json> ended = new ArrayList<>();
        tail.readNew(line -> ended.add(CallQuery.parse(line)));
        print(
            ended.stream()
                .filter(call -> query.matches(call) && !printed.remove(call.get("id").text()))
                .toList(),
            false);
        Thread.sleep(POLL_MILLIS);
      }
    } catch (IOException e) {
      throw new ExitException(
          ExitException.FAULT, "Cannot read the record of calls: " + Text.reason(e) + ".");
    }
    return ExitException.FINE;
  }

  private List<Json> last(CallQuery query) throws IOException {
    int limit = count != null ? count : since != null ? Integer.MAX_VALUE : DEFAULT_COUNT;
    List<Json> calls = new ArrayList<>();
    read(query, call -> calls.add(call) && calls.size() <= limit);
    if (calls.size() > limit) {
      calls.remove(limit);
      if (count == null) {
        terminal.remark(
            "These are the last " + limit + " such calls. For more, add --since or --lines.");
      }
    } else if (calls.isEmpty() && !follow) {
      terminal.remark("The record has no such call.");
    }
    Collections.reverse(calls);
    return calls;
  }

  /**
   * The calls that a killed gateway has left behind are in the record only once the next one
   * starts.
   */
  private void read(CallQuery query, Predicate<Json> visitor) throws IOException {
    Home home = terminal.home();
    List<String> leftBehind = home.isTaken() ? List.of() : OpenCallFile.leftBehind(home);
    for (int i = leftBehind.size() - 1; i >= 0; i--) {
      Json call = CallQuery.parse(leftBehind.get(i));
      if (query.matches(call) && !visitor.test(call)) {
        return;
      }
    }
    long dropped = query.read(home.audit(), visitor);
    if (dropped > 0) {
      terminal.remark(
          "Warning: "
              + dropped
              + " calls of this time are missing, because they could not be written.");
    }
    Instant start = CallQuery.startIfRotated(home.audit());
    if (query.since() != null && start.isAfter(query.since())) {
      terminal.remark(
          "The record goes back only to " + start + ". To keep more, raise maxLogSize.");
    }
  }

  private void print(List<Json> calls, boolean withHead) {
    if (json) {
      calls.forEach(call -> terminal.print(call.without("format")));
    } else if (!calls.isEmpty()) {
      Columns.align(
              Stream.concat(Stream.of(CallRows.HEAD), calls.stream().map(CallRows::of)).toList())
          .stream()
          .skip(withHead ? 0 : 1)
          .forEach(terminal::say);
    }
  }

  private void printStats(CallQuery query) throws IOException {
    Map<List<String>, CallStats> byTool = new HashMap<>();
    read(
        query,
        call -> {
          byTool
              .computeIfAbsent(
                  List.of(CallRows.serverOf(call), call.get("tool").text()),
                  unused -> new CallStats())
              .add(call);
          return true;
        });
    List<Json> tools =
        byTool.entrySet().stream()
            .map(
                tool ->
                    tool.getValue()
                        .toJson()
                        .with("server", tool.getKey().get(0))
                        .with("tool", tool.getKey().get(1)))
            .sorted(
                Comparator.comparing((Json tool) -> -tool.get("calls").asLong(0))
                    .thenComparing(Json::toString))
            .toList();
    if (json) {
      tools.forEach(terminal::print);
      return;
    }
    Stream<List<String>> rows =
        tools.stream()
            .map(
                tool ->
                    List.of(
                        tool.get("server").text(),
                        tool.get("tool").text(),
                        tool.get("calls").toString(),
                        tool.get("failed").toString(),
                        CallRows.millis(tool.get("p50Ms")),
                        CallRows.millis(tool.get("p95Ms")),
                        CallRows.millis(tool.get("maxMs"))));
    Columns.align(
            Stream.concat(
                    Stream.of(List.of("SERVER", "TOOL", "CALLS", "FAILED", "MEDIAN", "P95", "MAX")),
                    rows)
                .toList())
        .forEach(terminal::say);
  }
}
