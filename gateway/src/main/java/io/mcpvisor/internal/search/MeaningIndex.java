package io.mcpvisor.internal.search;

import io.mcpvisor.internal.json.Json;
import io.mcpvisor.internal.text.Text;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;

/**
 * The vectors of one server's tools. They are made in the background, a few at a time, so that a
 * query need not wait behind them.
 */
final class MeaningIndex {
  /**
   * The length of each vector. No part of a unit vector with hundreds of them comes near a half, so
   * each fits in a byte.
   */
  static final int SCALE = 256;

  private static final int BATCH = 16;
  private static final int MAX_TEXT_LENGTH = 600;

  /** Completes with a vector for each tool, or fails if the model has. */
  final CompletableFuture<List<byte[]>> vectors;

  /**
   * The work begins after {@code turn}. {@code executor} keeps the requests out of the model's
   * supervisor.
   */
  MeaningIndex(
      String server,
      List<Json> tools,
      Embedder model,
      CompletableFuture<?> turn,
      Executor executor) {
    CompletableFuture<List<byte[]>> done = turn.handle((any, failure) -> new ArrayList<>());
    for (int from = 0; from < tools.size(); from += BATCH) {
      List<Json> batch = tools.subList(from, Math.min(from + BATCH, tools.size()));
      done =
          done.thenComposeAsync(
              all ->
                  model
                      .embed(batch.stream().map(tool -> textOf(server, tool)).toList())
                      .thenApply(
                          more -> {
                            all.addAll(more);
                            return all;
                          }),
              executor);
    }
    this.vectors = done;
  }

  /** Sets each tool's cosine with the query. This server's scores begin at {@code offset}. */
  void score(byte[] query, float[] scores, int offset) {
    for (byte[] vector : vectors.join()) {
      int sum = 0;
      for (int i = 0; i < vector.length; i++) {
        sum += vector[i] * query[i];
      }
      scores[offset++] = (float) sum / (SCALE * SCALE);
    }
  }

  private static String textOf(String server, Json tool) {
    return Text.shorten(
        Terms.spaced(server)
            + " "
            + Terms.spaced(tool.get("name").text())
            + ": "
            + tool.get("description").text(),
        MAX_TEXT_LENGTH);
  }
}
