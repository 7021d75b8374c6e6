package io.mcpvisor.internal.dispatch;

import io.mcpvisor.internal.client.Caller;
import io.mcpvisor.internal.json.Json;
import io.mcpvisor.internal.protocol.ErrorCode;
import io.mcpvisor.internal.protocol.LogLevel;
import io.mcpvisor.internal.protocol.Message;
import io.mcpvisor.internal.protocol.RequestMeta;
import io.mcpvisor.internal.protocol.Revision;
import io.mcpvisor.internal.routing.NameLimit;
import io.mcpvisor.internal.routing.ServerView;
import io.mcpvisor.internal.text.Text;
import org.jspecify.annotations.Nullable;

/**
 * Checks and reads requests on 2026-07-28, for any transport. Each such request describes its
 * sender in {@code _meta}.
 */
public final class StatelessRequests {
  private StatelessRequests() {}

  /** Returns whether a message names 2026-07-28, or a revision that mcpvisor does not know. */
  public static boolean isMeant(Message message) {
    Json named = message.meta().get(RequestMeta.REVISION);
    Revision revision = Revision.of(named.text());
    return named.isPresent() && (revision == null || revision.isStateless());
  }

  /** Returns the error for a request whose {@code _meta} is incomplete or invalid, or else null. */
  public static @Nullable Message refusal(Message request) {
    Json revision = request.meta().get(RequestMeta.REVISION);
    Json logLevel = request.meta().get(RequestMeta.LOG_LEVEL);
    if (!revision.isString() || !request.meta().get(RequestMeta.CAPABILITIES).isObject()) {
      return Message.error(
          request.id(),
          ErrorCode.INVALID_PARAMS,
          "Each request needs \""
              + RequestMeta.REVISION
              + "\" and \""
              + RequestMeta.CAPABILITIES
              + "\" in params._meta.");
    } else if (Revision.of(revision.text()) != Revision.LATEST) {
      return unsupported(request.id(), revision.text());
    } else if (!logLevel.isMissing() && !LogLevel.ALL.contains(logLevel.text())) {
      return Message.error(
          request.id(),
          ErrorCode.INVALID_PARAMS,
          "The log level must be one of: " + String.join(", ", LogLevel.ALL) + ".");
    }
    return null;
  }

  public static Message unsupported(Json id, String requested) {
    return Message.error(
        id,
        ErrorCode.UNSUPPORTED_REVISION,
        "Unsupported protocol version "
            + Text.quoted(requested)
            + ". Use one of: "
            + String.join(", ", Revision.dates())
            + ".",
        Json.object("supported", Revision.dates()).with("requested", requested));
  }

  /** Returns the context of a request that has passed {@link #refusal}. */
  public static RequestContext senderOf(
      Message request, ClientSession session, ServerView view, @Nullable String workspace) {
    Json meta = request.meta();
    String logLevel =
        meta.has(RequestMeta.LOG_LEVEL) ? meta.get(RequestMeta.LOG_LEVEL).text() : null;
    Caller caller =
        new Caller(
            session, session.callerKey(), meta.get(RequestMeta.CAPABILITIES), logLevel, true);
    return new RequestContext(
        session, view, Revision.LATEST, caller, workspace, true, NameLimit.NONE);
  }
}
