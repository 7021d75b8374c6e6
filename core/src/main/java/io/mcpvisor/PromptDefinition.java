package io.mcpvisor;

import io.mcpvisor.internal.json.Json;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** One prompt that a server lists. It is immutable. */
public final class PromptDefinition {
  private final Json prompt;

  PromptDefinition(Json prompt) {
    this.prompt = prompt;
  }

  /** {@return its name, which {@link McpSession#prompt} takes} */
  public String name() {
    return prompt.get("name").text();
  }

  /** {@return its description; empty if it has none} */
  public String description() {
    return prompt.get("description").text();
  }

  /** {@return the names of all its arguments} */
  public List<String> arguments() {
    return prompt.get("arguments").items().stream().map(each -> each.get("name").text()).toList();
  }

  /** {@return the names of the arguments that must be given} */
  public List<String> requiredArguments() {
    return prompt.get("arguments").items().stream()
        .filter(each -> each.get("required").isTrue())
        .map(each -> each.get("name").text())
        .toList();
  }

  /** {@return the whole definition as JSON} */
  public String json() {
    return prompt.toString();
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof PromptDefinition that && Objects.equals(prompt, that.prompt);
  }

  @Override
  public int hashCode() {
    return Objects.hash(prompt);
  }

  /** Returns {@link #name}. */
  @Override
  public String toString() {
    return name();
  }
}
