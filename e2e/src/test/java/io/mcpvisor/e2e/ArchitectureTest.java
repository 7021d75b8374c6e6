package io.mcpvisor.e2e;

import static com.tngtech.archunit.core.domain.JavaCall.Predicates.target;
import static com.tngtech.archunit.core.domain.JavaClass.Predicates.assignableTo;
import static com.tngtech.archunit.core.domain.properties.HasName.Predicates.name;
import static com.tngtech.archunit.core.domain.properties.HasOwner.Predicates.With.owner;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static com.tngtech.archunit.library.dependencies.SlicesRuleDefinition.slices;
import static org.assertj.core.api.Assertions.assertThat;

import com.tngtech.archunit.core.domain.JavaClass;
import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.ImportOption;
import io.mcpvisor.internal.call.Upstream;
import io.mcpvisor.internal.concurrent.DaemonThreads;
import io.mcpvisor.internal.concurrent.SystemClock;
import io.mcpvisor.internal.policy.CallPipeline;
import io.mcpvisor.internal.protocol.Revision;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The rules of docs/architecture.md that the modules' dependencies do not already hold. */
class ArchitectureTest {
  private static final String INTERNAL = "io.mcpvisor.internal.";
  private static final JavaClasses PRODUCT =
      new ClassFileImporter()
          .withImportOption(ImportOption.Predefined.DO_NOT_INCLUDE_TESTS)
          .withImportOption(
              location ->
                  !location.contains("/internal/shaded/")
                      && !location.contains("/mcpvisor/config/internal/"))
          .importPackages("io.mcpvisor");

  @Test
  void packagesHaveNoCycles() {
    slices().matching(INTERNAL + "(**)").should().beFreeOfCycles().check(PRODUCT);
  }

  @ParameterizedTest
  @CsvSource({
    "transport, client catalog call supervision",
    "client, catalog call supervision",
    "catalog, call supervision",
    "call, supervision policy pool",
    "policy, supervision pool routing dispatch",
    "supervision, policy pool routing dispatch",
    "routing, supervision pool",
    "dispatch, supervision pool",
    "aggregate, supervision pool registry"
  })
  void aLayerKnowsNoneAboveIt(String layer, String above) {
    noClasses()
        .that()
        .resideInAnyPackage(packages(layer))
        .should()
        .dependOnClassesThat()
        .resideInAnyPackage(packages(above))
        .check(PRODUCT);
  }

  @Test
  void theSupervisorDoesNoIoAndHasNoThreadsOrClockOfItsOwn() {
    noClasses()
        .that()
        .resideInAnyPackage(packages("supervision call catalog client"))
        .should()
        .dependOnClassesThat()
        .resideInAnyPackage(
            "java.io..", "java.net..", "java.nio.file..", "..process", "..transport.*")
        .orShould()
        .dependOnClassesThat()
        .belongToAnyOf(Thread.class, System.class, SystemClock.class, DaemonThreads.class)
        .check(PRODUCT);
  }

  @Test
  void theLayersBetweenClientAndDispatchKnowNoRevision() {
    noClasses()
        .that()
        .resideInAnyPackage(packages("supervision call catalog policy pool"))
        .should()
        .dependOnClassesThat()
        .belongToAnyOf(Revision.class)
        .check(PRODUCT);
  }

  @Test
  void onlyThePipelineSendsAClientsCall() {
    noClasses()
        .that()
        .doNotBelongToAnyOf(CallPipeline.class)
        .and()
        .doNotHaveSimpleName("BridgeSession") // It waits for a first start with a ping of its own.
        .should()
        .callMethodWhere(target(name("call")).and(target(owner(assignableTo(Upstream.class)))))
        .check(PRODUCT);
  }

  @Test
  void noTwoTypesOfAModuleShareAName() {
    assertThat(
            PRODUCT.stream()
                .filter(type -> !type.getSimpleName().matches("|package-info"))
                .filter(type -> !(type.isNestedClass() && type.getSimpleName().equals("Listener")))
                .map(type -> moduleOf(type) + " " + type.getSimpleName()))
        .hasSizeGreaterThan(400)
        .doesNotHaveDuplicates();
  }

  @Test
  void theLibrarysApiShowsNothingInternal() {
    assertThat(
            PRODUCT.stream()
                .filter(
                    type -> !type.getPackageName().contains("internal") && isPublic(type.reflect()))
                .flatMap(type -> Arrays.stream(type.reflect().getMethods()))
                .map(Method::toGenericString))
        .hasSizeGreaterThan(100)
        .noneMatch(signature -> signature.contains("io.mcpvisor.internal"));
  }

  @ParameterizedTest
  @CsvSource({
    "io.netty, http",
    "org.apache.hc, transport.http",
    "io.mcpvisor.internal.shaded, transport.http",
    "picocli, cli",
    "com.sun.jna, process os",
    "com.nimbusds, oauth",
    "io.prometheus, metrics",
    "io.opentelemetry, telemetry",
    "opennlp, search",
    "tools.jackson, config",
    "org.tomlj, config",
    "org.snakeyaml, config"
  })
  void aLibraryStaysBehindItsPackages(String library, String users) {
    noClasses()
        .that()
        .resideOutsideOfPackages(packages(users))
        .should()
        .dependOnClassesThat()
        .resideInAPackage(library + "..")
        .check(PRODUCT);
  }

  private static String[] packages(String names) {
    return Stream.of(names.split(" ")).map(name -> INTERNAL + name + "..").toArray(String[]::new);
  }

  private static boolean isPublic(Class<?> type) {
    return Modifier.isPublic(type.getModifiers());
  }

  /** Returns the name of the source folder's module, which a shaded jar would not show. */
  private static Path moduleOf(JavaClass type) {
    String source =
        "src/main/java/" + type.getName().replaceFirst("\\$.*", "").replace('.', '/') + ".java";
    return Stream.of(
            "core",
            "config",
            "gateway",
            "cli",
            "adapters/mcp-sdk",
            "adapters/langchain4j",
            "adapters/config-reader")
        .map(module -> Path.of(System.getProperty("project.root"), module))
        .filter(module -> Files.exists(module.resolve(source)))
        .findAny()
        .orElseThrow();
  }
}
