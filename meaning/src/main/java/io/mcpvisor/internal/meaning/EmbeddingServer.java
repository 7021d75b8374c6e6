package io.mcpvisor.internal.meaning;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.langchain4j.model.embedding.EmbeddingModel;
import dev.langchain4j.model.embedding.onnx.allminilml6v2q.AllMiniLmL6V2QuantizedEmbeddingModel;
import io.mcpvisor.internal.json.Json;
import io.mcpvisor.internal.json.JsonException;
import io.mcpvisor.internal.protocol.BuildInfo;
import io.mcpvisor.internal.protocol.Message;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.util.Base64;
import java.util.List;

/**
 * An MCP server on stdio whose one tool turns texts into vectors, with all-MiniLM-L6-v2. Only the
 * gateway calls it.
 */
public final class EmbeddingServer {
  private final EmbeddingModel model = new AllMiniLmL6V2QuantizedEmbeddingModel();

  private EmbeddingServer() {}

  /** The one argument is the folder into which native libraries are unpacked. */
  public static void main(String[] args) throws IOException, JsonException, Message.Malformed {
    // Without these, the tokenizer's library would report its use over the network, and write to
    // the user's home folder.
    System.setProperty("ai.djl.offline", "true");
    System.setProperty("OPT_OUT_TRACKING", "true");
    System.setProperty("DJL_CACHE_DIR", args[0]);
    System.setProperty("slf4j.internal.verbosity", "ERROR");
    EmbeddingServer server = new EmbeddingServer();
    BufferedReader in = new BufferedReader(new InputStreamReader(System.in, UTF_8));
    for (String line = in.readLine(); line != null; line = in.readLine()) {
      Message message = Message.of(Json.parse(line));
      if (message.isRequest()) {
        System.out.println(Message.result(message.id(), server.answer(message)));
      }
    }
  }

  private Json answer(Message request) {
    Json arguments = request.params().get("arguments");
    return switch (request.method()) {
      case "initialize" ->
          Json.object("protocolVersion", request.params().get("protocolVersion"))
              .with("capabilities", Json.object("tools", Json.EMPTY_OBJECT))
              .with("serverInfo", BuildInfo.INFO);
      case "tools/list" ->
          Json.object(
              "tools",
              List.of(
                  Json.object("name", "embed")
                      .with("annotations", Json.object("readOnlyHint", true))));
      case "tools/call" ->
          Json.object("content", List.of())
              .with(
                  "structuredContent",
                  Json.object(
                      "vectors",
                      arguments.get("texts").items().stream()
                          .map(text -> embed(text.text(), arguments.get("scale").asLong(1)))
                          .toList()));
      default -> Json.EMPTY_OBJECT;
    };
  }

  /** Returns the Base64 of a vector of this length, with one byte for each part. */
  private String embed(String text, long scale) {
    // The model refuses a text in which its tokenizer finds nothing.
    float[] unit = model.embed(text + ".").content().vector();
    byte[] scaled = new byte[unit.length];
    for (int i = 0; i < unit.length; i++) {
      scaled[i] =
          (byte) Math.max(Byte.MIN_VALUE, Math.min(Math.round(unit[i] * scale), Byte.MAX_VALUE));
    }
    return Base64.getEncoder().encodeToString(scaled);
  }
}
