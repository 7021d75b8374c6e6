package io.mcpvisor.internal.gateway;

import io.mcpvisor.internal.access.Audit;
import io.mcpvisor.internal.access.RateLimits;
import io.mcpvisor.internal.dispatch.CallRecord;
import io.mcpvisor.internal.dispatch.Client;
import io.mcpvisor.internal.dispatch.Venue;
import io.mcpvisor.internal.metrics.Metrics;
import io.mcpvisor.internal.supervision.Status;
import io.mcpvisor.internal.text.Text;
import io.mcpvisor.internal.wire.Message;
import org.jspecify.annotations.Nullable;

/**
 * What the gateway adds to its clients' calls: its commands as cures, its limits and its records.
 */
record Reception(RateLimits rates, Metrics metrics, Audit audit) implements Venue {
  @Override
  public String cure(Status server) {
    return switch (server.state()) {
      case FAILED -> "To start it now, run: " + Text.command("restart", server.name());
      case NEEDS_AUTH -> "To log in, run: " + Text.command("login", server.name());
      default -> "";
    };
  }

  @Override
  public @Nullable Message refusal(Client client, Message request) {
    return rates.refusal(client.holder(), request.id());
  }

  @Override
  public void called(CallRecord call) {
    metrics.count(call);
    audit.record(call);
  }
}
