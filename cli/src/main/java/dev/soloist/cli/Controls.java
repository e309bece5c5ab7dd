package dev.soloist.cli;

import dev.soloist.LockAdmin;
import dev.soloist.spi.Settings;
import java.util.List;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Parameters;

/** The subcommands that change the store. Each says what it found, so that a typo shows. */
final class Controls {
  private Controls() {}

  static List<Callable<Integer>> all(Context context) {
    return List.of(
        new Pause(context),
        new Resume(context),
        new Release(context),
        new Reset(context),
        new Sweep(context));
  }

  private abstract static class Control implements Callable<Integer> {
    private final Context context;

    Control(Context context) {
      this.context = context;
    }

    /** Makes the change, and returns the line that reports it. */
    abstract String apply(LockAdmin admin);

    @Override
    public final Integer call() {
      context.terminal().say(context.withAdmin(this::apply));
      return Exit.OK;
    }
  }

  private abstract static class Named extends Control {
    @Parameters(paramLabel = "NAME", description = "As 'soloist jobs' or 'soloist locks' shows it.")
    String name = "";

    Named(Context context) {
      super(context);
    }

    final String quoted() {
      return Settings.quote(name);
    }
  }

  @Command(
      name = "pause",
      description = "Skips a job on all replicas until it is resumed. A run in progress goes on.",
      footer = "%nExample:%n  soloist pause billing")
  private static final class Pause extends Named {
    Pause(Context context) {
      super(context);
    }

    @Override
    String apply(LockAdmin admin) {
      boolean unknown =
          admin.inspect(name).runs().isEmpty()
              && admin.registered(name).stream().allMatch(job -> job.schedules().isEmpty());
      admin.pause(name);
      return "Paused "
          + quoted()
          + (unknown ? ". No job of that name has run yet: check 'soloist jobs'." : ".");
    }
  }

  @Command(
      name = "resume",
      description = "Lets a paused job run again. Skipped firings are not made up for.",
      footer = "%nExample:%n  soloist resume billing")
  private static final class Resume extends Named {
    Resume(Context context) {
      super(context);
    }

    @Override
    String apply(LockAdmin admin) {
      boolean paused = admin.inspect(name).paused();
      admin.resume(name);
      return paused ? "Resumed " + quoted() + "." : quoted() + " was not paused.";
    }
  }

  @Command(
      name = "release",
      description =
          "Frees a lock by force. Its holders learn of the loss at their next renewal, and may overlap a successor until then.",
      footer = "%nExample:%n  soloist release payment-17")
  private static final class Release extends Named {
    Release(Context context) {
      super(context);
    }

    @Override
    String apply(LockAdmin admin) {
      int holders = admin.forceRelease(name);
      return holders == 0
          ? quoted() + " was not held."
          : "Released " + quoted() + " from " + Formats.count(holders, "holder") + ".";
    }
  }

  @Command(
      name = "reset",
      description =
          "Forgets a job's claimed firings and last runs, so that any firing can run again.",
      footer = "%nExample:%n  soloist reset billing")
  private static final class Reset extends Named {
    Reset(Context context) {
      super(context);
    }

    @Override
    String apply(LockAdmin admin) {
      boolean unknown = admin.inspect(name).runs().isEmpty();
      admin.reset(name);
      return unknown ? quoted() + " had no claimed firing." : "Reset " + quoted() + ".";
    }
  }

  @Command(
      name = "sweep",
      description = "Removes what dead holders left behind.",
      footer = "%nExample:%n  soloist sweep --store marker:/var/lock/app")
  private static final class Sweep extends Control {
    Sweep(Context context) {
      super(context);
    }

    @Override
    String apply(LockAdmin admin) {
      return "Removed " + Formats.count(admin.sweep(), "record") + ".";
    }
  }
}
