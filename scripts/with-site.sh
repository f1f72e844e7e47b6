#!/usr/bin/env bash
# Runs a command beside a throwaway database, WordPress site and PHP-FPM, then removes them.
#
# Usage: with-site.sh <command...>
#
# Reads    DB                   mariadb (the default) or mysql
#          QUEUETY_EXTENSION    the extension; target/release/libqueuety.so by default
#          QUEUETY_PLUGIN       the plugin folder; wp-plugin by default
#          QUEUETY_TMP          where the stack's folder goes; /var/tmp by default
# Exports  QUEUETY_STACK        the folder that holds it all: db/, site/, fpm.sock, fpm.log
#          QUEUETY_SITE         the site's folder
#          QUEUETY_WP_CLI       wp-cli.phar; `wp` on the PATH runs it on the site
#          PHP_INI_SCAN_DIR     makes `php` load the extension
#          QUEUETY_PLAIN_INI    the value of PHP_INI_SCAN_DIR that leaves the extension out

source "$(dirname "$0")/lib/common.sh"

(($#)) || die "usage: with-site.sh <command...>"
[[ -f $extension ]] || die "$extension is missing: run make build"

"$root/scripts/fetch-wordpress.sh"
[[ ${DB:-} != mysql ]] || install_from_conda "$mysql_home" mysqld "mysql-server=$mysql_version"

# /var/tmp is short enough for socket paths and, unlike /tmp, always on a real disk.
stack=$(mktemp -d "${QUEUETY_TMP:-/var/tmp}/queuety.XXXXXX")
command_pid=
fpm_pid=

clean_up() {
	trap '' INT TERM HUP
	if [[ $command_pid ]]; then
		kill -- "-$command_pid" 2>/dev/null && wait_until 5 has_ended "$command_pid"
		kill -KILL -- "-$command_pid" 2>/dev/null
	fi
	[[ $fpm_pid ]] && stop_process "$fpm_pid" 5
	for server in "$stack"/db*/; do
		"$root/scripts/database.sh" kill "$server"
	done
	rm -rf "$stack"
}
trap 'set +e; clean_up' EXIT
trap 'exit 130' INT
trap 'exit 143' TERM HUP

# The machine's PHP modules, less any installed copy of the extension, plus the build under test.
configure_php() {
	mkdir "$stack/plain.d" "$stack/queuety.d"
	find "$(php -n -r 'echo PHP_CONFIG_FILE_SCAN_DIR;')" -name '*.ini' ! -name '*queuety*' -exec cp {} "$stack/plain.d" \;
	# A copy, so that a rebuild cannot change it under running processes.
	cp "$extension" "$stack/queuety.so"
	echo "extension=$stack/queuety.so" >"$stack/queuety.d/queuety.ini"
	export QUEUETY_PLAIN_INI=$stack/plain.d PHP_INI_SCAN_DIR=$stack/plain.d:$stack/queuety.d
}

configure_wp_cli() {
	export QUEUETY_WP_CLI=$wordpress_files/wp-cli.phar PATH=$stack/bin:$PATH
	export WP_CLI_ALLOW_ROOT=1 WP_CLI_DISABLE_AUTO_CHECK_UPDATE=1
	export WP_CLI_CONFIG_PATH=$stack/wp-cli.yml WP_CLI_PACKAGES_DIR=$stack/packages WP_CLI_CACHE_DIR=$stack/cache
	mkdir "$stack/bin"
	cat >"$stack/bin/wp" <<-'SH'
		#!/bin/sh
		exec php "$QUEUETY_WP_CLI" --path="$QUEUETY_SITE" "$@"
	SH
	chmod +x "$stack/bin/wp"
}

start_fpm() {
	setsid "php-fpm$(php_version)" --nodaemonize --allow-to-run-as-root --fpm-config "$root/scripts/site/php-fpm.conf" \
		</dev/null >>"$stack/fpm.log" 2>&1 &
	fpm_pid=$!
	wait_until 30 test -S "$stack/fpm.sock" || die "PHP-FPM did not start: $(<"$stack/fpm.log")"
}

export QUEUETY_STACK=$stack QUEUETY_SITE=$stack/site
configure_php
configure_wp_cli
"$root/scripts/database.sh" create "$stack/db"
"$root/scripts/database.sh" start "$stack/db"
"$root/scripts/create-site.sh" site "${QUEUETY_PLUGIN:-$root/wp-plugin}"
start_fpm

# A process group of its own lets clean_up reach whatever the command leaves behind.
# Bash starts background commands with SIGINT ignored, which env undoes.
setsid env --default-signal=INT,QUIT "$@" <&0 &
command_pid=$!
wait "$command_pid"
