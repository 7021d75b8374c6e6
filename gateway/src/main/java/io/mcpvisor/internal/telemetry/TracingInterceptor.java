package io.mcpvisor.internal.telemetry;

import io.mcpvisor.internal.call.CallHandle;
import io.mcpvisor.internal.call.CallInterceptor;
import io.mcpvisor.internal.call.CallListener;
import io.mcpvisor.internal.call.CallRequest;
import io.mcpvisor.internal.call.ForwardingCallListener;
import io.mcpvisor.internal.call.Generation;
import io.mcpvisor.internal.call.Outcome;
import io.mcpvisor.internal.call.Stage;
import io.mcpvisor.internal.call.Upstream;
import io.mcpvisor.internal.client.HandshakeResult;
import io.mcpvisor.internal.json.Json;
import io.mcpvisor.internal.policy.CallRecord;
import io.mcpvisor.internal.protocol.BuildInfo;
import io.mcpvisor.internal.protocol.Message;
import io.mcpvisor.internal.settings.Endpoint;
import io.mcpvisor.internal.settings.SecretMasker;
import io.mcpvisor.internal.text.Text;
import io.mcpvisor.internal.transport.http.Origin;
import io.opentelemetry.api.OpenTelemetry;
import io.opentelemetry.api.common.Attributes;
import io.opentelemetry.api.common.AttributesBuilder;
import io.opentelemetry.api.metrics.DoubleHistogram;
import io.opentelemetry.api.trace.Span;
import io.opentelemetry.api.trace.SpanKind;
import io.opentelemetry.api.trace.StatusCode;
import io.opentelemetry.api.trace.Tracer;
import io.opentelemetry.context.Context;
import io.opentelemetry.context.propagation.TextMapGetter;
import io.opentelemetry.context.propagation.TextMapPropagator;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * Makes a span and a measurement of each request, by the semantic conventions for MCP. It reads its
 * parent from the request's {@code _meta} and puts itself there, so the span of the request to the
 * server is a child of that of the client's request.
 */
final class TracingInterceptor implements CallInterceptor {
  private static final String SCOPE = "io.mcpvisor";
  private static final int MAX_NAME_LENGTH = 200;
  private static final List<Double> BOUNDS =
      List.of(0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 1.0, 2.0, 5.0, 10.0, 30.0, 60.0, 120.0, 300.0);

  private final Tracer tracer;
  private final TextMapPropagator propagator;
  private final DoubleHistogram durations;
  private final SpanKind kind;

  TracingInterceptor(OpenTelemetry telemetry, SpanKind kind) {
    this.kind = kind;
    this.tracer = telemetry.getTracer(SCOPE, BuildInfo.VERSION);
    this.propagator = telemetry.getPropagators().getTextMapPropagator();
    this.durations =
        telemetry
            .getMeter(SCOPE)
            .histogramBuilder(
                kind == SpanKind.SERVER
                    ? "mcp.server.operation.duration"
                    : "mcp.client.operation.duration")
            .setUnit("s")
            .setExplicitBucketBoundariesAdvice(BOUNDS)
            .build();
  }

  @Override
  public CallHandle intercept(CallRequest request, CallListener listener, Chain next) {
    Operation operation = new Operation(request, listener);
    return next.proceed(request.with(inject(operation.context, request.message())), operation);
  }

  private Message inject(Context context, Message message) {
    Map<String, String> fields = new HashMap<>();
    propagator.inject(context, fields, (carrier, key, value) -> fields.put(key, value));
    for (Map.Entry<String, String> field : fields.entrySet()) {
      message = message.withMeta(field.getKey(), field.getValue());
    }
    return message;
  }

  private static String masked(String uri) {
    return SecretMasker.NONE.plus(Json.object("uri", uri)).mask(uri);
  }

  /** Returns the code of the JSON-RPC error that the client gets, or null if it gets a result. */
  private static @Nullable String errorCodeOf(Outcome outcome) {
    Message reply =
        outcome instanceof Outcome.Answered answered
            ? answered.reply()
            : outcome instanceof Outcome.Denied denied && !denied.byPolicy()
                ? denied.error()
                : null;
    return reply != null && reply.isError() ? Long.toString(reply.errorCode()) : null;
  }

  private static String errorTypeOf(Outcome outcome) {
    if (outcome instanceof Outcome.Answered) {
      return "tool_error";
    }
    return outcome instanceof Outcome.Failed failed
        ? failed.toJson().get("reason").text()
        : CallRecord.Ending.of(outcome).toString();
  }

  private final class Operation extends ForwardingCallListener {
    private final String method;
    private final AttributesBuilder attributes = Attributes.builder();
    private final long startedAt = System.nanoTime();
    private final Span span;
    private final Context context;
    private boolean isRouted = kind == SpanKind.CLIENT;

    Operation(CallRequest request, CallListener listener) {
      super(listener);
      Message message = request.message();
      Context parent = propagator.extract(Context.root(), message.meta(), new MetaGetter());
      method = Text.shorten(message.method(), MAX_NAME_LENGTH);
      span = tracer.spanBuilder(method).setParent(parent).setSpanKind(kind).startSpan();
      context = parent.with(span);
      attributes.put("mcp.method.name", method);
      name(message.params().get("name").text());
      if (method.startsWith("resources/") && message.params().has("uri")) {
        span.setAttribute(
            "mcp.resource.uri",
            masked(Text.shorten(message.params().get("uri").text(), 10 * MAX_NAME_LENGTH)));
      }
      if (kind == SpanKind.SERVER) {
        attributes.put("mcp.protocol.version", request.sender().revision());
        span.setAttribute(
            "jsonrpc.request.id",
            Text.shorten(
                message.id().isString() ? message.id().text() : message.id().toString(),
                MAX_NAME_LENGTH));
      } else {
        describe(request.server());
        attributes.put("mcpvisor.server", request.serverName());
      }
    }

    @Override
    public void routed(String server, String tool) {
      isRouted = true;
      attributes.put("mcpvisor.server", server);
      name(tool);
      super.routed(server, tool);
    }

    @Override
    public void reached(Stage stage) {
      span.addEvent("mcpvisor." + stage.name().toLowerCase(Locale.ROOT));
      super.reached(stage);
    }

    @Override
    public void interrupted(Generation generation) {
      span.addEvent("mcpvisor.interrupted");
      super.interrupted(generation);
    }

    @Override
    public void asked(Message request, CompletableFuture<Message> answer) {
      super.asked(request.meta().has("traceparent") ? request : inject(context, request), answer);
    }

    @Override
    public void ended(Outcome outcome) {
      CallRecord.Ending ending = CallRecord.Ending.of(outcome);
      String code = errorCodeOf(outcome);
      if (ending != CallRecord.Ending.OK) {
        attributes.put("error.type", code != null ? code : errorTypeOf(outcome));
        // A server's own error text may hold secrets, whereas a cause has been masked.
        span.setStatus(
            StatusCode.ERROR,
            outcome instanceof Outcome.Failed failed ? failed.cause().summary() : "");
      }
      if (code != null) {
        attributes.put("rpc.response.status_code", code);
      }
      Attributes all = attributes.build();
      // Each name that a model makes up would begin a series of its own.
      durations.record(
          (System.nanoTime() - startedAt) / 1e9,
          isRouted
              ? all
              : attributes
                  .removeIf(key -> key.getKey().matches("gen_ai\\.(tool|prompt)\\.name"))
                  .build(),
          context);
      span.setAllAttributes(all).setAttribute("mcpvisor.outcome", ending.toString()).end();
      super.ended(outcome);
    }

    private void name(String target) {
      String name = Text.shorten(target, MAX_NAME_LENGTH);
      if (method.equals("tools/call")) {
        attributes.put("gen_ai.operation.name", "execute_tool").put("gen_ai.tool.name", name);
      } else if (method.equals("prompts/get")) {
        attributes.put("gen_ai.prompt.name", name);
      } else {
        return;
      }
      span.updateName(method + " " + name);
    }

    private void describe(Upstream server) {
      HandshakeResult handshake = server.catalog().handshakeResult();
      if (handshake != null) {
        attributes.put("mcp.protocol.version", handshake.revision().date());
      }
      if (server.definition().endpoint() instanceof Endpoint.Remote remote) {
        Origin origin = Origin.of(remote.url());
        attributes
            .put("network.transport", "tcp")
            .put("network.protocol.name", "http")
            .put("server.address", origin.host())
            .put("server.port", origin.port());
      } else {
        attributes.put("network.transport", "pipe");
      }
    }
  }

  private static final class MetaGetter implements TextMapGetter<Json> {
    @Override
    @SuppressWarnings("deprecation") // The interface still requires it.
    public Iterable<String> keys(Json meta) {
      return meta.fields().keySet();
    }

    @Override
    public @Nullable String get(@Nullable Json meta, String key) {
      return meta != null && meta.get(key).isString() ? meta.get(key).text() : null;
    }
  }
}
