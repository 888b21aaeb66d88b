# A call that may run tests goes through relay.py. Builds are spared the start of a Python.
case "$execmatrix_name $* " in
"cargo build "* | "cargo check "* | "cargo clippy "* | "cargo fmt "* | "cargo metadata "*) ;;
bats\ * | ctest\ * | cargo\ * | *" test "* | *" t "* | *" nextest "*)
    if [ -x "$execmatrix_python" ]; then
        exec "$execmatrix_python" -I -S "$execmatrix_hooks/native/main.py" \
            "$execmatrix_name" "$execmatrix_real" "$@"
    fi
    ;;
go\ env\ *-[wu]\ *) ;;
go\ env\ *)
    # A script may hand the answer to `go build`, which refuses the flag that by_path.py adds.
    case ${GOENV-} in */execmatrix-*/go.env)
        sed 's|-exec=[^ ]*/execmatrix-[^ ]*/go-exec *||g' "$GOENV" >"$GOENV.$$" && GOENV=$GOENV.$$ ;;
    esac
    ;;
esac
