package io.mcpvisor.internal.vitals;

import static org.assertj.core.api.Assertions.assertThat;

import io.mcpvisor.internal.os.DescriptorBudget;
import org.junit.jupiter.api.Test;

class JdkPreloaderTest implements DescriptorBudget.Counter {
  private int open = 100;

  @Override
  public int limit() {
    return 256;
  }

  @Override
  public int open() {
    return open;
  }

  @Test
  void itStopsIfDescriptorsHaveRunOutSinceTheLastCount() {
    DescriptorBudget descriptors = new DescriptorBudget(this, () -> 0);
    descriptors.count();
    open = 256;
    assertThat(descriptors.hasSpare()).isTrue();
    assertThat(JdkPreloader.load(descriptors)).isFalse();
    open = 100;
    assertThat(JdkPreloader.load(descriptors)).isTrue();
  }
}
