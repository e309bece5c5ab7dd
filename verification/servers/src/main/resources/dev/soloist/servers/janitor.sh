# Removes the folder $1, and ends the server that runs in it, when standard input closes. The JVM
# holds the other end, so that happens however the JVM ends, even by SIGKILL.
# Each input line is "SIGNAL PID" when a server starts, or empty when it has ended.
trap '' HUP INT TERM
while read -r next_signal next_pid; do
  signal=$next_signal
  pid=$next_pid
done
if [ -n "$pid" ]; then
  kill -s CONT "$pid"
  kill -s "$signal" "$pid"
  tries=0
  while kill -0 "$pid" && [ $((tries += 1)) -le 100 ]; do sleep 0.1; done
fi
rm -rf -- "$1"
