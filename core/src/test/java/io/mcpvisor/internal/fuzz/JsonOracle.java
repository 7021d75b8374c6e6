package io.mcpvisor.internal.fuzz;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;

import io.mcpvisor.internal.json.Json;
import java.io.ByteArrayOutputStream;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** Holds a {@link Json} against its model, through its public methods alone. */
public final class JsonOracle {
  private JsonOracle() {}

  public static void check(JsonTree expected, Json actual) {
    ByteArrayOutputStream out = new ByteArrayOutputStream();
    actual.writeTo(out::write);
    String written = Octets.of(out.toByteArray());
    assertEquals(written.length(), actual.size(), written);
    assertFalse(written.contains("\n") || written.contains("\r"), written);
    checkWritten(expected, JsonTree.parse(written).orElseThrow(() -> new AssertionError(written)));
    checkRead(expected, actual);
  }

  /** What the other end makes of the bytes. */
  private static void checkWritten(JsonTree expected, JsonTree written) {
    if (expected.source() != null) {
      assertEquals(expected.source(), written.source(), "an untouched value");
      return;
    }
    assertEquals(expected.kind(), written.kind());
    assertEquals(expected.text(), written.text());
    assertEquals(names(expected), names(written));
    for (int i = 0; i < expected.members().size(); i++) {
      checkWritten(expected.members().get(i).value(), written.members().get(i).value());
    }
  }

  /** What we make of them. */
  private static void checkRead(JsonTree expected, Json actual) {
    String source = expected.source();
    assertEquals(expected.kind(), actual.kind(), source);
    assertEquals(actual.isString() ? expected.text() : "", actual.text(), source);
    if (source != null) {
      assertEquals(source, Octets.of(actual.toBytes()));
    }
    if (actual.isObject()) {
      Map<String, JsonTree> fields = new LinkedHashMap<>();
      expected.members().forEach(member -> fields.put(member.name(), member.value()));
      assertEquals(List.copyOf(fields.keySet()), List.copyOf(actual.fields().keySet()), source);
      assertEquals(
          fields.size() < expected.members().size(), actual.duplicateName() != null, source);
      fields.forEach((name, value) -> checkRead(value, actual.get(name)));
    }
    List<JsonTree> items = expected.items();
    List<Json> found = actual.items();
    assertEquals(items.size(), found.size(), source);
    for (int i = 0; i < items.size(); i++) {
      checkRead(items.get(i), found.get(i));
    }
  }

  private static List<String> names(JsonTree tree) {
    return tree.members().stream().map(JsonTree.Member::name).toList();
  }
}
