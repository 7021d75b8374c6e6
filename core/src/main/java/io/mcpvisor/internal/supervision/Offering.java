package io.mcpvisor.internal.supervision;

import io.mcpvisor.internal.catalog.Greeting;
import io.mcpvisor.internal.json.Json;
import io.mcpvisor.internal.text.Text;
import io.mcpvisor.internal.wire.ErrorCode;
import io.mcpvisor.internal.wire.Message;
import io.mcpvisor.internal.wire.Product;
import io.mcpvisor.internal.wire.Revision;
import org.jspecify.annotations.Nullable;

/** What we tell one server that we can do. */
final class Offering {
  /** What we can pass on to a client. */
  private static final Json RELAYED =
      Json.object("sampling", Json.object("tools", Json.EMPTY_OBJECT))
          .with(
              "elicitation", Json.object("form", Json.EMPTY_OBJECT).with("url", Json.EMPTY_OBJECT));

  /** Missing unless the server has one owner, who has roots. */
  private Json roots = Json.MISSING;

  /** Null unless one client has the server to itself. */
  private volatile @Nullable SoleClient sole;

  void dedicate(SoleClient client) {
    sole = client;
  }

  /**
   * The client that hears all that the server says; null if there is none, or if the revision of
   * either has no such messages. For any thread.
   *
   * @param server null during the handshake
   */
  @Nullable SoleClient directClient(@Nullable Greeting server) {
    SoleClient client = sole;
    boolean translated =
        client == null
            || client.revision().isStateless()
            || (server != null && server.revision().isStateless());
    return translated ? null : client;
  }

  void greeted(Greeting greeting) {
    if (sole != null) {
      sole.greeted(greeting);
    }
  }

  /** The params of {@code initialize}. */
  Json introduction() {
    Revision revision =
        sole == null || sole.revision().isStateless() ? Revision.LATEST_STATEFUL : sole.revision();
    return Json.object("protocolVersion", revision.date())
        .with("capabilities", capabilities())
        .with("clientInfo", sole == null || !sole.info().isObject() ? Product.INFO : sole.info());
  }

  /** Returns whether they differ from before. */
  boolean setRoots(Json changed) {
    boolean differs = !changed.equals(roots);
    roots = changed;
    return differs;
  }

  /** For a handshake, or a request of our own. */
  Json capabilities() {
    if (sole != null) {
      return sole.capabilities();
    }
    return RELAYED.with("roots", roots.isMissing() ? null : Json.object("listChanged", true));
  }

  /**
   * For one caller's request. One that makes its own round trips would be asked for the roots
   * itself.
   */
  Json capabilities(Caller caller) {
    if (sole != null) {
      return caller.capabilities();
    }
    boolean hasRoots =
        !roots.isMissing() && (!caller.takesRoundTrips() || caller.capabilities().has("roots"));
    return Json.object("sampling", caller.capabilities().get("sampling"))
        .with("elicitation", caller.capabilities().get("elicitation"))
        .with("roots", hasRoots ? Json.EMPTY_OBJECT : null);
  }

  /** The answer to a request that needs no client; null for any other. */
  @Nullable Message answer(Message request) {
    if (request.is("ping")) {
      return Message.result(request.id(), Json.EMPTY_OBJECT);
    } else if (request.is("roots/list") && !roots.isMissing()) {
      return Message.result(request.id(), Json.object("roots", roots));
    }
    boolean isRelayed = request.is("sampling/createMessage") || request.is("elicitation/create");
    return isRelayed || sole != null
        ? null
        : Message.error(
            request.id(),
            ErrorCode.METHOD_NOT_FOUND,
            "Method not found: " + Text.quoted(request.method()));
  }
}
