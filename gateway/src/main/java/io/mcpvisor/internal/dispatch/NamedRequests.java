package io.mcpvisor.internal.dispatch;

import io.mcpvisor.ServerState;
import io.mcpvisor.internal.catalog.Listing;
import io.mcpvisor.internal.json.Json;
import io.mcpvisor.internal.link.Cause;
import io.mcpvisor.internal.routing.Latecomers;
import io.mcpvisor.internal.routing.Route;
import io.mcpvisor.internal.routing.View;
import io.mcpvisor.internal.supervision.Outcome;
import io.mcpvisor.internal.supervision.Status;
import io.mcpvisor.internal.supervision.Supervisor;
import io.mcpvisor.internal.text.Spelling;
import io.mcpvisor.internal.text.Text;
import io.mcpvisor.internal.time.Clock;
import io.mcpvisor.internal.wire.ErrorCode;
import io.mcpvisor.internal.wire.Message;
import java.util.List;
import java.util.function.Consumer;

/** Routes requests that name a tool or a prompt. */
final class NamedRequests {
  private final Latecomers latecomers;
  private final Clock clock;

  NamedRequests(Latecomers latecomers, Clock clock) {
    this.latecomers = latecomers;
    this.clock = clock;
  }

  void callTool(Relay relay) {
    Message request = relay.request();
    route(
        relay,
        Listing.TOOLS,
        request.params().get("name"),
        route ->
            relay.forward(route.server(), request.withParam("name", route.name()), relay::reply));
  }

  private void route(Relay relay, Listing listing, Json named, Consumer<Route> then) {
    if (!named.isString()) {
      relay.refuse(
          ErrorCode.INVALID_PARAMS,
          relay.request().method()
              + " needs a \"name\" in its params, as "
              + listing.method()
              + " gives it.");
      return;
    }
    View view = relay.client().view();
    String name = named.text();
    Route known = view.route(listing, name);
    if (known != null) {
      then.accept(known);
      return;
    }
    List<Supervisor> suspects = view.suspects(name);
    latecomers.awaitName(
        suspects,
        listing,
        () -> {
          Route late = view.route(listing, name);
          if (late != null) {
            then.accept(late);
          } else {
            refuseUnknown(relay, listing, name, suspects);
          }
        });
  }

  private void refuseUnknown(Relay relay, Listing listing, String name, List<Supervisor> suspects) {
    String what = "Unknown " + (listing == Listing.TOOLS ? "tool " : "prompt ") + Text.quoted(name);
    for (Supervisor server : suspects) {
      Status status = server.status();
      if (status.state() == ServerState.DISABLED) {
        relay.refuse(
            ErrorCode.INVALID_PARAMS,
            what
                + ": the server "
                + Text.quoted(server.name())
                + " is disabled. Remove \"disabled\" from its entry in the config.");
        return;
      } else if (!server.catalog().knows(listing)) {
        // It has never been up, so the name may well be right. The truth is that it is down.
        Cause cause =
            status.lastFailure() != null
                ? status.lastFailure().cause()
                : Cause.of("it has not listed its " + listing.field() + " yet");
        relay.reply(
            Replies.failure(
                relay.request(),
                new Outcome.Failed(Outcome.Reason.UNAVAILABLE, false, cause, status, clock.now())));
        return;
      }
    }
    List<String> names =
        relay.client().view().entries(listing).stream()
            .map(entry -> entry.get("name").text())
            .toList();
    String hint =
        names.stream()
            .filter(listed -> listed.endsWith("__" + name))
            .findFirst()
            .map(listed -> " Did you mean " + Text.quoted(listed) + "?")
            .orElseGet(() -> Spelling.hint(name, names));
    relay.refuse(
        ErrorCode.INVALID_PARAMS,
        what
            + "."
            + hint
            + " Use a name from "
            + listing.method()
            + "; they have the form server__name.");
  }
}
