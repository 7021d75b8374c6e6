package io.mcpvisor.internal.admin;

import io.mcpvisor.internal.auth.Grant;
import io.mcpvisor.internal.http.Exchange;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.function.Predicate;

/** One route under {@code /control/}, and who may use it. */
public record ControlRoute(
    String method, String name, Predicate<Grant> admits, BiConsumer<Exchange, Grant> handler) {
  static ControlRoute view(String name, Consumer<Exchange> handler) {
    return new ControlRoute(
        "GET", name, Grant::seesAll, (exchange, grant) -> handler.accept(exchange));
  }

  static ControlRoute decision(String name, BiConsumer<Exchange, Grant> handler) {
    return new ControlRoute("POST", name, Grant::mayDecide, handler);
  }
}
