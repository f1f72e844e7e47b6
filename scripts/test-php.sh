#!/usr/bin/env bash
# Builds the extension for one of conda-forge's PHP versions, and runs the tests that need no WordPress on it.
# Usage: test-php.sh <version> [PHPUnit's arguments...]

source "$(dirname "$0")/lib/common.sh"

version=${1:?version, such as 8.5}
shift
home=$cache/php-$version
target=$root/target/php-$version
ini=$target/conf.d

install_from_conda "$home" php "php=$version"
cd "$root"
PHP=$home/bin/php PHP_CONFIG=$home/bin/php-config cargo build --locked --target-dir "$target"

mkdir -p "$ini"
cat >"$ini/queuety.ini" <<INI
extension=$target/debug/libqueuety.so
include_path=/usr/share/php
auto_prepend_file=$root/tests/php/Packages/Relay/mysqli.php
memory_limit=-1
display_errors=stderr
; Debian's PHPUnit is older than this PHP.
error_reporting=E_ALL & ~E_DEPRECATED
INI

exec scripts/in-shards.sh env QUEUETY_SYSTEM_PHP="$(command -v php)" PHP_INI_SCAN_DIR="$ini" \
	"$home/bin/php" "$(command -v phpunit)" --testsuite standalone --verbose "$@"
