package io.mcpvisor.internal.call;

/**
 * What is known of the client that has sent a request, beside its {@link Principal}.
 *
 * @param name the name that it gives itself, or ""
 * @param folder the folder in which it works, or ""
 * @param revision the date of the revision that it speaks, or ""
 * @param hasSession whether its requests belong to a session that outlasts them
 */
public record Sender(String name, String folder, String revision, boolean hasSession) {
  public static final Sender UNKNOWN = new Sender("", "", "", false);
}
