package io.mcpvisor.internal.call;

import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/**
 * Decides, just before each attempt is written to the server, whether a call may still be sent. A
 * setting may have changed while the call waited. It runs under the supervisor's lock, so it must
 * be quick, and must run no code of a user's.
 */
@FunctionalInterface
public interface SendCheck {
  /** Returns why the call must not be sent, or null if it may be. */
  Outcome.@Nullable Denied denial();

  /**
   * Returns whether the verdict rests on the tool's definition, which must then be the running
   * process's own.
   */
  default boolean needsDefinition() {
    return false;
  }

  /** Returns this check, which needs the definition whenever the condition holds. */
  default SendCheck needingDefinitionIf(BooleanSupplier condition) {
    SendCheck outer = this;
    return new SendCheck() {
      @Override
      public Outcome.@Nullable Denied denial() {
        return outer.denial();
      }

      @Override
      public boolean needsDefinition() {
        return condition.getAsBoolean();
      }
    };
  }
}
