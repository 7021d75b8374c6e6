package io.mcpvisor.internal.process;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.BufferedReader;
import java.io.IOException;
import java.io.OutputStream;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.regex.Pattern;

/** What {@code ps} prints, for macOS and other systems without {@code /proc}. */
final class PsTable implements ProcessTable {
  private static final Pattern SPACES = Pattern.compile("\\s+");

  @Override
  public List<Row> read(Set<Long> strangers, Set<Long> known) throws IOException {
    // Every row comes at once, so remembering strangers would save nothing.
    strangers.clear();
    Process ps =
        new ProcessBuilder(
                "/bin/ps", "-A", "-o", "pid=", "-o", "ppid=", "-o", "pgid=", "-o", "stat=")
            .redirectError(ProcessBuilder.Redirect.DISCARD)
            .start();
    List<Row> rows = new ArrayList<>();
    try (OutputStream unused = ps.getOutputStream();
        BufferedReader lines = ps.inputReader(ISO_8859_1)) {
      for (String line; (line = lines.readLine()) != null; ) {
        String[] field = SPACES.split(line.strip(), 4);
        if (field.length == 4 && !field[3].startsWith("Z")) {
          rows.add(
              new Row(
                  Long.parseLong(field[0]),
                  Long.parseLong(field[1]),
                  Long.parseLong(field[2]),
                  null));
        }
      }
    }
    if (rows.isEmpty()) {
      throw new IOException("ps listed no processes");
    }
    return rows;
  }

  @Override
  public Duration surveyInterval() {
    return Duration.ofSeconds(4);
  }
}
