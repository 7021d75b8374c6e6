package io.mcpvisor;

import io.mcpvisor.internal.json.Json;
import io.mcpvisor.internal.protocol.Content;
import java.util.Base64;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** One part of a tool's result, of a resource, or of a prompt. It is immutable. */
public final class ContentBlock {
  private final Json block;
  private final String role;

  ContentBlock(Json block, String role) {
    this.block = block;
    this.role = role;
  }

  /**
   * {@return {@code text}, {@code image}, {@code audio}, {@code resource}, {@code resource_link},
   * or a type of a later revision}
   */
  public String type() {
    return block.get("type").text();
  }

  /** {@return the text of a text or of a resource; empty if it has none} */
  public String text() {
    return member("text");
  }

  /**
   * Decodes an image, a sound, or a resource that is not text.
   *
   * @return the bytes; empty if it has none
   * @throws IllegalArgumentException if the server has not sent Base64
   */
  public byte[] data() {
    return Base64.getMimeDecoder().decode(block.has("data") ? member("data") : member("blob"));
  }

  /** {@return its media type; empty if the server gives none} */
  public String mimeType() {
    return member("mimeType");
  }

  /** {@return the URI of a resource or of a link; empty for any other block} */
  public String uri() {
    return member("uri");
  }

  /** {@return {@code user} or {@code assistant} in a prompt; empty elsewhere} */
  public String role() {
    return role;
  }

  /** {@return the whole block as JSON} */
  public String json() {
    return block.toString();
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof ContentBlock that
        && Objects.equals(block, that.block)
        && Objects.equals(role, that.role);
  }

  @Override
  public int hashCode() {
    return Objects.hash(block, role);
  }

  /** Returns its text, or a short placeholder. */
  @Override
  public String toString() {
    return Content.textOf(block);
  }

  private String member(String name) {
    return (block.has("resource") ? block.get("resource") : block).get(name).text();
  }
}
