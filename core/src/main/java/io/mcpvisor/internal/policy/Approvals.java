package io.mcpvisor.internal.policy;

import static java.util.Objects.requireNonNull;

import io.mcpvisor.internal.buffer.BoundedStore;
import io.mcpvisor.internal.concurrent.Clock;
import io.mcpvisor.internal.settings.Setting;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.Executor;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.BiConsumer;

/**
 * The held calls that a person can answer, each under an id. Use it only on its executor, except
 * for {@link #add}.
 */
public final class Approvals {
  private static final int MAX_HELD = 256;
  private static final HeldCall.Answer STOPPING =
      HeldCall.Answer.refusal(
          "the gateway has stopped while the call waited for a person's approval. Repeat it when the gateway is back.");
  private static final HeldCall.Answer FULL =
      HeldCall.Answer.refusal(
          "too many calls are waiting for a person's approval. Repeat it later.");

  private record Listed(String id, HeldCall call) {}

  private final BoundedStore.Section<String, Listed> held;
  private final Map<String, BoundedStore.Section<String, Listed>.Kept> shares = new HashMap<>();
  private final Executor executor;
  private final BiConsumer<String, HeldCall> onNew;
  private boolean closed;

  /** {@code onNew} gets each call that a person has yet to be told of, with its id. */
  public Approvals(
      BoundedStore store, Clock clock, Executor executor, BiConsumer<String, HeldCall> onNew) {
    this.held = store.newSection(clock, executor, listed -> listed.call.answer(FULL));
    this.executor = executor;
    this.onNew = onNew;
  }

  /** Returns the calls by id, oldest first. */
  public Map<String, HeldCall> all() {
    Map<String, HeldCall> all = new LinkedHashMap<>();
    held.values()
        .filter(listed -> !listed.call.answer.isDone())
        .forEach(listed -> all.put(listed.id, listed.call));
    return all;
  }

  /** Refuses every call that is held, now or later. */
  public void close() {
    closed = true;
    all().values().forEach(call -> call.answer(STOPPING));
  }

  void add(HeldCall call) {
    executor.execute(() -> list(call));
  }

  private void list(HeldCall call) {
    Listed earlier =
        held.values()
            .filter(listed -> !listed.call.answer.isDone() && call.isRetryOf(listed.call))
            .findAny()
            .orElse(null);
    // A retry takes over the id, so that the command in the alert still works. It must not if that
    // id has been approved.
    boolean replaces =
        earlier != null
            && earlier.call.answer(
                HeldCall.Answer.refusal("an identical call has taken its place."));
    if (closed || (!replaces && shares.size() >= MAX_HELD)) {
      call.answer(closed ? STOPPING : FULL);
      return;
    }
    String id = replaces ? requireNonNull(earlier).id : newId();
    Optional.ofNullable(shares.remove(id)).ifPresent(old -> old.remove());
    BoundedStore.Section<String, Listed>.Kept kept =
        held.add(id, new Listed(id, call), Setting.LONGEST);
    shares.put(id, kept);
    kept.markRunning();
    kept.addBytes(call.request.message().json().size());
    call.answer.thenRunAsync(
        () -> {
          kept.remove();
          shares.remove(id, kept);
        },
        executor);
    if (!replaces && !call.answer.isDone()) {
      onNew.accept(id, call);
    }
  }

  /** An id is random, so that an answer meant for a call before a restart meets no other. */
  private String newId() {
    String id = HexFormat.of().toHexDigits(ThreadLocalRandom.current().nextInt());
    return shares.containsKey(id) ? newId() : id;
  }
}
