package dev.soloist.spring.aop;

import java.io.IOException;
import java.io.InputStream;
import java.lang.System.Logger.Level;
import java.lang.reflect.Method;
import java.util.LinkedHashSet;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import org.springframework.asm.ClassReader;
import org.springframework.asm.ClassVisitor;
import org.springframework.asm.Handle;
import org.springframework.asm.MethodVisitor;
import org.springframework.asm.Opcodes;
import org.springframework.asm.SpringAsmInfo;
import org.springframework.asm.Type;
import org.springframework.util.ClassUtils;

/**
 * Warns where a class calls its own locked method on {@code this}, past the proxy. The receiver has
 * to be {@code this} if the calling method gets no other value of the class from anywhere. It is
 * not an error, since the caller may be under the lock already.
 */
final class SelfCalls {
  private static final System.Logger LOG = System.getLogger("dev.soloist");

  private final Set<Class<?>> seen = ConcurrentHashMap.newKeySet();

  void warn(Class<?> type, Set<Method> locked) {
    if (!seen.add(type)) {
      return;
    }
    Map<String, Method> bySignature =
        locked.stream()
            .collect(
                Collectors.toMap(
                    method -> method.getName() + Type.getMethodDescriptor(method),
                    method -> method,
                    (one, other) -> one));
    ClassVisitor visitor =
        new ClassVisitor(SpringAsmInfo.ASM_VERSION) {
          @Override
          public @Nullable MethodVisitor visitMethod(
              int access, String name, String descriptor, String signature, String[] exceptions) {
            return (access & (Opcodes.ACC_STATIC | Opcodes.ACC_BRIDGE)) != 0
                ? null
                : new Caller(Type.getInternalName(type), name, descriptor, bySignature);
          }
        };
    try (InputStream bytes = type.getResourceAsStream(ClassUtils.getClassFileName(type))) {
      if (bytes != null) {
        new ClassReader(bytes).accept(visitor, ClassReader.SKIP_DEBUG);
      }
    } catch (IOException | IllegalArgumentException e) {
      LOG.log(Level.DEBUG, "Cannot look for self-calls in " + type.getName(), e);
    }
  }

  private static final class Caller extends MethodVisitor {
    private final String self;
    private final String name;
    private final Map<String, Method> locked;
    private final @Nullable Method lockedCaller;
    private final Set<Method> called = new LinkedHashSet<>();
    private boolean hasOtherInstance;

    Caller(String self, String name, String descriptor, Map<String, Method> locked) {
      super(SpringAsmInfo.ASM_VERSION);
      this.self = self;
      this.name = name;
      this.locked = locked;
      this.lockedCaller = locked.get(name + descriptor);
      this.hasOtherInstance = descriptor.substring(0, descriptor.indexOf(')')).contains(self + ";");
    }

    @Override
    public void visitFieldInsn(int opcode, String owner, String field, String descriptor) {
      hasOtherInstance |= descriptor.endsWith(self + ";");
    }

    @Override
    public void visitTypeInsn(int opcode, String type) {
      hasOtherInstance |= type.equals(self);
    }

    @Override
    public void visitMethodInsn(
        int opcode, String owner, String method, String descriptor, boolean onInterface) {
      hasOtherInstance |= descriptor.endsWith(self + ";");
      Method callee = owner.equals(self) ? locked.get(method + descriptor) : null;
      if (callee != null && (lockedCaller == null || !key(lockedCaller).equals(key(callee)))) {
        called.add(callee);
      }
    }

    @Override
    public void visitInvokeDynamicInsn(
        String method, String descriptor, Handle bootstrap, Object... arguments) {
      for (Object argument : arguments) {
        if (argument instanceof Handle reference && descriptor.startsWith("(L" + self + ";")) {
          visitMethodInsn(0, reference.getOwner(), reference.getName(), reference.getDesc(), false);
        }
      }
    }

    @Override
    public void visitEnd() {
      if (hasOtherInstance) {
        return;
      }
      for (Method callee : called) {
        LOG.log(
            Level.WARNING,
            LockedMethod.name(callee)
                + " takes no lock when "
                + name
                + "() calls it on this. Call it through the injected bean.");
      }
    }

    private static String key(Method method) {
      return Annotations.find(method).get(0).getString("key");
    }
  }
}
