@import java.time.Instant
@param Instant at
@param Instant now
${at.isBefore(now) ? "due " : ""}@template.time(at = at, now = now)
