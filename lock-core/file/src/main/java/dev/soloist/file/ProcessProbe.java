package dev.soloist.file;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.Optional;
import java.util.UUID;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Tells whether the process that wrote a note still lives, from Linux's {@code /proc}. Whatever
 * cannot be proved is {@link Liveness#UNKNOWN}, which on other systems is every other process.
 */
final class ProcessProbe {
  enum Liveness {
    ALIVE,
    DEAD,
    UNKNOWN
  }

  static final ProcessProbe SYSTEM =
      new ProcessProbe(Path.of("/proc"), ProcessHandle.current().pid());

  private static final Pattern NOTE =
      Pattern.compile("pid=(\\d{1,10}),start=(\\d+),(host=([^,]+),boot=([^,]+),ns=[^,]+)");

  // Positions in /proc/PID/stat, counted from the field after the command's name.
  private static final int STATE = 0;
  private static final int THREADS = 17;
  private static final int START_TICKS = 19;

  private final Path proc;
  private final String self;

  ProcessProbe(Path proc, long pid) {
    this.proc = proc;
    this.self = describe(pid);
  }

  /** Returns the note of this process, which is also fit for a file name. */
  String self() {
    return self;
  }

  /** Returns whether this process can probe its neighbours, and they it. */
  boolean works() {
    return NOTE.matcher(self).matches();
  }

  Liveness probe(String note) {
    if (note.equals(self)) {
      return Liveness.ALIVE;
    }
    Matcher theirs = NOTE.matcher(note);
    Matcher ours = NOTE.matcher(self);
    if (!theirs.matches() || !ours.matches() || !theirs.group(3).equals(ours.group(3))) {
      return Liveness.UNKNOWN;
    }
    try {
      Optional<String[]> stat = stat(theirs.group(1));
      if (stat.isEmpty()) {
        return hidesProcesses() ? Liveness.UNKNOWN : Liveness.DEAD;
      }
      String[] fields = stat.get();
      // A main thread that has ended shows as a zombie while the other threads still run.
      boolean zombie = fields[STATE].matches("[ZX]") && Long.parseLong(fields[THREADS]) <= 1;
      return zombie || !fields[START_TICKS].equals(theirs.group(2))
          ? Liveness.DEAD
          : Liveness.ALIVE;
    } catch (IOException e) {
      return Liveness.UNKNOWN;
    }
  }

  /** Returns whether the note is from a host of this name, but from another boot. */
  boolean isFromAnotherBoot(String note) {
    Matcher theirs = NOTE.matcher(note);
    Matcher ours = NOTE.matcher(self);
    return theirs.matches()
        && ours.matches()
        && theirs.group(4).equals(ours.group(4))
        && !theirs.group(5).equals(ours.group(5));
  }

  private String describe(long pid) {
    String id = Long.toString(pid);
    try {
      // Otherwise /proc was mounted for another PID namespace, and its numbers are not ours.
      if (Files.readSymbolicLink(proc.resolve("self")).toString().equals(id)) {
        // The start is in ticks since boot, so setting the wall clock does not move it. A time
        // namespace does.
        return "pid="
            + id
            + ",start="
            + stat(id).orElseThrow(() -> new NoSuchFileException(id))[START_TICKS]
            + ",host="
            + FileNames.stem(text("sys/kernel/hostname"))
            + ",boot="
            + text("sys/kernel/random/boot_id")
            + ",ns="
            + namespace("pid")
            + (Files.isSymbolicLink(proc.resolve("self/ns/time")) ? "-" + namespace("time") : "");
      }
    } catch (IOException e) {
      // Not Linux, or a sandbox that hides /proc. The store's diagnosis reports it.
    }
    return "pid=" + id + ",unprobed=" + UUID.randomUUID();
  }

  private Optional<String[]> stat(String pid) throws IOException {
    // The command's name may hold spaces and brackets.
    return Disk.read(proc.resolve(pid).resolve("stat"))
        .map(bytes -> new String(bytes, ISO_8859_1))
        .map(line -> line.substring(line.lastIndexOf(')') + 1).strip().split(" ", -1));
  }

  private boolean hidesProcesses() throws IOException {
    return text("self/mounts")
        .lines()
        .anyMatch(mount -> mount.contains(" /proc ") && mount.contains("hidepid="));
  }

  private String namespace(String kind) throws IOException {
    return Files.readSymbolicLink(proc.resolve("self/ns/" + kind)).toString().replaceAll("\\D", "");
  }

  private String text(String file) throws IOException {
    return new String(
            Disk.read(proc.resolve(file)).orElseThrow(() -> new NoSuchFileException(file)),
            ISO_8859_1)
        .strip();
  }
}
