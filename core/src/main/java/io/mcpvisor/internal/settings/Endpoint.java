package io.mcpvisor.internal.settings;

import io.mcpvisor.internal.text.Text;
import java.net.URI;
import java.net.URISyntaxException;
import java.nio.file.Path;
import java.util.Collections;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Supplier;
import java.util.regex.Pattern;
import javax.net.ssl.SSLContext;
import org.jspecify.annotations.Nullable;

/** How to reach a server: by a command, or at a URL. */
public sealed interface Endpoint {
  /**
   * A program that we run and talk to over its stdin and stdout.
   *
   * @param sandbox null if the program runs unconfined
   * @param secrets the name of the secret for each variable that is filled in when a process starts
   */
  record Command(
      String program,
      List<String> args,
      Map<String, String> env,
      @Nullable Path cwd,
      @Nullable Sandbox sandbox,
      Map<String, String> secrets)
      implements Endpoint {
    public Command {
      args = List.copyOf(args);
      env = Collections.unmodifiableMap(new TreeMap<>(env));
      secrets = Collections.unmodifiableMap(new TreeMap<>(secrets));
    }

    public Command(String program, List<String> args, Map<String, String> env, @Nullable Path cwd) {
      this(program, args, env, cwd, null, Map.of());
    }

    /**
     * Saved catalogs hold a digest of this text, so it stays as it is for a command with no sandbox
     * and no secrets.
     */
    @Override
    public String toString() {
      return "Command[program="
          + program
          + ", args="
          + args
          + ", env="
          + env
          + ", cwd="
          + cwd
          + (sandbox == null ? "" : ", sandbox=" + sandbox)
          + (secrets.isEmpty() ? "" : ", secrets=" + secrets)
          + "]";
    }
  }

  /**
   * A server that is reached over HTTP.
   *
   * @param sseFirst whether to try HTTP with SSE before Streamable HTTP
   * @param caFile a PEM file of certificate authorities to trust in addition to the system's
   * @param moreHeaders an application's code, which is asked before each request
   * @param tls an application's own keys and authorities, in place of all others
   */
  record Remote(
      URI url,
      Map<String, String> headers,
      boolean sseFirst,
      @Nullable Path caFile,
      OAuthClient oauth,
      @Nullable Supplier<Map<String, String>> moreHeaders,
      @Nullable SSLContext tls)
      implements Endpoint {
    private static final Pattern HEADER_NAME = Pattern.compile("[!#$%&'*+.^_`|~0-9A-Za-z-]+");
    private static final Set<String> SET_BY_HTTP =
        Set.of("connection", "content-length", "expect", "host", "upgrade", "transfer-encoding");

    public Remote {
      headers = Collections.unmodifiableMap(new TreeMap<>(headers));
    }

    public Remote(URI url, Map<String, String> headers, boolean sseFirst, @Nullable Path caFile) {
      this(url, headers, sseFirst, caFile, OAuthClient.UNKNOWN);
    }

    public Remote(
        URI url,
        Map<String, String> headers,
        boolean sseFirst,
        @Nullable Path caFile,
        OAuthClient oauth) {
      this(url, headers, sseFirst, caFile, oauth, null, null);
    }

    public Remote withHeaders(Map<String, String> headers) {
      return new Remote(url, headers, sseFirst, caFile, oauth, moreHeaders, tls);
    }

    public Remote withCaFile(Path caFile) {
      return new Remote(url, headers, sseFirst, caFile, oauth, moreHeaders, tls);
    }

    public Remote withMoreHeaders(Supplier<Map<String, String>> moreHeaders) {
      return new Remote(url, headers, sseFirst, caFile, oauth, moreHeaders, tls);
    }

    public Remote withTls(SSLContext tls) {
      return new Remote(url, headers, sseFirst, caFile, oauth, moreHeaders, tls);
    }

    /** Saved catalogs hold a digest of this text, so it leaves out what only the library sets. */
    @Override
    public String toString() {
      return "Remote[url="
          + url
          + ", headers="
          + headers
          + ", sseFirst="
          + sseFirst
          + ", caFile="
          + caFile
          + ", oauth="
          + oauth
          + "]";
    }

    /** Returns whether the entry supplies its own credentials, so that no login is used. */
    public boolean hasOwnAuthorization() {
      return Authority.of(url).login() != null
          || headers.keySet().stream().anyMatch("Authorization"::equalsIgnoreCase);
    }

    /** Parses an HTTP or HTTPS URL. An error never quotes the URL, which may contain a secret. */
    public static URI parseUrl(String text) {
      String problem =
          "must start with http:// or https:// and a host name of letters, digits, dots, hyphens and underscores.";
      try {
        URI url = new URI(text.strip().replace(" ", "%20"));
        if (Authority.of(url).isValid() && String.valueOf(url.getScheme()).matches("(?i)https?")) {
          return url;
        }
      } catch (URISyntaxException e) {
        problem =
            "has a fault at position "
                + e.getIndex()
                + ": "
                + e.getReason().toLowerCase(Locale.ROOT)
                + ". Percent-encode special characters.";
      }
      throw new IllegalArgumentException("The URL " + problem);
    }

    /** Returns whether a header's name is valid, and is not one that HTTP itself sets. */
    public static boolean isSettableHeader(String name) {
      return HEADER_NAME.matcher(name).matches()
          && !SET_BY_HTTP.contains(name.toLowerCase(Locale.ROOT));
    }

    /**
     * Throws if a header cannot be sent. The error never quotes the value, which may be a secret.
     */
    public static void checkHeader(String name, String value) {
      String header = "The header " + Text.quoted(name);
      if (!isSettableHeader(name)) {
        throw new IllegalArgumentException(header + " cannot be set. Remove or rename it.");
      } else if (!value.chars().allMatch(c -> (c >= ' ' && c <= '~') || c == '\t')) {
        throw new IllegalArgumentException(
            header + " has a line break or a letter outside ASCII. Remove or encode it.");
      }
    }
  }

  /** Stands in for the endpoint of an entry that is wrong. */
  record Invalid(String problem) implements Endpoint {}
}
