package io.mcpvisor.internal.rule;

import java.util.List;
import java.util.stream.Stream;

/**
 * What the rules say of one call.
 *
 * @param rules the matching rules that have this action; empty if the call is allowed because none
 *     matches
 */
public record Decision(Action action, List<Rule> rules) {
  static final Decision NO_RULE = new Decision(Action.ALLOW, List.of());

  /**
   * Returns whether a person who has answered for the other decision has answered for this one too.
   */
  public boolean isCoveredBy(Decision other) {
    return rules.stream().allMatch(rule -> other.rules.stream().anyMatch(rule::meansSameAs));
  }

  public boolean mayElicit() {
    return rules.stream().allMatch(Rule::elicit);
  }

  Decision with(Rule rule) {
    int stricter = rule.action().compareTo(action);
    return stricter < 0
        ? this
        : new Decision(
            rule.action(),
            stricter > 0 ? List.of(rule) : Stream.concat(rules.stream(), Stream.of(rule)).toList());
  }
}
