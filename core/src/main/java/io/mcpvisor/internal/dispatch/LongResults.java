package io.mcpvisor.internal.dispatch;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.mcpvisor.internal.buffer.BoundedStore;
import io.mcpvisor.internal.call.Principal;
import io.mcpvisor.internal.call.Upstream;
import io.mcpvisor.internal.concurrent.Clock;
import io.mcpvisor.internal.json.Json;
import io.mcpvisor.internal.json.JsonException;
import io.mcpvisor.internal.protocol.Content;
import io.mcpvisor.internal.protocol.Message;
import io.mcpvisor.internal.settings.Setting;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Deque;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.Executor;
import java.util.stream.Stream;

/**
 * Cuts the text of a result at {@code maxResultSize}, and keeps all of it for a tool with which the
 * model reads on.
 */
final class LongResults {
  private static final String READ = "mcpvisor__read_result";
  private static final Duration KEPT_FOR = Duration.ofMinutes(30);

  /** Comparing takes memory for each value, so larger content counts as not repeated. */
  private static final int MAX_COMPARED = 2 << 20;

  /** A whole text in UTF-8, with the size of its parts. */
  @SuppressWarnings("ArrayRecordComponent") // Nothing compares or changes the bytes.
  private record KeptText(Principal owner, String server, byte[] text, int partSize) {}

  private final BoundedStore.Section<String, KeptText> kept;

  LongResults(BoundedStore store, Clock clock, Executor loop) {
    this.kept = store.newSection(clock, loop, text -> {});
  }

  static boolean areCut(Upstream server) {
    return server.definition().settings().has(Setting.MAX_RESULT_SIZE);
  }

  static Json definition() {
    Json properties =
        Json.object(
                "handle", SearchTools.property("string", "From the note at the end of the result"))
            .with("offset", SearchTools.property("integer", "From the same note"));
    return SearchTools.tool(
            READ,
            "Returns the next part of a tool's result that was cut because it was too long.",
            properties,
            "handle",
            "offset")
        .with("annotations", Json.object("readOnlyHint", true));
  }

  Message cut(Principal owner, Upstream server, Message reply) {
    int limit = server.definition().settings().get(Setting.MAX_RESULT_SIZE);
    if (reply.json().size() <= limit) {
      return reply;
    }
    Json structured = reply.result().get("structuredContent");
    List<Json> blocks = reply.result().get("content").items();
    String text =
        Content.toText(
            Json.object("content", blocks.stream().filter(LongResults::hasText).toList()));
    // A server should repeat its structured content as text. If the text is much shorter, it has
    // not, and both count.
    boolean countsStructured = structured.isPresent() && text.length() < structured.size() / 3;
    if (text.getBytes(UTF_8).length + (countsStructured ? structured.size() : 0) <= limit) {
      return reply;
    }
    byte[] whole =
        (structured.isMissing() || repeats(blocks, structured)
                ? text
                : (text + "\n" + structured).stripLeading())
            .getBytes(UTF_8);
    String handle = UUID.randomUUID().toString();
    KeptText all = new KeptText(owner, server.name(), whole, limit);
    kept.add(handle, all, KEPT_FOR).addBytes(whole.length);
    return reply.editResult(
        result ->
            result
                .without("structuredContent")
                .with(
                    "content",
                    Stream.concat(
                            blocks.stream().filter(block -> !hasText(block)),
                            part(handle, all, 0).stream())
                        .toList()));
  }

  /**
   * Returns whether the blocks of text have the values of the structured content, as they are or in
   * JSON.
   */
  private static boolean repeats(List<Json> blocks, Json structured) {
    List<Json> texts =
        blocks.stream().map(block -> block.get("text")).filter(Json::isString).toList();
    List<Json> members = List.copyOf(structured.fields().values());
    if (texts.size() == 1
        && members.size() == 1
        && members.get(0).text().equals(texts.get(0).text())) {
      return true;
    } else if (structured.size() + texts.stream().mapToLong(Json::size).sum() > MAX_COMPARED) {
      return false;
    }
    List<String> values = valuesOf(List.of(structured));
    return values.equals(valuesOf(texts))
        || values.equals(valuesOf(texts.stream().map(LongResults::decode).toList()));
  }

  private static List<String> valuesOf(List<Json> roots) {
    List<String> values = new ArrayList<>();
    for (Deque<Json> open = new ArrayDeque<>(roots); !open.isEmpty(); ) {
      Json next = open.remove();
      List<Json> children = new ArrayList<>(next.isArray() ? next.items() : next.fields().values());
      Collections.reverse(children);
      children.forEach(open::push);
      if (!next.isArray() && !next.isObject()) {
        values.add(next.isString() ? next.text() : next.toString());
      }
    }
    return values;
  }

  private static Json decode(Json text) {
    try {
      return Json.parse(text.text());
    } catch (JsonException e) {
      return text;
    }
  }

  /** Answers a call of the tool that reads on. Returns false for any other call. */
  boolean tryAnswer(InboundRequest inbound) {
    Json params = inbound.message().params();
    if (!params.get("name").text().equals(READ)) {
      return false;
    }
    List<Upstream> servers = inbound.context().view().servers();
    String handle = params.get("arguments").get("handle").text();
    long offset = params.get("arguments").get("offset").asLong(-1);
    KeptText all = kept.get(handle);
    if (all == null && servers.stream().noneMatch(LongResults::areCut)) {
      return false; // The server may be another mcpvisor, as it is for proxy.
    } else if (all == null
        || !all.owner.is(inbound.context().principal())
        || servers.stream().noneMatch(server -> server.name().equals(all.server))) {
      inbound.succeed(
          Content.result(
              "No result has this handle. It has expired, or was dropped for lack of room. Its call has run, so repeat that only if it is safe to.",
              true));
    } else if (offset < 0 || offset >= all.text.length) {
      inbound.succeed(
          Content.result("Give an offset from 0 to " + (all.text.length - 1) + ".", true));
    } else {
      inbound.succeed(
          Json.object("content", part(handle, all, startOfCharacter(all.text, (int) offset))));
    }
    return true;
  }

  private static List<Json> part(String handle, KeptText all, int from) {
    int to =
        all.text.length - from <= all.partSize
            ? all.text.length
            : startOfCharacter(all.text, from + all.partSize);
    Json text = Content.text(new String(all.text, from, to - from, UTF_8));
    return to == all.text.length
        ? List.of(text)
        : List.of(
            text,
            Content.text(
                "[mcpvisor] This result was cut after "
                    + to
                    + " of "
                    + all.text.length
                    + " bytes. For the next part, call "
                    + READ
                    + " with "
                    + Json.object("handle", handle).with("offset", to)
                    + "."));
  }

  private static int startOfCharacter(byte[] text, int offset) {
    while ((text[offset] & 0xC0) == 0x80) {
      offset--;
    }
    return offset;
  }

  private static boolean hasText(Json block) {
    return block.get("type").text().equals("text") || block.get("resource").has("text");
  }
}
