package io.mcpvisor.internal.dispatch;

import io.mcpvisor.ServerState;
import io.mcpvisor.internal.catalog.Catalog;
import io.mcpvisor.internal.catalog.Listing;
import io.mcpvisor.internal.json.Json;
import io.mcpvisor.internal.routing.Latecomers;
import io.mcpvisor.internal.routing.Route;
import io.mcpvisor.internal.routing.View;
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
  private final ResourceRequests resources;
  private final Clock clock;

  NamedRequests(Latecomers latecomers, ResourceRequests resources, Clock clock) {
    this.latecomers = latecomers;
    this.resources = resources;
    this.clock = clock;
  }

  /** Calls a tool, or gets a prompt. */
  void forward(Relay relay, Listing listing) {
    Message request = relay.request();
    route(
        relay,
        listing,
        request.params().get("name"),
        route -> {
          relay.concerns(route.server().name(), route.name());
          relay.forward(
              route.server(),
              request.withParam("name", route.name()),
              reply ->
                  relay.reply(
                      ResourceRequests.exposeLinks(relay.client().view(), route.server(), reply)));
        });
  }

  /** Completes an argument of a prompt or of a template. */
  void complete(Relay relay) {
    Json reference = relay.request().params().get("ref");
    if (reference.get("type").text().equals("ref/resource")) {
      resources.locate(
          relay, reference.get("uri"), routes -> complete(relay, routes.get(0), "uri"));
    } else {
      route(relay, Listing.PROMPTS, reference.get("name"), route -> complete(relay, route, "name"));
    }
  }

  /** The capability that the client saw may be another server's, so having none is no error. */
  private static void complete(Relay relay, Route route, String key) {
    Json nothing = Json.object("completion", Json.object("values", List.of()));
    Catalog catalog = route.server().catalog();
    if (catalog.greeting() != null && !catalog.offers("completions")) {
      relay.succeed(nothing);
      return;
    }
    Message request =
        relay
            .request()
            .editParams(params -> params.update("ref", ref -> ref.with(key, route.name())));
    relay.forward(
        route.server(),
        request,
        reply ->
            relay.reply(
                reply.errorCode() == ErrorCode.METHOD_NOT_FOUND
                    ? Message.result(reply.id(), nothing)
                    : reply));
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
                + " is disabled. To switch it on, run: "
                + Text.command("mcp enable", server.name()));
        return;
      } else if (!server.catalog().knows(listing)) {
        // It has never been up, so the name may well be right. The truth is that it is down.
        relay.concerns(server.name(), name);
        relay.fail(Replies.neverUp(status, clock.now()));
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
        ErrorCode.INVALID_PARAMS, what + "." + hint + " Use a name from " + listing.method() + ".");
  }
}
