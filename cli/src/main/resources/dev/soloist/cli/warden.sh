# Reads the child's process id, then one signal name per line, then "done".
# Input that ends without "done" means that soloist was killed, and its lock with it.
trap '' HUP INT QUIT TERM USR1

children() {
  cat /proc/"$1"/task/*/children || pgrep -P "$1"
}

# A stopped process cannot fork, so no descendant slips through.
end_tree() {
  kill -s STOP "$1" || return
  for each in $(children "$1"); do
    end_tree "$each"
  done
  kill -s KILL "$1"
}

read -r child || exit
while read -r signal; do
  [ "$signal" = done ] && exit
  kill -s "$signal" "$child"
done
end_tree "$child"
