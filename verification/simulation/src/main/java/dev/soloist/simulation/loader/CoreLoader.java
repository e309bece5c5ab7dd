package dev.soloist.simulation.loader;

import java.io.IOException;
import java.io.InputStream;
import java.util.List;
import org.objectweb.asm.ClassReader;
import org.objectweb.asm.ClassWriter;
import org.objectweb.asm.tree.ClassNode;

/** Loads a rewritten copy of the core, and the packages of the simulation that use the core. */
public final class CoreLoader extends ClassLoader {
  private static final String SIMULATION = "dev.soloist.simulation.";

  private final List<Mutation> mutations;

  public CoreLoader(List<Mutation> mutations) {
    super(CoreLoader.class.getClassLoader());
    this.mutations = mutations;
  }

  @Override
  protected synchronized Class<?> loadClass(String name, boolean resolve)
      throws ClassNotFoundException {
    boolean isCore = name.startsWith("dev.soloist.") && !name.startsWith(SIMULATION);
    if (!isCore
        && !name.startsWith(SIMULATION + "cluster.")
        && !name.startsWith(SIMULATION + "check.")) {
      return super.loadClass(name, resolve);
    }
    Class<?> loaded = findLoadedClass(name);
    if (loaded != null) {
      return loaded;
    }
    try (InputStream file = getResourceAsStream(name.replace('.', '/') + ".class")) {
      if (file == null) {
        throw new ClassNotFoundException(name);
      }
      byte[] bytes = isCore ? rewrite(file.readAllBytes()) : file.readAllBytes();
      return defineClass(name, bytes, 0, bytes.length);
    } catch (IOException e) {
      throw new ClassNotFoundException(name, e);
    }
  }

  private byte[] rewrite(byte[] original) {
    ClassNode type = new ClassNode();
    new ClassReader(original).accept(type, 0);
    mutations.forEach(mutation -> mutation.applyTo(type));
    Rewriter.rewrite(type);
    ClassWriter writer = new ClassWriter(ClassWriter.COMPUTE_MAXS);
    type.accept(writer);
    return writer.toByteArray();
  }
}
