package io.mcpvisor.internal.search;

import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * The words that authors of tools use for one another: mostly the verbs in tools' names, and common
 * short forms.
 */
final class Synonyms {
  private static final List<String> GROUPS =
      List.of(
          "create add make new",
          "delete remove erase drop",
          "update edit change modify",
          "get read fetch retrieve view",
          "list show enumerate",
          "search find query lookup",
          "write save store",
          "run execute",
          "move rename",
          "send post",
          "directory folder dir",
          "repository repo",
          "database db",
          "image picture photo",
          "email mail",
          "config configuration settings",
          "info information details");

  private final Map<String, List<String>> byTerm = new HashMap<>();

  Synonyms(Terms splitter) {
    for (String group : GROUPS) {
      List<String> terms = splitter.of(group);
      terms.forEach(term -> byTerm.put(term, terms));
    }
  }

  /** Returns this term and those that mean the same. */
  List<String> of(String term) {
    return byTerm.getOrDefault(term, List.of(term));
  }
}
