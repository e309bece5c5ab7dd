package dev.soloist.simulation.loader;

import dev.soloist.simulation.jdk.Environment;
import dev.soloist.simulation.jdk.Hashing;
import dev.soloist.simulation.kernel.Monitors;
import org.objectweb.asm.Handle;
import org.objectweb.asm.MethodVisitor;
import org.objectweb.asm.Opcodes;
import org.objectweb.asm.Type;
import org.objectweb.asm.tree.AbstractInsnNode;
import org.objectweb.asm.tree.ClassNode;
import org.objectweb.asm.tree.FrameNode;
import org.objectweb.asm.tree.InsnList;
import org.objectweb.asm.tree.InsnNode;
import org.objectweb.asm.tree.InvokeDynamicInsnNode;
import org.objectweb.asm.tree.LabelNode;
import org.objectweb.asm.tree.LdcInsnNode;
import org.objectweb.asm.tree.MethodInsnNode;
import org.objectweb.asm.tree.MethodNode;
import org.objectweb.asm.tree.TryCatchBlockNode;
import org.objectweb.asm.tree.TypeInsnNode;
import org.objectweb.asm.tree.VarInsnNode;

/** Redirects one class's calls of the JDK, its monitors and its hash code. Its logic stays. */
final class Rewriter {
  private static final String IDENTITY = "$identity";

  private Rewriter() {}

  static void rewrite(ClassNode type) {
    for (MethodNode method : type.methods) {
      for (AbstractInsnNode instruction : method.instructions.toArray()) {
        redirect(method.instructions, instruction);
      }
      if ((method.access & Opcodes.ACC_SYNCHRONIZED) != 0) {
        replaceSynchronized(type, method);
      }
    }
    if ((type.access & Opcodes.ACC_INTERFACE) == 0
        && type.superName.equals("java/lang/Object")
        && type.methods.stream().noneMatch(method -> method.name.equals("hashCode"))) {
      addHashCode(type);
    }
  }

  private static void redirect(InsnList code, AbstractInsnNode instruction) {
    int opcode = instruction.getOpcode();
    if (instruction instanceof MethodInsnNode call) {
      redirectCall(code, call);
    } else if (instruction instanceof InvokeDynamicInsnNode lambda) {
      redirectReferences(code, lambda);
    } else if (instruction instanceof TypeInsnNode creation && opcode == Opcodes.NEW) {
      creation.desc = Substitutions.subclassOf(creation.desc);
    } else if (opcode == Opcodes.MONITORENTER) {
      code.set(instruction, enterMonitor());
    } else if (opcode == Opcodes.MONITOREXIT) {
      code.insertBefore(instruction, new InsnNode(Opcodes.POP));
      code.set(instruction, exitMonitor());
    }
  }

  private static void redirectCall(InsnList code, MethodInsnNode call) {
    boolean isStatic = call.getOpcode() == Opcodes.INVOKESTATIC;
    Handle standIn = Substitutions.standIn(isStatic, call.owner, call.name, call.desc);
    if (standIn != null) {
      code.set(
          call,
          new MethodInsnNode(
              Opcodes.INVOKESTATIC, standIn.getOwner(), standIn.getName(), standIn.getDesc()));
    } else if (Substitutions.isUnsupported(call.owner, call.name, call.desc)) {
      refuse(code, call, call.owner, call.name);
    } else if (Substitutions.isSalted(call.owner, call.name)) {
      String type = "L" + call.owner + ";";
      code.insert(call, callOf(Hashing.class, "ordered", "(" + type + ")" + type));
    } else if (call.name.equals("<init>")) {
      call.owner = Substitutions.subclassOf(call.owner);
    }
  }

  private static void redirectReferences(InsnList code, InvokeDynamicInsnNode lambda) {
    for (int i = 0; i < lambda.bsmArgs.length; i++) {
      if (lambda.bsmArgs[i] instanceof Handle target && target.getTag() > Opcodes.H_PUTSTATIC) {
        String owner = target.getOwner();
        boolean isStatic = target.getTag() == Opcodes.H_INVOKESTATIC;
        Handle standIn = Substitutions.standIn(isStatic, owner, target.getName(), target.getDesc());
        if (standIn != null) {
          lambda.bsmArgs[i] = standIn;
        } else if (Substitutions.isUnsupported(owner, target.getName(), target.getDesc())) {
          refuse(code, lambda, owner, target.getName());
        } else if (target.getTag() == Opcodes.H_NEWINVOKESPECIAL) {
          lambda.bsmArgs[i] =
              new Handle(
                  target.getTag(),
                  Substitutions.subclassOf(owner),
                  target.getName(),
                  target.getDesc(),
                  false);
        }
      }
    }
  }

  private static void refuse(InsnList code, AbstractInsnNode call, String owner, String name) {
    code.insertBefore(call, new LdcInsnNode(owner.replace('/', '.') + "." + name));
    code.insertBefore(call, callOf(Environment.class, "unsupported", "(Ljava/lang/String;)V"));
  }

  private static void replaceSynchronized(ClassNode type, MethodNode method) {
    method.access &= ~Opcodes.ACC_SYNCHRONIZED;
    InsnList code = method.instructions;
    for (AbstractInsnNode instruction : code.toArray()) {
      if (instruction.getOpcode() >= Opcodes.IRETURN && instruction.getOpcode() <= Opcodes.RETURN) {
        code.insertBefore(instruction, exitMonitor());
      }
    }
    LabelNode start = new LabelNode();
    code.insert(start);
    code.insert(enterMonitor());
    code.insert(
        (method.access & Opcodes.ACC_STATIC) != 0
            ? new LdcInsnNode(Type.getObjectType(type.name))
            : new VarInsnNode(Opcodes.ALOAD, 0));
    LabelNode handler = new LabelNode();
    code.add(handler);
    code.add(
        new FrameNode(Opcodes.F_FULL, 0, new Object[0], 1, new Object[] {"java/lang/Throwable"}));
    code.add(exitMonitor());
    code.add(new InsnNode(Opcodes.ATHROW));
    method.tryCatchBlocks.add(new TryCatchBlockNode(start, handler, handler, null));
  }

  /** Adds {@code return $identity = Hashing.identity($identity);}. */
  private static void addHashCode(ClassNode type) {
    type.visitField(Opcodes.ACC_PRIVATE | Opcodes.ACC_SYNTHETIC, IDENTITY, "I", null, null);
    MethodVisitor code = type.visitMethod(Opcodes.ACC_PUBLIC, "hashCode", "()I", null, null);
    code.visitVarInsn(Opcodes.ALOAD, 0);
    code.visitInsn(Opcodes.DUP);
    code.visitFieldInsn(Opcodes.GETFIELD, type.name, IDENTITY, "I");
    callOf(Hashing.class, "identity", "(I)I").accept(code);
    code.visitInsn(Opcodes.DUP_X1);
    code.visitFieldInsn(Opcodes.PUTFIELD, type.name, IDENTITY, "I");
    code.visitInsn(Opcodes.IRETURN);
  }

  private static MethodInsnNode enterMonitor() {
    return callOf(Monitors.class, "enter", "(Ljava/lang/Object;)V");
  }

  private static MethodInsnNode exitMonitor() {
    return callOf(Monitors.class, "exit", "()V");
  }

  private static MethodInsnNode callOf(Class<?> owner, String name, String descriptor) {
    return new MethodInsnNode(Opcodes.INVOKESTATIC, Type.getInternalName(owner), name, descriptor);
  }
}
