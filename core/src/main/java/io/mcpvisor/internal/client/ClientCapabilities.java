package io.mcpvisor.internal.client;

import static java.util.Objects.requireNonNullElse;

import io.mcpvisor.internal.json.Json;
import io.mcpvisor.internal.protocol.Apps;
import io.mcpvisor.internal.protocol.BuildInfo;
import io.mcpvisor.internal.protocol.ErrorCode;
import io.mcpvisor.internal.protocol.Message;
import io.mcpvisor.internal.protocol.Revision;
import io.mcpvisor.internal.text.Text;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The client capabilities that mcpvisor declares to one server. */
public final class ClientCapabilities {
  /** The capabilities whose requests mcpvisor can pass on to a client. */
  private static final Json RELAYED =
      Json.object("sampling", Json.object("tools", Json.EMPTY_OBJECT))
          .with(
              "elicitation", Json.object("form", Json.EMPTY_OBJECT).with("url", Json.EMPTY_OBJECT));

  /** Missing unless the server belongs to one session or workspace that has roots. */
  private Json roots = Json.MISSING;

  /** What a server is told if several clients may use it. */
  private Json shared = RELAYED;

  /** Null unless one client has the server to itself. */
  private volatile @Nullable ExclusiveClient exclusive;

  public void setExclusiveClient(ExclusiveClient client) {
    exclusive = client;
  }

  /** Declares MCP Apps too, because one of the clients that share the server may show them. */
  public void declareApps() {
    shared = RELAYED.with("extensions", Json.object(Apps.EXTENSION, Apps.SETTINGS));
  }

  /** Returns the client that has the server to itself, or null if there is none. Thread-safe. */
  public @Nullable ExclusiveClient exclusiveClient() {
    return exclusive;
  }

  /**
   * Returns whether the exclusive client is on stdio, and of the server's era. Thread-safe.
   *
   * @param server null during the handshake
   */
  public boolean isTransparent(@Nullable HandshakeResult server) {
    ExclusiveClient client = exclusive;
    return client != null
        && client.isOnStdio()
        && (server == null
            || server.revision().isStateless() == client.offer().revision().isStateless());
  }

  /** Returns whether the exclusive client can be sent a request or a log message outside a call. */
  public boolean exclusiveClientTakesRequests() {
    return exclusive != null && !exclusive.offer().revision().isStateless();
  }

  public void handshakeCompleted(HandshakeResult handshakeResult) {
    if (exclusive != null) {
      exclusive.handshakeCompleted(handshakeResult);
    }
  }

  /**
   * Returns the params of {@code initialize}. {@code pinned} is null unless a setting names one.
   */
  Json initializeParams(@Nullable Revision pinned) {
    Revision own = exclusive == null ? Revision.LATEST : exclusive.offer().revision();
    Revision revision =
        requireNonNullElse(pinned, own.isStateless() ? Revision.LATEST_STATEFUL : own);
    return Json.object("protocolVersion", revision.date())
        .with("capabilities", capabilities())
        .with("clientInfo", info())
        .with("_meta", exclusive == null ? Json.MISSING : exclusive.offer().meta());
  }

  Json info() {
    return exclusive != null && exclusive.offer().info().isObject()
        ? exclusive.offer().info()
        : BuildInfo.INFO;
  }

  /**
   * Returns the {@link ClientOffer#listKey} of the exclusive client, or missing if there is none.
   */
  Json exclusiveKey() {
    return exclusive == null ? Json.MISSING : exclusive.offer().listKey(!roots.isMissing());
  }

  /** Sets the roots, and returns whether they have changed. */
  public boolean setRoots(Json changed) {
    boolean differs = !changed.equals(roots);
    roots = changed;
    return differs;
  }

  /** Returns the capabilities for a handshake, or for a request of mcpvisor's own. */
  Json capabilities() {
    Json offered = exclusive == null ? shared : exclusive.offer().capabilities();
    return answersRoots() ? offered.with("roots", Json.object("listChanged", true)) : offered;
  }

  /**
   * Returns the capabilities for one caller's request. A caller that answers {@code input_required}
   * itself would be asked for the roots, so roots are declared only if it supports them.
   */
  Json capabilities(Caller caller) {
    if (isOnStdio()) {
      return caller.capabilities();
    }
    boolean hasRoots =
        !roots.isMissing() && (!caller.takesRoundTrips() || caller.capabilities().has("roots"));
    return caller
        .capabilities()
        .update(
            "roots", own -> !hasRoots ? Json.MISSING : own.isObject() ? own : Json.EMPTY_OBJECT);
  }

  /** Returns mcpvisor's own reply to a server's request, or null if a client must answer. */
  public @Nullable Message answer(Message request) {
    if (request.is("ping")) {
      return Message.result(request.id(), Json.EMPTY_OBJECT);
    } else if (!request.is("roots/list") || isOnStdio()) {
      return null;
    }
    return answersRoots()
        ? Message.result(request.id(), Json.object("roots", roots.isMissing() ? List.of() : roots))
        : Message.error(
            request.id(),
            ErrorCode.METHOD_NOT_FOUND,
            "Method not found: " + Text.quoted(request.method()));
  }

  /** A session's process may start before its client has been asked for its roots. */
  private boolean answersRoots() {
    return !roots.isMissing()
        || (exclusive != null && !isOnStdio() && exclusive.offer().capabilities().has("roots"));
  }

  private boolean isOnStdio() {
    return exclusive != null && exclusive.isOnStdio();
  }
}
