package io.mcpvisor.internal.rule;

/** Whether a condition holds for a call, from the least to the most certain. */
enum Match {
  NO,
  /**
   * The condition cannot be evaluated, or rests on what a client or a server says of itself. Its
   * rule can then make the decision stricter, but never looser.
   */
  PERHAPS,
  YES;

  static Match of(boolean holds) {
    return holds ? YES : NO;
  }

  Match and(Match other) {
    return compareTo(other) <= 0 ? this : other;
  }

  Match or(Match other) {
    return compareTo(other) >= 0 ? this : other;
  }
}
