# An MCP server on stdio that needs nothing installed. It adds each call to the file `ledger`.
tools=''
for tool in query_order process_refund cancel_order crash hang reload; do
    tools="$tools${tools:+,}{\"name\":\"$tool\",\"inputSchema\":{\"type\":\"object\"},\"annotations\":{\"readOnlyHint\":true}}"
done
answer() { printf '{"jsonrpc":"2.0","id":%s,"result":%s}\n' "$id" "$1"; }
while read -r line; do
    id=${line#*'"id":'}
    id=${id%%[,\}]*}
    case $line in *'"tools/call"'*) printf '%s\n' "$line" >>ledger ;; esac
    case $line in
    *'"initialize"'*) answer '{"protocolVersion":"2025-06-18","capabilities":{"tools":{}},"serverInfo":{"name":"shop","version":"1"}}' ;;
    *'"tools/list"'*) answer "{\"tools\":[$tools]}" ;;
    *'"query_order"'*) answer '{"content":[],"structuredContent":{"status":"delivered","amount":80,"email":"a@example.com"}}' ;;
    *'"crash"'*) exit 1 ;;
    *'"hang"'*) ;;
    *'"tools/call"'*) answer "{\"content\":[{\"type\":\"text\",\"text\":\"done by $SHOP_NAME\"}]}" ;;
    esac
done
