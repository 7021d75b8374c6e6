package io.mcpvisor.internal.protocol;

import io.mcpvisor.internal.json.Json;
import java.util.List;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;

/** What the extension MCP Apps adds to capabilities and tools. */
public final class Apps {
  public static final String EXTENSION = "io.modelcontextprotocol/ui";
  public static final String SCHEME = "ui://";

  /** What a client declares for the extension if it shows the one type of page that is defined. */
  public static final Json SETTINGS =
      Json.object("mimeTypes", List.of("text/html;profile=mcp-app"));

  /** The keys of {@code _meta} that named a tool's page before {@code ui.resourceUri} did. */
  private static final List<String> EARLIER_KEYS =
      List.of("ui/resourceUri", "openai/outputTemplate");

  private Apps() {}

  public static boolean isExtensionIn(Json capabilities) {
    return capabilities.get("extensions").get(EXTENSION).isObject();
  }

  /** Returns the URIs of the pages that a tool, or a tool's result, names. */
  public static Stream<String> pagesOf(Json holder) {
    Json meta = holder.get("_meta");
    return meta.isMissing()
        ? Stream.empty()
        : Stream.concat(
                Stream.of(meta.get("ui").get("resourceUri")), EARLIER_KEYS.stream().map(meta::get))
            .filter(Json::isString)
            .map(Json::text);
  }

  /** Rewrites the URIs that {@link #pagesOf} finds. A URI that does not change keeps its bytes. */
  public static Json renamePages(Json holder, UnaryOperator<String> rename) {
    UnaryOperator<Json> edit =
        uri -> {
          String renamed = uri.isString() ? rename.apply(uri.text()) : "";
          return renamed.equals(uri.text()) ? uri : Json.of(renamed);
        };
    return holder.update(
        "_meta",
        meta -> {
          for (String key : EARLIER_KEYS) {
            meta = meta.update(key, edit);
          }
          return meta.update("ui", ui -> ui.update("resourceUri", edit));
        });
  }

  /** Returns whether a tool is meant for "model" or for "app". By default it is for both. */
  public static boolean isVisibleTo(String audience, Json tool) {
    Json visibility = tool.get("_meta").get("ui").get("visibility");
    return !visibility.isArray()
        || visibility.items().stream().anyMatch(each -> each.text().equals(audience));
  }
}
