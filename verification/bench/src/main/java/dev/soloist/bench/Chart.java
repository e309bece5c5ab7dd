package dev.soloist.bench;

import com.google.errorprone.annotations.FormatMethod;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Locale;

/** A bar for each contender's share of its store's floor, as SVG. */
final class Chart {
  private static final int LEFT = 300;
  private static final int FULL = 400;

  private final StringBuilder body = new StringBuilder();
  private String lastStore = "";
  private int y = 36;

  void add(String store, String contender, double share) {
    if (!store.equals(lastStore)) {
      lastStore = store;
      y += 14;
      draw("<text x='16' y='%d' font-weight='bold'>%s</text>", y + 13, store);
    }
    draw("<text x='%d' y='%d' text-anchor='end'>%s</text>", LEFT - 8, y + 13, contender);
    draw(
        "<rect x='%d' y='%d' width='%.0f' height='17' fill='%s'/>",
        LEFT, y, share * FULL, contender.startsWith("Soloist") ? "#1f6feb" : "#afb8c1");
    draw("<text x='%.0f' y='%d'>%.2f</text>", LEFT + share * FULL + 6, y + 13, share);
    y += 22;
  }

  @FormatMethod
  private void draw(String format, Object... values) {
    body.append(String.format(Locale.ROOT, format, values)).append('\n');
  }

  void write(Path file) throws IOException {
    if (body.isEmpty()) {
      return;
    }
    Files.writeString(
        file,
        String.format(
            Locale.ROOT,
            """
        <svg xmlns='http://www.w3.org/2000/svg' width='780' height='%d' font-family='sans-serif' font-size='13'>
        <rect width='100%%' height='100%%' fill='white'/>
        <text x='16' y='26' font-size='15'>Acquire and release on one thread, as a share of two bare round trips. Longer is faster.</text>
        <path d='M%d 44V%d' stroke='#57606a' stroke-dasharray='4'/>
        <text x='%d' y='%d' text-anchor='middle'>the floor</text>
        %s</svg>
        """,
            y + 28,
            LEFT + FULL,
            y,
            LEFT + FULL,
            y + 16,
            body));
    System.err.println("The chart is in " + file);
  }
}
