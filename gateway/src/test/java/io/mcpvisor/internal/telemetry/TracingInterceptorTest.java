package io.mcpvisor.internal.telemetry;

import static io.mcpvisor.internal.json.JsonText.json;
import static org.assertj.core.api.Assertions.assertThat;

import io.mcpvisor.internal.buffer.ByteBudget;
import io.mcpvisor.internal.call.CallHandle;
import io.mcpvisor.internal.call.CallListener;
import io.mcpvisor.internal.call.CallRequest;
import io.mcpvisor.internal.call.FakeUpstream;
import io.mcpvisor.internal.call.Outcome;
import io.mcpvisor.internal.call.Principal;
import io.mcpvisor.internal.call.Sender;
import io.mcpvisor.internal.call.Stage;
import io.mcpvisor.internal.client.Caller;
import io.mcpvisor.internal.client.CallerKey;
import io.mcpvisor.internal.concurrent.FakeClock;
import io.mcpvisor.internal.json.Json;
import io.mcpvisor.internal.policy.CallPipeline;
import io.mcpvisor.internal.policy.Oversight;
import io.mcpvisor.internal.policy.RuleBook;
import io.mcpvisor.internal.protocol.ErrorCode;
import io.mcpvisor.internal.protocol.Message;
import io.opentelemetry.api.trace.SpanKind;
import io.opentelemetry.api.trace.propagation.W3CTraceContextPropagator;
import io.opentelemetry.context.propagation.ContextPropagators;
import io.opentelemetry.sdk.OpenTelemetrySdk;
import io.opentelemetry.sdk.metrics.SdkMeterProvider;
import io.opentelemetry.sdk.metrics.data.MetricData;
import io.opentelemetry.sdk.testing.exporter.InMemoryMetricReader;
import io.opentelemetry.sdk.testing.exporter.InMemorySpanExporter;
import io.opentelemetry.sdk.trace.SdkTracerProvider;
import io.opentelemetry.sdk.trace.data.EventData;
import io.opentelemetry.sdk.trace.data.SpanData;
import io.opentelemetry.sdk.trace.export.SimpleSpanProcessor;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

class TracingInterceptorTest {
  private static final String TRACE = "0af7651916cd43dd8448eb211c80319c";
  private static final String PARENT = "b7ad6b7169203331";

  private final InMemorySpanExporter spans = InMemorySpanExporter.create();
  private final InMemoryMetricReader metrics = InMemoryMetricReader.create();
  private final FakeUpstream server = new FakeUpstream("files", "read");

  @AutoClose
  private final OpenTelemetrySdk sdk =
      OpenTelemetrySdk.builder()
          .setTracerProvider(
              SdkTracerProvider.builder()
                  .addSpanProcessor(SimpleSpanProcessor.create(spans))
                  .build())
          .setMeterProvider(SdkMeterProvider.builder().registerMetricReader(metrics).build())
          .setPropagators(ContextPropagators.create(W3CTraceContextPropagator.getInstance()))
          .build();

  @Test
  void aCallIsOneTraceFromTheClientToTheServerAndBack() {
    Oversight traced =
        new Oversight(
            who -> 0,
            List.of(),
            new RuleBook(null),
            new TracingInterceptor(sdk, SpanKind.SERVER),
            new TracingInterceptor(sdk, SpanKind.CLIENT));
    Message request =
        Message.of(
                "tools/call",
                json(
                    "{'name':'read','_meta':{'traceparent':'00-" + TRACE + "-" + PARENT + "-01'}}"))
            .withId(Json.of(7));
    List<Message> questions = new ArrayList<>();
    new CallPipeline(new ByteBudget(1 << 20), new FakeClock(), traced)
        .call(
            new CallRequest(
                Principal.ANYONE,
                new Sender("", "", "2025-06-18", false),
                new Caller(this, new CallerKey(), Json.EMPTY_OBJECT, null, false),
                request,
                null,
                Runnable::run,
                null,
                List.of(),
                true),
            CallPipeline.routerTo(server),
            new CallListener() {
              @Override
              public void asked(Message question, CompletableFuture<Message> answer) {
                questions.add(question);
              }

              @Override
              public void ended(Outcome outcome) {}
            });
    List.of(Stage.WAITING_FOR_RESTART, Stage.REPLAYED).forEach(server.lastCall().listener::reached);
    server
        .lastCall()
        .listener
        .asked(Message.of("sampling/createMessage", Json.MISSING), new CompletableFuture<>());
    server.lastCall().answer(json("{'isError':true}"), 0);

    SpanData sent = spans.getFinishedSpanItems().get(0);
    SpanData received = spans.getFinishedSpanItems().get(1);
    assertThat(List.of(received.getParentSpanId(), sent.getParentSpanId()))
        .containsExactly(PARENT, received.getSpanId());
    assertThat(List.of(server.lastCall().request.message(), questions.get(0)))
        .allMatch(
            message ->
                message
                    .meta()
                    .get("traceparent")
                    .text()
                    .equals("00-" + TRACE + "-" + sent.getSpanId() + "-01"));
    assertThat(List.of(received, sent))
        .allSatisfy(
            span -> {
              assertThat(span.getName()).isEqualTo("tools/call read");
              assertThat(span.getEvents())
                  .extracting(EventData::getName)
                  .containsExactly("mcpvisor.waiting_for_restart", "mcpvisor.replayed");
              assertThat(span.getAttributes().toString())
                  .contains(
                      "error.type=tool_error",
                      "gen_ai.tool.name=read",
                      "mcp.method.name=tools/call");
            });
    assertThat(received.getAttributes().toString()).contains("mcp.protocol.version=2025-06-18");
    assertThat(metrics.collectAllMetrics())
        .extracting(MetricData::getName)
        .containsExactlyInAnyOrder(
            "mcp.server.operation.duration", "mcp.client.operation.duration");
  }

  private SpanData refuse(String method, String params) {
    CallRequest request =
        new CallRequest(
            Principal.ANYONE,
            new Caller(this, new CallerKey(), Json.EMPTY_OBJECT, null, false),
            Message.of(method, json(params)).withId(Json.of(1)),
            null,
            Runnable::run);
    new TracingInterceptor(sdk, SpanKind.SERVER)
        .intercept(
            request,
            outcome -> {},
            (refused, listener) -> {
              listener.ended(new Outcome.Denied(ErrorCode.INVALID_PARAMS, "Unknown."));
              return CallHandle.ENDED;
            });
    return spans.getFinishedSpanItems().get(0);
  }

  @Test
  void aPasswordInAUriIsMasked() {
    assertThat(
            refuse("resources/read", "{'uri':'postgres://u:hunter22@h/db?token=abcdef123456'}")
                .getAttributes()
                .toString())
        .contains("@h/db")
        .doesNotContain("hunter22", "abcdef123456");
  }

  @Test
  void anUnknownToolHasItsErrorCodeAndNoSeriesOfItsOwn() {
    assertThat(refuse("tools/call", "{'name':'made_up'}").getAttributes().asMap().values())
        .contains("made_up", "-32602");
    assertThat(metrics.collectAllMetrics().toString()).contains("-32602").doesNotContain("made_up");
  }
}
