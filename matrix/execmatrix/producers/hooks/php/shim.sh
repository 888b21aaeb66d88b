# PHP reads our settings last. An empty entry stands for its own folder of settings.
export EXECMATRIX_PHP_HOOK="$execmatrix_hooks/php/execmatrix-prepend.php"
case ${PHP_INI_SCAN_DIR-unset} in
*"$execmatrix_hooks/php"*) ;;
"") export PHP_INI_SCAN_DIR="$execmatrix_hooks/php" ;;
*) export PHP_INI_SCAN_DIR="${PHP_INI_SCAN_DIR-}:$execmatrix_hooks/php" ;;
esac
