# An MCP server on stdio that adds each call to the file `ledger`.
#
# The file `trouble` names a moment and what happens at it, once: `paid kill` kills the client just after a payment.

at() {
  [ -f trouble ] && read -r moment event <trouble && [ "$moment" = "$1" ] || return 0
  rm trouble
  case $event in
    kill) kill -9 "$PPID"; exit ;;
    exit) exit ;;
    mute) cat >/dev/null; exit ;;
    wait) : >waiting; while [ -f waiting ]; do sleep 0.02; done ;;
    fail) return 1 ;;
  esac
}

answer() { printf '{"jsonrpc":"2.0","id":%s,"result":%s}\n' "$id" "$1"; }
gives() { answer '{"content":[],"structuredContent":'"$1"'}'; }
tool() { printf '{"name":"%s","inputSchema":{"type":"object"}}' "$1"; }

while read -r line; do
  id=$(printf '%s' "$line" | sed -n 's/.*"id":\([0-9][0-9]*\).*/\1/p')
  order=$(printf '%s' "$line" | sed -n 's/.*"order":"\([^"]*\)".*/\1/p')
  case $line in
    *'"initialize"'*)
      at start
      answer '{"protocolVersion":"2025-06-18","capabilities":{"tools":{}},"serverInfo":{"name":"till","version":"1"}}' ;;
    *'"tools/list"'*)
      answer '{"tools":['"$(tool look),$(tool pay),$(tool notify)"']}' ;;
    *'"name":"look"'*)
      at looking
      echo "look $order" >>ledger
      gives '{"total":80,"note":"lamp\u001b[2J"}' ;;
    *'"name":"pay"'*)
      at paying || { answer '{"content":[{"type":"text","text":"the bank is busy"}],"isError":true}'; continue; }
      echo "pay $order" >>ledger
      at paid
      gives '{"receipt":"R-'"$order"'"}' ;;
    *'"name":"notify"'*)
      echo "notify $order" >>ledger
      at notified
      gives '{}' ;;
  esac
done
at end
