package io.mcpvisor.internal.storage;

import static org.assertj.core.api.Assertions.assertThat;

import io.mcpvisor.internal.catalog.Catalog;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class EntryCatalogsTest {
  @Test
  void theCatalogsThatWereUsedLongestAgoMakeRoom(@TempDir Path folder) throws IOException {
    Home home = new Home(folder);
    Files.createDirectories(home.catalogs());
    Files.createFile(home.catalogs().resolve("configured.json")).toFile().setLastModified(0);
    for (int age = 0; age < SavedCatalogs.MAX_ENTRIES; age++) {
      Files.createFile(home.catalogs().resolve("entry-" + age + ".json"))
          .toFile()
          .setLastModified(1000L * (1000 - age));
    }
    try (AsyncFileWriter writer = new AsyncFileWriter(warning -> {})) {
      assertThat(new SavedCatalogs(home, writer, warning -> {}).loadOfEntry("new"))
          .isEqualTo(Catalog.UNKNOWN);
    }
    assertThat(home.catalogs().toFile().list())
        .hasSize(SavedCatalogs.MAX_ENTRIES)
        .contains("configured.json")
        .doesNotContain("entry-" + (SavedCatalogs.MAX_ENTRIES - 1) + ".json");
  }
}
