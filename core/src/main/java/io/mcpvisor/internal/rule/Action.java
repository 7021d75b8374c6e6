package io.mcpvisor.internal.rule;

import java.util.Locale;

/** What a rule does with a call, from the least to the most strict. */
public enum Action {
  ALLOW,
  ASK,
  DENY;

  @Override
  public String toString() {
    return name().toLowerCase(Locale.ROOT);
  }
}
