package io.mcpvisor.internal.audit;

import io.mcpvisor.internal.json.Json;
import java.util.stream.LongStream;

/** The number, the failures and the durations of some calls from the record. */
public final class CallStats {
  private final LongStream.Builder millis = LongStream.builder();
  private long calls;
  private long failed;

  public void add(Json call) {
    calls++;
    if (call.has("ms")) {
      millis.add(call.get("ms").asLong(0));
    }
    failed += CallQuery.hasFailed(call) ? 1 : 0;
  }

  /** Call this once. It gives no durations if none is known. */
  public Json toJson() {
    long[] sorted = millis.build().sorted().toArray();
    return Json.object("calls", calls)
        .with("failed", failed)
        .with("p50Ms", percentile(sorted, 50))
        .with("p95Ms", percentile(sorted, 95))
        .with("maxMs", percentile(sorted, 100));
  }

  private static Json percentile(long[] sorted, int percent) {
    return sorted.length == 0
        ? Json.MISSING
        : Json.of(sorted[(int) Math.ceil(sorted.length * (percent / 100.0)) - 1]);
  }
}
