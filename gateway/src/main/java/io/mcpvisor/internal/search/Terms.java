package io.mcpvisor.internal.search;

import java.text.Normalizer;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.regex.MatchResult;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import opennlp.tools.stemmer.snowball.SnowballStemmer;

/** Splits text into the terms that are searched. Not thread-safe. */
final class Terms {
  /** These scripts put no spaces between words, or join endings to them. */
  private static final String UNSPACED =
      "\\p{IsHan}\\p{IsHiragana}\\p{IsKatakana}\\p{IsHangul}\\p{IsThai}ー";

  private static final Pattern RUN =
      Pattern.compile("([" + UNSPACED + "]++)|[\\p{L}\\p{N}\\p{M}_&&[^" + UNSPACED + "]]++");

  /** The parts of getUserByID, listURLs, HTTPServer or read_file2. */
  private static final Pattern PART =
      Pattern.compile(
          "\\p{Lu}{2,}+s(?!\\p{Ll})|\\p{Lu}+(?!\\p{Ll})|\\p{Lu}?[\\p{L}\\p{M}&&[^\\p{Lu}]]++|\\p{N}++");

  private static final Pattern LATIN_ACCENT = Pattern.compile("(?<=[a-z])\\p{Mn}+");

  /** Marks a stop word, since the stem of another word may be spelt the same. */
  private static final String STOP = ".";

  private static final int LONGEST_WORD = 64;
  private static final int MAX_CACHED = 20_000;

  private static final Set<String> STOP_WORDS =
      Set.of(
          ("a about also am an and any are as at be been but by can could d did do does for from had has have he her here him his how"
                  + " i if in into is it its just ll m may me might my need of on or our please re s she should so some such t than that the their them then there these they this those to"
                  + " us ve very want was we were what when where which while who why will with would you your")
              .split(" "));

  private final SnowballStemmer stemmer = new SnowballStemmer(SnowballStemmer.ALGORITHM.ENGLISH);
  private final Map<String, List<String>> byWord = new HashMap<>();

  /** Stop words count only in a text that has no others, such as the name of a tool "about". */
  List<String> of(String text) {
    List<String> all = withStopWords(text);
    List<String> others = all.stream().filter(term -> !term.endsWith(STOP)).toList();
    return others.isEmpty() ? all : others;
  }

  private List<String> withStopWords(String text) {
    List<String> terms = new ArrayList<>();
    for (Matcher run = RUN.matcher(Normalizer.normalize(text, Normalizer.Form.NFKC));
        run.find(); ) {
      if (run.group(1) != null) {
        addPairs(run.group(), terms);
      } else if (run.group().length() <= LONGEST_WORD) {
        terms.addAll(byWord.computeIfAbsent(run.group(), this::ofWord));
      }
    }
    if (byWord.size() > MAX_CACHED) {
      byWord.clear();
    }
    return terms;
  }

  /** Returns a name with spaces between its parts, as a model of meaning reads it best. */
  static String spaced(String name) {
    return PART.matcher(name).results().map(MatchResult::group).collect(Collectors.joining(" "));
  }

  /**
   * A word of several parts is a term as a whole too, so that "github" finds "GitHub" and a tool's
   * name finds that tool.
   */
  private List<String> ofWord(String word) {
    List<String> parts = PART.matcher(word).results().map(MatchResult::group).toList();
    return Stream.concat(
            parts.stream(), parts.size() > 1 ? Stream.of(String.join("", parts)) : Stream.empty())
        .map(
            part ->
                LATIN_ACCENT
                    .matcher(
                        Normalizer.normalize(part.toLowerCase(Locale.ROOT), Normalizer.Form.NFD))
                    .replaceAll(""))
        .map(part -> STOP_WORDS.contains(part) ? part + STOP : stemmer.stem(part).toString())
        .toList();
  }

  /**
   * Most such words have two characters, so each pair is a term. A Han character has a meaning by
   * itself too.
   */
  private static void addPairs(String run, List<String> terms) {
    int[] characters = run.codePoints().toArray();
    for (int i = 0; i < characters.length; i++) {
      if (i + 1 < characters.length) {
        terms.add(new String(characters, i, 2));
      }
      if (Character.isIdeographic(characters[i])) {
        terms.add(new String(characters, i, 1));
      }
    }
  }
}
