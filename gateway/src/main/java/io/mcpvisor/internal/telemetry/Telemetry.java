package io.mcpvisor.internal.telemetry;

import io.mcpvisor.internal.call.CallInterceptor;
import io.mcpvisor.internal.text.OnceLog;
import io.mcpvisor.internal.text.Text;
import io.opentelemetry.api.trace.SpanKind;
import io.opentelemetry.sdk.OpenTelemetrySdk;
import io.opentelemetry.sdk.autoconfigure.AutoConfiguredOpenTelemetrySdk;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.logging.Handler;
import java.util.logging.Level;
import java.util.logging.LogRecord;
import java.util.logging.Logger;

/** OpenTelemetry's SDK, as the standard {@code OTEL_} variables configure it. */
public final class Telemetry implements AutoCloseable {
  private static final Map<String, String> DEFAULTS =
      Map.of(
          "otel.service.name", "mcpvisor",
          "otel.exporter.otlp.protocol", "http/protobuf",
          "otel.logs.exporter", "none");

  private static final long FLUSH_SECONDS = 3;

  /** The JDK would forget a logger's handler if nobody held the logger. */
  private final Logger sdkLog = Logger.getLogger("io.opentelemetry");

  private final OpenTelemetrySdk sdk;

  /** Throws an unchecked exception, with a message for the user, if a variable is wrong. */
  public Telemetry(Consumer<String> warnings) {
    sdkLog.setUseParentHandlers(false);
    sdkLog.setLevel(Level.WARNING);
    sdkLog.addHandler(new WarningHandler(warnings));
    sdk =
        AutoConfiguredOpenTelemetrySdk.builder()
            .addPropertiesSupplier(() -> DEFAULTS)
            .disableShutdownHook()
            .build()
            .getOpenTelemetrySdk();
  }

  public CallInterceptor receiving() {
    return new TracingInterceptor(sdk, SpanKind.SERVER);
  }

  public CallInterceptor sending() {
    return new TracingInterceptor(sdk, SpanKind.CLIENT);
  }

  /** Exports what is left, but does not wait long for a receiver that is down. */
  @Override
  public void close() {
    sdk.shutdown().join(FLUSH_SECONDS, TimeUnit.SECONDS);
  }

  private static final class WarningHandler extends Handler {
    private final OnceLog log;

    WarningHandler(Consumer<String> warnings) {
      this.log = new OnceLog(warnings);
    }

    @Override
    public synchronized void publish(LogRecord record) {
      log.warn("OpenTelemetry: " + Text.shorten(String.valueOf(record.getMessage()), 300));
    }

    @Override
    public void flush() {}

    @Override
    public void close() {}
  }
}
