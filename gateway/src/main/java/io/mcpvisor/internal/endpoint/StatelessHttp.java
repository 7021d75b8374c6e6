package io.mcpvisor.internal.endpoint;

import io.mcpvisor.internal.call.Principal;
import io.mcpvisor.internal.concurrent.Clock;
import io.mcpvisor.internal.dispatch.ClientSession;
import io.mcpvisor.internal.dispatch.Dispatcher;
import io.mcpvisor.internal.dispatch.RequestContext;
import io.mcpvisor.internal.dispatch.StatelessRequests;
import io.mcpvisor.internal.http.Exchange;
import io.mcpvisor.internal.json.Json;
import io.mcpvisor.internal.protocol.ErrorCode;
import io.mcpvisor.internal.protocol.HeaderParams;
import io.mcpvisor.internal.protocol.ListKind;
import io.mcpvisor.internal.protocol.McpHeaders;
import io.mcpvisor.internal.protocol.Message;
import io.mcpvisor.internal.protocol.RequestMeta;
import io.mcpvisor.internal.protocol.Revision;
import io.mcpvisor.internal.routing.Route;
import io.mcpvisor.internal.routing.ServerView;
import io.mcpvisor.internal.session.SessionStore;
import org.jspecify.annotations.Nullable;

/**
 * Serves Streamable HTTP for 2026-07-28, where each request carries its own context in its body and
 * headers.
 */
final class StatelessHttp {
  private final SessionStore sessions;
  private final Dispatcher dispatcher;
  private final Clock clock;

  StatelessHttp(SessionStore sessions, Dispatcher dispatcher, Clock clock) {
    this.sessions = sessions;
    this.dispatcher = dispatcher;
    this.clock = clock;
  }

  /** Returns whether the body or the header of a POST names 2026-07-28 or a later revision. */
  static boolean isStateless(Exchange exchange, PostBody body) {
    Revision inHeader = Revision.of(exchange.header(McpHeaders.REVISION));
    return StatelessRequests.isMeant(body.first())
        || (inHeader != null && inHeader.isStateless() && !body.first().is("initialize"));
  }

  void post(Exchange exchange, Principal principal, ServerView view, PostBody body)
      throws SessionStore.Full {
    Message request = body.first();
    if (body.isBatch() || request.isReply()) {
      exchange.refuse(
          400, "On " + Revision.LATEST.date() + " a POST holds one request or notification.");
      return;
    }
    Message refusal = request.isRequest() ? check(exchange, view, request) : null;
    if (refusal != null) {
      exchange.respond(400, refusal.json());
      return;
    }
    Json meta = request.meta();
    ClientSession session =
        ImplicitSessions.sessionOf(
            exchange,
            principal,
            sessions,
            Revision.LATEST,
            meta.get(RequestMeta.CLIENT_INFO).get("name").text());
    RequestContext context =
        StatelessRequests.senderOf(request, session, view, exchange.query("workspace"))
            .with(ViewResolver.nameLimitOf(exchange));
    if (request.isRequest()) {
      dispatcher.request(
          context, request, new PostResponder(exchange, body, clock, StatelessHttp::statusOf));
      return;
    } else if (!request.is(
        "notifications/cancelled")) { // Clients that share a session name may use the same ids.
      dispatcher.receive(context, request);
    }
    exchange.respond(202, Json.MISSING);
  }

  private static @Nullable Message check(Exchange exchange, ServerView view, Message request) {
    Json revision = request.meta().get(RequestMeta.REVISION);
    Message refusal = StatelessRequests.refusal(request);
    if (revision.isString()
        && !McpHeaders.mirrors(exchange.header(McpHeaders.REVISION), revision)) {
      return mismatch(request, McpHeaders.REVISION);
    } else if (refusal != null) {
      return refusal;
    } else if (!request.method().equals(exchange.header(McpHeaders.METHOD))) {
      return mismatch(request, McpHeaders.METHOD);
    }
    Json name = McpHeaders.nameOf(request);
    if (name.isString() && !McpHeaders.mirrors(exchange.header(McpHeaders.NAME), name)) {
      return mismatch(request, McpHeaders.NAME);
    }
    Route route = request.is("tools/call") ? view.route(ListKind.TOOLS, name.text()) : null;
    HeaderParams params =
        new HeaderParams(
            route == null ? Json.MISSING : route.server().catalog().tool(route.name()));
    for (String header : params.headers()) {
      if (!McpHeaders.mirrors(
          exchange.header(header), params.argument(header, request.params().get("arguments")))) {
        return mismatch(request, header);
      }
    }
    return null;
  }

  private static Message mismatch(Message request, String header) {
    return Message.error(
        request.id(),
        ErrorCode.HEADER_MISMATCH,
        "Header mismatch: "
            + header
            + " is missing, or differs from the body. Send the same value in both.");
  }

  private static int statusOf(Message reply) {
    return switch ((int) reply.errorCode()) {
      case ErrorCode.METHOD_NOT_FOUND -> 404;
      case ErrorCode.HEADER_MISMATCH,
          ErrorCode.MISSING_CLIENT_CAPABILITY,
          ErrorCode.UNSUPPORTED_REVISION ->
          400;
      default -> 200;
    };
  }
}
