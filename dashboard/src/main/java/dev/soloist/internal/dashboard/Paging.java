package dev.soloist.internal.dashboard;

import java.util.List;

/** One page of a list. A number past either end gives the nearest page. */
record Paging<T>(List<T> all, int number, Link link) {
  static final int SIZE = 50;

  static <T> Paging<T> of(List<T> all, Request request, Link link) {
    String text = request.get("page");
    int asked = text.matches("[0-9]{1,9}") ? Integer.parseInt(text) : 1;
    return new Paging<>(all, Math.max(1, Math.min(asked, pagesOf(all))), link);
  }

  private static int pagesOf(List<?> all) {
    return (all.size() + SIZE - 1) / SIZE;
  }

  int pages() {
    return pagesOf(all);
  }

  int start() {
    return (number - 1) * SIZE;
  }

  List<T> items() {
    return all.subList(start(), Math.min(all.size(), start() + SIZE));
  }

  String href(int page) {
    return link.with("page", page == 1 ? "" : page).href();
  }
}
