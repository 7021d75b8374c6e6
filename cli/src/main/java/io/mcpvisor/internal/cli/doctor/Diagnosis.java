package io.mcpvisor.internal.cli.doctor;

import io.mcpvisor.internal.json.Json;
import io.mcpvisor.internal.process.CommandLookup;
import io.mcpvisor.internal.transport.FailureCause;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * The result of checking one server.
 *
 * @param failure why the server failed; null if it did not fail, or was not started
 * @param tools the names of the tools that it has listed
 */
public record Diagnosis(
    String name,
    String summary,
    List<Finding> findings,
    @Nullable FailureCause failure,
    Set<String> tools) {
  private static final int STDERR_LINES_SHOWN = 15;

  public Diagnosis(
      String name, String summary, List<Finding> findings, @Nullable FailureCause failure) {
    this(name, summary, findings, failure, Set.of());
  }

  Diagnosis with(List<Finding> others) {
    return new Diagnosis(name, summary, others, failure, tools);
  }

  public boolean isFault() {
    return findings.stream().anyMatch(Finding::isFault);
  }

  /** Whether the command was not found or not executable. Shells report that with 127 and 126. */
  public boolean cannotRunCommand() {
    if (failure == null) {
      return false;
    }
    Integer code = failure.exitCode();
    return code == null ? CommandLookup.isProblem(failure.summary()) : code == 126 || code == 127;
  }

  /** Returns the last lines of the server's stderr, if it failed. */
  public List<String> stderrTail() {
    List<String> lines = failure == null ? List.of() : failure.stderr().lines().toList();
    return lines.subList(Math.max(0, lines.size() - STDERR_LINES_SHOWN), lines.size());
  }

  public String verdict() {
    return isFault() ? "fault" : findings.isEmpty() ? "ok" : "warning";
  }

  public Json toJson() {
    return Json.object("name", name)
        .with("verdict", verdict())
        .with("summary", summary)
        .with("findings", findings.stream().map(Finding::toJson).toList())
        .with("stderr", failure == null || failure.stderr().isEmpty() ? null : failure.stderr());
  }
}
