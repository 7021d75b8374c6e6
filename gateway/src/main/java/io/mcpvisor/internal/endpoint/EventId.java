package io.mcpvisor.internal.endpoint;

import io.mcpvisor.internal.dispatch.ClientSession;
import io.mcpvisor.internal.json.Json;
import io.mcpvisor.internal.json.JsonException;
import io.mcpvisor.internal.protocol.Message;
import java.util.Base64;
import java.util.HexFormat;
import java.util.List;
import java.util.concurrent.ThreadLocalRandom;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * The id of an event on a {@link ResumableStream}. It says enough to answer a client whose stream
 * is no longer kept, as after a restart of the gateway.
 *
 * @param stream the session, a random part, and for the stream of a POST the ids of its requests
 * @param number the event's place in its stream; zero stands before the first event
 */
record EventId(String stream, long number) {
  private static final Pattern FORM =
      Pattern.compile("([0-9a-f]{16}\\.[0-9a-f]{16}\\.[\\w-]{0,200})\\.(\\d{1,18})");

  /** Longer ids of requests are left out, since every event would repeat them. */
  private static final int MAX_REQUEST_IDS_SIZE = 150;

  /** Returns the name of a new stream. {@code requestIds} is missing for the stream of a GET. */
  static String newStream(ClientSession session, Json requestIds) {
    Json ids = requestIds.size() > MAX_REQUEST_IDS_SIZE ? Json.NULL : requestIds;
    return prefixOf(session)
        + HexFormat.of().toHexDigits(ThreadLocalRandom.current().nextLong())
        + "."
        + Base64.getUrlEncoder().withoutPadding().encodeToString(ids.toBytes());
  }

  /** Returns null unless the text has the form of an id of this session. */
  static @Nullable EventId parse(String text, ClientSession session) {
    Matcher parts = FORM.matcher(text);
    return parts.matches() && text.startsWith(prefixOf(session))
        ? new EventId(parts.group(1), Long.parseLong(parts.group(2)))
        : null;
  }

  boolean isOfPost() {
    return !stream.endsWith(".");
  }

  /** Returns the ids of the requests that the stream was to answer, if they are known. */
  List<Json> requestIds() {
    try {
      byte[] ids = Base64.getUrlDecoder().decode(stream.substring(stream.lastIndexOf('.') + 1));
      return Json.parse(ids, 2).items().stream().filter(Message::isId).toList();
    } catch (JsonException | IllegalArgumentException e) {
      return List.of();
    }
  }

  @Override
  public String toString() {
    return stream + "." + number;
  }

  private static String prefixOf(ClientSession session) {
    return HexFormat.of().toHexDigits(session.claims().key().getLeastSignificantBits()) + ".";
  }
}
