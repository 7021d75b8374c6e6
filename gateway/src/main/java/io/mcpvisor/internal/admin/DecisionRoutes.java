package io.mcpvisor.internal.admin;

import static java.util.Objects.requireNonNullElse;

import io.mcpvisor.internal.auth.Grant;
import io.mcpvisor.internal.http.Exchange;
import io.mcpvisor.internal.json.Json;
import io.mcpvisor.internal.pin.PinStore;
import io.mcpvisor.internal.policy.Approvals;
import io.mcpvisor.internal.policy.HeldCall;
import io.mcpvisor.internal.storage.DiskExecutor;
import io.mcpvisor.internal.text.Text;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.function.Supplier;

/**
 * The control routes with which a person answers held calls and accepts changed tools.
 *
 * @param relist has the clients of a server list its tools again
 */
public record DecisionRoutes(
    Approvals approvals,
    PinStore pins,
    Consumer<String> relist,
    ActionLog actions,
    DiskExecutor disk) {
  public List<ControlRoute> routes() {
    return List.of(
        ControlRoute.view("decisions", this::summary),
        ControlRoute.view("approvals", this::listHeld),
        ControlRoute.decision(
            "approve",
            (exchange, grant) ->
                answer(
                    exchange,
                    grant,
                    exchange.query("session") == null
                        ? HeldCall.Answer.ONCE
                        : HeldCall.Answer.FOR_SESSION)),
        ControlRoute.decision(
            "deny", (exchange, grant) -> answer(exchange, grant, HeldCall.Answer.DENIED)),
        ControlRoute.view(
            "pins",
            exchange ->
                withPins(
                    exchange,
                    pins::describe,
                    all -> exchange.respond(200, Json.object("servers", all)))),
        ControlRoute.decision("accept-pins", this::acceptPins));
  }

  /** Is small enough for a page to ask for it every second. */
  private void summary(Exchange exchange) {
    exchange.respond(
        200,
        Json.object("held", approvals.all().keySet())
            .with("pendingPins", pins.countPending())
            .with("pinsVersion", pins.version()));
  }

  private void listHeld(Exchange exchange) {
    String wanted = exchange.query("id");
    Map<String, HeldCall> held = approvals.all();
    // Escaping megabytes of arguments would hold up the event loop.
    disk.submit(
        () ->
            held.entrySet().stream()
                .filter(call -> wanted == null || wanted.equals(call.getKey()))
                .map(call -> call.getValue().toJson().with("id", call.getKey()))
                .toList(),
        calls -> exchange.respond(200, Json.object("approvals", calls)),
        reason -> exchange.refuse(500, "Cannot list the held calls: " + reason + "."));
  }

  private void answer(Exchange exchange, Grant grant, HeldCall.Answer answer) {
    String id = requireNonNullElse(exchange.query("id"), "");
    HeldCall call = approvals.all().get(id);
    if (call != null && answer.forSession() && !call.hasSession()) {
      exchange.refuse(
          409,
          "This call's client keeps no session, so only the one call can be approved. It still waits.");
    } else if (call == null || !call.answer(answer)) {
      exchange.refuse(
          404,
          "No call "
              + Text.quoted(id)
              + " is waiting. It has been answered, was cancelled, or has expired. For those that wait, run: mcpvisor approvals");
    } else {
      boolean isApproved = answer.refusal() == null;
      actions.record(
          grant,
          call.use().server(),
          isApproved ? "approve" : "deny",
          (isApproved ? "approved" : "denied")
              + " the call "
              + id
              + " of "
              + Text.quoted(call.use().tool())
              + (answer.forSession() ? ", and that tool for its session" : ""));
      exchange.respond(200, call.toJson().with("id", id));
    }
  }

  private void acceptPins(Exchange exchange, Grant grant) {
    String server = requireNonNullElse(exchange.query("server"), "");
    String digest = exchange.query("digest");
    withPins(
        exchange,
        () -> pins.accept(server, digest),
        accepted -> {
          if (!accepted.isEmpty()) {
            relist.accept(server);
            actions.record(grant, server, "accept-pins", "accepted its changed tools");
          } else if (digest != null) {
            exchange.refuse(
                409,
                "Nothing was accepted, because that is no longer what the server offers. Look at the changes again.");
            return;
          }
          exchange.respond(200, Json.object("servers", accepted));
        });
  }

  private void withPins(Exchange exchange, Supplier<List<Json>> step, Consumer<List<Json>> then) {
    disk.submit(
        () -> {
          pins.loadPending();
          return step.get();
        },
        then,
        reason -> exchange.refuse(500, "Cannot read the pins: " + reason + "."));
  }
}
