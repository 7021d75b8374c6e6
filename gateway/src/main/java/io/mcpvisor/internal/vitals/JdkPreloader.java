package io.mcpvisor.internal.vitals;

import io.mcpvisor.internal.os.DescriptorBudget;
import java.security.GeneralSecurityException;
import java.time.ZoneId;
import java.util.List;
import java.util.TimeZone;
import javax.crypto.Cipher;
import javax.net.ssl.SSLContext;

/**
 * Loads the parts of the JDK that read a file on their first use, and fail for good if no
 * descriptor is free at that moment. They take memory, so this is only for when few are left.
 */
final class JdkPreloader {
  /** A call that is made for the file that it loads. */
  private interface FileLoad {
    void load() throws GeneralSecurityException;
  }

  private JdkPreloader() {}

  /** Returns false if it has stopped early, because no descriptor was to spare. */
  @SuppressWarnings("ReturnValueIgnored")
  static boolean load(DescriptorBudget descriptors) {
    List<FileLoad> loads =
        List.of(
            TimeZone::getDefault,
            () -> TimeZone.getTimeZone("GMT"),
            ZoneId::getAvailableZoneIds,
            () -> Cipher.getMaxAllowedKeyLength("AES"),
            SSLContext::getDefault);
    for (FileLoad each : loads) {
      descriptors.count(); // With an old count, this would cause the failure that it is to prevent.
      if (!descriptors.hasSpare()) {
        return false;
      }
      try {
        each.load();
      } catch (GeneralSecurityException e) {
        // A server that needs TLS meets the same failure, and reports it.
      }
    }
    return true;
  }
}
