# A call that may run tests goes through relay.py. Builds are spared the start of a Python.
case "$execmatrix_name $* " in
bats\ * | ctest\ * | *" test "* | *" t "* | *" nextest "*)
    if [ -x "$execmatrix_python" ]; then
        exec "$execmatrix_python" -I -S -c \
            'import sys; sys.path.append(sys.argv.pop(1)); from native.relay import main; main()' \
            "$execmatrix_hooks" "$execmatrix_name" "$execmatrix_real" "$@"
    fi
    ;;
esac
