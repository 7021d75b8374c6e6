package io.mcpvisor.internal.admin;

import io.mcpvisor.internal.auth.Grant;
import io.mcpvisor.internal.call.Principal;
import io.mcpvisor.internal.json.Json;
import io.mcpvisor.internal.storage.Log;
import java.time.Instant;

/** Records what a person has done through a command or the dashboard, as an event. */
public record ActionLog(Log log) {
  /** {@code detail} completes a sentence such as "(dashboard) has ...". */
  void record(Grant who, String server, String action, String detail) {
    String by = who.isOwner() ? Principal.OWNER.name() : Principal.DASHBOARD.name();
    String text = by + " has " + detail;
    log.about(server, text);
    log.event(
        Json.object("at", Instant.now())
            .with("server", server)
            .with("action", action)
            .with("by", by)
            .with("text", text));
  }
}
