package io.mcpvisor.internal.search;

import static java.util.Objects.requireNonNull;

import io.mcpvisor.internal.call.Upstream;
import io.mcpvisor.internal.concurrent.DaemonThreads;
import io.mcpvisor.internal.json.Json;
import io.mcpvisor.internal.protocol.ListKind;
import io.mcpvisor.internal.routing.Route;
import io.mcpvisor.internal.routing.ToolRanker;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.PriorityQueue;
import java.util.Set;
import java.util.WeakHashMap;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.ObjIntConsumer;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Ranks the tools of any set of servers, on a thread of its own. A server's index is built at the
 * first search after its list has changed.
 */
public final class ToolSearch implements ToolRanker {
  private static final int MAX_WAITING = 1024;

  /** After this long a search does without the model, which goes on with its work. */
  private static final long MODEL_WAIT_SECONDS = 15;

  /**
   * What the best match of words adds to a cosine. Meaning leads, and words settle names and rare
   * terms.
   */
  private static final float WEIGHT_OF_WORDS = 0.15f;

  private static final float WEIGHT_OF_SYNONYM = 0.75f;

  private static final class ServerIndex {
    final String server;
    Map<String, Json> tools;
    final List<String> names;
    final WordIndex words;
    @Nullable MeaningIndex meanings;

    ServerIndex(String server, Map<String, Json> tools, Terms terms) {
      this.server = server;
      this.tools = tools;
      this.names = List.copyOf(tools.keySet());
      this.words = new WordIndex(server, tools.values(), terms);
    }
  }

  private record Query(
      List<Upstream> servers,
      List<ServerIndex> indexes,
      String text,
      Predicate<Route> admits,
      int limit) {}

  private record Hit(float score, int order, Route route) {}

  private final @Nullable Embedder model;
  private final Executor thread =
      new ThreadPoolExecutor(
          0,
          1,
          5,
          TimeUnit.SECONDS,
          new LinkedBlockingQueue<>(),
          task -> DaemonThreads.createDeferrable("search", task));
  private final AtomicInteger waiting = new AtomicInteger();

  // On the thread only.
  private final Map<Upstream, ServerIndex> indexes = new WeakHashMap<>();
  private CompletableFuture<?> lastEmbedding = CompletableFuture.completedFuture(null);
  private @Nullable Terms terms;
  private @Nullable Synonyms synonyms;

  public ToolSearch(@Nullable Embedder model) {
    this.model = model;
  }

  @Override
  public CompletableFuture<Ranking> rank(
      List<Upstream> servers, String text, Predicate<Route> admits, int limit) {
    CompletableFuture<Ranking> ranking =
        waiting.incrementAndGet() > MAX_WAITING
            ? CompletableFuture.failedFuture(new RejectedExecutionException())
            : CompletableFuture.supplyAsync(
                    () ->
                        new Query(
                            servers,
                            servers.stream().map(this::indexOf).toList(),
                            text,
                            admits,
                            limit),
                    thread)
                .thenCompose(
                    query ->
                        model == null || text.isBlank()
                            ? CompletableFuture.completedFuture(rank(query, null))
                            : embed(query, model)
                                .handleAsync((vector, failure) -> rank(query, vector), thread));
    return ranking.whenComplete((any, failure) -> waiting.decrementAndGet());
  }

  /** {@code vector} is null if the words alone must do. */
  private Ranking rank(Query query, byte @Nullable [] vector) {
    float[] scores = scoreWords(query);
    if (vector != null) {
      float best = Float.MIN_NORMAL;
      for (float score : scores) {
        best = Math.max(best, score);
      }
      float[] cosines = new float[scores.length];
      forEachIndex(
          query, (index, offset) -> requireNonNull(index.meanings).score(vector, cosines, offset));
      for (int i = 0; i < scores.length; i++) {
        scores[i] = cosines[i] + WEIGHT_OF_WORDS * scores[i] / best;
      }
    }
    return new Ranking(best(query, scores), vector != null);
  }

  private float[] scoreWords(Query query) {
    float[] scores = new float[query.indexes.stream().mapToInt(index -> index.names.size()).sum()];
    Set<String> words = new LinkedHashSet<>(terms().of(query.text));
    float[] shares = new float[scores.length];
    // Synonyms count as one term, which is as common as the commonest of them.
    for (List<String> group :
        words.stream().map(requireNonNull(synonyms)::of).distinct().toList()) {
      int count = 0;
      for (String word : group) {
        long term = WordIndex.hash(word);
        float weight = words.contains(word) ? 1 : WEIGHT_OF_SYNONYM;
        count =
            Math.max(
                count,
                query.indexes.stream().mapToInt(index -> index.words.countToolsWith(term)).sum());
        forEachIndex(query, (index, offset) -> index.words.raise(term, weight, shares, offset));
      }
      float rarity = (float) Math.log(1 + (scores.length - count + 0.5) / (count + 0.5));
      for (int i = 0; count > 0 && i < scores.length; i++) {
        scores[i] += rarity * shares[i];
        shares[i] = 0;
      }
    }
    return scores;
  }

  /** Of two tools with one score, the earlier in the config wins. */
  private static List<Route> best(Query query, float[] scores) {
    Comparator<Hit> worstFirst =
        Comparator.comparingDouble(Hit::score).thenComparingInt(hit -> -hit.order);
    PriorityQueue<Hit> best = new PriorityQueue<>(worstFirst);
    int order = 0;
    for (int server = 0; server < query.servers.size(); server++) {
      for (String name : query.indexes.get(server).names) {
        float score = scores[order++];
        if (score > (best.size() < query.limit ? 0 : best.element().score)) {
          Route route = new Route(query.servers.get(server), name);
          if (query.admits.test(route)
              && best.add(new Hit(score, order, route))
              && best.size() > query.limit) {
            best.remove();
          }
        }
      }
    }
    return best.stream().sorted(worstFirst.reversed()).map(Hit::route).toList();
  }

  /** Completes with the query's vector, once every tool has one. */
  private CompletableFuture<byte[]> embed(Query query, Embedder with) {
    CompletableFuture<List<byte[]>> own = with.embed(List.of(query.text));
    List<CompletableFuture<?>> all = new ArrayList<>(List.of(own));
    for (ServerIndex index : query.indexes) {
      if (index.meanings == null || index.meanings.vectors.isCompletedExceptionally()) {
        index.meanings =
            new MeaningIndex(
                index.server,
                index.names.stream().map(name -> requireNonNull(index.tools.get(name))).toList(),
                with,
                lastEmbedding,
                thread);
        lastEmbedding = index.meanings.vectors;
      }
      all.add(index.meanings.vectors);
    }
    return CompletableFuture.allOf(all.toArray(CompletableFuture<?>[]::new))
        .thenApply(done -> own.join().get(0))
        .orTimeout(MODEL_WAIT_SECONDS, TimeUnit.SECONDS);
  }

  /** Sessions that have processes of their own mostly have equal lists, and then share an index. */
  private ServerIndex indexOf(Upstream server) {
    Map<String, Json> tools = server.catalog().entries(ListKind.TOOLS);
    ServerIndex index = indexes.get(server);
    if (index == null || !index.tools.equals(tools)) {
      index =
          indexes.values().stream()
              .filter(other -> other.server.equals(server.name()) && other.tools.equals(tools))
              .findAny()
              .orElseGet(() -> new ServerIndex(server.name(), tools, terms()));
      indexes.put(server, index);
    }
    index.tools =
        tools; // The next comparison is then of one list with itself, which takes no time.
    return index;
  }

  /** The stemmer is loaded at the first search. */
  private Terms terms() {
    if (terms == null) {
      terms = new Terms();
      synonyms = new Synonyms(terms);
    }
    return terms;
  }

  private static void forEachIndex(Query query, ObjIntConsumer<ServerIndex> action) {
    int offset = 0;
    for (ServerIndex index : query.indexes) {
      action.accept(index, offset);
      offset += index.names.size();
    }
  }
}
