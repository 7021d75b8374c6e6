package io.mcpvisor.internal.dispatch;

import io.mcpvisor.internal.json.Json;
import io.mcpvisor.internal.wire.Message;
import java.util.function.UnaryOperator;

/** The blocks of content in a tool's or a prompt's result. */
final class Content {
  private Content() {}

  static Json text(String text) {
    return Json.object("type", "text").with("text", text);
  }

  static Message edit(Message reply, UnaryOperator<Json> edit) {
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

  static Json append(Json result, Json block) {
    return result.update("content", blocks -> blocks.append(block));
  }
}
