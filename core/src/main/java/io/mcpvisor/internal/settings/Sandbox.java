package io.mcpvisor.internal.settings;

import io.mcpvisor.internal.json.Json;
import io.mcpvisor.internal.text.Text;
import java.util.List;
import java.util.function.UnaryOperator;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * What a sandboxed server's entry allows and denies. A relative path starts at the server's working
 * folder.
 */
public record Sandbox(
    List<String> allowWrite,
    List<String> denyWrite,
    List<String> allowRead,
    List<String> denyRead,
    List<String> allowedDomains,
    List<String> deniedDomains) {
  private static final Pattern DOMAIN =
      Pattern.compile("(\\*|(\\*\\.)?[\\w-][\\w.-]*+|\\[[\\p{XDigit}:.]++])(:[1-9]\\d{0,4})?");

  /** Throws {@link IllegalArgumentException} for a pattern of domains that would never match. */
  public Sandbox {
    for (String domain : Stream.concat(allowedDomains.stream(), deniedDomains.stream()).toList()) {
      Matcher parts = DOMAIN.matcher(domain);
      if (!parts.matches()
          || parts.group(1).endsWith(".")
          || (parts.group(3) != null && Integer.parseInt(parts.group(3).substring(1)) > 65_535)) {
        throw new IllegalArgumentException(
            Text.quoted(domain)
                + " is not a domain. Write it as example.com, *.example.com or example.com:443.");
      }
    }
  }

  public Sandbox withPaths(UnaryOperator<String> change) {
    return new Sandbox(
        allowWrite.stream().map(change).toList(),
        denyWrite.stream().map(change).toList(),
        allowRead.stream().map(change).toList(),
        denyRead.stream().map(change).toList(),
        allowedDomains,
        deniedDomains);
  }

  /** Returns the lists as a config has them. */
  public Json toJson() {
    return Json.object(
            "filesystem",
            Json.object("allowWrite", allowWrite)
                .with("denyWrite", denyWrite)
                .with("allowRead", allowRead)
                .with("denyRead", denyRead))
        .with(
            "network",
            Json.object("allowedDomains", allowedDomains).with("deniedDomains", deniedDomains));
  }
}
