package io.mcpvisor.internal.dispatch;

import io.mcpvisor.internal.call.Upstream;
import io.mcpvisor.internal.client.HandshakeResult;
import io.mcpvisor.internal.json.Json;
import io.mcpvisor.internal.protocol.ErrorCode;
import io.mcpvisor.internal.protocol.ListKind;
import io.mcpvisor.internal.protocol.Message;
import io.mcpvisor.internal.protocol.RequestMeta;
import io.mcpvisor.internal.routing.CapabilityMerger;
import io.mcpvisor.internal.routing.ServerView;
import io.mcpvisor.internal.text.OnceLog;
import io.mcpvisor.internal.text.Text;
import java.util.regex.Pattern;

/**
 * Passes on the requests, notifications and members of results that mcpvisor does not know, if the
 * client's view has only one server. Otherwise nothing says which server is meant, and the log says
 * what was dropped.
 */
final class OtherMessages {
  private static final String CURE = " For a server's own features, connect to /mcp/servers/NAME.";

  /** A server might run one of these without an id, and so past the pipeline and its filters. */
  private static final Pattern REQUEST_METHOD =
      Pattern.compile(
          "initialize|(tools|prompts|resources|completion|logging|tasks|subscriptions)/.*");

  /** A server gets a request of mcpvisor's own in place of one of these, or none. */
  private static final Pattern ANSWERED_HERE =
      Pattern.compile(
          "ping|logging/setLevel|resources/(un)?subscribe|tasks/(get|result)|(tools|prompts|resources(/templates)?)/list");

  private final InstanceResolver instances;
  private final OnceLog log;

  OtherMessages(InstanceResolver instances, OnceLog log) {
    this.instances = instances;
    this.log = log;
  }

  void request(InboundRequest inbound) {
    Upstream server = inbound.context().view().onlyServer();
    String method = inbound.message().method();
    if (method.startsWith("tasks/") && (server == null || !server.isTransparent())) {
      // Another revision's method could name another client's task.
      inbound.refuse(
          ErrorCode.METHOD_NOT_FOUND,
          "Method not found: the revision "
              + inbound.context().revision().date()
              + " has no "
              + Text.quoted(method)
              + ".");
    } else if (server != null) {
      inbound.forward(server, inbound.message(), inbound::finish);
    } else {
      log.warn(
          "A client's request "
              + Text.quoted(method)
              + " was refused, because it names no server."
              + CURE);
      inbound.refuse(
          ErrorCode.METHOD_NOT_FOUND,
          "Method not found: "
              + Text.quoted(method)
              + ". A server's own methods are served at /mcp/servers/NAME.");
    }
  }

  void notify(RequestContext context, Message notification) {
    if (notification.is("notifications/initialized")) {
      return;
    } else if (REQUEST_METHOD.matcher(notification.method()).matches()) {
      log.warn(
          "A client's request "
              + Text.quoted(notification.method())
              + " was dropped, because it has no id.");
      return;
    } else if (!context.principal().trusted()
        && !notification.method().startsWith("notifications/")) {
      // The server might run it as a request, past the token's rate limit and the log of calls.
      log.warn(
          "A client's message "
              + Text.quoted(notification.method())
              + " was dropped, because it has no id, and its client has a token.");
      return;
    }

    instances.resolve(
        context,
        notification,
        (view, confined) -> {
          Upstream server = view.onlyServer();
          if (server != null) {
            server.sendNotification(confined);
          } else {
            log.warn(
                "A client's notification "
                    + Text.quoted(notification.method())
                    + " was dropped, because it names no server."
                    + CURE);
          }
          release(context);
        },
        reason -> release(context));
  }

  /**
   * A server that ignores the case of keys might run such a message as a call, past the pipeline.
   */
  void dropAmbiguous(RequestContext context) {
    log.warn(
        "A client's message was dropped, because it spells \"method\", \"params\" or \"id\" with capitals.");
    release(context);
  }

  private static void release(RequestContext context) {
    if (context.session().isPerRequest() && context.session().isIdle()) {
      context.session().close(); // It has no request whose end would close it.
    }
  }

  /** Logs what the handshakes of a view's servers have, and the view's own lacks. */
  void noteDropped(ServerView view, HandshakeResult declared) {
    for (Upstream server : view.servers()) {
      HandshakeResult own = server.catalog().handshakeResult();
      if (own == null) {
        continue;
      }
      CapabilityMerger.missingIn(declared.capabilities(), own.capabilities())
          .forEach(
              name ->
                  log.warn(
                      "The capability "
                          + Text.quoted(name)
                          + " of "
                          + Text.quoted(server.name())
                          + " is not declared at a URL that has several servers."
                          + CURE));
      if (!own.otherMembers().equals(declared.otherMembers())) {
        noteDroppedMembers(server, "handshake", own.otherMembers());
      }
    }
  }

  /**
   * Returns the other members of a list's result if the list is one server's. Otherwise it logs
   * them.
   */
  Json membersOfList(ServerView view, ListKind kind) {
    Upstream only = view.onlyServer();
    if (only != null && (kind != ListKind.TOOLS || view.ranker() == null)) {
      return only.details(kind).otherMembers();
    }
    view.servers()
        .forEach(
            server ->
                noteDroppedMembers(server, kind.method(), server.details(kind).otherMembers()));
    return Json.EMPTY_OBJECT;
  }

  void noteDroppedSchemas(ServerView view) {
    for (String tool : view.toolsWithClashingSchema()) {
      log.warn(
          "The tool "
              + Text.quoted(tool)
              + " is listed without its outputSchema, because another tool's schema has the same $id."
              + CURE);
    }
  }

  /** Logs the parts of a request that no server will see. */
  void noteDroppedParts(ServerView view, Message request) {
    if (RequestMeta.ofApplication(request).isObject()
        && (ANSWERED_HERE.matcher(request.method()).matches()
            || (request.is("initialize")
                && !view.servers().stream().allMatch(Upstream::isExclusive)))) {
      log.warn(
          "The _meta of a client's "
              + Text.quoted(request.method())
              + " was dropped, because mcpvisor answers that request itself.");
    }
    if (request.is("subscriptions/listen")) {
      request.params().get("notifications").fields().keySet().stream()
          .filter(key -> !ListenHandler.isKnownFilter(key))
          .forEach(
              key ->
                  log.warn(
                      "A client's subscription to "
                          + Text.quoted(key)
                          + " was not granted, because mcpvisor does not know it."));
    }
  }

  private void noteDroppedMembers(Upstream server, String result, Json members) {
    for (String name : members.fields().keySet()) {
      log.warn(
          "The member "
              + Text.quoted(name)
              + " in the "
              + result
              + " of "
              + Text.quoted(server.name())
              + " is dropped at a URL that merges servers."
              + CURE);
    }
  }
}
