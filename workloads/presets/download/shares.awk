# Turns two readings of the CPU counters, one a line, into shares of the time between them.
#   Linux    cpu user nice sys idle iowait irq softirq ...
#   FreeBSD  user nice sys intr idle
#   NetBSD   user = 1, nice = 0, sys = 2, intr = 0, idle = 9

{
  linux = $1 == "cpu"
  gsub(/[^0-9]+/, " ")
  count = split($0, reading, " ")
  for (i = 1; i <= count; i++) {
    ticks[i] = reading[i] - ticks[i]
  }
}

END {
  interrupt = linux ? ticks[6] + ticks[7] : ticks[4]
  idle = linux ? ticks[4] + ticks[5] : ticks[5]
  busy = ticks[1] + ticks[2] + ticks[3] + interrupt
  total = busy + idle
  if (total <= 0) {
    print "the download ended before the clock ticked; raise the size option" | "cat >&2"
    exit 1
  }
  printf "sys: %.2f %%\n", 100 * ticks[3] / total
  printf "interrupt: %.2f %%\n", 100 * interrupt / total
  printf "idle: %.2f %%\n", 100 * idle / total

  # Below 20 ticks, a single one is more than 5% of the work.
  if (busy < 20 || busy < 0.05 * total) {
    print "culprit-warning: the machine is too idle during the download for %sys and %interrupt" \
      " to be measured; raise the rate and size options" | "cat >&2"
  }
}
