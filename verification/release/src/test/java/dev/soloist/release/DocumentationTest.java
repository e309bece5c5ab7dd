package dev.soloist.release;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.sun.source.tree.ClassTree;
import com.sun.source.tree.CompilationUnitTree;
import com.sun.source.tree.MethodTree;
import com.sun.source.tree.ModifiersTree;
import com.sun.source.tree.Tree;
import com.sun.source.tree.VariableTree;
import com.sun.source.util.JavacTask;
import com.sun.source.util.TreePath;
import com.sun.source.util.Trees;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import javax.lang.model.element.Modifier;
import javax.tools.JavaCompiler;
import javax.tools.StandardJavaFileManager;
import javax.tools.ToolProvider;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

class DocumentationTest {
  private static final Pattern LINK = Pattern.compile("]\\((?!https?:)([^)#]*)#?([^)]*)\\)");
  private static final Path README = Project.ROOT.folder().resolve("README.md");

  /** A public top-level declaration that follows no comment. */
  private static final Pattern BARE_KOTLIN =
      Pattern.compile("(?<!\\*/)\n(suspend |open |data )?(fun|va[lr]|class|interface|object) ");

  @ParameterizedTest
  @MethodSource("dev.soloist.release.Project#published")
  void everythingPublicHasJavadoc(Project module) throws IOException {
    assertThat(module.values("name")).hasSize(1);
    assertThat(module.values("description")).hasSize(1);
    for (Path source : module.files("src/main", ".kt")) {
      assertThat(Files.readString(source)).as("%s", source).doesNotContainPattern(BARE_KOTLIN);
    }
    List<Path> java = module.files("src/main", ".java");
    if (java.isEmpty()) {
      return;
    }
    JavaCompiler javac = ToolProvider.getSystemJavaCompiler();
    List<String> bare = new ArrayList<>();
    try (StandardJavaFileManager files = javac.getStandardFileManager(null, null, UTF_8)) {
      var sources = files.getJavaFileObjectsFromPaths(java);
      JavacTask task = (JavacTask) javac.getTask(null, files, null, null, null, sources);
      for (CompilationUnitTree unit : task.parse()) {
        if (String.valueOf(unit.getPackageName()).startsWith("dev.soloist.internal.")) {
          continue;
        }
        for (Tree type : unit.getTypeDecls()) {
          collect(Trees.instance(task), new TreePath(new TreePath(unit), type), "", bare);
        }
      }
    }
    assertThat(bare).isEmpty();
  }

  private static void collect(Trees trees, TreePath path, String outer, List<String> bare) {
    Tree tree = path.getLeaf();
    ModifiersTree modifiers;
    String name;
    if (tree instanceof ClassTree type) {
      modifiers = type.getModifiers();
      name = outer + type.getSimpleName();
    } else if (tree instanceof MethodTree method) {
      modifiers = method.getModifiers();
      name = outer + method.getName();
    } else if (tree instanceof VariableTree field) {
      modifiers = field.getModifiers();
      name = outer + field.getName();
    } else {
      return;
    }
    Set<Modifier> flags = modifiers.getFlags();
    boolean inInterface =
        Set.of(Tree.Kind.INTERFACE, Tree.Kind.ANNOTATION_TYPE)
            .contains(path.getParentPath().getLeaf().getKind());
    boolean visible =
        flags.contains(Modifier.PUBLIC)
            || flags.contains(Modifier.PROTECTED)
            || (inInterface && !flags.contains(Modifier.PRIVATE));
    if (!visible || modifiers.toString().contains("@Override")) {
      return;
    }
    if (trees.getDocComment(path) == null) {
      bare.add(name);
    }
    if (tree instanceof ClassTree type) {
      type.getMembers()
          .forEach(member -> collect(trees, new TreePath(path, member), name + ".", bare));
    }
  }

  static Stream<Path> pages() {
    return Stream.concat(
        Stream.of(README, README.resolveSibling("CONTRIBUTING.md")),
        Project.ROOT.files("docs", ".md").stream());
  }

  @ParameterizedTest
  @MethodSource("pages")
  void linksLeadToFilesAndHeadings(Path page) throws IOException {
    for (MatchResult link : LINK.matcher(Files.readString(page)).results().toList()) {
      Path target = link.group(1).isEmpty() ? page : page.resolveSibling(link.group(1));
      assertThat(target).exists();
      if (!link.group(2).isEmpty()) {
        assertThat(Files.readAllLines(target))
            .filteredOn(line -> line.startsWith("#"))
            .map(line -> line.toLowerCase(Locale.ROOT).replaceAll("^#+ |[^\\w -]", ""))
            .map(heading -> heading.replace(' ', '-'))
            .contains(link.group(2));
      }
    }
  }

  @Test
  void theReadmeListsEveryPage() throws IOException {
    assertThat(Files.readString(README))
        .contains(
            Project.ROOT.files("docs", ".md").stream()
                .map(page -> "(" + Project.ROOT.folder().relativize(page) + ")")
                .toList());
  }
}
