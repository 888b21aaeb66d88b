# Under its permission model, Node 20 would refuse to read the preload, and stop.
case " $* ${NODE_OPTIONS-} " in
*" --permission "* | *" --experimental-permission "*)
    # A run inside another run has it twice.
    while case ${NODE_OPTIONS-} in *"--require \"$execmatrix_hooks"*execmatrix-preload.cjs\"*) ;; *) false ;; esac; do
        NODE_OPTIONS=${NODE_OPTIONS%%"--require \"$execmatrix_hooks"*}${NODE_OPTIONS#*"--require \"$execmatrix_hooks"*execmatrix-preload.cjs\"}
    done ;;
esac
