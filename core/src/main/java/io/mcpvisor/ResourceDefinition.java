package io.mcpvisor;

import io.mcpvisor.internal.json.Json;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** One resource that a server lists. It is immutable. */
public final class ResourceDefinition {
  private final Json resource;

  ResourceDefinition(Json resource) {
    this.resource = resource;
  }

  /** {@return its URI, which {@link McpSession#resource} takes} */
  public String uri() {
    return resource.get("uri").text();
  }

  /** {@return its name} */
  public String name() {
    return resource.get("name").text();
  }

  /** {@return its description; empty if it has none} */
  public String description() {
    return resource.get("description").text();
  }

  /** {@return its media type; empty if the server gives none} */
  public String mimeType() {
    return resource.get("mimeType").text();
  }

  /** {@return the whole definition as JSON} */
  public String json() {
    return resource.toString();
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof ResourceDefinition that && Objects.equals(resource, that.resource);
  }

  @Override
  public int hashCode() {
    return Objects.hash(resource);
  }

  /** Returns {@link #uri}. */
  @Override
  public String toString() {
    return uri();
  }
}
