package io.mcpvisor.internal.doctor;

import io.mcpvisor.internal.json.Json;
import java.util.List;

/**
 * All that was found of one server.
 *
 * @param stderr its last words, if it failed
 */
public record Diagnosis(String name, String summary, List<Finding> findings, String stderr) {
  public boolean isFault() {
    return findings.stream().anyMatch(Finding::isFault);
  }

  public String verdict() {
    return isFault() ? "fault" : findings.isEmpty() ? "ok" : "warning";
  }

  public Json toJson() {
    return Json.object("name", name)
        .with("verdict", verdict())
        .with("summary", summary)
        .with("findings", findings.stream().map(Finding::toJson).toList())
        .with("stderr", stderr.isEmpty() ? null : stderr);
  }
}
