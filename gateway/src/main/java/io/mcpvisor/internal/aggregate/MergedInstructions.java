package io.mcpvisor.internal.aggregate;

import static java.util.Objects.requireNonNull;

import io.mcpvisor.internal.call.Upstream;
import io.mcpvisor.internal.client.HandshakeResult;
import io.mcpvisor.internal.text.Text;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Joins the instructions of several servers. Some clients keep only the first 2,048 characters. So
 * a longer text opens with an equal share of each server's, and what was cut follows in full.
 */
final class MergedInstructions {
  private static final int KEPT_BY_CLIENTS = 2048;
  private static final String GAP = "\n\n";
  private static final String CUT = " [...]";

  private MergedInstructions() {}

  static String of(List<Upstream> servers) {
    Map<String, String> texts = new LinkedHashMap<>();
    for (Upstream server : servers) {
      HandshakeResult handshake = server.catalog().handshakeResult();
      if (handshake != null && !handshake.instructions().isBlank()) {
        texts.put(server.name(), handshake.instructions());
      }
    }
    String whole = inFull(texts);
    if (whole.length() <= KEPT_BY_CLIENTS || texts.size() == 1) {
      return whole;
    }
    Map<String, String> sections = new LinkedHashMap<>();
    texts.forEach(
        (name, text) -> sections.put(name, "# " + Text.quoted(name) + "\n" + text.strip()));
    int share = shareOf(sections.values());
    texts.keySet().removeIf(name -> requireNonNull(sections.get(name)).length() <= share);
    return Stream.concat(
            sections.values().stream().map(section -> cut(section, share)),
            Stream.of(inFull(texts)))
        .collect(Collectors.joining(GAP))
        .stripTrailing();
  }

  private static String inFull(Map<String, String> texts) {
    return texts.entrySet().stream()
        .map(
            each ->
                "# The server "
                    + Text.quoted(each.getKey())
                    + ", whose tools and prompts have its name in front"
                    + GAP
                    + each.getValue())
        .collect(Collectors.joining(GAP));
  }

  /**
   * Returns the greatest length to which the sections can be cut. A short one leaves room to the
   * others.
   */
  private static int shareOf(Collection<String> sections) {
    int room = KEPT_BY_CLIENTS - GAP.length() * sections.size();
    int left = sections.size();
    for (int length : sections.stream().mapToInt(String::length).sorted().toArray()) {
      if (length > room / left) {
        return Math.max(room / left, 2 * CUT.length());
      }
      room -= length;
      left--;
    }
    return KEPT_BY_CLIENTS;
  }

  private static String cut(String section, int length) {
    if (section.length() <= length) {
      return section;
    }
    int end = length - CUT.length();
    return section.substring(0, Character.isHighSurrogate(section.charAt(end - 1)) ? end - 1 : end)
        + CUT;
  }
}
