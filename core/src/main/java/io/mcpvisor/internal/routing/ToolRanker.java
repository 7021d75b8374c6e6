package io.mcpvisor.internal.routing;

import io.mcpvisor.internal.call.Upstream;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Predicate;

/** Ranks tools by how well they fit what a model is looking for. */
public interface ToolRanker {
  /**
   * Tools, best first.
   *
   * @param byMeaning whether a model of meaning has taken part, and not only the words
   */
  record Ranking(List<Route> tools, boolean byMeaning) {}

  /** Completes on any thread, on which {@code admits} runs too. It starts no server. */
  CompletableFuture<Ranking> rank(
      List<Upstream> servers, String query, Predicate<Route> admits, int limit);
}
