package io.mcpvisor.internal.audit;

import io.mcpvisor.internal.json.Json;
import java.util.stream.LongStream;

/** The number, the failures and the durations of some calls from the record. */
public final class CallStats {
  private final LongStream.Builder millis = LongStream.builder();
  private long failed;

  public void add(Json call) {
    millis.add(call.get("ms").asLong(0));
    failed += CallQuery.hasFailed(call) ? 1 : 0;
  }

  /** Call this once, after at least one {@link #add}. */
  public Json toJson() {
    long[] sorted = millis.build().sorted().toArray();
    return Json.object("calls", sorted.length)
        .with("failed", failed)
        .with("p50Ms", percentile(sorted, 50))
        .with("p95Ms", percentile(sorted, 95))
        .with("maxMs", percentile(sorted, 100));
  }

  private static long percentile(long[] sorted, int percent) {
    return sorted[(int) Math.ceil(sorted.length * (percent / 100.0)) - 1];
  }
}
