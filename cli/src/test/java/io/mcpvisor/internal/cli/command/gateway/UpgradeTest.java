package io.mcpvisor.internal.cli.command.gateway;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class UpgradeTest {
  @ParameterizedTest
  @CsvSource({"'',0.1.0", "0.1.0,0.1.1", "0.9.0,0.10.0", "1.0.0-rc.1,1.0.0", "1.0.0,1.1.0-rc.1"})
  void ordersReleases(String older, String newer) {
    assertThat(Upgrade.isOlder(older, newer)).isTrue();
    assertThat(Upgrade.isOlder(newer, older)).isFalse();
    assertThat(Upgrade.isOlder(newer, newer)).isFalse();
  }
}
