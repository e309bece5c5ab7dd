package dev.soloist.release;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Set;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Dependencies point one way: adapter, then core, and store, then core. */
class LayeringTest {
  private static final String CORE = "soloist-core";
  private static final Set<String> ASSEMBLIES =
      Set.of("soloist-spring-boot-starter", "soloist-cli");
  private static final String OURS = "groupId='dev.soloist'";
  private static final String PASSED_ON =
      "not(scope='test' or scope='provided' or optional='true')";

  static List<Project> layered() {
    return Project.published().stream()
        .filter(module -> !ASSEMBLIES.contains(module.artifact()))
        .toList();
  }

  static List<Project> adapters() {
    return Project.published().stream()
        .filter(module -> module.toString().startsWith("adapters/"))
        .toList();
  }

  @ParameterizedTest
  @MethodSource("layered")
  void storesAndAdaptersKnowTheCoreAndNotEachOther(Project module) {
    assertThat(dependencies(module, OURS + " and not(scope='test')"))
        .isEqualTo(module.artifact().equals(CORE) ? List.of() : List.of(CORE));
  }

  @Test
  void theCoreNeedsNothingAtRunTime() {
    assertThat(dependencies(Project.ROOT, PASSED_ON)).isEmpty();
    assertThat(dependencies(new Project(Project.ROOT.folder().resolve("lock-core/api")), PASSED_ON))
        .isEmpty();
  }

  @ParameterizedTest
  @MethodSource("adapters")
  void anAdapterBringsNoLibraryAndNoStore(Project adapter) {
    assertThat(dependencies(adapter, PASSED_ON))
        .contains(CORE)
        .filteredOn(artifact -> !artifact.equals(CORE))
        .isSubsetOf(adapters().stream().map(Project::artifact).toList());
  }

  @ParameterizedTest
  @MethodSource("adapters")
  void anAdapterNeverTakesAStoresSteps(Project adapter) throws IOException {
    for (Path source : adapter.files("src/main", ".java")) {
      assertThat(Files.readString(source))
          .as("%s", source)
          .doesNotContainPattern(
              "import dev\\.soloist\\.spi\\.(Acquire|Renew|Release|Claim|\\w*Ledger)");
    }
  }

  @Test
  void theBomListsWhatIsPublished() {
    assertThat(
            new Project(Project.ROOT.folder().resolve("bom"))
                .values("dependencyManagement//artifactId"))
        .containsExactlyInAnyOrderElementsOf(
            Project.published().stream().map(Project::artifact).toList());
  }

  private static List<String> dependencies(Project module, String condition) {
    return module.values("dependencies/dependency[" + condition + "]/artifactId");
  }
}
