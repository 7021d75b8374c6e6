package io.mcpvisor.internal.routing;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.Random;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class NameLimitTest {
  @Test
  void everyNameFitsStaysApartAndCanBeRestored() {
    Random random = new Random(1);
    for (int round = 0; round < 200; round++) {
      NameLimit limit = new NameLimit(16 + random.nextInt(50));
      List<String> names =
          Stream.generate(
                  () ->
                      "s".repeat(random.nextInt(40))
                          + (random.nextBoolean() ? "__" : "")
                          + "t\uD83D\uDE00".repeat(random.nextInt(15))
                          + random.nextInt(3))
              .distinct()
              .limit(20)
              .toList();
      for (String name : names) {
        String shown = limit.fit(name);
        assertThat(shown).hasSizeLessThanOrEqualTo(limit.maxLength());
        assertThat(shown.equals(name)).isEqualTo(name.length() <= limit.maxLength());
        assertThat(limit.mayHaveCut(shown) ? limit.restore(shown, names) : shown).isEqualTo(name);
      }
    }
  }

  @Test
  void aLongServerNameGivesWayToTheTools() {
    assertThat(new NameLimit(40).fit("a-server-with-a-very-long-name__delete_branch"))
        .startsWith("a-server-with-a-__delete_branch_");
  }
}
