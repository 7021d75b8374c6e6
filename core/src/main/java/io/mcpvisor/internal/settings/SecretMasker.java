package io.mcpvisor.internal.settings;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import io.mcpvisor.internal.json.Json;
import io.mcpvisor.internal.text.Text;
import java.net.URLDecoder;
import java.net.URLEncoder;
import java.util.Base64;
import java.util.Comparator;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Masks the values of a server's secret-looking variables, arguments and URL parts. */
public final class SecretMasker {
  private static final String MASK = "***";

  /** Shorter values are not masked, because that would garble the text and hide nothing. */
  private static final int SHORTEST = 4;

  private static final Pattern SECRET_NAME =
      Pattern.compile(
          "token(?!s|iz)|secret|passw|passphrase|credential|apikey|authorization|cookie|bearer|webhook"
              + "|(^|[^a-z])(keys?|pass|pat|auth|dsn|sig|signature|jwt)($|[^a-z])|[a-z][_-]pwd$"
              + "|(access|private|license)key|(pg|db|ssh)pass");
  private static final Pattern NAME_OF_A_PLACE = Pattern.compile("[_-](file|path|dir|sock)$");
  private static final Pattern PATH =
      Pattern.compile("(~|\\.{0,2}|[A-Za-z]:)[/\\\\][^+=]*[/\\\\.][^+=]*");

  /**
   * A key in Base64 may begin with a slash. No folder's name mixes cases and digits at this length.
   */
  private static final Pattern BASE64_KEY =
      Pattern.compile(
          "(?=.*/(?=[^/]*\\d)(?=[^/]*[a-z])(?=[^/]*[A-Z]{2})[^/]{12})[A-Za-z\\d/]{24,512}");

  private static final Pattern PLAIN_VALUE = Pattern.compile("(?i)true|false|none|null");
  private static final Pattern WELL_KNOWN_TOKEN =
      Pattern.compile(
          "\\b(sk-|sk_|gh[pousr]_|github_pat_|glpat-|xox[a-z]-|AKIA|AIza|eyJ)[\\w.-]{16,}");
  private static final Pattern ASSIGNED_NAME =
      Pattern.compile("(?<![\\w.-])([\\w.-]++)\"?\\s*+[=:]\\s*+");
  private static final Pattern ASSIGNED_VALUE =
      Pattern.compile("\"([^\"]*+)\"|'([^']*+)'|((?:(?i:bearer|basic) )?[^\\s&;\"']++)");

  /** Each assignment within a secret's value reads the rest again, so their number is limited. */
  private static final int MAX_NESTED_ASSIGNMENTS = 16;

  private static final Pattern FLAG_AND_VALUE =
      Pattern.compile("(?:^|\\s)--?([\\w-]++)\\s++(?=['\"]?([^\\s'\"-][^\\s'\"]*))");
  private static final Pattern URL_LOGIN = Pattern.compile("://([^/\\s:@]*+)(?::([^/\\s]*))?@");

  /**
   * Hosted servers often put the key in the URL's path, as a long segment that contains a digit.
   */
  private static final Pattern KEY_IN_PATH =
      Pattern.compile("(?<=/)(?=[\\w=-]*\\d)[\\w=-]{24,}+(?=[/?]|$)");

  private static final Pattern QUERY_VALUE = Pattern.compile("[?&][^=&#?]*+=([^&#]{8,})");
  private static final Pattern HARMLESS_HEADER =
      Pattern.compile("(?i)accept.*|content-type|user-agent|mcp-protocol-version");

  /**
   * Matches a value, alone or after {@code --flag=}, that has a long run of mixed letters and
   * digits.
   */
  private static final Pattern RANDOM =
      Pattern.compile(
          "(?:-[\\w-]++=)?((?=.*(?<![a-zA-Z\\d])(?=[a-zA-Z]*+\\d)(?=\\d*+[a-zA-Z])[a-zA-Z\\d]{16})[\\w+=-]{16,512})");

  /** Knows no server's secrets. */
  public static final SecretMasker NONE = new SecretMasker(Set.of(), Json.MISSING);

  private final Set<String> found = new HashSet<>();
  private final List<String> longestFirst;

  public SecretMasker(ServerDefinition server, Map<String, String> inherited) {
    inherited.forEach(this::inspect);
    server.variables().forEach(this::inspect);
    if (server.endpoint() instanceof Endpoint.Command command) {
      inspect("", command.program()); // Some users put a whole command line there.
      command.env().forEach(this::inspect);
      Stream.concat(command.env().values().stream(), command.args().stream())
          .forEach(this::addIfRandom);
      String previous = "";
      for (String arg : command.args()) {
        boolean isValueOfFlag =
            previous.startsWith("-") && !previous.contains("=") && !arg.startsWith("--");
        inspect(isValueOfFlag ? previous : "", arg);
        previous = arg;
      }
    } else if (server.endpoint() instanceof Endpoint.Remote remote) {
      // Headers and query values are usually credentials, whatever their names.
      remote
          .headers()
          .forEach((name, value) -> inspect(isHarmless(name, value) ? name : "secret", value));
      for (Matcher m = QUERY_VALUE.matcher(remote.url().toString()); m.find(); ) {
        add(m.group(1));
      }
      inspect("secret", remote.oauth().secret());
      inspect("", remote.url().toString());
    }
    longestFirst = sorted();
  }

  private SecretMasker(Set<String> known, Json data) {
    found.addAll(known);
    inspect("", data);
    longestFirst = sorted();
  }

  /**
   * Returns whether a variable has a secret in it, by its name or by its value. The path of a file
   * is none.
   */
  public static boolean isSecret(String name, String value) {
    return isNamedSecret(name, value) || (value.length() < 1024 && RANDOM.matcher(value).matches());
  }

  /**
   * Does the same, but does not count a value that only looks random, as the ids in any shell do.
   */
  public static boolean isNamedSecret(String name, String value) {
    return !new SecretMasker(Set.of(), Json.object(name, value)).found.isEmpty()
        && (!PATH.matcher(value).matches() || BASE64_KEY.matcher(value).matches());
  }

  /** Returns a masker that also knows what looks secret in a call's arguments or result. */
  public SecretMasker plus(Json data) {
    return new SecretMasker(found, data);
  }

  /** Returns a masker that knows the secrets of both. */
  public SecretMasker plus(SecretMasker other) {
    Set<String> both = new HashSet<>(found);
    both.addAll(other.found);
    return new SecretMasker(both, Json.MISSING);
  }

  /** Masks each string in a value, and the whole of each member whose name looks secret. */
  public Json mask(Json value) {
    if (!value.isObject()) {
      return value.isString() ? Json.of(mask(value.text())) : value.map(this::mask);
    }
    Map<String, Json> masked = new LinkedHashMap<>();
    value
        .fields()
        .forEach(
            (name, member) -> {
              boolean isSecret =
                  looksSecret(name) && member.isPresent() && member.kind() != Json.Kind.BOOLEAN;
              masked.put(mask(name), isSecret ? Json.of(MASK) : mask(member));
            });
    return Json.of(masked);
  }

  public String mask(String text) {
    for (String secret : longestFirst) {
      text = text.replace(secret, MASK);
    }
    return text;
  }

  /**
   * Masks the value of a variable or a header. If the name looks secret, even a short value is
   * masked.
   */
  public String mask(String name, String value) {
    return looksSecret(name) && !value.isEmpty() && !PLAIN_VALUE.matcher(value).matches()
        ? MASK
        : mask(value);
  }

  /**
   * Returns text that is masked, printable and at most {@code maxLength} long. It masks before it
   * shortens, so that no part of a secret is left.
   */
  public String clean(String text, int maxLength) {
    return Text.shorten(mask(Text.printable(mask(text))), maxLength).stripTrailing();
  }

  private List<String> sorted() {
    return found.stream().sorted(Comparator.comparingInt(secret -> -secret.length())).toList();
  }

  private void inspect(String name, Json data) {
    if (data.isString()) {
      inspect(name, data.text());
    }
    data.fields().forEach(this::inspect);
    data.items().forEach(item -> inspect(name, item));
  }

  private void inspect(String name, String value) {
    addIfSecret(name, value);
    inspectAssignments(value);
    for (Matcher m = FLAG_AND_VALUE.matcher(value); m.find(); ) {
      addIfSecret(m.group(1), m.group(2));
    }
    for (Matcher m = URL_LOGIN.matcher(value); m.find(); ) {
      add(requireNonNullElse(m.group(2), m.group(1)));
      add(Base64.getEncoder().encodeToString((m.group(1) + ":" + m.group(2)).getBytes(UTF_8)));
    }
    for (Matcher m = KEY_IN_PATH.matcher(value.contains("://") ? value : ""); m.find(); ) {
      add(m.group());
    }
    for (Matcher m = WELL_KNOWN_TOKEN.matcher(value); m.find(); ) {
      add(m.group());
    }
  }

  private void inspectAssignments(String text) {
    Matcher value = ASSIGNED_VALUE.matcher(text);
    int outerEnd = 0;
    int nested = 0;
    for (Matcher name = ASSIGNED_NAME.matcher(text); name.find(); ) {
      if (!looksSecret(name.group(1))) {
        continue;
      }
      nested = name.end() < outerEnd ? nested + 1 : 0;
      if (nested <= MAX_NESTED_ASSIGNMENTS && value.region(name.end(), text.length()).lookingAt()) {
        outerEnd = Math.max(outerEnd, value.end());
        addIfSecret(
            name.group(1),
            requireNonNullElse(
                value.group(1), value.group(2) != null ? value.group(2) : value.group()));
      }
    }
  }

  private static boolean looksSecret(String name) {
    StringBuilder words = new StringBuilder();
    for (int i = 0; i < name.length(); i++) {
      if (i > 0
          && Character.isUpperCase(name.charAt(i))
          && Character.isLowerCase(name.charAt(i - 1))) {
        words.append('_');
      }
      words.append(Character.toLowerCase(name.charAt(i)));
    }
    return SECRET_NAME.matcher(words).find() && !NAME_OF_A_PLACE.matcher(words).find();
  }

  /**
   * Returns whether a header needs no masking. Masking a short value would also hide unrelated
   * text.
   */
  private static boolean isHarmless(String header, String value) {
    return value.length() < 8 || HARMLESS_HEADER.matcher(header).matches();
  }

  private void addIfRandom(String value) {
    Matcher random = RANDOM.matcher(value);
    if (value.length() < 1024 && random.matches()) {
      add(random.group(1));
    }
  }

  private void addIfSecret(String name, String value) {
    if (looksSecret(name)) {
      add(value);
      add(value.replaceFirst("(?i)^(bearer|basic|token) +", ""));
    }
  }

  private static String inJson(String text) {
    String quoted = Json.of(text).toString();
    return quoted.substring(1, quoted.length() - 1);
  }

  /**
   * Adds each form in which a program is likely to print the secret. Each line of the secret is
   * added separately, because output is masked line by line.
   */
  private void add(String secret) {
    for (String line : secret.lines().map(String::strip).toList()) {
      if (line.length() >= SHORTEST && !PLAIN_VALUE.matcher(line).matches()) {
        found.add(line);
        found.add(inJson(line));
        found.add(inJson(inJson(line))); // For a log message that contains JSON.
        found.add(URLEncoder.encode(line, UTF_8));
        try {
          found.add(URLDecoder.decode(line.replace("+", "%2B"), UTF_8));
        } catch (IllegalArgumentException e) {
          // The secret is not valid percent-encoding, so it has no decoded form.
        }
      }
    }
  }
}
