package io.mcpvisor.internal.search;

import io.mcpvisor.internal.json.Json;
import io.mcpvisor.internal.text.Text;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/**
 * Which of one server's tools have each term, weighted as BM25F does it. It keeps hashes of the
 * terms in sorted arrays, which take a tenth of the memory of maps.
 */
final class WordIndex {
  /** A part of a tool's definition. A term counts for less in one that is longer than is usual. */
  private enum Part {
    NAME(3, 4),
    DESCRIPTION(1, 20),
    SERVER(1, 1),
    ARGUMENTS(0.3f, 20);

    final float weight;
    final float usualLength;

    Part(float weight, float usualLength) {
      this.weight = weight;
      this.usualLength = usualLength;
    }
  }

  /** BM25's constants, at their customary values. */
  private static final float K1 = 1.2f;

  private static final float B = 0.75f;
  private static final int MAX_TEXT_LENGTH = 4000;

  private record Posting(long term, int tool, float weight) {}

  private final long[] terms;

  /**
   * The postings of {@code terms[i]} begin at {@code starts[i]}, and end where the next term's
   * begin.
   */
  private final int[] starts;

  private final int[] tools;
  private final float[] weights;

  WordIndex(String server, Collection<Json> definitions, Terms splitter) {
    List<Posting> postings = new ArrayList<>();
    int number = 0;
    for (Json tool : definitions) {
      Map<String, Float> counts = new HashMap<>();
      for (Part part : Part.values()) {
        List<String> own = splitter.of(Text.shorten(textOf(part, server, tool), MAX_TEXT_LENGTH));
        float each = part.weight / (1 - B + B * own.size() / part.usualLength);
        own.forEach(term -> counts.merge(term, each, Float::sum));
      }
      for (Map.Entry<String, Float> count : counts.entrySet()) {
        postings.add(
            new Posting(hash(count.getKey()), number, count.getValue() / (K1 + count.getValue())));
      }
      number++;
    }
    postings.sort(Comparator.comparingLong(Posting::term));
    this.starts =
        IntStream.rangeClosed(0, postings.size())
            .filter(
                i ->
                    i == 0
                        || i == postings.size()
                        || postings.get(i).term != postings.get(i - 1).term)
            .toArray();
    this.terms =
        IntStream.of(starts)
            .limit(starts.length - 1L)
            .mapToLong(start -> postings.get(start).term)
            .toArray();
    this.tools = postings.stream().mapToInt(Posting::tool).toArray();
    this.weights = new float[tools.length];
    for (int i = 0; i < weights.length; i++) {
      weights[i] = postings.get(i).weight;
    }
  }

  /** Returns FNV-1a with 64 bits, in which two terms practically never meet. */
  static long hash(String term) {
    long hash = 0xcbf29ce484222325L;
    for (int i = 0; i < term.length(); i++) {
      hash = (hash ^ term.charAt(i)) * 0x100000001b3L;
    }
    return hash;
  }

  int countToolsWith(long term) {
    int found = Arrays.binarySearch(terms, term);
    return found < 0 ? 0 : starts[found + 1] - starts[found];
  }

  /**
   * Raises the share of each tool that has a term to that term's weighted share. This server's
   * shares begin at {@code offset}.
   */
  void raise(long term, float weight, float[] shares, int offset) {
    int found = Arrays.binarySearch(terms, term);
    for (int i = found < 0 ? 0 : starts[found]; found >= 0 && i < starts[found + 1]; i++) {
      shares[offset + tools[i]] = Math.max(shares[offset + tools[i]], weight * weights[i]);
    }
  }

  private static String textOf(Part part, String server, Json tool) {
    return switch (part) {
      case NAME -> tool.get("name").text();
      case DESCRIPTION -> tool.get("title").text() + " " + tool.get("description").text();
      case SERVER -> server;
      // The copy keeps the parsed members out of the catalog, where they would stay in memory.
      case ARGUMENTS ->
          tool.get("inputSchema").copy().get("properties").fields().entrySet().stream()
              .map(
                  property ->
                      property.getKey() + " " + property.getValue().get("description").text())
              .collect(Collectors.joining(" "));
    };
  }
}
