package io.mcpvisor.internal.supervision;

import io.mcpvisor.internal.json.Json;
import java.util.LinkedHashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Who was sent to the URL of each elicitation. A visit's end may be told long after its call's. */
final class Visits {
  private static final int MAX_VISITS = 64;

  private final Map<String, CallListener> visitors = new LinkedHashMap<>();

  /** Takes the params of any request. */
  void note(Call call, Json elicitation) {
    if (elicitation.get("elicitationId").isString()) {
      visitors.put(elicitation.get("elicitationId").text(), call.listener);
      if (visitors.size() > MAX_VISITS) {
        visitors.remove(visitors.keySet().iterator().next());
      }
    }
  }

  @Nullable CallListener end(String elicitationId) {
    return visitors.remove(elicitationId);
  }
}
