package io.mcpvisor.internal.protocol;

import io.mcpvisor.internal.json.Json;
import java.util.ArrayList;
import java.util.List;
import java.util.function.UnaryOperator;

/** Builds, edits and reads the content blocks in a tool's or a prompt's result. */
public final class Content {
  private Content() {}

  public static Json text(String text) {
    return Json.object("type", "text").with("text", text);
  }

  /** Returns a tool's result that has one text. */
  public static Json result(String text, boolean isError) {
    return Json.object("content", List.of(text(text))).with("isError", isError ? true : null);
  }

  public static Message edit(Message reply, UnaryOperator<Json> edit) {
    return reply.editResult(
        result ->
            result
                .update("content", blocks -> blocks.map(edit))
                .update(
                    "messages",
                    messages ->
                        messages.map(
                            message ->
                                message.update(
                                    "content",
                                    block -> block.isObject() ? edit.apply(block) : block))));
  }

  public static Json append(Json result, Json block) {
    return result.update("content", blocks -> blocks.append(block));
  }

  /**
   * Returns a tool's result as text. Other blocks become placeholders. If no block has text, the
   * structured content is added.
   */
  public static String toText(Json result) {
    List<String> lines = new ArrayList<>();
    boolean hasText = false;
    for (Json block : blocksOf(result)) {
      String line = textOf(block);
      if (!line.isEmpty()) {
        lines.add(line);
      }
      // The size tells whether the string is empty, without decoding it a second time.
      hasText |= block.get("text").isString() && block.get("text").size() > "\"\"".length();
    }
    if (!hasText && result.get("structuredContent").isPresent()) {
      lines.add(result.get("structuredContent").toString());
    }
    return String.join("\n", lines);
  }

  /** Some servers put a string, or a single block, where the list belongs. */
  public static List<Json> blocksOf(Json result) {
    Json content = result.get("content");
    return content.isString()
        ? List.of(text(content.text()))
        : content.isObject() ? List.of(content) : content.items();
  }

  public static String textOf(Json block) {
    String type = block.get("type").text();
    Json resource = block.get("resource");
    return switch (type) {
      case "text" -> block.get("text").text();
      case "image", "audio" -> "[" + type + ": " + block.get("mimeType").text() + "]";
      case "resource_link" -> "[link: " + block.get("uri").text() + "]";
      case "resource" ->
          resource.has("text")
              ? resource.get("text").text()
              : "[resource: " + resource.get("uri").text() + "]";
      default -> "[" + type + "]";
    };
  }
}
