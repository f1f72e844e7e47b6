#!/usr/bin/env bash
# Serves the throwaway site on loopback, with workers and sample work, until it is stopped. Runs under with-site.sh.
# Reads PORT, by default 8080.

source "$(dirname "$0")/lib/common.sh"

address=127.0.0.1:${PORT:-8080}
password=$(openssl rand -hex 8)
log=$QUEUETY_STACK/demo-site.log

is_listening() {
	(: <"/dev/tcp/${address/://}") 2>/dev/null
}

! is_listening || die "$address is in use: choose another port with PORT=<number>"

cp "$root/scripts/demo/shop.php" "$QUEUETY_SITE/wp-content/mu-plugins/shop.php"
wp --quiet option update home "http://$address"
wp --quiet option update siteurl "http://$address"
wp --quiet option update show_avatars 0
wp --quiet user update admin --user_pass="$password" --skip-email
wp eval 'Shop\open();'

wp queuety work --queue=orders,default --workers=2 >>"$log" 2>&1 &
wp queuety work --queue=mail,catalog >>"$log" 2>&1 &
PHP_CLI_SERVER_WORKERS=3 php -d opcache.enable_cli=1 -q -S "$address" -t "$QUEUETY_SITE" >>"$log" 2>&1 &
wait_until 30 is_listening || die "the web server did not start: $(<"$log")"

# shellcheck disable=SC2016
{
	declare -p QUEUETY_SITE QUEUETY_WP_CLI PHP_INI_SCAN_DIR "${!WP_CLI_@}"
	printf 'PATH=%q:$PATH\n' "$QUEUETY_STACK/bin"
} >"$QUEUETY_STACK/env"

cat <<-TEXT
	Open http://$address/wp-admin/tools.php?page=queuety
	User: admin
	Password: $password
	For this site's wp in another terminal, run in Bash: source $QUEUETY_STACK/env
	Your own plugins go into $QUEUETY_SITE/wp-content/plugins
	Ctrl-C stops the site and removes it.
TEXT
wait -n || true
die "a process of the site ended: $(tail "$log")"
