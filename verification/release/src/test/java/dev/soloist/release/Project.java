package dev.soloist.release;

import java.io.IOException;
import java.io.StringReader;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import javax.xml.xpath.XPathExpressionException;
import javax.xml.xpath.XPathFactory;
import javax.xml.xpath.XPathNodes;
import org.xml.sax.InputSource;

/** A folder with a POM. */
record Project(Path folder) {
  static final Project ROOT = new Project(Path.of("../..").toAbsolutePath().normalize());

  /** Returns the modules whose jars users get. */
  static List<Project> published() {
    return ROOT.values("modules/module").stream()
        .map(module -> new Project(ROOT.folder.resolve(module)))
        .filter(module -> module.values("properties/maven.deploy.skip").isEmpty())
        .filter(module -> module.values("packaging").isEmpty())
        .toList();
  }

  String artifact() {
    return values("artifactId").get(0);
  }

  /** Returns the texts at an XPath below the POM's root, written without namespaces. */
  List<String> values(String path) {
    try {
      String pom =
          Files.readString(folder.resolve("pom.xml")).replaceFirst(" xmlns=\"[^\"]*\"", "");
      List<String> values = new ArrayList<>();
      XPathFactory.newInstance()
          .newXPath()
          .evaluateExpression(
              "/project/" + path, new InputSource(new StringReader(pom)), XPathNodes.class)
          .forEach(node -> values.add(node.getTextContent()));
      return values;
    } catch (IOException | XPathExpressionException e) {
      throw new IllegalStateException("Cannot read the POM in " + folder, e);
    }
  }

  List<Path> files(String subfolder, String suffix) {
    try (Stream<Path> files = Files.walk(folder.resolve(subfolder))) {
      return files.filter(file -> file.toString().endsWith(suffix)).toList();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  @Override
  public String toString() {
    return ROOT.folder.relativize(folder).toString();
  }
}
