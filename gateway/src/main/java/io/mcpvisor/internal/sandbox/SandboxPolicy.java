package io.mcpvisor.internal.sandbox;

import static java.util.Objects.requireNonNull;

import io.mcpvisor.internal.config.dialect.ClientFiles;
import io.mcpvisor.internal.config.dialect.ConfigLocator;
import io.mcpvisor.internal.config.dialect.DotEnv;
import io.mcpvisor.internal.config.dialect.KnownClient;
import io.mcpvisor.internal.config.file.UserFolders;
import io.mcpvisor.internal.json.Json;
import io.mcpvisor.internal.os.PrivateFiles;
import io.mcpvisor.internal.settings.Sandbox;
import io.mcpvisor.internal.storage.Home;
import io.mcpvisor.internal.text.Text;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/**
 * Adds what always holds to a sandbox's own lists.
 *
 * @param configFiles the files from which this process has read its config
 */
record SandboxPolicy(Home home, List<Path> configFiles, Map<String, String> environment) {
  /** Within the user's home folder. A server reads one only if its {@code allowRead} names it. */
  private static final List<String> CREDENTIALS =
      List.of(
          ".ssh",
          ".gnupg",
          ".aws",
          ".azure",
          ".config/gcloud",
          ".kube",
          ".oci",
          ".docker/config.json",
          ".config/gh",
          ".netrc",
          ".git-credentials");

  /** sandbox-runtime lets every server write to these. */
  private static final List<String> WRITABLE_BY_DEFAULT =
      List.of(".npm/_logs", ".claude/debug", "/tmp/claude");

  private static final List<String> KEYRINGS =
      List.of(".local/share/keyrings", ".local/share/kwalletd", "Library/Keychains");

  /**
   * Within any folder that a server may write to. What is written here would later run outside the
   * sandbox.
   */
  private static final List<String> RUN_LATER =
      List.of(
          ".git/hooks",
          ".git/config",
          ".gitconfig",
          ".npmrc",
          ".bashrc",
          ".bash_profile",
          ".profile",
          ".zshrc",
          ".zshenv",
          ".zprofile",
          ".config/systemd",
          ".config/autostart",
          "Library/LaunchAgents");

  /**
   * Returns the lists for sandbox-runtime, with real paths. Blocks.
   *
   * @param own the server's folder for caches and temporary files
   * @param programs what starts the sandbox
   */
  Json of(Sandbox sandbox, Path folder, Path own, List<Path> programs) throws IOException {
    PrivateFiles.createFolder(home.folder()); // A path that does not exist yet cannot be hidden.
    // A file in a hidden folder needs no mount of its own, whose loss would end the sandbox.
    List<Path> secret =
        outermost(
            real(
                Stream.of(
                    Stream.of(home.folder(), home.shared()),
                    inHomes(KEYRINGS).filter(Files::exists),
                    Stream.of(UserFolders.state(Map.of()), UserFolders.configFile(Map.of()))
                        .filter(Files::exists),
                    configs())));
    Path caches = real(requireNonNull(own.getParent()));
    List<Path> writable = outside(secret, caches, paths(sandbox.allowWrite(), folder, false));
    List<Path> readable = outside(secret, caches, paths(sandbox.allowRead(), folder, false));
    List<Path> ofClients = clientFiles(writable, folder);

    List<Path> hidden =
        real(
            Stream.of(
                secret.stream(),
                Stream.of(caches),
                paths(sandbox.denyRead(), folder, true).stream(),
                Stream.concat(inHomes(CREDENTIALS), clientConfigs())
                    .filter(path -> !isWithin(real(path), readable))));
    for (Path path : Stream.concat(hidden.stream(), writable.stream()).toList()) {
      checkIsNoPattern(path);
    }
    Stream<Path> hiddenAndKept =
        Stream.concat(
            secret.stream(),
            inHomes(CREDENTIALS)
                .filter(path -> Files.exists(path) && !writable.contains(real(path))));
    List<Path> readOnly =
        real(
            Stream.of(
                hiddenAndKept,
                ofClients.stream(),
                programs.stream(),
                paths(sandbox.denyWrite(), folder, false).stream(),
                writable.stream().flatMap(root -> in(root, RUN_LATER)).filter(Files::exists)));

    return Json.object(
            "filesystem",
            Json.object("allowWrite", texts(Stream.concat(writable.stream(), Stream.of(real(own)))))
                .with("allowRead", texts(Stream.concat(readable.stream(), Stream.of(real(own)))))
                .with("denyRead", texts(hidden.stream()))
                .with(
                    "denyWrite",
                    texts(
                        Stream.concat(
                            readOnly.stream().filter(path -> overlaps(path, writable)),
                            unaskedWrites(writable)))))
        .with("network", sandbox.toJson().get("network"))
        // A mount is lost when its file or folder is replaced, so the sandbox must end then.
        .with("guardedFiles", texts(secret.stream()))
        .with("busyFiles", texts(clientConfigs().map(SandboxPolicy::real)))
        .with("placeholderNotes", caches.resolve("placeholders").toString())
        .with("gatewayFile", home.address().path().toString());
  }

  /**
   * Returns the folders that sandbox-runtime would make writable by itself, and that no list names.
   */
  private Stream<Path> unaskedWrites(List<Path> writable) {
    return inHomes(WRITABLE_BY_DEFAULT)
        .filter(Files::exists)
        .map(SandboxPolicy::real)
        .filter(path -> !overlaps(path, writable));
  }

  /** sandbox-runtime would take the name of such a file for a pattern, which does not match it. */
  private static void checkIsNoPattern(Path path) throws IOException {
    for (Path part = path; part.getParent() != null; part = part.getParent()) {
      if (part.getFileName().toString().matches("(?s).*[*?\\[\\]].*") && Files.exists(part)) {
        throw new IOException(
            "its sandbox cannot guard "
                + Text.quoted(part.toString())
                + ", since that name has a bracket, a star or a question mark. Rename it");
      }
    }
  }

  /** An entry may set HOME, so the account's own folder counts too. */
  private Stream<Path> inHomes(List<String> names) {
    return Stream.of(environment, Map.<String, String>of())
        .flatMap(each -> in(UserFolders.home(each), names));
  }

  private Stream<Path> clientConfigs() {
    return Stream.of(environment, Map.<String, String>of())
        .flatMap(each -> ConfigLocator.clients(each).keySet().stream());
  }

  private Stream<Path> configs() throws IOException {
    Path usual = UserFolders.configFile(environment);
    String served = home.address().read().get("config").text();
    Stream<Path> files =
        Stream.concat(
            Stream.of(ConfigLocator.defaultFile(environment)),
            served.isEmpty() ? Stream.empty() : Stream.of(Path.of(served)));
    PrivateFiles.createFolder(requireNonNull(usual.getParent()));
    return Stream.of(
            Stream.of(usual.getParent()),
            files.flatMap(file -> Stream.of(file, DotEnv.beside(file))),
            configFiles.stream().filter(Files::isRegularFile))
        .flatMap(each -> each);
  }

  /** A client's folder counts as a whole, since its other files can run programs too. */
  private List<Path> clientFiles(List<Path> writable, Path folder) {
    ClientFiles ofUser = new ClientFiles(environment);
    List<Path> places = new ArrayList<>(clientConfigs().toList());
    for (KnownClient client : KnownClient.values()) {
      Stream.of(ofUser.folder(client)).filter(Files::exists).forEach(places::add);
      places.addAll(ofUser.placesOfUser(client));
      for (Path project :
          Stream.concat(writable.stream(), Stream.of(folder)).filter(Files::isDirectory).toList()) {
        places.addAll(ClientFiles.placesOfProject(client, project));
        places.add(
            project.resolve(
                Files.exists(project.resolve(".claude")) ? ".claude" : ".claude/settings.json"));
      }
    }
    return outermost(real(Stream.of(places.stream())));
  }

  /** Leaves out the files that lie in one of the folders. */
  private static List<Path> outermost(List<Path> all) {
    List<Path> folders = all.stream().filter(Files::isDirectory).toList();
    return all.stream().filter(path -> folders.contains(path) || !isWithin(path, folders)).toList();
  }

  /** sandbox-runtime would show an allowed path although it lies in a hidden folder. */
  private static List<Path> outside(List<Path> secret, Path caches, List<Path> allowed) {
    return allowed.stream()
        .filter(path -> !isWithin(path, secret) && !path.startsWith(caches))
        .toList();
  }

  private static List<Path> paths(List<String> written, Path folder, boolean takesPatterns)
      throws IOException {
    List<Path> paths = new ArrayList<>();
    for (String text : written) {
      String path = text.replaceFirst("/\\*\\*$", "");
      if (path.matches("(?s).*\\{.*,.*}.*")) {
        throw new IOException(
            "its sandbox has "
                + Text.quoted(text)
                + ", but no list takes braces. Write one entry for each choice");
      } else if (!takesPatterns && path.matches("(?s).*[*?\\[].*")) {
        throw new IOException(
            "its sandbox has the pattern "
                + Text.quoted(text)
                + ", but only denyRead takes patterns. Name the folder or the file");
      }
      paths.add(real(folder.resolve(path)));
    }
    return paths;
  }

  /** Returns whether a path lies in one of the folders, or holds one. */
  private static boolean overlaps(Path path, List<Path> folders) {
    return isWithin(path, folders) || folders.stream().anyMatch(folder -> folder.startsWith(path));
  }

  private static boolean isWithin(Path path, List<Path> folders) {
    return folders.stream().anyMatch(path::startsWith);
  }

  private static Stream<Path> in(Path folder, List<String> names) {
    return names.stream().map(folder::resolve);
  }

  private static List<String> texts(Stream<Path> paths) {
    return paths.map(Path::toString).distinct().toList();
  }

  private static List<Path> real(Stream<Stream<Path>> groups) {
    return groups.flatMap(group -> group).map(SandboxPolicy::real).distinct().toList();
  }

  /** Resolves the links in the part of a path that exists. */
  private static Path real(Path path) {
    Path absolute = path.toAbsolutePath();
    try {
      return absolute.toRealPath();
    } catch (IOException e) {
      Path parent = absolute.getParent();
      return parent == null ? absolute : real(parent).resolve(absolute.getFileName()).normalize();
    }
  }
}
