package dev.soloist.simulation.loader;

import java.util.List;
import org.objectweb.asm.Opcodes;
import org.objectweb.asm.Type;
import org.objectweb.asm.tree.ClassNode;
import org.objectweb.asm.tree.FrameNode;
import org.objectweb.asm.tree.InsnList;
import org.objectweb.asm.tree.InsnNode;
import org.objectweb.asm.tree.JumpInsnNode;
import org.objectweb.asm.tree.LabelNode;
import org.objectweb.asm.tree.LdcInsnNode;
import org.objectweb.asm.tree.MethodInsnNode;
import org.objectweb.asm.tree.MethodNode;

/**
 * Breaks a method of the core on purpose: it does nothing, and returns zero, null or a fixed
 * answer.
 *
 * @param type the class, below {@code dev.soloist}
 * @param answer what it returns, if that is a boolean
 */
public record Mutation(String type, String method, boolean answer) {
  private static volatile List<String> switchedOn = List.of();

  public Mutation(String type, String method) {
    this(type, method, false);
  }

  void applyTo(ClassNode loaded) {
    if (!loaded.name.equals("dev/soloist/" + type.replace('.', '/'))) {
      return;
    }
    List<MethodNode> methods =
        loaded.methods.stream().filter(each -> each.name.equals(method)).toList();
    if (methods.isEmpty()) {
      throw new IllegalStateException(this + " names a method that the core no longer has");
    }
    methods.forEach(this::addSwitch);
  }

  /** Called at the start of the method. So one copy of the core serves for all defects. */
  public static boolean isOn(String id) {
    return switchedOn.contains(id);
  }

  /** Leaves all other methods as they are. */
  public static void switchOn(List<Mutation> mutations) {
    switchedOn = mutations.stream().map(Mutation::toString).toList();
  }

  private void addSwitch(MethodNode method) {
    InsnList code = new InsnList();
    LabelNode original = new LabelNode();
    code.add(new LdcInsnNode(toString()));
    code.add(
        new MethodInsnNode(
            Opcodes.INVOKESTATIC,
            Type.getInternalName(Mutation.class),
            "isOn",
            "(Ljava/lang/String;)Z"));
    code.add(new JumpInsnNode(Opcodes.IFEQ, original));
    Type result = Type.getReturnType(method.desc);
    if (result.getSort() != Type.VOID) {
      code.add(
          new InsnNode(
              switch (result.getSort()) {
                case Type.OBJECT, Type.ARRAY -> Opcodes.ACONST_NULL;
                case Type.LONG -> Opcodes.LCONST_0;
                default -> answer ? Opcodes.ICONST_1 : Opcodes.ICONST_0;
              }));
    }
    code.add(new InsnNode(result.getOpcode(Opcodes.IRETURN)));
    code.add(original);
    code.add(new FrameNode(Opcodes.F_SAME, 0, null, 0, null));
    // The method may begin with a frame of its own, which needs another instruction.
    code.add(new InsnNode(Opcodes.NOP));
    method.instructions.insert(code);
  }
}
