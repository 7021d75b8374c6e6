package io.mcpvisor.internal.gateway;

import io.mcpvisor.ServerState;
import io.mcpvisor.internal.dispatch.CallRecord;
import io.mcpvisor.internal.dispatch.Venue;
import io.mcpvisor.internal.metrics.Metrics;
import io.mcpvisor.internal.supervision.Status;
import io.mcpvisor.internal.text.Text;

/** What the gateway adds to its clients' calls: its commands as cures, and its records. */
record Reception(Metrics metrics) implements Venue {
  @Override
  public String cure(Status server) {
    return server.state() == ServerState.FAILED
        ? "To start it now, run: " + Text.command("restart", server.name())
        : "";
  }

  @Override
  public void called(CallRecord call) {
    metrics.count(call);
  }
}
