import japicmp.cmp.JApiCmpArchive;
import japicmp.cmp.JarArchiveComparator;
import japicmp.cmp.JarArchiveComparatorOptions;
import japicmp.model.JApiChangeStatus;
import japicmp.model.JApiClass;
import japicmp.model.JApiCompatibility;
import japicmp.model.JApiMethod;
import java.io.File;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import javassist.CtMethod;
import javassist.Modifier;
import javassist.bytecode.AnnotationDefaultAttribute;

/** Compares two folders of jars with japicmp, by the rules of docs/compatibility.md. */
final class CheckApi {
  /** Only Soloist implements these, so they may gain abstract methods. */
  private static final Set<String> NOT_FOR_USERS_TO_IMPLEMENT =
      Set.of(
          "dev.soloist.JobGuard",
          "dev.soloist.JobRun",
          "dev.soloist.Lease",
          "dev.soloist.Lease$Scope",
          "dev.soloist.LockAdmin",
          "dev.soloist.Locker");

  private static final List<String> breaks = new ArrayList<>();

  public static void main(String[] folders) {
    JarArchiveComparatorOptions options = new JarArchiveComparatorOptions();
    // The missing classes are those of schedulers and clients, which have their own promises.
    options.getIgnoreMissingClasses().setIgnoreAllMissingClasses(true);
    List<JApiClass> released =
        new JarArchiveComparator(options)
            .compare(jars(folders[0]), jars(folders[1])).stream()
                .filter(type -> type.getOldClass().isPresent())
                .filter(type -> isVisible(type.getOldClass().get().getModifiers()))
                .filter(type -> !type.getFullyQualifiedName().startsWith("dev.soloist.internal."))
                .toList();
    if (released.isEmpty()) {
      throw new IllegalStateException("No public class was found in " + folders[0]);
    }
    released.forEach(CheckApi::check);
    breaks.forEach(System.out::println);
    System.out.println(breaks.size() + " breaks in " + released.size() + " released types");
    System.exit(breaks.isEmpty() ? 0 : 1);
  }

  private static void check(JApiClass type) {
    String name = type.getFullyQualifiedName();
    report(name, type);
    report(name, type.getSuperclass());
    type.getInterfaces().forEach(each -> report(name + ": " + each.getFullyQualifiedName(), each));
    type.getFields().forEach(field -> report(name + "." + field.getName(), field));
    // japicmp also reports package-private constructors, which no user could call.
    type.getConstructors().stream()
        .filter(each -> each.getOldConstructor().map(c -> isVisible(c.getModifiers())).orElse(true))
        .forEach(
            each -> report(each.getOldConstructor().map(c -> c.getLongName()).orElse(name), each));
    for (JApiMethod method : type.getMethods()) {
      String where = method.getOldMethod().or(method::getNewMethod).orElseThrow().getLongName();
      boolean added = method.getChangeStatus() == JApiChangeStatus.NEW;
      boolean hasDefault = method.getNewMethod().filter(CheckApi::hasDefaultValue).isPresent();
      if (!(added && (hasDefault || NOT_FOR_USERS_TO_IMPLEMENT.contains(name)))) {
        report(where, method);
      }
      if (!hasDefault && method.getOldMethod().filter(CheckApi::hasDefaultValue).isPresent()) {
        breaks.add(where + ": the annotation's default value is gone");
      }
    }
  }

  private static void report(String where, JApiCompatibility element) {
    element.getCompatibilityChanges().stream()
        .filter(change -> !change.isBinaryCompatible() || !change.isSourceCompatible())
        .forEach(change -> breaks.add(where + ": " + change.getType()));
  }

  private static boolean isVisible(int modifiers) {
    return (modifiers & (Modifier.PUBLIC | Modifier.PROTECTED)) != 0;
  }

  private static boolean hasDefaultValue(CtMethod element) {
    return element.getMethodInfo2().getAttribute(AnnotationDefaultAttribute.tag) != null;
  }

  private static List<JApiCmpArchive> jars(String folder) {
    return Stream.of(new File(folder).listFiles()).map(jar -> new JApiCmpArchive(jar, "")).toList();
  }
}
