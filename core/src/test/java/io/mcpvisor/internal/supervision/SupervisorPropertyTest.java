package io.mcpvisor.internal.supervision;

import static org.assertj.core.api.Assertions.assertThat;

import io.mcpvisor.internal.json.Json;
import io.mcpvisor.internal.settings.Setting;
import io.mcpvisor.internal.wire.Message;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Random mixes of all that can happen, against the four promises. */
class SupervisorPropertyTest extends Bench {
  private final List<Heard> calls = new ArrayList<>();
  private final List<CompletableFuture<?>> restarts = new ArrayList<>();
  private final List<String> overlaps = new ArrayList<>();

  static IntStream seeds() {
    return IntStream.range(0, 400);
  }

  @ParameterizedTest
  @MethodSource("seeds")
  void keepsItsPromises(int seed) {
    Random random = new Random(seed);
    set(Setting.MAX_RESTARTS, random.nextInt(4) == 0 ? 3 : 0);
    set(Setting.MAX_CALLS, 12);
    set(Setting.IDLE_TIMEOUT, Duration.ofSeconds(random.nextInt(3)));
    server.onLaunch =
        launched ->
            server.lives.stream()
                .filter(life -> !life.gone)
                .forEach(life -> overlaps.add("at " + clock.millis()));
    start();
    int closeAt = random.nextInt(400);
    CompletableFuture<Void> closed = null;
    for (int step = 0; step < 300; step++) {
      act(random);
      closed = step == closeAt ? supervisor.close("closing") : closed;
    }
    if (closed == null) {
      // Left alone, every call must end by itself.
      calls.forEach(
          heard ->
              List.copyOf(heard.questions)
                  .forEach(
                      question ->
                          question.complete(Message.result(Json.of(1), Json.EMPTY_OBJECT))));
      clock.advance(15 * MINUTE);
      assertThat(calls).allMatch(heard -> heard.outcomes.size() == 1);
      closed = supervisor.close("closing");
    }
    clock.advance(10 * MINUTE);

    calls.forEach(this::checkCall);
    assertThat(overlaps).as("two live processes").isEmpty();
    assertThat(closed).isDone();
    assertThat(restarts).allMatch(CompletableFuture::isDone);
    assertThat(server.lives).allMatch(life -> life.gone);
    assertThat(clock.pendingTimers()).isZero();
    for (int i = 1; i < transitions.size(); i++) {
      assertThat(transitions.get(i).from()).isEqualTo(transitions.get(i - 1).to());
    }
  }

  private void checkCall(Heard heard) {
    Json arguments = heard.request.params().get("arguments");
    long runs =
        server.received("tools/call").stream()
            .filter(call -> call.params().get("arguments").equals(arguments))
            .count();
    assertThat(heard.outcomes).hasSize(1);
    assertThat(runs)
        .isLessThanOrEqualTo(heard.request.params().get("name").text().equals("read") ? 2 : 1);
    assertThat(heard.questions).allMatch(CompletableFuture::isDone);
    if (heard.outcomes.get(0) instanceof Outcome.Failed failed) {
      assertThat(failed.mayHaveRun()).as("the truth about %s", failed).isEqualTo(runs > 0);
    } else if (heard.outcomes.get(0) instanceof Outcome.Answered answered) {
      assertThat(answered.reply().result().get("echo")).isEqualTo(arguments);
    }
  }

  private void act(Random random) {
    FakeServer.Life life = server.current();
    FakeServer.Life anyLife = server.lives.get(random.nextInt(server.lives.size()));
    switch (random.nextInt(20)) {
      case 0, 1, 2, 3, 4 ->
          calls.add(
              call(random.nextBoolean() ? alice : bob, random.nextBoolean() ? "read" : "write"));
      case 5, 6, 7 -> pick(random, life.received("tools/call")).ifPresent(life::answer);
      case 8 -> pick(random, anyLife.received("tools/call")).ifPresent(anyLife::answer);
      case 9 ->
          pick(random, calls.subList(Math.max(0, calls.size() - 5), calls.size()))
              .ifPresent(heard -> heard.call.cancel("enough"));
      case 10 -> life.die();
      case 11 -> life.frozen = true;
      case 12 -> life.thaw();
      case 13 -> restarts.add(supervisor.restart());
      case 14 -> {
        server.broken = random.nextInt(4) == 0;
        server.startMillis = List.of(10L, 10L, 10L, 5 * SECOND, 4 * MINUTE).get(random.nextInt(5));
        server.lingerMillis = List.of(1L, 5L, 4 * SECOND, 4 * MINUTE).get(random.nextInt(4));
      }
      case 15 ->
          life.say(
              Message.of("elicitation/create", Json.MISSING).withId(Json.of(random.nextInt(3))));
      default ->
          clock.advance(
              List.of(1L, 20L, 20L, SECOND, 15 * SECOND, 2 * MINUTE).get(random.nextInt(6)));
    }
  }

  private static <T> Optional<T> pick(Random random, List<T> from) {
    return from.isEmpty() ? Optional.empty() : Optional.of(from.get(random.nextInt(from.size())));
  }
}
