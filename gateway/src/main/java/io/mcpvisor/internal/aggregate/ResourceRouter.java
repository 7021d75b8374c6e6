package io.mcpvisor.internal.aggregate;

import static java.util.Objects.requireNonNull;

import io.mcpvisor.internal.call.Upstream;
import io.mcpvisor.internal.json.Json;
import io.mcpvisor.internal.protocol.Apps;
import io.mcpvisor.internal.protocol.ListKind;
import io.mcpvisor.internal.routing.ResourceCandidates;
import io.mcpvisor.internal.text.Text;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/**
 * Merges the resources of several servers into one set of URIs.
 *
 * <p>A server <i>claims</i> a URI if it lists the URI, has returned it as a <i>link</i> in a
 * result, or has a template that matches it. A URI is left unchanged unless two servers claim it.
 * Then each server's URI, or template, gets the prefix {@code mcpvisor://server/}.
 *
 * <p>A server also claims the <i>page</i> of an app if one of its tools names it. A page must keep
 * the scheme {@code ui://}, so its prefix is {@code ui://server.mcpvisor/}.
 */
final class ResourceRouter {
  private static final String SCHEME = "mcpvisor://";
  private static final String PAGE_HOST = ".mcpvisor/";

  /** The Python SDK refuses a whole list for a URI with no scheme. */
  private static final Pattern HAS_SCHEME = Pattern.compile("[A-Za-z][A-Za-z0-9+.-]*:");

  private static final int LINKS_REMEMBERED = 10_000;
  private static final int LONGEST_LINK = 2048;

  private List<Upstream> servers = List.of();

  /** The server that returned each link that no server lists, least recently used first. */
  private final Map<String, Upstream> links = new LinkedHashMap<>(16, 0.75f, true);

  /** The pages that a server's tools name, and the list of tools that they were read from. */
  private record Pages(Map<String, Json> tools, Set<String> uris) {}

  private final Map<Upstream, Pages> pages = new HashMap<>();

  /** Sets the servers. Their claims are read from their catalogs, so a router holds no copy. */
  void reset(List<Upstream> current) {
    if (!current.equals(servers)) {
      servers = current;
      links.values().retainAll(Set.copyOf(servers));
      pages.clear();
    }
  }

  List<Json> entries(ListKind kind) {
    Function<String, Object> key = kind == ListKind.RESOURCES ? uri -> uri : UriTemplate::of;
    Map<Object, List<Upstream>> claims = claims(kind, uri -> true, key);
    List<Json> entries = new ArrayList<>();
    for (Upstream server : servers) {
      server
          .catalog()
          .entries(kind)
          .forEach(
              (uri, entry) -> {
                boolean isPage = kind == ListKind.RESOURCES && uri.startsWith(Apps.SCHEME);
                List<Upstream> claimants = isPage ? claimants(uri) : claims.get(key.apply(uri));
                boolean isUsable =
                    kind != ListKind.RESOURCES
                        || servers.size() == 1
                        || HAS_SCHEME.matcher(uri).lookingAt();
                boolean isUnambiguous = List.of(server).equals(claimants) && !looksPrefixed(uri);
                entries.add(
                    isUsable && isUnambiguous
                        ? entry
                        : entry.with(kind.key(), prefixed(server, uri)));
              });
    }
    return entries;
  }

  ResourceCandidates locate(String uri) {
    for (Upstream server : looksPrefixed(uri) ? servers : List.<Upstream>of()) {
      String plain = SCHEME + hostOf(server) + "/";
      String page = Apps.SCHEME + hostOf(server) + PAGE_HOST;
      if (uri.startsWith(plain)) {
        return ResourceCandidates.at(List.of(server), uri.substring(plain.length()));
      } else if (uri.startsWith(page)) {
        return ResourceCandidates.at(List.of(server), Apps.SCHEME + uri.substring(page.length()));
      }
    }
    List<Upstream> claimants = claimants(uri);
    if (claimants.size() > 1) {
      return new ResourceCandidates(
          List.of(), claimants.stream().map(server -> prefixed(server, uri)).toList());
    }
    // Try every server for an unclaimed URI. It may be a link from before the gateway started, or
    // come from the text of a result.
    return ResourceCandidates.at(
        claimants.isEmpty()
            ? servers.stream().filter(server -> server.catalog().offers("resources")).toList()
            : claimants,
        uri);
  }

  /** Returns the URI that a client should get for a server's link, and remembers the link. */
  String expose(Upstream server, String uri) {
    List<Upstream> claimants = claimants(uri);
    if (looksPrefixed(uri) || claimants.stream().anyMatch(claimant -> claimant != server)) {
      return prefixed(server, uri);
    }
    if (claimants.isEmpty() && uri.length() <= LONGEST_LINK) {
      links.put(uri, server);
      if (links.size() > LINKS_REMEMBERED) {
        links.remove(links.keySet().iterator().next());
      }
    }
    return uri;
  }

  /**
   * Returns the servers that list the URI, or name it as a page. Failing that, returns the server
   * that linked to it, or else the servers whose template matches best.
   */
  private List<Upstream> claimants(String uri) {
    List<Upstream> listers =
        servers.stream()
            .filter(
                server ->
                    server.catalog().entries(ListKind.RESOURCES).containsKey(uri)
                        || (uri.startsWith(Apps.SCHEME) && pagesOf(server).contains(uri)))
            .toList();
    Upstream linker = links.get(uri);
    if (!listers.isEmpty() || linker != null) {
      return listers.isEmpty() ? List.of(requireNonNull(linker)) : listers;
    }
    Predicate<String> startsAlike =
        template -> uri.regionMatches(0, template, 0, template.indexOf('{'));
    return claims(ListKind.TEMPLATES, startsAlike, UriTemplate::of).entrySet().stream()
        .filter(claim -> claim.getKey().matches(uri))
        .max(Comparator.comparingInt(claim -> claim.getKey().precision()))
        .map(Map.Entry::getValue)
        .orElse(List.of());
  }

  private <K> Map<K, List<Upstream>> claims(
      ListKind kind, Predicate<String> isWanted, Function<String, K> key) {
    Map<K, List<Upstream>> found = new LinkedHashMap<>();
    for (Upstream server : servers) {
      server.catalog().entries(kind).keySet().stream()
          .filter(isWanted)
          .map(key)
          .distinct()
          .forEach(
              claimed -> found.computeIfAbsent(claimed, unused -> new ArrayList<>(1)).add(server));
    }
    return found;
  }

  @SuppressWarnings("ReferenceEquality") // A list that changes is a new object.
  private Set<String> pagesOf(Upstream server) {
    Map<String, Json> tools = server.catalog().entries(ListKind.TOOLS);
    return pages.compute(
            server,
            (unused, known) ->
                known != null && known.tools == tools
                    ? known
                    : new Pages(
                        tools,
                        tools.values().stream().flatMap(Apps::pagesOf).collect(Collectors.toSet())))
        .uris;
  }

  private static boolean looksPrefixed(String uri) {
    return uri.startsWith(SCHEME) || (uri.startsWith(Apps.SCHEME) && uri.contains(PAGE_HOST));
  }

  private static String prefixed(Upstream server, String uri) {
    return uri.startsWith(Apps.SCHEME)
        ? Apps.SCHEME + hostOf(server) + PAGE_HOST + uri.substring(Apps.SCHEME.length())
        : SCHEME + hostOf(server) + "/" + uri;
  }

  /**
   * Returns a server's name as the host of a URI, which clients may change to lower case. So a name
   * that is not already a lower-case host name gets a hash.
   */
  private static String hostOf(Upstream server) {
    String host = server.name().toLowerCase(Locale.ROOT).replaceAll("[^a-z0-9-]", "");
    return host.equals(server.name())
        ? host
        : "x" + host + "." + Text.sha256(server.name()).substring(0, 8);
  }
}
