package io.mcpvisor.internal.search;

import java.util.List;
import java.util.concurrent.CompletableFuture;

/** Turns texts into vectors whose directions are close if their meanings are. */
public interface Embedder {
  /**
   * Completes, on any thread, with one vector for each text. Each has the length {@link
   * MeaningIndex#SCALE}.
   */
  CompletableFuture<List<byte[]>> embed(List<String> texts);
}
