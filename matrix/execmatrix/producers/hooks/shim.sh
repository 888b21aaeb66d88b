# The start of every shim. It sets execmatrix_real to the program that would have run without it,
# and starts no process. Before it stand execmatrix_name, and execmatrix_real as found at the launch.

# A version manager's shim, such as pyenv's, may hand the same call back to us. It is then skipped.
execmatrix_call="$*"
execmatrix_call="$execmatrix_name $# ${#execmatrix_call} $PWD"
case ${EXECMATRIX_SHIM_CALL-} in
"$$ $execmatrix_call:"* | "$PPID $execmatrix_call:"*)
    execmatrix_tried=${EXECMATRIX_SHIM_CALL#*" $execmatrix_call"} ;;
*) execmatrix_tried=: ;;
esac

execmatrix_rest=":${PATH-}:"
case $execmatrix_rest in
*":${0%/*}:"*) execmatrix_rest=${execmatrix_rest#*":${0%/*}:"} ;;
*) execmatrix_rest= ;; # Someone has remembered where we are.
esac
while [ -n "$execmatrix_rest" ]; do
    execmatrix_next=${execmatrix_rest%%:*}
    execmatrix_next=${execmatrix_next:-.}/$execmatrix_name
    execmatrix_rest=${execmatrix_rest#*:}
    if [ -f "$execmatrix_next" ] && [ -x "$execmatrix_next" ] && ! [ "$execmatrix_next" -ef "$0" ]; then
        execmatrix_real=$execmatrix_next
        case $execmatrix_tried in *":$execmatrix_real:"*) ;; *) break ;; esac
        # Any other binary has started a copy of itself on purpose.
        IFS= read -r execmatrix_next 2>/dev/null <"$execmatrix_real" || :
        case $execmatrix_next:$execmatrix_real in "#!"* | */shims/"$execmatrix_name") ;; *) break ;; esac
    fi
done
export EXECMATRIX_SHIM_CALL="$$ $execmatrix_call$execmatrix_tried$execmatrix_real:"
