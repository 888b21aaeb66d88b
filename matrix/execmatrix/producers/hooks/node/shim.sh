# Under its permission model, Node 20 would refuse to read the preload, and stop.
case " $* ${NODE_OPTIONS-} " in
*" --permission "* | *" --experimental-permission "*)
    NODE_OPTIONS=${NODE_OPTIONS%%"--require \"$execmatrix_hooks"*}${NODE_OPTIONS#*execmatrix-preload.cjs\"} ;;
esac
