package dev.soloist.internal.dashboard;

import dev.soloist.Holder;
import dev.soloist.LockStatus;
import java.util.List;

/** The held locks that match a search. */
final class LocksPage {
  final int total;
  final Search search;
  final Paging<LockStatus> paging;

  LocksPage(List<LockStatus> locks, Request request) {
    total = locks.size();
    search = Search.of(request);
    paging =
        Paging.of(
            locks.stream().filter(lock -> search.matches(lock.name())).toList(),
            request,
            Link.to("locks").with("q", search.text()));
  }

  static String kind(LockStatus lock, Holder holder) {
    if (lock.isJob()) {
      return "Job";
    }
    return switch (holder.mode().kind()) {
      case EXCLUSIVE -> "Exclusive";
      case SHARED -> "Shared";
      case PERMITS -> lock.holders().size() + " of " + Words.count(holder.mode().limit(), "permit");
    };
  }
}
